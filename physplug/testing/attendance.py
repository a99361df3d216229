"""Failing a run of pytest in which a required backend ran no test."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from physplug.testing.selection import Selection, split_names


class Attendance:
    """It counts from the tests' reports, as those also come in from pytest-xdist's workers."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._ran: set[tuple[str, int]] = set()
        self._absent: list[str] = []

    def pytest_runtest_logstart(self) -> None:
        self._selection.used.clear()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        report.physplug_backends = sorted(self._selection.used)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and not report.skipped:
            self._ran.update(map(tuple, getattr(report, "physplug_backends", ())))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        config, selection = session.config, self._selection
        idle = any(config.getoption(name, False) for name in ("collectonly", "setuponly"))
        if session.exitstatus != pytest.ExitCode.OK or idle or hasattr(config, "workerinput"):
            return
        asked = split_names(config.getoption("physplug_require_backend") or ())
        # A project's standing list is for whole runs, as tests picked by hand may use no backend.
        standing = () if _picked(config) else selection.required
        required = {name for name in standing if name == "all" or name in selection.names()}
        required |= {*asked}
        if "all" in required:
            required |= {*selection.chosen}
            for dimensions in {dimensions for _, dimensions in self._ran} or [None]:
                required |= {*selection.names(dimensions)}
        self._absent = sorted(required - {"all", *(name for name, _ in self._ran)})
        if self._absent:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for name in self._absent:
            terminalreporter.write_line(
                f"FAILED: the required backend {name!r} ran nothing. No test used it, or each "
                "that would have was skipped.",
                red=True,
            )


def _picked(config: pytest.Config) -> bool:
    if any(config.getoption(name, False) for name in ("keyword", "markexpr", "lf")):
        return True
    given = {(config.invocation_params.dir / argument).resolve() for argument in config.args}
    if config.args_source != config.ArgsSource.ARGS:
        return False
    usual = [(config.rootpath / path).resolve() for path in config.getini("testpaths")]
    if usual:
        return not all(any(path.is_relative_to(each) for each in given) for path in usual)
    return not all(path.is_dir() for path in given)
