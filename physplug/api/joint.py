"""Joints."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, Generic

from physplug.api.actor import Actor
from physplug.api.handle import NamedHandle
from physplug.api.types import NO_SLOTS, A, R, V, VectorLike
from physplug.model.joints import AnyJoint, Drive, Motor, Spring


class Joint(NamedHandle, Generic[V, R, A]):
    """Readings are of the second actor relative to the first.

    A setting that the type of joint lacks raises an error.
    """

    __slots__ = NO_SLOTS

    limits: tuple[float, float] | None
    """The lower and upper end of its position: in radians, or on a prismatic joint in m."""
    motor: Motor | None
    """What drives its position, if anything does."""
    motor_speed: float
    """In rad/s, or on a prismatic joint in m/s. Setting it adds a motor if there is none."""
    max_motor_effort: float
    """In N·m, or on a prismatic joint in N. Setting it adds a motor if there is none."""
    spring: Spring | None
    """Its spring, if it has one."""
    target: float
    """What a revolute or prismatic joint's spring pulls towards, in radians or m."""
    drive: Drive | None
    """A revolute or prismatic joint's actuator, if it has one."""
    armature: float
    """A rotor's inertia, on a revolute, prismatic or spherical joint: in kg·m², or kg."""
    damping: float
    """Such a joint's viscous friction, in N·m·s/rad or N·s/m."""
    friction: float
    """Such a joint's dry friction, in N·m or N."""
    length: float
    """What a distance, rope or pulley joint keeps to, in m."""

    @property
    @abstractmethod
    def point(self) -> V:
        """Where a mouse joint pulls to in the world, in m."""

    @point.setter
    @abstractmethod
    def point(self, point: VectorLike) -> None: ...

    @property
    @abstractmethod
    def type(self) -> str:
        """Such as `revolute`."""

    @property
    @abstractmethod
    def description(self) -> AnyJoint:
        """All its settings, with anchors and axes in the actors' own frames."""

    @property
    @abstractmethod
    def first(self) -> Actor[V, R, A] | None:
        """None is the world."""

    @property
    @abstractmethod
    def second(self) -> Actor[V, R, A] | None:
        """Its second actor."""

    @property
    @abstractmethod
    def anchors(self) -> tuple[V, V]:
        """Where its two anchors are in the world, in m."""

    @property
    @abstractmethod
    def angle(self) -> float:
        """In radians, whole turns included. 0 for a joint that has no angle."""

    @property
    @abstractmethod
    def travel(self) -> float:
        """How far the anchors are apart, in m: along the axis, if it slides."""

    @property
    @abstractmethod
    def position(self) -> float:
        """What a motor would drive: the angle of a joint that turns, otherwise the travel."""

    @property
    @abstractmethod
    def speed(self) -> float:
        """The rate of `position`, in rad/s or m/s."""

    @property
    @abstractmethod
    def error(self) -> float:
        """The distance, in m, by which its anchors miss what it holds rigid."""

    @property
    @abstractmethod
    def motor_effort(self) -> float:
        """The torque in N·m, or force in N, of its motor and drive in the last step."""

    @property
    @abstractmethod
    def reaction_force(self) -> V:
        """On the second actor in the last step, in N, without its motor and drive."""

    @property
    @abstractmethod
    def reaction_torque(self) -> A:
        """About the second anchor in the last step, in N·m, without its motor and drive."""

    @property
    @abstractmethod
    def native(self) -> Any:
        """The engine's own joint, or the parts that it is composed of."""

    @abstractmethod
    def configure(self, **changes: Any) -> None:
        """Change fields of `description`, other than its anchors, axes, ratio and `collide`."""
