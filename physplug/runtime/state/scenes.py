"""Between a Scene, which refers by index, and a world's records."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from physplug.driver.specs import GROUND
from physplug.geometry.joint_frames import angle_between
from physplug.geometry.planar import PlanarSpace
from physplug.geometry.space import Space
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import AffectorDef, AffectorType
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Tiles
from physplug.model.joints import AnyJoint, Gear, JointDef, MotorJoint
from physplug.model.materials import MaterialDef
from physplug.model.scene import Scene
from physplug.runtime.state import joint_specs, records
from physplug.runtime.state.joint_specs import End
from physplug.runtime.state.records import (
    ActorRecord,
    AffectorRecord,
    AnyState,
    Contents,
    JointRecord,
    MaterialRecord,
    ShapeRecord,
    ZoneRecord,
    label,
)
from physplug.runtime.state.tiling import with_chunks

_OBJECTS = ("materials", "actors", "joints", "zones", "affectors", "images")


class Ledger(Struct, forbid_unknown_fields=True):
    """What records know beyond their scene, in its order. Part of a stored snapshot."""

    materials: list[tuple[int, MaterialDef]]
    actors: list[tuple[int, int]]
    """Serial and id, as each tuple below starts."""
    shapes: list[tuple[int, int, int]]
    """And the material's serial."""
    joints: list[tuple[int, int, float, float]]
    """And the angle and the effective mass."""
    zones: list[tuple[int, int, float]]
    """And `since`."""
    affectors: list[tuple[int, int]]
    own_affectors: list[tuple[int, int, int | None, int]]
    """Those that are the user's objects, with zone id and mask."""
    chunks: dict[int, list[int]] = {}
    """The ids of the chunks of each shape of tiles, by its own."""


def space_of(scene: Scene[Any]) -> Space:
    if scene.dimensions == 2:
        return PlanarSpace(scene.units_per_meter, scene.folder)
    from physplug.geometry.spatial import SpatialSpace

    return SpatialSpace(scene.units_per_meter, scene.folder)


def contents_of(
    scene: Scene[Any], space: Space, ledger: Ledger | None = None, settings: Any = None
) -> Contents:
    ledger = ledger or _first_ledger(scene)
    actors, shapes, states = _actor_records(scene, space, ledger)
    joints = _joint_records(scene, space, ledger, actors, states)
    zones = [
        ZoneRecord(serial, id_, zone.replace(follow=_id_at(actors, zone.follow)), since)
        for zone, (serial, id_, since) in zip(scene.zones, ledger.zones, strict=True)
    ]
    affectors = [
        AffectorRecord(serial, id_, entry.affector, _id_at(zones, entry.zone), entry.mask)
        for entry, (serial, id_) in zip(scene.affectors, ledger.affectors, strict=True)
    ]
    affectors += [
        AffectorRecord(s, i, None, zone, mask) for s, i, zone, mask in ledger.own_affectors
    ]
    return Contents(
        settings=settings or settings_of(scene),
        images=[(i, None if i.actor is None else actors[i.actor].serial) for i in scene.images],
        materials=[MaterialRecord(serial, 0, material) for serial, material in ledger.materials],
        actors=actors,
        shapes=sorted(_with_tiles(shapes, ledger), key=lambda record: record.serial),
        joints=sorted(joints, key=lambda record: record.serial),
        zones=zones,
        affectors=sorted(affectors, key=lambda record: record.serial),
        states=states,
        angles={record.id: record.spec.angle for record in joints},
    )


def _with_tiles(shapes: list[ShapeRecord], ledger: Ledger) -> list[ShapeRecord]:
    taken = itertools.chain((record.id for record in shapes), *ledger.chunks.values())
    spare = itertools.count(max(taken, default=0) + 1)
    return [
        with_chunks(record, ledger.chunks.get(record.id, ()), spare)
        if type(record.definition.geometry) is Tiles
        else record
        for record in shapes
    ]


