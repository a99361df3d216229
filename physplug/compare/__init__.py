"""Recording runs, and comparing engines on a scene."""

from physplug.compare.comparison import Comparison
from physplug.compare.contest import compare
from physplug.compare.findings import (
    ActorVerdict,
    Divergence,
    EngineReport,
    Failure,
    Reading,
    Verdict,
)
from physplug.recording.recorder import Recorder, record
from physplug.recording.recording import Recording, load_recording
from physplug.recording.repetition import first_difference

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
