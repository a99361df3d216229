"""The optional Driver extension for the calls that games make by the thousand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

from physplug.driver.extensions import Unitless
from physplug.driver.specs import BodySpec, Flags, Floats, Ids, ShapeSpec, Surface

Hit: TypeAlias = tuple[int, Any, Any, float, float, bool]
"""A shape, the point on it, the normal out of it, the fraction of the way, the distance, and
whether it is known to be on the front of a path: to the right of its way."""
Near: TypeAlias = tuple[int, Any, Any, float]
"""A shape, the point on it, the normal out of it, and the distance, negative in overlap."""
Tracked: TypeAlias = tuple[int, int, int, Any, Any, float, float, float]
"""A ticket, which lasts as long as the pair touches, and then the fields of a `Touch`."""


class Finder(Protocol):
    """Exact queries, which ignore the skin.

    Each sees the enabled shapes of a category in `mask`, but none of the sorted bodies `ignored`.
    Vectors come as the user gave them, as checking them takes longer than most answers. A bad one
    raises `TypeError`. Those in answers are `Vec2` or `Vec3`, or None if they have blown up.
    """

    def ray(
        self, start: Any, end: Any, mask: int, sensors: bool, ignored: Sequence[int], /
    ) -> Hit | None:
        """The nearest hit."""

    def ray_hits(
        self, start: Any, end: Any, mask: int, sensors: bool, ignored: Sequence[int], /
    ) -> Sequence[Hit]:
        """In any order. A shape may repeat."""

    def rays(
        self,
        starts: Floats,
        ends: Floats,
        mask: int,
        sensors: bool,
        ignored: Sequence[int],
        shapes: Ids,
        fractions: Floats,
        normals: Floats,
        fronts: Flags,
        /,
    ) -> None:
        """Fill in the last four, in the rows of the rays that hit."""

    def in_box(
        self, lower: Any, upper: Any, mask: int, sensors: bool, ignored: Sequence[int], /
    ) -> Sequence[int]:
        """The shapes in a box, which may be a point. One that is inside out is a bad vector."""

    def overlapping(
        self,
        probe: Any,
        position: Any,
        rotation: Any,
        mask: int,
        sensors: bool,
        ignored: Sequence[int],
        /,
    ) -> Sequence[int]:
        """The shapes that a probe overlaps."""

    def cast(
        self,
        probe: Any,
        start: Any,
        end: Any,
        rotation: Any,
        mask: int,
        sensors: bool,
        ignored: Sequence[int],
        /,
    ) -> Hit | None:
        """The first shape that a probe runs into."""

    def nearest(
        self, point: Any, within: float, mask: int, sensors: bool, ignored: Sequence[int], /
    ) -> Near | None:
        """The shape of the least distance, if that is `within`."""

    def between(self, first: int, second: int, /) -> Near | None:
        """Where the second is nearest to the first. None leaves it to the runtime."""


class TouchTracker(Protocol):
    """`Driver.watched_touches` as changes, with one record for each pair of shapes."""

    def touch_changes(self, afresh: bool, /) -> tuple[Sequence[int], Sequence[Tracked]]:
        """The tickets of the pairs that ended since the last call, and the pairs that began.

        It gives the same again until the next step. With `afresh`, all that touch have begun.
        It saves time if a watched shape is named first.
        """

    def parted_touches(self) -> Sequence[Tracked]:
        """Those that ended at that call, as they last touched."""

    def tracked_touches(self) -> Sequence[Tracked]:
        """Those that touched at that call."""


class BodyView(Protocol):
    """A 2D body's state as it is now, a number at a time. It serves while the body exists."""

    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def velocity_x(self) -> float: ...
    @property
    def velocity_y(self) -> float: ...
    @property
    def angular_velocity(self) -> float: ...
    @property
    def awake(self) -> bool: ...
    @property
    def angle(self) -> float:
        """With the whole turns that bring it nearest to `last_angle`, which it then is."""

    last_angle: float


class Shortcuts(Protocol):
    """Each is one call into the engine, which no interrupt can cut. Vectors are as a `Finder`'s."""

    def position(self, body: int, /) -> Any:
        """Of its origin."""

    def rotation(self, body: int, /) -> Any:
        """An angle within ±π or a `Quaternion`, or None if it has blown up."""

    def velocity(self, body: int, /) -> Any:
        """Of its centre of mass."""

    def angular_velocity(self, body: int, /) -> Any:
        """None if it has blown up."""

    def view(self, body: int, angle: float, /) -> BodyView:
        """Only in 2D. Its turns count from `angle`."""

    def set_velocity(self, body: int, velocity: Any, /) -> None:
        """Its angular velocity stays."""

    def add_impulse(self, body: int, impulse: Any, point: Any, /) -> None:
        """At a point of the world, or for None at its centre of mass. It wakes the body."""

    def step(self, dt: float, forces: list[tuple[int, Any, Any]], tracks: bool, /) -> bool:
        """Apply each (body, force, torque), empty that list, and step without a hook.

        With `tracks`, it tells whether `TouchTracker.touch_changes` has any.
        """

    def spawn(
        self,
        mould: Any,
        body: int,
        shapes: Sequence[int],
        position: Any,
        rotation: Any,
        velocity: Any,
        angular_velocity: Any,
        /,
    ) -> None:
        """Add a body and its shapes."""

    def discard(self, body: int, /) -> None:
        """Remove a body that has no joints, with its shapes, if it is there."""


class FastLane(Unitless, ABC):
    """Works in the user's own units. What it gives serves for as long as the driver does."""

    @abstractmethod
    def finder(self, units_per_meter: float) -> Finder:
        """For all queries."""

    @abstractmethod
    def touch_tracker(self, units_per_meter: float) -> TouchTracker:
        """For begin and end events."""

    @abstractmethod
    def shortcuts(self, units_per_meter: float) -> Shortcuts:
        """For single bodies, and the plain step."""

    @abstractmethod
    def set_quick_pre_contact(
        self, hook: Callable[[int, int, Any, Any], Surface | None], units_per_meter: float
    ) -> None:
        """As `set_pre_contact`, with vectors as a `Finder` gives them, and a hooked shape first."""

    @abstractmethod
    def probe(self, pieces: Sequence[Any]) -> object | None:
        """Pieces in metres, as a `Finder` takes them. None leaves their queries to the runtime."""

    @abstractmethod
    def mould(self, body: BodySpec[Any, Any], shapes: Sequence[ShapeSpec[Any]]) -> object:
        """Specs in metres, as `Shortcuts.spawn` takes them on any driver of this class."""
