"""Creating actors. All is checked before the driver hears of it, and undone if it refuses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from physplug.api.actor import ActorOptions, DynamicOptions, MovableOptions
from physplug.driver.specs import BodySpec, ShapeSpec
from physplug.model import checks
from physplug.model.actors import ActorDef, ActorKind, ShapeDef
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import AnyGeometry, Geometry
from physplug.runtime.avatars import attach_avatar
from physplug.runtime.handles import known_options
from physplug.runtime.materials import LiveMaterial, chosen_material
from physplug.runtime.objects.actors import ACTOR_CLASSES, LiveActor
from physplug.runtime.objects.shapes import add_shape, facing
from physplug.runtime.state.interrupts import REFUSALS, let_through
from physplug.runtime.state.records import ActorRecord, AnyState, body_spec, shape_spec, start_state
from physplug.runtime.state.registry import Registry

_OPTIONS = {
    "static": ActorOptions.__optional_keys__,
    "movable": MovableOptions.__optional_keys__,
    "dynamic": DynamicOptions.__optional_keys__,
}

_OF_SHAPES = frozenset(("filter", "sensor", "one_way", "ignores_one_way", "surface_velocity"))


class Blueprint(NamedTuple):
    """A checked actor, of which any number can be built."""

    definition: ActorDef
    spec: BodySpec[Any, Any]
    shapes: Sequence[tuple[ShapeDef, ShapeSpec[Any], LiveMaterial | None]]
    state: AnyState
    user_data: Any


def blueprint_of(
    registry: Registry,
    definition: ActorDef,
    materials: Sequence[LiveMaterial | None] | None = None,
    user_data: Any = None,
) -> Blueprint:
    if registry.sim.locked:
        registry.sim.refuse_change()
    space, shapes = registry.sim.space, checks.instance(definition, ActorDef, "description").shapes
    specs = [shape_spec(space, shape) for shape in shapes]
    parts = list(zip(shapes, specs, materials or [None] * len(shapes), strict=True))
    spec, state = body_spec(space, definition, shapes), start_state(space, definition)
    registry.sim.requirements.actor(definition, shapes)
    if state.sleeping and not registry.sim.settings.sleep:
        state = state._replace(sleeping=False)
    return Blueprint(definition, spec, parts, state, user_data)


def definition_from_call(
    registry: Registry, kind: ActorKind, given: Sequence[Any], options: dict[str, Any], **fixed: Any
) -> tuple[ActorDef, list[LiveMaterial | None]]:
    """From the arguments of `create_dynamic_actor` and its like, with each shape's material."""
    if not options.keys() <= _OPTIONS[kind]:
        known_options(options, _OPTIONS[kind], f"A {kind} actor")
    material, shared = chosen_material(registry, options)
    surface = {}
    for name in _OF_SHAPES.intersection(options):
        surface[name] = options.pop(name)
    if "one_way" in surface:
        surface["one_way"] = facing(registry.sim, surface["one_way"], options.get("rotation"))
    if len(given) == 1 and isinstance(given[0], (list, tuple)):
        given = given[0]
    shapes, materials = [], []
    for shape in given:
        if isinstance(shape, Geometry):
            shapes.append(ShapeDef(cast(AnyGeometry, shape), material, **surface))
            materials.append(shared)
        elif isinstance(shape, ShapeDef):
            shapes.append(shape)
            materials.append(None)
        else:
            raise InvalidValueError(
                f"A shape must be a geometry, such as a Box, not {shape!r:.60}."
            )
    for name in ("position", "velocity"):
        if name in options:
            options[name] = registry.sim.space.vector(options[name], name)
    return ActorDef(kind=kind, shapes=tuple(shapes), **options, **fixed), materials


def blueprint_from_call(
    registry: Registry, kind: ActorKind, given: Sequence[Any], options: dict[str, Any], **fixed: Any
) -> Blueprint:
    user_data = options.pop("user_data", None)
    definition, materials = definition_from_call(registry, kind, given, options, **fixed)
    return blueprint_of(registry, definition, None if definition.avatar else materials, user_data)


def build(registry: Registry, blueprint: Blueprint, state: AnyState | None = None) -> Any:
    id_ = registry.actors.next_id()
    registry.sim.journal.touch()
    registry.sim.driver.add_body(id_, blueprint.spec, state or blueprint.state)
    record = ActorRecord(registry.next_serial(), id_, blueprint.definition, blueprint.spec)
    actor = ACTOR_CLASSES[blueprint.spec.kind](registry, record)
    actor.user_data = blueprint.user_data
    actor._newborn()
    registry.actors.admit(actor)
    registry.note_kind(actor)
    registry.actors_changed()
    try:
        for shape in blueprint.shapes:
            add_shape(actor, *shape)
        if blueprint.definition.avatar is not None:
            attach_avatar(actor)
    except REFUSALS:
        actor.destroy()
        raise
    return actor


def build_many(registry: Registry, blueprint: Blueprint, states: Sequence[AnyState]) -> list[Any]:
    actors: list[LiveActor] = []
    try:
        for state in states:
            let_through()
            actors.append(build(registry, blueprint, state))
    except REFUSALS:
        for actor in actors:
            actor.destroy()
        raise
    return actors
