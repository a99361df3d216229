"""Reading and writing many actors at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from physplug.api.results import State
from physplug.api.types import ArrayLike
from physplug.driver.specs import BodyStates, Floats, Ids
from physplug.geometry.space import Space
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.runtime.handles import ENDED, own
from physplug.runtime.objects.actors import ACTOR_TYPES, LiveActor
from physplug.runtime.state.records import AnyState, StateRows
from physplug.runtime.state.registry import Registry


def numbers(values: ArrayLike | float, what: str) -> Floats:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InvalidValueError(
            f"{what} must be an array of numbers, not {values!r:.60}."
        ) from None


def rows_of(values: ArrayLike, count: int | None, shape: tuple[int, ...], what: str) -> Floats:
    """Finite numbers, as `count` rows of `shape` or one value for all of them."""
    array = numbers(values, what)
    if array.shape == (0,):
        array = np.empty((0, *shape))
    if count is None:
        count = len(array) if array.ndim else 1
        shapes = [(count, *shape)]
    else:
        shapes = [(count, *shape), shape]
    if array.shape not in shapes:
        raise InvalidValueError(f"{what} must have the shape {shapes[0]}, not {array.shape}.")
    if array.size and not -checks.LARGEST <= array.min() <= array.max() <= checks.LARGEST:
        raise InvalidValueError(f"{what} must be finite, and at most {checks.LARGEST:g}.")
    return array if array.ndim > len(shape) else np.broadcast_to(array, shapes[0])


def _checked_states(
    space: Space, count: int, given: Sequence[ArrayLike | None]
) -> list[Floats | None]:
    like = (space.zero, space.identity, space.zero, space.still)
    columns = [
        None if values is None else rows_of(values, count, np.shape(sample), name)
        for values, sample, name in zip(given, like, BodyStates._fields, strict=False)
    ]
    rotations = columns[1]
    if rotations is not None and rotations.ndim == 2:
        if (np.abs(rotations).max(axis=1, initial=0.0) < 1e-12).any():
            raise InvalidValueError("rotations has a zero quaternion; no rotation is (0, 0, 0, 1).")
        columns[1] = space.normalized_rows(rotations)
    return columns


def start_states(space: Space, like: AnyState, given: Sequence[ArrayLike | None]) -> list[AnyState]:
    """A state for each row of the positions, which come first. What is not given is as `like`."""
    count = len(rows_of(given[0], None, (space.dimensions,), "positions"))  # type: ignore[arg-type]
    columns = _checked_states(space, count, given)
    p, r, v, w = (
        np.broadcast_to(default, (count, *np.shape(default))) if column is None else column
        for column, default in zip(columns, like, strict=False)
    )
    moving: Any = np.column_stack((v, w)).any(axis=1)
    return list(StateRows(BodyStates(p, r, v, w, ~moving & like.sleeping)))


def top_speeds(registry: Registry) -> tuple[float, float]:
    ids = registry.columns().ids
    if not len(ids):
        return 0.0, 0.0
    states = registry.sim.read(ids)
    speed, spin = (
        float(np.square(column).reshape(len(ids), -1).sum(axis=1).max()) ** 0.5
        for column in (states.velocities, states.angular_velocities)
    )
    return speed, spin


def _chosen(registry: Registry, actors: Any) -> tuple[Sequence[LiveActor], Ids]:
    if actors is None:
        return registry.roster()
    chosen = checks.sequence(actors, "actors")
    ids = [a._id if type(a) in ACTOR_TYPES and a._registry is registry else ENDED for a in chosen]
    if ENDED in ids:
        chosen = tuple([own(registry, actor, LiveActor, "Each of actors") for actor in chosen])
        ids = [actor._id for actor in chosen]
    return chosen, np.array(ids, np.int32)


def read_state(registry: Registry, actors: Any, interpolated: bool) -> State[Any, Any, Any]:
    chosen, ids = _chosen(registry, actors)
    states = registry.sim.read(ids)
    states = states._replace(rotations=registry.sim.space.normalized_rows(states.rotations))
    if interpolated:
        registry.interpolation.move_back(chosen, states)
    return State(chosen, *states)


def _able(
    registry: Registry, actors: Any, kinds: tuple[str, ...], verb: str
) -> tuple[int, Any, Ids]:
    """How many rows there are, and the rows and ids of the actors of these kinds."""
    registry.sim.require_unlocked()
    if actors is None and (known := registry.rows_by_kinds.get(kinds)):
        return known
    chosen, ids = _chosen(registry, actors)
    able = np.array([actor._record.spec.kind in kinds for actor in chosen], np.bool_)
    if actors is not None and not able.all():
        unable = chosen[int(able.argmin())]
        raise InvalidValueError(f"Only {' and '.join(kinds)} actors {verb}, not {unable._label()}.")
    if kinds == ("dynamic",):
        able &= np.array([actor._record.spec.enabled for actor in chosen], np.bool_)
    found = len(chosen), np.flatnonzero(able), ids[able]
    if actors is None:
        registry.rows_by_kinds[kinds] = found
    return found


def write_state(registry: Registry, actors: Any, given: Sequence[ArrayLike | None]) -> None:
    count, rows, ids = _able(registry, actors, ("movable", "dynamic"), "can be moved")
    columns = _checked_states(registry.sim.space, count, given)
    if not len(ids):
        return
    now = registry.sim.read(ids)
    registry.sim.journal.keep_bodies(ids, now)
    p, r, v, w = (old if new is None else new[rows] for new, old in zip(columns, now, strict=False))
    if given[0] is not None or given[1] is not None:
        registry.sim.teleports += 1
        registry.sim.driver.set_poses(ids, np.ascontiguousarray(p), np.ascontiguousarray(r))
        if registry.interpolation.rows:
            for body in ids.tolist():
                registry.interpolation.rows.pop(registry.actors[body], None)
    if given[2] is not None or given[3] is not None:
        registry.sim.driver.set_velocities(ids, np.ascontiguousarray(v), np.ascontiguousarray(w))


def add_forces(
    registry: Registry, actors: Any, forces: ArrayLike | None, torques: ArrayLike | None
) -> None:
    count, rows, ids = _able(registry, actors, ("dynamic",), "take forces")
    space = registry.sim.space
    pushes = rows_of(space.zero if forces is None else forces, count, (space.dimensions,), "forces")
    turns = rows_of(
        space.still if torques is None else torques, count, np.shape(space.still), "torques"
    )
    if len(ids):
        batch = ids, np.ascontiguousarray(pushes[rows]), np.ascontiguousarray(turns[rows])
        registry.forces.added.batches.append(batch)
