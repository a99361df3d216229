"""The graded part: the closed forms can be met, and missing them is measured, not failed."""

import dataclasses
import json
import math

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

import physplug as pp
from physplug.cli.application import application
from physplug.discovery import registry
from physplug.testing import conformance

BUILTIN, _ = registry.ready_backend("builtin")


@pytest.mark.parametrize("case", conformance.cases(hard=True), ids=lambda case: case.name)
def test_builtin_gets_it_right_with_only_the_features_that_it_names(case):
    has = BUILTIN.features[case.dimensions]
    features = {
        case.dimensions: {need: has[need] for need in (*case.needs, "continuous_collision")}
    }
    [result] = conformance.run(dataclasses.replace(BUILTIN, features=features), [case])
    assert result.status == "passed", result.note


def test_miss_is_measured_and_is_no_failure(monkeypatch):
    def discrete(world):
        return BUILTIN.create_driver(replace(world, continuous=False))

    backend = dataclasses.replace(BUILTIN, create_driver=discrete)
    monkeypatch.setitem(registry._declarations(), "builtin", backend)
    options = ["--backend=builtin", "--hard", "--case=thin_on_thin_3d", "--json"]
    done = CliRunner().invoke(application(), ["conformance", *options])
    [result] = json.loads(done.stdout)["results"]
    assert (done.exit_code, result["status"]) == (0, "missed")
    assert 0.5 < result["error"] <= 1


@pytest.mark.parametrize(
    ("error", "status", "size"),
    [
        (pp.SimulationError, "missed", math.inf),
        (pp.UnsupportedFeatureError, "skipped", None),
        (KeyError, "failed", None),
    ],
)
def test_blow_up_refusal_and_crash_are_told_apart(error, status, size):
    def raising(world):
        raise error("no")

    backend = dataclasses.replace(BUILTIN, create_driver=raising)
    [result] = conformance.run(backend, conformance.cases("grasp", hard=True))
    assert (result.status, result.error) == (status, size)
