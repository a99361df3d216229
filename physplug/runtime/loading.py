"""Making a world be some contents: from a scene, from a snapshot, or on another backend.

All that can fail is done first, on the side. Only then does the world change.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from physplug.driver.backend import Backend
from physplug.driver.contract import AnyDriver
from physplug.driver.extensions import ExactSnapshots
from physplug.driver.scaled import ScaledDriver
from physplug.geometry.space import Space
from physplug.model.affectors import AffectorType
from physplug.model.errors import FileError, InvalidValueError, warn
from physplug.runtime import progress
from physplug.runtime.affectors.active import LiveAffector
from physplug.runtime.affectors.builtin import applier
from physplug.runtime.avatars import attach_avatar
from physplug.runtime.core import Core
from physplug.runtime.handles import ENDED
from physplug.runtime.materials import LiveMaterial
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.objects.joints import LiveJoint
from physplug.runtime.objects.shapes import SHAPE_CLASSES, LiveShape
from physplug.runtime.objects.zones import LiveZone, check_zone
from physplug.runtime.snapshots import TABLES, UNNAMED, WorldSnapshot, contents_now, engine_stamp
from physplug.runtime.state import drivers, scenes
from physplug.runtime.state.clock import Clock
from physplug.runtime.state.forces import Forces
from physplug.runtime.state.interrupts import finished
from physplug.runtime.state.mixing import Member
from physplug.runtime.state.records import Contents, MaterialRecord
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.requirements import Requirements
from physplug.runtime.state.simulation import Simulation

Handles = dict[str, list[Any]]

_CLASSES: dict[str, Any] = dict(
    zip(
        TABLES, (LiveMaterial, LiveActor, LiveShape, LiveJoint, LiveZone, LiveAffector), strict=True
    )
)


def _required(core: Core, backend: Backend, contents: Contents) -> Requirements:
    requirements = Requirements(backend, contents.settings)
    shapes = defaultdict(list)
    for shape in contents.shapes:
        shapes[shape.actor].append(shape.definition)
    for index, actor in enumerate(contents.actors):
        requirements.actor(actor.definition, shapes[actor.id], index)
    for index, joint in enumerate(contents.joints):
        requirements.joint(joint.definition.joint, joint.definition.name, index)
    for handler in core.events.all_handlers():
        handler.require(requirements)
    if core.events.recording:
        requirements.feature("contact_events")
    requirements.whole(
        lambda: (Member(i, a.definition, shapes[a.id]) for i, a in enumerate(contents.actors)),
        lambda: scenes.scene_of(contents, core.sim.space, core.sim.clock.time),
    )
    return requirements


def _matched(registry: Registry, contents: Contents) -> Handles:
    """For each record, the live handle of its serial, or a new one."""
    handles = {}
    for table, kind in _CLASSES.items():
        live = {handle._record.serial: handle for handle in getattr(registry, table).values()}
        handles[table] = [
            live.get(record.serial) or kind(registry, record) for record in getattr(contents, table)
        ]
    return handles


def _appliers(space: Space, contents: Contents, handles: Handles) -> list[Any]:
    for zone in contents.zones:
        check_zone(space, zone.definition)
    return [
        handle._apply
        if hasattr(handle, "_apply") and handle._record.source is record.source
        else record.source is not None and applier(space, record.source)
        for handle, record in zip(handles["affectors"], contents.affectors, strict=True)
    ]


def _is_loaded(registry: Registry, contents: Contents, handles: Handles) -> bool:
    """Whether nothing but state has changed since, as is usual in a rollback."""
    return all(
        list(getattr(registry, table).values()) == handles[table]
        and all(
            h._record is r for h, r in zip(handles[table], getattr(contents, table), strict=True)
        )
        for table in TABLES
    )


def link(
    registry: Registry,
    contents: Contents,
    handles: Handles,
    appliers: list[Any],
    materials: Mapping[int, LiveMaterial],
) -> None:
    """Make the tables anew. `materials` are those that were live before."""
    for table in TABLES:
        for handle in getattr(registry, table).values():
            handle._id = ENDED
    for table in TABLES:
        records = getattr(contents, table)
        for handle, record in zip(handles[table], records, strict=True):
            handle._adopt(record)
        if table != "materials":
            getattr(registry, table).reset((handle._id, handle) for handle in handles[table])
        registry.serials = max(registry.serials, records[-1].serial + 1 if records else 0)
    registry.materials.reset({m._record.serial: m for m in handles["materials"]})
    registry.named_materials.clear()
    for material in handles["materials"]:
        if material.name is not None:
            registry.named_materials.setdefault(material.name, []).append(material)
    shared = registry.materials.living()
    for shape in handles["shapes"]:
        record = shape._record
        if record.material in materials and record.material not in shared:
            # The shape's own material had no handle then, and has one now.
            late = shared[record.material] = registry.materials[record.material] = materials[
                record.material
            ]
            late._adopt(MaterialRecord(record.material, 0, record.definition.material))
        actor = registry.actors[record.actor]
        shape.__class__ = SHAPE_CLASSES[actor._record.spec.kind]
        shape._link(actor, shared.get(record.material))
    registry.avatars.clear()
    registry.breakable.clear()
    registry.movers.clear()
    for joint in handles["joints"]:
        joint._link()
    for actor in handles["actors"]:
        registry.note_kind(actor)
        if actor._record.definition.avatar is not None:
            attach_avatar(actor)
    for affector, apply in zip(handles["affectors"], appliers, strict=True):
        affector._apply = apply
    registry.actors_changed()


def take_driver(core: Core, driver: AnyDriver, loaded: bool) -> None:
    core.sim.take(driver)
    if loaded and isinstance(driver, ScaledDriver):
        for id_, joint in core.registry.joints.items():
            driver.note_joint(id_, joint._record.spec)
    core.queries.take_driver()
    core.spawner.take_driver()
    core.contacts.rewatch(flags_unknown=loaded)


def start(core: Core, contents: Contents) -> None:
    """Fill a new world, whose requirements are met."""
    handles = _matched(core.registry, contents)
    appliers = _appliers(core.sim.space, contents, handles)
    driver = drivers.filled_driver(core.sim.backend, contents, core.sim.space, core.sim.threads)
    core.registry.images = contents.images
    link(core.registry, contents, handles, appliers, {})
    take_driver(core, driver, loaded=False)


def start_empty(core: Core) -> None:
    """Also for a world that has lost all its objects, which is then new but for its handlers."""
    sim = core.sim
    if hasattr(sim, "driver"):
        sim.clock, core.registry.forces = Clock(sim.clock.time_step), Forces()
        core.contacts.resume({})
        core.events.queue.clear()
    contents = Contents(settings=sim.settings)
    take_driver(core, drivers.filled_driver(sim.backend, contents, sim.space, sim.threads), False)


def switch_backend(core: Core, backend: Backend) -> None:
    core.sim.require_unlocked()
    contents = contents_now(core)
    requirements = _required(core, backend, contents)
    driver = drivers.filled_driver(backend, contents, core.sim.space, core.sim.threads)

    def change() -> None:
        core.sim.backend, core.sim.requirements = backend, requirements
        take_driver(core, driver, loaded=False)

    finished(change)


def restore(core: Core, snapshot: WorldSnapshot, awaiting_affectors: bool = False) -> None:
    if core.sim.locked and not (core.sim.failed and not core.sim.in_engine):
        core.sim.refuse_change()
    contents, settings = snapshot.contents, snapshot.contents.settings
    for name in ("dimensions", "units_per_meter"):
        if getattr(settings, name) != getattr(core.sim.settings, name):
            raise InvalidValueError(
                f"The snapshot has {name} {getattr(settings, name):g}, "
                f"and this world {getattr(core.sim.settings, name):g}."
            )
    own = snapshot.origin is not None and snapshot.origin() is core
    if own and isinstance(snapshot.progress, progress.Progress):
        handles, resumed = snapshot.handles, snapshot.progress
    else:
        if not awaiting_affectors:
            contents = _with_own_affectors(core.registry, snapshot)
        handles = _matched(core.registry, contents)
        resumed = _revived(core, snapshot, contents, handles)
    requirements = core.sim.requirements
    if not own or snapshot.backend != core.sim.backend.name or not requirements.serves(settings):
        requirements = _required(core, core.sim.backend, contents)
    unchanged = own and _is_loaded(core.registry, contents, handles)
    if not unchanged:
        requirements.changed()
        # A revived handle brings its handlers, which may date from another backend.
        for handle in (*handles["actors"], *handles["shapes"]):
            for handler in handle._handlers or ():
                handler.require(requirements)
    appliers = [] if unchanged else _appliers(core.sim.space, contents, handles)
    sim, materials = core.sim, {} if unchanged else core.registry.materials.living()

    def filled() -> AnyDriver:
        return drivers.filled_driver(sim.backend, contents, sim.space, sim.threads)

    # An engine part may be loaded into the live driver, and then there is no way back.
    ready = None if snapshot.engine else filled()

    def change() -> None:
        loaded = _loaded_driver(sim, snapshot)
        driver = loaded or ready or filled()
        sim.settings, core.registry.images, sim.requirements = (
            settings,
            contents.images,
            requirements,
        )
        sim.space.folder = settings.folder
        if not unchanged:
            link(core.registry, contents, handles, appliers, materials)
        resumed.resume(core)
        take_driver(core, driver, loaded is not None)

    finished(change)


def _with_own_affectors(registry: Registry, snapshot: WorldSnapshot) -> Contents:
    """A stored snapshot has only the places of affectors that are code. The world may fill them."""
    live = {
        each._record.serial: source
        for each in registry.affectors.values()
        if not isinstance(source := each._record.source, AffectorType)
        and snapshot.missing.get(each._record.serial) in (UNNAMED, type(source).__name__)
    }
    if snapshot.missing.keys() - live.keys():
        names = snapshot.missing_affectors
        raise InvalidValueError(
            f"The snapshot's world had affectors written in code, which a file cannot hold: "
            f"{', '.join(names)}. Pass snapshot.with_affectors({', '.join('...' for _ in names)}), "
            "with a new one for each, or None to go on without it."
        )
    records = [
        replace(record, source=live[record.serial]) if record.source is None else record
        for record in snapshot.contents.affectors
    ]
    return replace(snapshot.contents, affectors=records)


def _revived(
    core: Core, snapshot: WorldSnapshot, contents: Contents, handles: Handles
) -> progress.Progress:
    actors, shapes, zones = (
        {record.id: handle for record, handle in zip(getattr(contents, t), handles[t], strict=True)}
        for t in ("actors", "shapes", "zones")
    )
    avatars = {record.id for record in contents.actors if record.definition.avatar is not None}
    try:
        resumed = progress.revived(snapshot.stored_progress(), core.sim.space, actors, shapes)
        if resumed.members.keys() - zones.keys() or resumed.avatars.keys() - avatars:
            raise KeyError("a zone or an avatar")
    except (LookupError, ValueError, OverflowError) as error:
        raise FileError(f"The snapshot is damaged: it refers to what it lacks ({error}).") from None
    return resumed


def _loaded_driver(sim: Simulation, snapshot: WorldSnapshot) -> AnyDriver | None:
    """A driver with the snapshot's engine part, if that is of use here."""
    engine, backend, settings = snapshot.engine, sim.backend, snapshot.contents.settings
    if engine is None:
        return None
    if engine.made_by != engine_stamp(backend):
        warn(
            f"The snapshot was made by {engine.made_by}, and this is {engine_stamp(backend)}. "
            "Poses and velocities are restored, but the run will not go on bit for bit."
        )
        return None
    reusable = hasattr(sim, "driver") and not sim.failed and settings is sim.settings
    if reusable:
        driver = sim.driver
    else:
        driver = drivers.empty_driver(backend, settings, sim.space, sim.threads)
    exact = driver.extension(ExactSnapshots)
    try:
        if exact is None:
            return None
        exact.load(engine.content)
    except InvalidValueError as error:
        warn(
            f"The snapshot's engine part was refused ({error}). Poses and velocities are restored."
        )
        return None
    return driver
