"""The conformance suite: experiments whose answers come from physics, for any backend.

`physplug conformance` runs it from the command line, and `run` from Python.
"""

from physplug.testing.conformance.case import Case
from physplug.testing.conformance.rig import Reading
from physplug.testing.conformance.runner import Result, cases, run

__all__ = ["Case", "Reading", "Result", "cases", "run"]
