"""All that differs between two and three dimensions, so that the runtime is written once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from physplug.geometry.mass_sums import MassSum
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.geometry import Geometry

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]


class Space(ABC):
    """Vectors, rotations, angular quantities and pieces are those of the dimension."""

    dimensions: ClassVar[int]
    zero: ClassVar[Any]
    identity: ClassVar[Any]
    still: ClassVar[Any]
    """No angular velocity or torque."""
    no_inertia: ClassVar[Any]

    def __init__(self, units_per_meter: float, folder: str | None) -> None:
        self.units_per_meter = units_per_meter
        self.folder = folder

    @staticmethod
    @abstractmethod
    def vector(value: Any, what: str) -> Any: ...

    @staticmethod
    @abstractmethod
    def rotation(value: Any, what: str) -> Any: ...

    @staticmethod
    @abstractmethod
    def angular(value: Any, what: str) -> Any: ...

    def widened(self, value: Sequence[float], what: str) -> Any:
        """A description's vector, whose default of zero is of either dimension."""
        if type(value) is type(self.zero):
            return value
        return self.vector(value, what) if any(value) else self.zero

    @staticmethod
    @abstractmethod
    def sane_vector(value: Any) -> Any:
        """An engine's vector as ours, or None if it has blown up. The next two are alike."""

    @staticmethod
    @abstractmethod
    def sane_rotation(value: Any) -> Any: ...

    @staticmethod
    @abstractmethod
    def sane_angular(value: Any) -> Any: ...

    @abstractmethod
    def inverse(self, rotation: Any) -> Any: ...

    @abstractmethod
    def spin(self, angular_velocity: Any, arm: Any) -> Any:
        """The velocity at the end of a turning arm."""

    @abstractmethod
    def angular_response(self, inertia: Any, rotation: Any, lever: Any) -> float:
        """lever · I⁻¹ · lever, in the world's frame. 0 for no inertia."""

    @abstractmethod
    def rotate_rows(self, rotations: Floats, vectors: Floats) -> Floats: ...

    @abstractmethod
    def cross_rows(self, first: Floats, second: Floats) -> Floats: ...

    @abstractmethod
    def normalized_rows(self, rotations: Floats) -> Floats:
        """Wrapped angles, or unit quaternions."""

    @abstractmethod
    def blend_rows(self, before: Floats, after: Floats, share: float) -> Floats:
        """Rotations part of the way from one to the other, the short way round."""

    @abstractmethod
    def pieces(self, geometry: Geometry) -> tuple[Any, ...]: ...

    @abstractmethod
    def mass(self, actor: ActorDef, shapes: Sequence[ShapeDef]) -> tuple[float, Any, Any]:
        """Mass, centre and inertia."""

    @abstractmethod
    def mass_sum(self, shape: ShapeDef) -> MassSum: ...

    @abstractmethod
    def summed_mass(self, actor: ActorDef, total: MassSum) -> tuple[float, Any, Any]:
        """As `mass`, from the sum of the shapes."""

    @abstractmethod
    def surface(self, geometry: Geometry) -> Floats:
        """Outward edges or triangles that enclose the geometry's volume."""

    @abstractmethod
    def point_piece(self, point: Any) -> Any: ...

    @abstractmethod
    def placed(self, piece: Any, position: Any, rotation: Any) -> Any: ...

    @abstractmethod
    def scaled(self, piece: Any, factor: float) -> Any: ...

    @abstractmethod
    def bounds(self, piece: Any) -> tuple[Any, Any]: ...

    @abstractmethod
    def box_piece(self, lower: Any, upper: Any) -> Any: ...

    @abstractmethod
    def is_upright_box(self, piece: Any) -> bool:
        """Whether it fills its bounds."""

    @abstractmethod
    def convex_parts(self, piece: Any, near: Any = None) -> Sequence[Any]:
        """A chain's edges or a mesh's triangles, or at least those in the bounds of `near`.

        Any other piece is its own one part. `gap` and `farthest` take such parts.
        """

    @abstractmethod
    def overlap(self, first: Any, second: Any) -> bool: ...

    @abstractmethod
    def gap(self, first: Any, second: Any) -> tuple[float, Any, Any, Any]:
        """The signed distance, a point on each, and the normal from first to second."""

    @abstractmethod
    def farthest(self, part: Any, direction: Any) -> Any:
        """Its farthest point along a unit vector."""

    @abstractmethod
    def ray_hit(self, piece: Any, start: Any, end: Any) -> tuple[float, Any] | None:
        """The fraction and normal where a ray that starts outside a piece enters it."""

    def to_world(self, pose: tuple[Any, Any], point: Any) -> Any:
        return point.rotated(pose[1]) + pose[0]

    def moment(self, pose: tuple[Any, Any], center: Any, point: Any, push: Any) -> Any:
        """About the local `center`, of a push at a world point. None if the pose has blown up."""
        sane = self.sane_vector(pose[0]), self.sane_rotation(pose[1])
        return None if None in sane else (point - self.to_world(sane, center)).cross(push)

    def to_local(self, pose: tuple[Any, Any], point: Any) -> Any:
        return (point - pose[0]).rotated(self.inverse(pose[1]))
