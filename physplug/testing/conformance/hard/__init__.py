"""Hard scenes with closed forms. An engine is graded on them by its error, and cannot fail.

Each runs with the engine's defaults. An error is a share of the right value, or of the size that
the law names.
"""

from importlib import import_module

from physplug.testing.conformance.case import HARD_CASES

for _subject in ("resting", "impacts", "mechanisms", "spinning"):
    import_module(f"{__name__}.{_subject}")

__all__ = ["HARD_CASES"]
