"""Running a scene over many values of its parameters, here or on a cluster."""

from physplug.sweep.campaign import sweep
from physplug.sweep.grid import LogUniform, Uniform
from physplug.sweep.table import Table

__all__ = ["LogUniform", "Table", "Uniform", "sweep"]
