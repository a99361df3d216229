"""Writes a R.U.B.E export, with every key that the reference loader needs."""

from collections.abc import Iterator, Sequence
from typing import Any

from physplug.formats.losses import Losses, property_type, refuse_3d
from physplug.formats.native.layout import as_json
from physplug.formats.rube import records
from physplug.formats.rube.fixtures import as_fixtures
from physplug.formats.rube.joint_writer import joint_record
from physplug.formats.rube.values import Record, point_record
from physplug.geometry.mass import mass_of
from physplug.geometry.pieces import Path, outline_of, pieces_of
from physplug.geometry.rescaling import rescaled
from physplug.model.actors import ACTOR_KINDS, ActorDef, ShapeDef
from physplug.model.appearance import WHITE, Image
from physplug.model.description import Named, Vector
from physplug.model.geometry import Tiles
from physplug.model.joints import Gear, JointDef
from physplug.model.scene import Scene

_NAMED = ("name", "path", "properties")
_SCENE_HELD = {
    *(*_NAMED, "gravity", "time_step", "sleep", "continuous", "skin", "backend_options"),
    *("actors", "joints", "images", "category_names", "folder"),
}
_ACTOR_HELD = {
    *(*_NAMED, "kind", "shapes", "position", "rotation", "velocity", "angular_velocity"),
    *("mass", "center_of_mass", "inertia", "linear_damping", "angular_damping", "gravity_scale"),
    *("fixed_rotation", "bullet", "can_sleep", "sleeping", "enabled"),
}
_SHAPE_HELD = {*_NAMED, "geometry", "material", "filter", "sensor"}
# Box2D asserts on vertices of a chain that are this close.
_SLOP = 0.005


def write(scene: Scene) -> tuple[bytes, list[str]]:
    refuse_3d(scene, "R.U.B.E")
    losses = Losses()
    if scene.units_per_meter != 1:
        losses.add("the units per meter (all is written in metres)", "scene")
        scene = rescaled(scene, 1.0)
    options = dict(scene.backend_options.get("box2d", {}))
    root: Record = {
        "gravity": point_record(scene.gravity),
        "allowSleep": scene.sleep,
        "autoClearForces": True,
        "continuousPhysics": scene.continuous,
        "stepsPerSecond": _rate(scene.time_step),
        **{key: options.pop(name, usual) for key, (name, usual) in records.BOX2D_OPTIONS.items()},
        **_names(scene, losses, "scene"),
    }
    if options or scene.backend_options.keys() - {"box2d"}:
        losses.add("the backend options", "scene")
    if scene.skin != records.SKIN:
        root[records.SKIN_KEY] = scene.skin
    if scene.category_names:
        root["collisionbitplanes"] = {"names": list(scene.category_names)}
    root["body"] = [_body(actor, losses) for actor in scene.actors]
    if any(None in (entry.first, entry.second) for entry in scene.joints):
        root["body"].append({"type": 0, "position": 0, "angle": 0, records.WORLD_BODY_KEY: True})
    scene = _with_gears_last(scene)
    root["joint"] = [_joint(scene, entry, losses) for entry in scene.joints]
    root["image"] = [_image(image, losses) for image in scene.images]
    losses.beyond(_SCENE_HELD, scene, "scene")
    return as_json(root).encode(), losses.phrases()


def _with_gears_last(scene: Scene) -> Scene:
    """The reference loader makes all other joints first, and a gear counts among those."""
    plain = [i for i, entry in enumerate(scene.joints) if not isinstance(entry.joint, Gear)]
    places: dict[int | None, int] = {old: new for new, old in enumerate(plain)}
    gears = [
        entry.replace(first=places[entry.first], second=places[entry.second])
        for entry in scene.joints
        if isinstance(entry.joint, Gear)
    ]
    return scene.replace(joints=[*(scene.joints[i] for i in plain), *gears]) if gears else scene


def _rate(time_step: float) -> float:
    whole = round(1 / time_step)
    return whole if whole and 1 / whole == time_step else 1 / time_step


def _names(named: Named, losses: Losses, noun: str) -> Record:
    record: Record = {key: getattr(named, key) for key in ("name", "path") if getattr(named, key)}
    properties = []
    for name, given in named.properties.items():
        value: Any = given
        if kind := property_type(value):
            properties.append(
                {"name": name, kind: point_record(value) if kind == "vec2" else value}
            )
        else:
            losses.add("a 3D vector among the properties", noun)
    return record | ({"customProperties": properties} if properties else {})


