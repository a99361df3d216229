"""Recording runs, and comparing engines on a scene."""

from physplug.compare.comparison import (
    ActorVerdict,
    Comparison,
    Divergence,
    EngineReport,
    Failure,
    Reading,
    Verdict,
)
from physplug.compare.recorder import Recorder, record
from physplug.compare.recording import Recording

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
    "record",
]
