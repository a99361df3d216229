"""Whether a scene file is sound, which backends can run it, and what is likely to go wrong."""

from physplug.checking.report import Report, check

__all__ = ["Report", "check"]