def _body(actor: ActorDef, losses: Losses) -> Record:
    losses.beyond(_ACTOR_HELD, actor, "actor")
    record = _names(actor, losses, "actor") | {
        "type": ACTOR_KINDS.index(actor.kind),
        "position": point_record(actor.position),
        "angle": actor.rotation,
        "linearVelocity": point_record(actor.velocity),
        "angularVelocity": actor.angular_velocity,
        "awake": not actor.sleeping,
    }
    for key, value, usual in (
        ("linearDamping", actor.linear_damping, 0),
        ("angularDamping", actor.angular_damping, 0),
        ("gravityScale", actor.gravity_scale, 1),
        ("fixedRotation", actor.fixed_rotation, False),
        ("bullet", actor.bullet, False),
        ("allowSleep", actor.can_sleep, True),
        ("active", actor.enabled, True),
    ):
        if value != usual:
            record[key] = value
    if actor.kind == "dynamic":
        # The reference loader takes the mass from here alone.
        mass, center, inertia = mass_of(actor.replace(fixed_rotation=False))
        record["massData-mass"] = mass
        record["massData-center"] = point_record(center)
        record["massData-I"] = inertia and inertia + mass * center.dot(center)
    elif actor.mass is not None:
        losses.add("the mass, unused while not dynamic,", "actor")
    record["fixture"] = [fixture for shape in actor.shapes for fixture in _fixtures(shape, losses)]
    return record


def _fixtures(shape: ShapeDef, losses: Losses) -> Iterator[Record]:
    losses.beyond(_SHAPE_HELD, shape, "shape")
    if shape.material.name is not None:
        losses.add("the material's name", "shape")
    record = _names(shape, losses, "shape") | {
        "density": shape.material.density,
        "friction": shape.material.friction,
        "restitution": shape.material.restitution,
    }
    for key, value, usual in (
        ("sensor", shape.sensor, False),
        ("filter-categoryBits", shape.filter.category, 1),
        ("filter-maskBits", shape.filter.mask, 0xFFFF),
        ("filter-groupIndex", shape.filter.group, 0),
    ):
        if value != usual:
            record[key] = value
    return (record | form for form in _forms(shape, losses))


def _forms(shape: ShapeDef, losses: Losses) -> Iterator[Record]:
    if isinstance(shape.geometry, Tiles):
        losses.add("the tiles", "shape")
        return
    parts = as_fixtures(shape.geometry)
    if len(parts) > 1 and outline_of(shape.geometry)[1]:
        losses.add("the rounding (written as boxes and circles, as the editor does)", "shape")
    for piece in (piece for part in parts for piece in pieces_of(part)):
        if isinstance(piece, Path):
            yield {"chain": _chain(piece, losses)}
        elif piece.radius:
            yield {"circle": {"center": point_record(piece.vertices[0]), "radius": piece.radius}}
        else:
            yield {"polygon": _vertices(piece.vertices)}


def _chain(path: Path, losses: Losses) -> Record:
    if any((end - start).length <= _SLOP for start, end in path.edges()):
        losses.add("an edge under 5 mm (it is written, but Box2D may refuse it)", "chain")
    if not path.closed:
        return _vertices(path.vertices)
    return _vertices((*path.vertices, path.vertices[0])) | {
        "hasPrevVertex": True,
        "hasNextVertex": True,
        "prevVertex": point_record(path.vertices[-1]),
        "nextVertex": point_record(path.vertices[1]),
    }


def _vertices(points: Sequence[Vector]) -> Record:
    return {"vertices": {"x": [x for x, _ in points], "y": [y for _, y in points]}}


def _joint(scene: Scene, entry: JointDef, losses: Losses) -> Record:
    losses.beyond({*_NAMED, "joint", "first", "second"}, entry, "joint")
    return _names(entry, losses, "joint") | joint_record(scene, entry, losses)


def _image(image: Image, losses: Losses) -> Record:
    if image.tags:
        losses.add("the tags", "image")
    if image.mosaic:
        losses.add("the mosaic (the whole file is shown)", "image")
    optional = {
        "flip": image.flip,
        "colorTint": image.tint != WHITE and image.tint,
        "corners": image.corners and _vertices(image.corners)["vertices"],
        "glVertexPointer": image.gl_vertices,
        "glTexCoordPointer": image.gl_texture_coordinates,
        "glDrawElements": image.gl_indices,
    }
    return _names(image, losses, "image") | {
        "file": image.file,
        "body": -1 if image.actor is None else image.actor,
        "center": point_record(image.center),
        "angle": image.rotation,
        "scale": image.scale,
        "aspectScale": image.aspect_scale,
        "opacity": image.opacity,
        "renderOrder": image.render_order,
        "filter": int(image.filter == "linear"),
        **{key: value for key, value in optional.items() if value},
    }
