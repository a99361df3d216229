"""The cases, by subject. Importing a module adds its cases to the suite, in the order below."""

from importlib import import_module

from physplug.testing.conformance.case import CASES

for _subject in (
    "motion",
    "contacts",
    "materials",
    "shapes",
    "filters",
    "events",
    "surfaces",
    "joints",
    "drives",
    "servos",
    "springs",
    "momentum",
    "changes",
    "sleep",
    "access",
    "worlds",
    "solids",
    "spatial_joints",
):
    import_module(f"{__name__}.{_subject}")

__all__ = ["CASES"]
