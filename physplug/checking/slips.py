"""What is valid in a hand-written scene, but is hardly what its author meant."""

import math
from collections.abc import Iterator
from typing import Any

from physplug.discovery.registry import declared_backends
from physplug.geometry.solids import PlanePiece, solids_of
from physplug.model.errors import suggestion
from physplug.model.geometry import Plane
from physplug.model.joints import Revolute, Spherical, Universal
from physplug.model.scene import Scene
from physplug.model.vectors import Vec3

_FLOORS = ("ground", "floor", "wall")


def called(noun: str, index: int, name: str | None) -> str:
    return f"{noun} {index}" + (f" ({name!r})" if name else "")


def degrees(scene: Scene[Any]) -> Iterator[str]:
    """A whole number of radians beyond a turn is next to never meant."""
    for what, field, angles in _angles(scene):
        for angle in angles:
            if math.tau < abs(angle) <= 720 and float(angle).is_integer():
                yield (
                    f"{what} has {field} of {angle:g} radians, which looks like degrees. "
                    f'Write it as "{angle:g}deg".'
                )
                break


def _angles(scene: Scene[Any]) -> Iterator[tuple[str, str, Any]]:
    for index, actor in enumerate(scene.actors):
        turns = [actor.rotation, *(shape.geometry.rotation for shape in actor.shapes)]
        if plain := [turn for turn in turns if isinstance(turn, float) and turn]:
            yield called("actor", index, actor.name), "a rotation", plain
    for index, entry in enumerate(scene.joints):
        if isinstance(joint := entry.joint, Revolute | Spherical | Universal):
            limits = [*(joint.limits or ()), *(getattr(joint, "second_limits", None) or ())]
            limits.append(getattr(joint, "swing_limit", None) or 0.0)
            yield called(f"{joint.type} joint", index, entry.name), "a limit", limits


def upright_floors(scene: Scene[Any]) -> Iterator[str]:
    """A plane faces +y unless it is told, which where z is up makes it a wall."""
    if scene.dimensions == 2 or not any(scene.gravity):
        return
    up = -Vec3(*scene.gravity).normalized()
    walls = []
    for index, actor in enumerate(scene.actors):
        for shape in actor.shapes:
            if isinstance(plane := shape.geometry, Plane):
                (piece,) = solids_of(plane)
                assert isinstance(piece, PlanePiece)
                if actor.rotation or piece.normal.dot(up) > 0.01:
                    return
                if plane == Plane(offset=plane.offset):
                    walls.append(called("actor", index, actor.name))
    normal = ", ".join(f"{part:z.3g}" for part in up)
    for wall in walls[:1]:
        yield f"the plane of {wall} faces +y, so it is no floor here. Give it normal = [{normal}]."


def falling_floors(scene: Scene[Any]) -> Iterator[str]:
    if any(scene.gravity) and all(actor.kind == "dynamic" for actor in scene.actors):
        held = {end for entry in scene.joints for end in (entry.first, entry.second)}
        for index, actor in enumerate(scene.actors):
            if (actor.name or "").lower() in _FLOORS and actor.gravity_scale and index not in held:
                what = called("actor", index, actor.name)
                yield f'{what} is dynamic, so it will fall. Give it kind = "static".'


def idle_triggers(scene: Scene[Any]) -> Iterator[str]:
    others = {trigger.other for actor in scene.actors for trigger in actor.triggers} - {None}
    if others:
        things = [thing for actor in scene.actors for thing in (actor, *actor.shapes)]
        words = {word for thing in things for word in (thing.name, *thing.tags) if word}
        for other in sorted(map(str, others - words)):
            # With nothing like it in the scene, it is likely one that the program creates.
            if near := suggestion(other, sorted(words)[:10_000]):
                yield f"a trigger waits for {other!r}, which is no name or tag in the scene.{near}"


def unknown_backends(scene: Scene[Any]) -> Iterator[str]:
    names = [backend.name for backend in declared_backends()]
    for name in scene.backend_options:
        if name not in names:
            yield f"backend_options names {name!r}, which is no backend.{suggestion(name, names)}"


SLIPS = (degrees, upright_floors, falling_floors, idle_triggers, unknown_backends)
