"""The type parameters and the kinds of argument that the protocols share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from typing_extensions import TypeVar

from physplug.model.vectors import Vec2

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike as ArrayLike
    from numpy.typing import NDArray

    Floats: TypeAlias = NDArray[np.float64]
    Flags: TypeAlias = NDArray[np.bool_]
    VectorLike: TypeAlias = Sequence[float] | NDArray[Any]
else:
    ArrayLike = Floats = Flags = Any
    VectorLike = Sequence[float]

# Not a literal, which would make a type checker refuse to set the protocols' attributes.
NO_SLOTS: tuple[str, ...] = ()

RotationLike: TypeAlias = float | VectorLike

# A vector, a rotation, and an angular velocity or torque.
V = TypeVar("V", default=Vec2)
R = TypeVar("R", default=float)
A = TypeVar("A", default=float)