def settings_of(scene: Scene[Any]) -> Scene[Any]:
    """It without its objects, or itself if it has none."""
    filled = [field for field in _OBJECTS if getattr(scene, field)]
    return scene.replace(**dict.fromkeys(filled, ())) if filled else scene


def _id_at(some: Sequence[records.Record], index: int | None) -> int | None:
    return None if index is None else some[index].id


def _first_ledger(scene: Scene[Any]) -> Ledger:
    serials = itertools.count()

    def numbered(items: Sequence[Any], first_id: int = 0) -> Iterator[tuple[int, int]]:
        return ((next(serials), i) for i in range(first_id, first_id + len(items)))

    shapes = [shape for actor in scene.actors for shape in actor.shapes]
    used = (shape.material for shape in shapes if shape.material.name is not None)
    named = {m: next(serials) for m in dict.fromkeys(itertools.chain(scene.materials, used))}
    return Ledger(
        materials=[(serial, material) for material, serial in named.items()],
        actors=list(numbered(scene.actors, GROUND + 1)),
        shapes=[
            (serial, i, serial if shapes[i].material.name is None else named[shapes[i].material])
            for serial, i in numbered(shapes)
        ],
        joints=[(serial, i, math.nan, math.nan) for serial, i in numbered(scene.joints)],
        zones=[(serial, i, 0.0) for serial, i in numbered(scene.zones)],
        affectors=list(numbered(scene.affectors)),
        own_affectors=[],
    )


def _actor_records(
    scene: Scene[Any], space: Space, ledger: Ledger
) -> tuple[list[ActorRecord], list[ShapeRecord], list[AnyState]]:
    actors: list[ActorRecord] = []
    shapes: list[ShapeRecord] = []
    states = []
    for actor, (serial, body) in zip(scene.actors, ledger.actors, strict=True):
        try:
            for shape in actor.shapes:
                own, id_, material = ledger.shapes[len(shapes)]
                spec = records.shape_spec(space, shape)
                shapes.append(ShapeRecord(own, id_, shape, spec, body, material))
            states.append(records.start_state(space, actor))
            mass = records.body_spec(space, actor, actor.shapes)
        except InvalidValueError as error:
            raise InvalidValueError(
                f"In {label('actor', actor.name, len(actors))}: {error}"
            ) from None
        actors.append(ActorRecord(serial, body, actor, mass))
    return actors, shapes, states


def _joint_records(
    scene: Scene[Any],
    space: Space,
    ledger: Ledger,
    actors: Sequence[ActorRecord],
    states: Sequence[AnyState],
) -> list[JointRecord]:
    def end(index: int | None) -> End:
        if index is None:
            return joint_specs.ground_end(space)
        return End(states[index][:2], actors[index].spec)

    joints = []
    for index, (entry, known) in enumerate(zip(scene.joints, ledger.joints, strict=True)):
        serial, id_, angle, mass = known
        ends: Any = (entry.first, entry.second)
        ids: Any
        if isinstance(entry.joint, Gear):
            ids = [ledger.joints[i][1] for i in ends]
            ends = [scene.joints[i].second for i in ends]
        else:
            ids = [_id_at(actors, i) for i in ends]
        first, second = end(ends[0]), end(ends[1])
        bodies = _id_at(actors, ends[0]) or GROUND, _id_at(actors, ends[1]) or GROUND
        try:
            joint = joint_specs.localized(space, entry.joint, first, second)
            if math.isnan(angle):
                angle = angle_between(space, joint, first.pose[1], second.pose[1])
                mass = joint_specs.effective_mass(space, joint, first, second)
            local = entry.replace(joint=joint, first=ids[0], second=ids[1])
            spec = joint_specs.joint_spec(space, local, bodies, angle, mass)
        except InvalidValueError as error:
            raise InvalidValueError(f"In {label('joint', entry.name, index)}: {error}") from None
        joints.append(JointRecord(serial, id_, local, spec, mass))
    return joints


def actor_now(actor: ActorDef, shapes: Sequence[ShapeDef], state: AnyState) -> ActorDef:
    return actor.replace(shapes=shapes, **state._asdict())


