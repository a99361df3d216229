"""The optional Driver extension behind `physplug.batch`: many copies of a world behind one call."""

from abc import ABC, abstractmethod

from physplug.driver.specs import BodyStates, Flags, Floats, Ids
from physplug.model.errors import UnsupportedFeatureError


class WorldGroup(ABC):
    """Copies of one world, with its ids. The caller checks every value.

    `bodies` and `joints` are lists of ids. Other arrays have a row for each world and, but for
    `worlds`, which marks those to act on, a column for each id or ray. None changes nothing.
    """

    @abstractmethod
    def step(self, dt: float, count: int) -> None:
        """Take `count` steps under the applied forces, and then clear those."""

    @abstractmethod
    def reset(self, worlds: Flags) -> None:
        """Make these worlds new copies."""

    @abstractmethod
    def read_bodies(self, bodies: Ids) -> BodyStates:
        """A world that blew up gives numbers that are not finite."""

    @abstractmethod
    def write_bodies(
        self,
        worlds: Flags,
        bodies: Ids,
        positions: Floats | None,
        rotations: Floats | None,
        velocities: Floats | None,
        angular_velocities: Floats | None,
    ) -> None:
        """Teleport bodies and set their velocities, in the marked worlds."""

    @abstractmethod
    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats) -> None:
        """A body that is given neither force nor torque is not woken."""

    @abstractmethod
    def touching(self, bodies: Ids) -> Flags:
        """Whether `Driver.touches` would list anything."""

    @abstractmethod
    def read_joints(self, joints: Ids, turning: Flags) -> tuple[Floats, Floats, Floats]:
        """Positions, speeds and motor efforts. `turning` marks the joints whose angle is meant."""

    @abstractmethod
    def drive_joints(
        self, joints: Ids, speeds: Floats | None, max_efforts: Floats | None, targets: Floats | None
    ) -> None:
        """Retune motors and springs that the joints have."""

    @abstractmethod
    def cast_rays(self, starts: Floats, ends: Floats, mask: int) -> Floats:
        """The fraction of each ray at its nearest hit on a solid shape, or 1."""

    def command_drives(self, worlds: Flags, joints: Ids, field: int, values: Floats) -> None:
        """As `JointArrays.command_drives`, in the marked worlds. This and the rest are optional."""
        raise _lacking("command drives")

    def count_turns(self, worlds: Flags, joints: Ids, angles: Floats) -> None:
        """Give revolute joints the whole turns that bring them nearest to these angles."""
        raise _lacking("set joints")

    def set_masses(self, worlds: Flags, bodies: Ids, masses: Floats) -> None:
        """Set the masses of dynamic bodies, and their inertias in proportion."""
        raise _lacking("vary masses")

    def set_friction(self, worlds: Flags, bodies: Ids, friction: Floats) -> None:
        """Set the friction of all the shapes of some bodies."""
        raise _lacking("vary friction")

    def contact_forces(self, bodies: Ids) -> Floats:
        """As `ContactForces.contact_force`."""
        raise _lacking("read contact forces")


def _lacking(what: str) -> UnsupportedFeatureError:
    return UnsupportedFeatureError(f"This backend's batches cannot {what}.")


class WorldGroups(ABC):
    """Runs many copies of a world behind one call."""

    @abstractmethod
    def replicate(self, count: int, threads: int) -> WorldGroup:
        """Copies of the world as it is now. The runtime has no hook in it."""
