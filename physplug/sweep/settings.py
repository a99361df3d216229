"""Changing a scene by a parameter's name, such as `rubber.friction` or `ball.position.x`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, get_args

import numpy as np

from physplug.model.actors import ActorDef
from physplug.model.description import Description
from physplug.model.errors import InvalidValueError, NotFoundError, suggestion
from physplug.model.geometry import AnyGeometry
from physplug.model.joints import Motor
from physplug.model.materials import MaterialDef
from physplug.model.scene import Scene
from physplug.model.vectors import ZERO
from physplug.recording.frames import distinct_names
from physplug.runtime.state.scenes import space_of
from physplug.sweep.grid import Value

_Setter = Callable[[Scene[Any], Value], Scene[Any]]

_OF_MATERIALS = ("density", "friction", "restitution")
_GEOMETRY_FIELDS = {field for kind in get_args(AnyGeometry) for field in kind.__struct_fields__}
_OF_SCENES = (
    *("gravity", "time_step", "substeps", "iterations", "restitution_threshold"),
    *("sleep", "continuous", "skin", "friction_mixing", "restitution_mixing"),
)
_LISTS = {"materials": "material", "actors": "actor", "joints": "joint", "affectors": "affector"}


class Settings:
    """The setters for some parameters of one scene. Making it checks their names."""

    def __init__(self, scene: Scene[Any], names: Sequence[str]) -> None:
        self._scene = _with_masses_from_shapes(scene) if any(map(_bears_on_mass, names)) else scene

        self._setters = {name: _setter(self._scene, name) for name in names}

    def applied(self, point: Mapping[str, Value]) -> Scene[Any]:
        scene = self._scene
        for name, value in point.items():
            try:
                scene = self._setters[name](scene, value)
            except InvalidValueError as error:
                raise InvalidValueError(f"{name}={value!r}: {error}") from None
        return scene


def _bears_on_mass(parameter: str) -> bool:
    return not {"density", "mass", *_GEOMETRY_FIELDS}.isdisjoint(parameter.split(".")[1:])


def _with_masses_from_shapes(scene: Scene[Any]) -> Scene[Any]:
    """A R.U.B.E export spells out the mass that each body's shapes give it, which would stay."""
    space = space_of(scene)

    def freed(actor: ActorDef) -> ActorDef:
        if actor.mass is None or actor.center_of_mass is None or actor.inertia is None:
            return actor
        free = actor.replace(mass=None, center_of_mass=None, inertia=None)
        given, derived = (space.mass(each, each.shapes) for each in (actor, free))
        # Such files have six or seven digits, and the inertia comes from a difference.
        same = all(
            np.allclose(one, other, rtol=1e-3, atol=1e-5 * (part == 1))
            for part, (one, other) in enumerate(zip(given, derived, strict=True))
        )
        return free if same else actor

    return scene.replace(actors=[freed(a) if a.kind == "dynamic" else a for a in scene.actors])


def _require_effect(parameter: str, actors: Sequence[ActorDef]) -> None:
    """Equal rows that say `ok` would pass for a finding."""
    field = parameter.rpartition(".")[2]
    moving = [actor for actor in actors if actor.kind == "dynamic"]
    if not actors:
        cause = "no shape has that material"
    elif field in ("density", "mass") and not moving:
        cause = "only a dynamic actor has a mass"
    elif field == "density" and all(actor.mass is not None for actor in moving):
        cause = "the scene sets the mass itself. Vary the actor's mass instead"
    else:
        return
    raise InvalidValueError(f"The parameter {parameter!r} would change nothing, as {cause}.")


