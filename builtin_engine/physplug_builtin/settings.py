"""A world's settings as the engine takes them, in any dimension."""

from typing import Any

from physplug.plugin import InvalidValueError, WorldSpec
from physplug_builtin._engine import instruction_sets

BODY_KINDS = {"static": 0, "movable": 1, "dynamic": 2}
_MIXING = ("geometric_mean", "average", "minimum", "maximum", "product")


def engine_settings(
    world: WorldSpec[Any],
) -> tuple[int, int, float, float, int, bool, bool, int, int, int, int]:
    """The arguments of the engine's `configure` that follow gravity."""
    available = instruction_sets()
    chosen = world.options.get("instruction_set", available[-1])
    if chosen not in available:
        raise InvalidValueError(
            f"instruction_set is {chosen!r}, but this processor has {', '.join(available)}."
        )
    direct_joints = world.options.get("direct_joints", 256)
    if type(direct_joints) is not int or not 0 <= direct_joints < 2**31:
        raise InvalidValueError(f"direct_joints is {direct_joints!r}, but must be a count.")
    return (
        world.substeps or 0,  # the engine's choice
        world.iterations or 1,
        world.restitution_threshold,
        world.skin,
        direct_joints,
        world.sleep,
        world.continuous,
        _MIXING.index(world.friction_mixing),
        _MIXING.index(world.restitution_mixing),
        world.threads,
        available.index(str(chosen)),
    )
