"""Responses to contact that a scene file can ask for. They are data, never code."""

from typing import Literal

from physplug.model import checks
from physplug.model.description import Description, Vector
from physplug.model.errors import InvalidValueError


class Trigger(Description, frozen=True):
    """When its actor begins or ends touching something, do `action` to `target`.

    `other` narrows that to actors or shapes of a name or tag. Sensors trigger too.
    """

    action: Literal["destroy", "impulse", "emit"]
    when: Literal["begin", "end"] = "begin"
    other: str | None = None
    target: Literal["self", "other"] = "self"
    impulse: Vector | None = None
    event: str | None = None

    def __post_init__(self) -> None:
        checks.choice(self.action, ("destroy", "impulse", "emit"), "a trigger's action")
        checks.choice(self.when, ("begin", "end"), "a trigger's when")
        checks.choice(self.target, ("self", "other"), "a trigger's target")
        self._check_given(checks.vector, "impulse")
        if self.action == "impulse" and self.impulse is None:
            raise InvalidValueError("Trigger: the action 'impulse' needs an impulse.")
        if self.action == "emit" and not self.event:
            raise InvalidValueError("Trigger: the action 'emit' needs the name of an event.")
