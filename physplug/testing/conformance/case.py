"""A case: one law, the experiment that measures it, and the error allowed to every backend."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from physplug.testing.conformance.rig import Rig

Experiment: TypeAlias = Callable[[Rig], None]


class Tolerance(NamedTuple):
    error: float
    cause: str


EXACT = Tolerance(0.0, "there is nothing to approximate")
ROUNDING = Tolerance(1e-3, "single precision, summed over the steps")
SOLVER = Tolerance(0.01, "an iterative solver stops short of the exact impulse")
SOFTNESS = Tolerance(
    0.02, "contacts and joints keep a skin, a slop or a softness of up to 2 cm, or 0.02 rad"
)


@dataclass(frozen=True)
class Case:
    """`name` is its key in `Backend.differences`, and `needs` the features that it takes."""

    name: str
    """Its key in `Backend.differences`."""
    law: str
    """What must hold, in a line."""
    dimensions: int
    """2 or 3."""
    needs: tuple[str, ...]
    """The features that it takes."""
    tolerance: float
    """The error that every backend is allowed."""
    cause: str
    """Why that much is allowed."""
    experiment: Experiment = field(repr=False)
    """Builds the world, and takes the readings."""
    graded: bool = False
    """Whether it is a hard scene, on which an engine is measured and cannot fail."""


CASES: list[Case] = []
HARD_CASES: list[Case] = []


def case(
    tolerance: Tolerance, needs: str = "", *, only: int | None = None, graded: bool = False
) -> Callable[[Experiment], Experiment]:
    """Add an experiment to the suite, in 2D and 3D or `only` one. Its docstring is the law."""

    def add(experiment: Experiment) -> Experiment:
        law = (experiment.__doc__ or "").partition("\n")[0]
        for dimensions in (2, 3) if only is None else (only,):
            name = experiment.__name__ + ("_3d" if dimensions == 3 else "")
            made = Case(name, law, dimensions, tuple(needs.split()), *tolerance, experiment, graded)
            (HARD_CASES if graded else CASES).append(made)
        return experiment

    return add
