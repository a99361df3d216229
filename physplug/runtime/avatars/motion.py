"""What an avatar remembers between steps."""

from collections.abc import Sequence

from msgspec import Struct

from physplug.runtime.avatars.stance import Stance

GROUND_DRAG, AIR_DRAG = 6.0, 0.5
"""How fast a push wears off, per second."""
LEVEL = 1e-4
"""A slope of less than this is an engine's rounding."""


def bend(speed: float, stance: Stance, dt: float) -> float:
    """A round foot leaves an edge at a tangent, unless it is bent round it by v² / r."""
    return speed * min(0.05 + speed * dt / (stance.half_width or stance.height), 0.5)


class Motion(Struct, forbid_unknown_fields=True):
    """Part of a stored snapshot. Empty is zero."""

    walk: Sequence[float] = ()
    drift: Sequence[float] = ()
    """What is left of pushes, along the ground."""
    base: Sequence[float] = ()
    """The velocity of the ground that it last stood on."""
    expected: Sequence[float] = ()
    destination: Sequence[float] = ()
    """Its velocity and position after the step, had nothing met it. Empty once velocity is set."""
    standing: bool = False
    rising: bool = False
    edge: tuple[int, Sequence[float]] | None = None
    """The id and the point of the step that it is getting over."""
    heading: Sequence[float] = ()
    facing: Sequence[float] = ()
    """It follows `heading`, and is shorter than 1 while it turns round."""
    carried: tuple[int, int] | None = None
    """Serial and id."""
    pace: Sequence[float] = ()
    """Its own velocity along the ground, which follows `walk` by its acceleration."""
    grace: float = 0.0
    """For how long it can still jump."""
    buffered: tuple[float, float, float] | None = None
    """A jump that waits for the ground: for how long yet, its speed, and the share to keep."""
    jumping: bool = False
    """Whether it is in a jump that has not been cut short."""
    beside: Sequence[float] = ()
    """The normal of the wall that it is flying along."""
    dropped: float | None = None
    """How far it has fallen into a one-way platform."""
    unhindered: bool = False
    """Whether it had nothing about it but still ground, if that."""
    footing: Sequence[float] = ()
    """The normal of that ground."""