def stored_form(contents: Contents) -> tuple[Scene[Any], Ledger]:
    """A scene and a ledger that `contents_of` turns into the very same records."""
    shapes = defaultdict(list)
    for shape in contents.shapes:
        shapes[shape.actor].append(shape)
    actor_at, joint_at, zone_at = map(_indices, (contents.actors, contents.joints, contents.zones))
    by_serial = {record.serial: index for index, record in enumerate(contents.actors)}
    described = [a for a in contents.affectors if isinstance(a.source, AffectorType)]

    def indexed(entry: JointDef) -> JointDef:
        at = joint_at if isinstance(entry.joint, Gear) else actor_at
        return entry.replace(first=at[entry.first], second=at[entry.second])

    scene = contents.settings.replace(
        materials=[m.definition for m in contents.materials if m.definition.name is not None],
        actors=[
            actor_now(actor.definition, [shape.definition for shape in shapes[actor.id]], state)
            for actor, state in zip(contents.actors, contents.states, strict=True)
        ],
        joints=[indexed(joint.definition) for joint in contents.joints],
        zones=[z.definition.replace(follow=actor_at[z.definition.follow]) for z in contents.zones],
        affectors=[AffectorDef(a.source, zone_at[a.zone], a.mask) for a in described],
        images=[
            image.replace(actor=None if serial is None else by_serial[serial])
            for image, serial in contents.images
            if serial is None or serial in by_serial
        ],
    )
    ledger = Ledger(
        materials=[(m.serial, m.definition) for m in contents.materials],
        actors=[(a.serial, a.id) for a in contents.actors],
        shapes=[(s.serial, s.id, s.material) for a in contents.actors for s in shapes[a.id]],
        joints=[(j.serial, j.id, contents.angles[j.id], j.effective_mass) for j in contents.joints],
        zones=[(z.serial, z.id, z.since) for z in contents.zones],
        affectors=[(a.serial, a.id) for a in described],
        own_affectors=[
            (a.serial, a.id, a.zone, a.mask)
            for a in contents.affectors
            if not isinstance(a.source, AffectorType)
        ],
        chunks={s.id: [c.id for _, c in s.chunks.items()] for s in contents.shapes if s.chunks},
    )
    return scene, ledger


def _indices(some: Sequence[records.Record]) -> Mapping[int | None, int | None]:
    return {None: None, **{record.id: index for index, record in enumerate(some)}}


def scene_of(contents: Contents, space: Space, time: float) -> Scene[Any]:
    """A scene that starts where these contents are at `time`."""
    scene, ledger = stored_form(contents)

    def rotation(index: int | None) -> Any:
        turned = None if index is None else scene.actors[index].rotation
        return space.rotation(turned, "rotation") if turned else space.identity

    joints = [
        entry
        if isinstance(entry.joint, Gear)
        else entry.replace(
            joint=_with_turns(
                space, entry.joint, rotation(entry.first), rotation(entry.second), angle
            )
        )
        for entry, (_, _, angle, _) in zip(scene.joints, ledger.joints, strict=True)
    ]
    zones = [
        zone.replace(position=zone_position(space, record, time))
        for zone, record in zip(scene.zones, contents.zones, strict=True)
    ]
    return scene.replace(joints=joints, zones=zones)


def _with_turns(space: Space, joint: AnyJoint, first: Any, second: Any, angle: float) -> AnyJoint:
    """The joint made to start at `angle`, though its actors' rotations have lost their turns."""
    turns = round((angle_between(space, joint, first, second) - angle) / math.tau) * math.tau
    field = "angle" if isinstance(joint, MotorJoint) else "reference_angle"
    if not turns or not hasattr(joint, field):
        return joint
    return joint.replace(**{field: (getattr(joint, field) or 0.0) + turns})


def zone_position(space: Space, record: ZoneRecord, time: float) -> Any:
    zone = record.definition
    velocity = space.widened(zone.velocity, "a zone's velocity")
    return space.widened(zone.position, "a zone's position") + velocity * (time - record.since)
