"""Live avatars: a dynamic actor that is given a velocity before each step."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from physplug.runtime.actors import LiveActor


class Motion(Struct, forbid_unknown_fields=True):
    """What an avatar remembers between steps. Part of a stored snapshot."""


class LiveAvatar:
    def __init__(self, actor: LiveActor) -> None:
        self._actor = actor
        self._motion = Motion()

    def _steer(self, dt: float) -> None:
        pass


def attach_avatar(actor: Any) -> None:
    if not hasattr(actor, "_avatar"):
        actor._avatar = LiveAvatar(actor)
    actor._core.avatars[actor._id] = actor._avatar
