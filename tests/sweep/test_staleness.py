"""A journal answers only for the function, and the inputs, that made it."""

import argparse
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import math
import os
import random
import re
import types

import numpy as np
import pytest

import physplug as pp
from physplug.sweep import sweep
from physplug.sweep.identity import digest


@dataclasses.dataclass(slots=True)
class Slotted:
    value: float


def in_module(value):
    module = types.ModuleType("settings")
    module.__file__, module.held, module.unused = "settings.py", value, random.random()
    return module


def on_function(value):
    def function():
        pass

    function.held = value
    return function


HOLDERS = {
    "namespace": lambda n: argparse.Namespace(held=n),
    "simple namespace": lambda n: types.SimpleNamespace(held=n),
    "slots": Slotted,
    "fraction": fractions.Fraction,
    "decimal": decimal.Decimal,
    "timedelta": datetime.timedelta,
    "deque": lambda n: collections.deque([n]),
    "bytearray": bytearray,
    "pattern": lambda n: re.compile("a" * n),
    "enum": lambda n: enum.Enum("Kind", {"A": n}).A,
    "random": random.Random,
    "generator": np.random.default_rng,
    "builtin": lambda n: [math.sin, math.cos][n - 1],
    "ufunc": lambda n: [np.sin, np.cos][n - 1],
    "cached": lambda n: functools.cache(lambda: n),
    "vectorized": lambda n: np.vectorize(lambda x: n),
    "private attribute": lambda n: type("Settings", (), {"_held": n}),
    "function attribute": on_function,
    "module": in_module,
}


@pytest.mark.parametrize("kind", HOLDERS)
def test_a_function_is_known_by_what_it_holds(kind):
    def known(value):
        holder = HOLDERS[kind](value)
        return digest(lambda: holder.held)

    assert known(1) == known(1) != known(2)


def test_a_function_is_known_by_what_it_reads_as_it_runs(tmp_path, monkeypatch):
    def build(system):
        import lately_imported

        system.create_world().step()
        with (tmp_path / "log").open("a+") as log:
            log.write("ran")
        (tmp_path / "log").read_text()
        parts = (tmp_path / "g").read_text(), os.getenv("LIFT"), lately_imported.MORE
        return {"sum": sum(map(float, parts))}

    def total(**options):
        return sweep(build, {}, output=tmp_path / "t.csv", workers=1, **options)["sum"]

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LIFT", "10")
    originals = {"g": "1", "lately_imported.py": "MORE = 100"}
    for name, content in originals.items():
        (tmp_path / name).write_text(content)
    assert total() == [111]
    for name, content in originals.items():
        (tmp_path / name).write_text(content + "0")
        with pytest.raises(pp.FileError, match=f"before the file {name} changed"):
            total()
        (tmp_path / name).write_text(content)
    (tmp_path / "log").write_text("")
    assert (total(), (tmp_path / "log").read_text()) == ([111], "")
    assert str(tmp_path) not in (tmp_path / "t.csv.journal").read_text()
    monkeypatch.setenv("LIFT", "20")
    with pytest.raises(pp.FileError, match="variable LIFT changed"):
        total()


def test_a_function_is_known_by_the_folders_it_lists_and_the_files_it_names(tmp_path):
    levels, weights = tmp_path / "levels", tmp_path / "weights.bin"

    def build(system):
        system.create_world().step()
        return {"sum": len(list(levels.glob("*"))) + weights.stat().st_size}

    def total(**options):
        return sweep(build, {}, output=tmp_path / "t.csv", workers=1, **options)["sum"]

    levels.mkdir()
    weights.write_bytes(b"12")
    assert total() == total() == [2]
    (levels / "new.toml").touch()
    with pytest.raises(pp.FileError, match="folder levels changed"):
        total()
    weights.write_bytes(b"123")
    with pytest.raises(pp.FileError, match=r"file weights\.bin changed"):
        total()
