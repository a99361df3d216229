"""Responses to contact that a scene file can ask for. They are data, never code."""

from typing import Annotated, Literal

from physplug.model import checks
from physplug.model.description import Description, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.units import Unit


class Trigger(Description, frozen=True):
    """When its actor begins or ends touching something, do `action` to `target`.

    `other` narrows that to actors or shapes of a name or tag. Sensors trigger too.
    """

    action: Literal["destroy", "impulse", "emit"]
    """Destroy the target, give it `impulse`, or emit `event`."""
    when: Literal["begin", "end"] = "begin"
    """As the touch begins, or as it ends."""
    other: str | None = None
    """A name or tag. None is anything."""
    target: Literal["self", "other"] = "self"
    """Its own actor, or the one touched."""
    impulse: Annotated[Vector, Unit(1, -1, 1, "vector")] | None = None
    """In N·s, in the world's frame."""
    event: str | None = None
    """The name of the `Emitted` event."""

    def __post_init__(self) -> None:
        checks.choice(self.action, ("destroy", "impulse", "emit"), "a trigger's action")
        checks.choice(self.when, ("begin", "end"), "a trigger's when")
        checks.choice(self.target, ("self", "other"), "a trigger's target")
        self._check_given(checks.vector, "impulse")
        if self.action == "impulse" and self.impulse is None:
            raise InvalidValueError("Trigger: the action 'impulse' needs an impulse.")
        if self.action == "emit" and not self.event:
            raise InvalidValueError("Trigger: the action 'emit' needs the name of an event.")