def _setter(scene: Scene[Any], parameter: str) -> _Setter:
    path = parameter.split(".")
    if path[0] in _OF_SCENES:
        return lambda scene, value: _changed(scene, path, value, scene.dimensions)
    lists = list(_LISTS)
    if path[0] in _LISTS and len(path) > 2:
        lists, path = [path[0]], path[1:]
    labels = {field: _labels(scene, field) for field in lists}
    # A name may hold dots itself.
    splits = [(".".join(path[:cut]), path[cut:]) for cut in range(1, len(path))]
    named = [(field, *split) for field in lists for split in splits if split[0] in labels[field]]
    # A material and an actor often share a name, but only one of them has a position.
    fitting = [each for each in named if each[0] != "materials" or each[2][0] in _OF_MATERIALS]
    if len(fitting) > 1:
        options = " or ".join(f"{field}.{parameter}" for field, _, _ in fitting)
        raise InvalidValueError(f"The parameter {parameter!r} could be {options}.")
    if not named:
        known = [*_OF_SCENES, *(label for each in labels.values() for label in each)]
        raise NotFoundError(
            f"The parameter {parameter!r} names no setting, material, actor or joint of the scene."
            + suggestion(path[0], known)
        )
    field, label, rest = (fitting or named)[0]
    if field == "materials":
        users = [a for a in scene.actors if any(s.material.name == label for s in a.shapes)]
        _require_effect(parameter, users)
        return lambda scene, value: _with_material(scene, label, rest, value)
    indices = labels[field][label]
    if field == "actors":
        _require_effect(parameter, [scene.actors[index] for index in indices])

    def change(scene: Scene[Any], value: Value) -> Scene[Any]:
        things = list(getattr(scene, field))
        for index in indices:
            things[index] = _changed_entry(things[index], rest, value, scene.dimensions)
        return scene.replace(**{field: things})

    return change


def _materials(scene: Scene[Any]) -> Iterator[MaterialDef]:
    yield from scene.materials
    yield from (shape.material for actor in scene.actors for shape in actor.shapes)


def _labels(scene: Scene[Any], field: str) -> dict[str, list[int]]:
    """The indices that each label picks. A repeated name picks all that have it."""
    if field == "materials":
        return {material.name: [] for material in _materials(scene) if material.name}
    things = getattr(scene, field)
    labels = {f"{_LISTS[field]}[{index}]": [index] for index in range(len(things))}
    if field != "affectors":
        for index, label in enumerate(distinct_names(things, _LISTS[field])):
            labels[label] = [index]
            if things[index].name not in (None, label):
                labels.setdefault(things[index].name, []).append(index)
    return labels


def _with_material(scene: Scene[Any], name: str, path: list[str], value: Value) -> Scene[Any]:
    def material(old: MaterialDef) -> Any:
        return _changed(old, path, value, scene.dimensions) if old.name == name else old

    def actor(old: ActorDef) -> ActorDef:
        if all(shape.material.name != name for shape in old.shapes):
            return old
        return old.replace(
            shapes=[shape.replace(material=material(shape.material)) for shape in old.shapes]
        )

    return scene.replace(
        materials=list(map(material, scene.materials)), actors=list(map(actor, scene.actors))
    )


def _changed_entry(entry: Any, path: list[str], value: Value, dimensions: int) -> Any:
    if not isinstance(entry, ActorDef):
        inner = "joint" if hasattr(entry, "joint") else "affector"
        return _changed(entry, [inner, *path], value, dimensions)
    if path[0] in entry.__struct_fields__:
        return _changed(entry, path, value, dimensions)
    shapes = list(entry.shapes)
    for index, shape in enumerate(shapes):
        if path[0] in _OF_MATERIALS:
            # Without its name, the material is this shape's alone.
            material = _changed(shape.material.replace(name=None), path, value, dimensions)
            shapes[index] = shape.replace(material=material)
        elif path[0] in shape.geometry.__struct_fields__:
            shapes[index] = _changed(shape, ["geometry", *path], value, dimensions)
    if all(new is old for new, old in zip(shapes, entry.shapes, strict=True)):
        near = suggestion(path[0], [*entry.__struct_fields__, *_OF_MATERIALS, "radius", "size"])
        raise InvalidValueError(f"The actor has no {path[0]}.{near}")
    return entry.replace(shapes=shapes)


def _changed(thing: Any, path: list[str], value: Value, dimensions: int) -> Any:
    if not path:
        return value
    field, *rest = path
    if isinstance(thing, Description):
        inner = getattr(thing, field, None)
        if field == "motor" and inner is None:
            inner = Motor()
        if rest and inner is None and field in thing.__struct_fields__:
            raise InvalidValueError(f"{field} is not set in the scene, so it has no {rest[0]}.")
        known = field in thing.__struct_fields__
        return thing.replace(**{field: _changed(inner, rest, value, dimensions) if known else None})
    if thing == ZERO or (dimensions == 3 and thing == 0):
        thing = (0.0,) * dimensions
    parts = ["low", "high"] if type(thing) is tuple and field in ("low", "high") else list("xyzw")
    if rest or not isinstance(thing, tuple) or field not in parts[: len(thing)]:
        raise InvalidValueError(f"{thing!r:.60} has no {'.'.join(path)}.")
    return tuple(value if part == field else old for part, old in zip(parts, thing, strict=False))
