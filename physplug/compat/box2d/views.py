"""Reading a body. Programs do so all the time, so on an engine that can, it takes no Python."""

from operator import attrgetter
from typing import Any

from physplug.compat.box2d.vectors import b2Vec2, with_turns
from physplug.driver.fast_lane import BodyView


class ActorView:
    """A `BodyView` of any actor. For one that is destroyed or has blown up, it raises that."""

    def __init__(self, actor: Any, angle: float) -> None:
        self._actor, self.last_angle = actor, angle

    x: Any = property(attrgetter("_actor.position.x"))
    y: Any = property(attrgetter("_actor.position.y"))
    velocity_x: Any = property(attrgetter("_actor.velocity.x"))
    velocity_y: Any = property(attrgetter("_actor.velocity.y"))
    angular_velocity: Any = property(attrgetter("_actor.angular_velocity"))
    awake: Any = property(lambda view: not view._actor.sleeping)

    @property
    def angle(self) -> float:
        self.last_angle = with_turns(self._actor.rotation, self.last_angle)
        return self.last_angle


def view_of(actor: Any, angle: float) -> BodyView:
    quick = actor._sim.quick
    view: BodyView = ActorView(actor, angle) if quick is None else quick.view(actor._id, angle)
    return view


def _part(source: str, index: int) -> Any:
    def put(vector: b2Vec2, value: float) -> None:
        vector.Set(*((vector.x, value) if index else (value, vector.y)))

    return property(attrgetter(f"_body._view.{source}"), put)


class _OfBody(b2Vec2):
    """As in pybox2d, it follows the body, and changing it changes the body."""

    __slots__ = ("_body",)

    def __init__(self, body: Any) -> None:
        self._body = body


class Position(_OfBody):
    __slots__ = ()

    x, y = _part("x", 0), _part("y", 1)

    def Set(self, x: float, y: float) -> None:
        self._body.position = x, y


class Velocity(_OfBody):
    __slots__ = ()

    x, y = _part("velocity_x", 0), _part("velocity_y", 1)

    def Set(self, x: float, y: float) -> None:
        self._body.linearVelocity = x, y
