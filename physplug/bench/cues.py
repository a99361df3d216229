"""What a benchmark does to its scene between steps. Actors are named by their place in it."""

from typing import NamedTuple


class Steer(NamedTuple):
    """Sets a movable actor's velocity."""

    actor: int
    velocity: tuple[float, float]


class Drop(NamedTuple):
    """Puts actors back where the scene has them, at rest, and enables them."""

    actors: range


Cue = Steer | Drop
