"""Recording runs, and comparing engines on a scene."""

from physplug.compare.comparison import Comparison
from physplug.compare.contest import compare
from physplug.compare.findings import (
    Accuracy,
    ActorVerdict,
    Attempt,
    Distribution,
    Divergence,
    EngineReport,
    Failure,
    Reading,
    Reference,
    Verdict,
)
from physplug.compare.shrinking import Shrunk, shrink
from physplug.recording.recorder import Recorder, record
from physplug.recording.recording import Recording, load_recording
from physplug.recording.repetition import first_difference

__all__ = [
    "Accuracy",
    "ActorVerdict",
    "Attempt",
    "Comparison",
    "Distribution",
    "Divergence",
    "EngineReport",
    "Failure",
    "Reading",
    "Recorder",
    "Recording",
    "Reference",
    "Shrunk",
    "Verdict",
    "compare",
    "first_difference",
    "load_recording",
    "record",
    "shrink",
]
