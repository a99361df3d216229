"""The optional Driver extension for an engine that answers every query, and tracks touches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from physplug.driver.extensions import Unitless
from physplug.driver.specs import Floats, Ids

Hit: TypeAlias = tuple[int, Any, Any, float, float]
"""A shape, the point on it, the normal out of it, the fraction of the way, and the distance."""
Near: TypeAlias = tuple[int, Any, Any, float]
"""A shape, the point on it, the normal out of it, and the distance, negative in overlap."""
Tracked: TypeAlias = tuple[int, int, int, Any, Any, float, float, float]
"""A ticket, which lasts as long as the pair touches, and then the fields of a `Touch`."""


class Finder(Protocol):
    """Exact queries, which ignore the skin.

    Each sees the enabled shapes of a category in `mask`, but none of the sorted bodies `ignored`.
    Vectors come as the user gave them, as checking them takes longer than most answers. A bad one
    raises `TypeError`. Those in answers are `Vec2` or `Vec3`.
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
        /,
    ) -> None:
        """Fill in the last three, in the rows of the rays that hit."""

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

    def touch_changes(self, afresh: bool, /) -> tuple[Sequence[Tracked], Sequence[Tracked]]:
        """The pairs that ended, as they last touched, and those that began, since the last call.

        It gives the same again until the next step. With `afresh`, all that touch have begun.
        """

    def tracked_touches(self) -> Sequence[Tracked]:
        """Those that touched at that call."""


class Finders(Unitless, ABC):
    """Answers queries and tracks touches in the user's own units."""

    @abstractmethod
    def finder(self, units_per_meter: float) -> Finder:
        """It serves for as long as the driver does."""

    @abstractmethod
    def touch_tracker(self, units_per_meter: float) -> TouchTracker:
        """Likewise."""

    @abstractmethod
    def probe(self, pieces: Sequence[Any]) -> object | None:
        """Pieces in metres, as a `Finder` takes them. None leaves their queries to the runtime."""
