"""Adding a scene to a world. All is checked first, and undone if the driver refuses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from physplug.driver.specs import GROUND
from physplug.formats import composing
from physplug.geometry.joint_frames import angle_between
from physplug.model.errors import InvalidValueError, warn
from physplug.model.joints import Gear, JointDef
from physplug.model.scene import Scene
from physplug.runtime import creation, materials
from physplug.runtime.affectors.active import add_affector
from physplug.runtime.affectors.builtin import applier
from physplug.runtime.core import Core
from physplug.runtime.objects import zones
from physplug.runtime.objects.joints import admit_joint
from physplug.runtime.state import joint_specs
from physplug.runtime.state.interrupts import REFUSALS, let_through
from physplug.runtime.state.records import label
from physplug.runtime.state.registry import Registry

# A joint in local terms, the indices of the actors that it acts on, its angle and its mass.
_Plan = tuple[JointDef, Sequence[int | None], float, float]


def add_scene(core: Core, scene: object, position: Any, rotation: Any, prefix: str) -> list[Any]:
    registry, sim = core.registry, core.sim
    sim.require_unlocked()
    if not isinstance(scene, Scene):
        advice = " To open a file, pass physplug.load(path)." if hasattr(scene, "replace") else ""
        raise InvalidValueError(f"scene must be a Scene, not {scene!r:.60}.{advice}")
    placement = composing.placement_in(sim.settings, position, rotation)
    groups = (shape._record.definition.filter.group for shape in registry.shapes.values())
    part = composing.as_part(scene, sim.settings, placement, prefix, groups)
    blueprints = []
    for index, actor in enumerate(part.actors):
        try:
            blueprints.append(creation.blueprint_of(registry, actor))
        except InvalidValueError as error:
            raise InvalidValueError(f"In {label('actor', actor.name, index)}: {error}") from None
    plans = [_plan(registry, part, index, blueprints) for index in range(len(part.joints))]
    for zone in part.zones:
        zones.check_zone(sim.space, zone)
    for entry in part.affectors:
        applier(sim.space, entry.affector)
    for misfit in composing.misfits(scene, sim.settings, placement):
        warn(f"Adding {label('scene', scene.name)}: {misfit}")

    made: list[Any] = []
    try:
        actors = _build(registry, part, blueprints, plans, made)
    except REFUSALS:
        for handle in reversed(made):
            handle.destroy()
        raise
    sim.journal.keep(core.registry, "images")
    core.registry.images = [
        *core.registry.images,
        *((i, None if i.actor is None else actors[i.actor]._record.serial) for i in part.images),
    ]
    if part.labels or part.keyframes:
        sim.journal.keep(sim, "settings")
        sim.settings = sim.settings.replace(
            labels=[*sim.settings.labels, *part.labels],
            keyframes=[*sim.settings.keyframes, *part.keyframes],
        )
    return actors


def _plan(
    registry: Registry, part: Scene[Any], index: int, blueprints: Sequence[creation.Blueprint]
) -> _Plan:
    space, entry = registry.sim.space, part.joints[index]
    registry.sim.requirements.joint(entry.joint, entry.name, index)
    bodies: Any = (entry.first, entry.second)
    if isinstance(entry.joint, Gear):
        bodies = [part.joints[geared].second for geared in bodies]
    first, second = (
        joint_specs.ground_end(space)
        if body is None
        else joint_specs.End(blueprints[body].state[:2], blueprints[body].spec)
        for body in bodies
    )
    try:
        joint = joint_specs.localized(space, entry.joint, first, second)
    except InvalidValueError as error:
        raise InvalidValueError(f"In {label('joint', entry.name, index)}: {error}") from None
    angle = angle_between(space, joint, first.pose[1], second.pose[1])
    mass = joint_specs.effective_mass(space, joint, first, second)
    return entry.replace(joint=joint), bodies, angle, mass


def _build(
    registry: Registry,
    part: Scene[Any],
    blueprints: Sequence[creation.Blueprint],
    plans: Sequence[_Plan],
    made: list[Any],
) -> list[Any]:
    for blueprint in blueprints:
        let_through()
        made.append(creation.build(registry, blueprint))
    actors = list(made)
    actor_ids = {None: None} | {index: actor._id for index, actor in enumerate(actors)}
    joint_ids: dict[int | None, int | None] = {}
    # A gear needs its joints to be there.
    for index in sorted(range(len(plans)), key=lambda i: isinstance(plans[i][0].joint, Gear)):
        entry, (a, b), angle, mass = plans[index]
        ids = joint_ids if isinstance(entry.joint, Gear) else actor_ids
        entry = entry.replace(first=ids[entry.first], second=ids[entry.second])
        bodies = actor_ids[a] or GROUND, actor_ids[b] or GROUND
        made.append(admit_joint(registry, entry, bodies, angle, mass))
        joint_ids[index] = made[-1]._id
    first_zone = len(made)
    for zone in part.zones:
        made.append(zones.admit_zone(registry, zone.replace(follow=actor_ids[zone.follow])))
    for each in part.affectors:
        within = None if each.zone is None else made[first_zone + each.zone]
        made.append(add_affector(registry, each.affector, within, each.mask))
    for material in part.materials:
        if material.name is not None:
            materials.named_material(registry, material)
    return actors
