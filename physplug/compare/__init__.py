"""Recording runs, and comparing engines on a scene."""

from physplug.compare.archive import load_recording
from physplug.compare.comparison import (
    ActorVerdict,
    Comparison,
    Divergence,
    EngineReport,
    Failure,
    Reading,
    Verdict,
)
from physplug.compare.contest import compare
from physplug.compare.recorder import Recorder, record
from physplug.compare.recording import Recording
from physplug.compare.repetition import first_difference

__all__ = [
    "ActorVerdict",
    "Comparison",
    "Divergence",
    "EngineReport",
    "Failure",
    "Reading",
    "Recorder",
    "Recording",
    "Verdict",
    "compare",
    "first_difference",
    "load_recording",
    "record",
]
