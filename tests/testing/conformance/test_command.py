"""`physplug conformance`"""

import dataclasses
import json
import subprocess
import sys

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from physplug.cli.application import application
from physplug.discovery import registry


def test_table_has_the_measured_error_beside_the_tolerance(physplug_command):
    done = physplug_command("conformance", "--backend", "builtin", "--case", "free_fall", "-v")
    assert done.returncode == 0
    [row] = [line.split() for line in done.stdout.splitlines() if line.startswith("free_fall")]
    assert row[1] == "2%"
    assert 0 < float(row[2].rstrip("%")) < 2
    assert "A dropped ball falls" in done.stdout
    assert "builtin: 1 passed" in done.stdout


def test_each_set_of_options_is_a_column():
    backends = "--backend=builtin:substeps=2,builtin:substeps=8,direct_joints=0"
    done = CliRunner().invoke(
        application(), ["conformance", backends, "--case=free_fall", "--json"]
    )
    coarse, fine = json.loads(done.stdout)["results"]
    assert fine["backend"] == "builtin:substeps=8,direct_joints=0"
    assert (coarse["error"], fine["error"]) == pytest.approx((1 / 120, 1 / 480), rel=0.02)


def test_json_has_a_result_for_each_case_of_a_feature(physplug_command):
    options = "--backend=builtin", "--case=gear_joint", "--dimensions=2", "--json"
    done = physplug_command("conformance", *options)
    report = json.loads(done.stdout)
    assert report["passed"]
    assert [result["case"] for result in report["results"]] == ["gear", "rack_and_pinion"]
    for result in report["results"]:
        assert result["status"] == "passed"
        assert result["error"] <= result["tolerance"]
        assert result["readings"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--case=pendulm", "Did you mean 'pendulum'"),
        ("--backend=pymonk", "Did you mean 'pymunk'"),
        ("--backend=builtin:direct_joint=0", "Did you mean 'direct_joints'"),
        ("--backend=builtin:direct_joints=many", "must be a count"),
        ("--backend=builtin:time_step=1/30", "cannot run with 'time_step'"),
        ("--dimensions=4", "2 or 3"),
    ],
)
def test_bad_option_is_one_message(physplug_command, option, message):
    done = physplug_command("conformance", option)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("output", [[], ["--json"]])
def test_failure_is_shown_and_exits_with_1(monkeypatch, output):
    builtin, _ = registry.ready_backend("builtin")

    def on_the_moon(world):
        return builtin.create_driver(replace(world, gravity=(0, -1.6)))

    moon = dataclasses.replace(builtin, create_driver=on_the_moon)
    monkeypatch.setitem(registry._declarations(), "builtin", moon)
    arguments = ["conformance", "--backend=builtin", "--case=free_fall", *output]
    done = CliRunner().invoke(application(), arguments)
    assert done.exit_code == 1
    assert "the speed: 1.6, and should be 10" in done.stdout


def test_suite_needs_no_pytest():
    script = (
        "import sys; sys.modules['pytest'] = None\n"
        "from physplug.testing import conformance\n"
        "assert conformance.run('builtin', conformance.cases('free_fall'))[0].ok"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
