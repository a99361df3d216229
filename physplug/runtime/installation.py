"""Making a world be some contents: from a scene, from a snapshot, or on another backend.

All that can fail is done first, on the side. Only then does the world change.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from physplug.model.errors import FileError, InvalidValueError, warn
from physplug.model.space import Space
from physplug.plugins.backend import Backend
from physplug.runtime import engines, progress
from physplug.runtime.actors import LiveActor
from physplug.runtime.affectors import LiveAffector
from physplug.runtime.avatars import attach_avatar
from physplug.runtime.builtin_affectors import applier
from physplug.runtime.core import Core
from physplug.runtime.driver import AnyDriver
from physplug.runtime.extensions import ExactSnapshots
from physplug.runtime.handles import ENDED
from physplug.runtime.joints import LiveJoint
from physplug.runtime.materials import LiveMaterial
from physplug.runtime.records import Contents, MaterialRecord
from physplug.runtime.requirements import Requirements
from physplug.runtime.shapes import LiveShape, shape_class
from physplug.runtime.snapshots import TABLES, WorldSnapshot, contents_now, engine_stamp
from physplug.runtime.units import ScaledDriver
from physplug.runtime.zones import LiveZone, check_zone

Handles = dict[str, list[Any]]

_CLASSES: dict[str, Any] = dict(
    zip(
        TABLES, (LiveMaterial, LiveActor, LiveShape, LiveJoint, LiveZone, LiveAffector), strict=True
    )
)


def _required(core: Core, backend: Backend, contents: Contents) -> Requirements:
    requirements = Requirements(backend, core.space.dimensions)
    shapes = defaultdict(list)
    for shape in contents.shapes:
        shapes[shape.actor].append(shape.definition)
    for index, actor in enumerate(contents.actors):
        requirements.actor(actor.definition, shapes[actor.id], index)
    for index, joint in enumerate(contents.joints):
        requirements.joint(joint.definition.joint, joint.definition.name, index)
    for handler in core.events.all_handlers():
        core.contacts.require(handler, requirements)
    if core.events.recording:
        requirements.feature("contact_events")
    return requirements


def _matched(core: Core, contents: Contents) -> Handles:
    """For each record, the live handle of its serial, or a new one."""
    handles = {}
    for table, kind in _CLASSES.items():
        live = {handle._record.serial: handle for handle in getattr(core, table).values()}
        handles[table] = [
            live.get(record.serial) or kind(core, record) for record in getattr(contents, table)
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


def _is_installed(core: Core, contents: Contents, handles: Handles) -> bool:
    """Whether nothing but state has changed since, as is usual in a rollback."""
    return all(
        list(getattr(core, table).values()) == handles[table]
        and all(
            h._record is r for h, r in zip(handles[table], getattr(contents, table), strict=True)
        )
        for table in TABLES
    )


def _link(core: Core, contents: Contents, handles: Handles, appliers: list[Any]) -> None:
    materials = dict(core.materials)
    for table in TABLES:
        for handle in getattr(core, table).values():
            handle._id = ENDED
    for table in TABLES:
        records = getattr(contents, table)
        for handle, record in zip(handles[table], records, strict=True):
            handle._adopt(record)
        if table != "materials":
            getattr(core, table).reset((handle._id, handle) for handle in handles[table])
        core.serials = max(core.serials, records[-1].serial + 1 if records else 0)
    core.materials.clear()
    core.materials.update({m._record.serial: m for m in handles["materials"]})
    core.named_materials = [m for m in handles["materials"] if m.name is not None]
    shared = dict(core.materials)
    for shape in handles["shapes"]:
        record = shape._record
        if record.material in materials and record.material not in shared:
            # The shape's own material had no handle then, and has one now.
            late = shared[record.material] = core.materials[record.material] = materials[
                record.material
            ]
            late._adopt(MaterialRecord(record.material, 0, record.definition.material))
        actor = core.actors[record.actor]
        shape.__class__ = shape_class(actor._record.spec.kind)
        shape._link(actor, shared.get(record.material))
    core.avatars, core.breakable = {}, {}
    for joint in handles["joints"]:
        joint._link()
    for actor in handles["actors"]:
        if actor._record.definition.avatar is not None:
            attach_avatar(actor)
    for affector, apply in zip(handles["affectors"], appliers, strict=True):
        affector._apply = apply
    core.actors_changed()


def _take_driver(core: Core, driver: AnyDriver, loaded: bool) -> None:
    core.driver = driver
    core.locked = core.failed = False
    if loaded and isinstance(driver, ScaledDriver):
        for id_, joint in core.joints.items():
            driver.note_joint(id_, joint._record.spec)
    core.contacts.rewatch(flags_unknown=loaded)


def start(core: Core, contents: Contents) -> None:
    """Fill a new world, whose requirements are met."""
    handles = _matched(core, contents)
    appliers = _appliers(core.space, contents, handles)
    driver = engines.filled_driver(core.backend, contents, core.space, core.threads)
    core.images = contents.images
    _link(core, contents, handles, appliers)
    _take_driver(core, driver, loaded=False)


def switch_backend(core: Core, backend: Backend) -> None:
    if core.locked:
        core.refuse_change()
    contents = contents_now(core)
    requirements = _required(core, backend, contents)
    driver = engines.filled_driver(backend, contents, core.space, core.threads)
    core.backend, core.requirements = backend, requirements
    _take_driver(core, driver, loaded=False)


def restore(core: Core, snapshot: WorldSnapshot, awaiting_affectors: bool = False) -> None:
    if core.locked and not (core.failed and not core.in_engine):
        core.refuse_change()
    contents, settings = snapshot.contents, snapshot.contents.settings
    for name in ("dimensions", "units_per_meter"):
        if getattr(settings, name) != getattr(core.settings, name):
            raise InvalidValueError(
                f"The snapshot has {name} {getattr(settings, name):g}, "
                f"and this world {getattr(core.settings, name):g}."
            )
    own = snapshot.origin is not None and snapshot.origin() is core
    if own and isinstance(snapshot.progress, progress.Progress):
        handles, resumed = snapshot.handles, snapshot.progress
    else:
        if not awaiting_affectors:
            contents = _with_own_affectors(core, contents)
        handles = _matched(core, contents)
        resumed = _revived(core, snapshot, contents, handles)
    requirements = core.requirements
    if not own or snapshot.backend != core.backend.name:
        requirements = _required(core, core.backend, contents)
    unchanged = own and _is_installed(core, contents, handles)
    if not unchanged:
        # A revived handle brings its handlers, which may date from another backend.
        for handle in (*handles["actors"], *handles["shapes"]):
            for handler in handle._handlers:
                core.contacts.require(handler, requirements)
    appliers = [] if unchanged else _appliers(core.space, contents, handles)
    driver = _loaded_driver(core, snapshot)
    loaded = driver is not None
    driver = driver or engines.filled_driver(core.backend, contents, core.space, core.threads)

    core.settings, core.images, core.requirements = settings, contents.images, requirements
    core.space.folder = settings.folder
    if not unchanged:
        _link(core, contents, handles, appliers)
    resumed.resume(core)
    _take_driver(core, driver, loaded)


def _with_own_affectors(core: Core, contents: Contents) -> Contents:
    """A stored snapshot has only the places of affectors that are code. The world may fill them."""
    live = {each._record.serial: each._record.source for each in core.affectors.values()}
    records = [
        replace(record, source=live.get(record.serial)) if record.source is None else record
        for record in contents.affectors
    ]
    if any(record.source is None for record in records):
        warn("The snapshot's world had an affector that is code, and this one lacks it.")
    return replace(contents, affectors=[record for record in records if record.source is not None])


def _revived(
    core: Core, snapshot: WorldSnapshot, contents: Contents, handles: Handles
) -> progress.Progress:
    actors, shapes, zones = (
        {record.id: handle for record, handle in zip(getattr(contents, t), handles[t], strict=True)}
        for t in ("actors", "shapes", "zones")
    )
    avatars = {record.id for record in contents.actors if record.definition.avatar is not None}
    try:
        resumed = progress.revived(snapshot.stored_progress(), core.space, actors, shapes)
        if resumed.members.keys() - zones.keys() or resumed.avatars.keys() - avatars:
            raise KeyError("a zone or an avatar")
    except (LookupError, ValueError, OverflowError) as error:
        raise FileError(f"The snapshot is damaged: it refers to what it lacks ({error}).") from None
    return resumed


def _loaded_driver(core: Core, snapshot: WorldSnapshot) -> AnyDriver | None:
    """A driver with the snapshot's engine part, if that is of use here."""
    engine, backend, settings = snapshot.engine, core.backend, snapshot.contents.settings
    if engine is None:
        return None
    if engine.made_by != engine_stamp(backend):
        warn(
            f"The snapshot was made by {engine.made_by}, and this is {engine_stamp(backend)}. "
            "Poses and velocities are restored, but the run will not go on bit for bit."
        )
        return None
    reusable = hasattr(core, "driver") and not core.failed and settings is core.settings
    if reusable:
        driver = core.driver
    else:
        driver = engines.empty_driver(backend, settings, core.space, core.threads)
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
