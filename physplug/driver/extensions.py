"""What a Driver may offer beyond the core, by inheriting from these too."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Generic

from physplug.driver.specs import Floats, Ids, Surface, V


class SpatialIndex(ABC, Generic[V]):
    """Candidates for queries, which the runtime then tests exactly. Without it, it tests all.

    Answers may hold too much or repeat, and must cover shapes added or moved since the last step.
    """

    @abstractmethod
    def shapes_near_box(self, lower: V, upper: V) -> Iterable[int]:
        """The ids of the shapes that may overlap an upright box."""

    def shapes_near_ray(self, start: V, end: V) -> Iterable[int] | None:
        """None leaves it to `shapes_near_box`."""
        return None


class RayCasts(ABC, Generic[V]):
    """Exact rays, where the engine's mean the same as the runtime's."""

    @abstractmethod
    def cast_ray(
        self, start: V, end: V, mask: int, sensors: bool, nearest: bool
    ) -> Iterable[tuple[int, float, V]]:
        """(shape, fraction, normal) for the hits on enabled shapes of a category in `mask`.

        In any order, and a shape may repeat; with `nearest` the first hit is enough. Rays ignore
        the skin, and miss a shape that they start in.
        """


class PreContact(ABC, Generic[V]):
    """Lets the user veto or retune a contact before it is solved."""

    @abstractmethod
    def set_pre_contact(self, hook: Callable[[int, int, V, V], Surface | None] | None) -> None:
        """Call `hook(first, second, point, normal)` for each awake contact of a hooked shape.

        Call it at least once a step, on the thread that steps, and before continuous collision
        stops a body. The answer holds until the next call; None changes nothing. A vetoed pair
        does not touch. The hook never raises. It may read poses and velocities.
        """

    @abstractmethod
    def hook_shape(self, shape: int, hooked: bool) -> None:
        """Set whether the hook hears of a shape. A new shape is not hooked."""


class ContactPoints(ABC, Generic[V]):
    """For the feature `contact_points`, unless `touches` has a record for each point."""

    @abstractmethod
    def contact_points(self, first: int, second: int) -> Iterable[tuple[V, V, float, float]]:
        """(point, normal, separation, impulse) where two shapes touch, each as in a `Touch`."""


class JointArrays(ABC):
    """Reads and commands many revolute and prismatic joints in one call."""

    @abstractmethod
    def read_joints(self, joints: Ids) -> tuple[Floats, Floats]:
        """New arrays of their angles or travels, and of their speeds."""

    @abstractmethod
    def command_drives(self, joints: Ids, field: int, values: Floats) -> None:
        """Set one of the first five fields of each `DriveSpec`, as `update_joint` would.

        A joint without a drive gets one that has no limits. The call may be made twice, and
        `values` is the caller's, so keep only a copy.
        """


class ContactForces(ABC, Generic[V]):
    """For the feature `contact_forces`."""

    @abstractmethod
    def contact_force(self, body: int) -> V:
        """What all contacts put on a body, friction included, as a mean over the last step.

        For the friction, the last sub-step's will do.
        """


class Unitless:
    """Marks an extension in which nothing has a length, so that it serves in any units."""


class ManySteps(Unitless, ABC):
    """Takes many steps in one call."""

    @abstractmethod
    def step_many(self, dt: float, count: int) -> None:
        """The same as `count` steps. The runtime keeps each call short, for Ctrl-C's sake."""


class CountedTime(Unitless):
    """Tells how far a step got, so that the runtime can finish one that an exception cut short."""

    advanced = 0.0
    """Add each sub-step's seconds right before the engine's call. The runtime sets it to 0."""

    def rewind(self) -> None:
        """Optional: put the bodies' states back to the step's start, and `advanced` to 0.

        The runtime then only reads them, for a new driver.
        """


class WholeCalls(CountedTime):
    """A step, and each call on a body's state, is one call into the engine and nothing else.

    An interrupt cannot cut those in two, so the runtime spares them the cost of holding it off.
    """

    forces_taken = 0
    """Add 1 in `apply_force`, right before the engine's call. The runtime sets it to 0."""


class CountedTwist(Unitless, ABC):
    """Counts the whole turns of a ball joint's twist, which its bodies' rotations cannot tell."""

    @abstractmethod
    def joint_twist(self, joint: int) -> float:
        """The twist of a spherical joint, in radians."""


class ExactSnapshots(Unitless, ABC):
    """Saves and loads the engine's whole state, so that a restored run goes on bit for bit."""

    @abstractmethod
    def save(self) -> bytes:
        """All state, ids and caches included. Watched and hooked flags need not be."""

    @abstractmethod
    def load(self, saved: bytes) -> None:
        """Replace all state. Raise `InvalidValueError`, changing nothing, if it is not ours."""
