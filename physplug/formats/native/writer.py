"""A scene as the plain data of our format. Defaults are left out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from physplug.formats.native.descriptions import VERSION, fields_of
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.description import Description, Named
from physplug.model.errors import InvalidValueError
from physplug.model.joints import Gear
from physplug.model.materials import SENSOR_MATERIAL, MaterialDef
from physplug.model.scene import Scene

_REQUIRED = object()
_ATOMS = (float, int, str, bool, type(None))


def to_data(scene: Scene) -> dict[str, Any]:
    """Lists, tables and plain values, from which `from_data` makes an equal scene."""
    named = {material.name: material for material in scene.materials}
    actor_keys, joint_keys, zone_keys = map(_keys, (scene.actors, scene.joints, scene.zones))

    def joint(entry: Any) -> dict[str, Any]:
        keys = joint_keys if isinstance(entry.joint, Gear) else actor_keys
        return _referring(_flattened(entry, "joint"), keys, "first", "second")

    lists = {
        "materials": _materials(scene.materials),
        "actors": [_actor(actor, named) for actor in scene.actors],
        "joints": [joint(entry) for entry in scene.joints],
        "zones": [_referring(_table(zone), actor_keys, "follow") for zone in scene.zones],
        "affectors": [
            _referring(_flattened(entry, "affector"), zone_keys, "zone")
            for entry in scene.affectors
        ],
        "labels": [_table(label) for label in scene.labels],
        "images": [_referring(_table(image), actor_keys, "actor") for image in scene.images],
    }
    return {
        "physplug": VERSION,
        "gravity": list(scene.gravity),
        **_table(scene, "folder", *lists),
        **{key: items for key, items in lists.items() if items},
    }


def description_to(description: Description) -> dict[str, Any]:
    """One description by itself, with what it wraps nested, and references as indices."""
    needed = (name for name, field in fields_of(type(description)).items() if field.required)
    return dict.fromkeys(needed) | _table(description, "folder")


@cache
def defaults_of(kind: type[Description]) -> tuple[tuple[str, Any], ...]:
    """Each field with its default, the name first."""

    def default(name: str) -> Any:
        field = fields_of(kind)[name]
        if callable(field.default_factory):
            return field.default_factory()
        return _REQUIRED if field.required else field.default

    names = sorted(fields_of(kind), key=lambda name: name != "name")
    return tuple((name, default(name)) for name in names)


def _table(description: Description, *left_out: str) -> dict[str, Any]:
    tag = description.__struct_config__.tag
    data: dict[str, Any] = {"type": tag} if tag else {}
    for name, default in defaults_of(type(description)):
        value = getattr(description, name)
        if value is default or value is None or name in left_out or value == default:
            continue
        data[name] = value if type(value) in _ATOMS else _plain(value)
    if type(description) is ShapeDef and description.sensor and "material" not in left_out:
        # A sensor's density is 0 unless it is spelt out.
        material = description.material
        data["material"] = _table(material) | {"density": material.density}
        if material == SENSOR_MATERIAL:
            del data["material"]
    return data


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [part if type(part) in _ATOMS else _plain(part) for part in value]
    if isinstance(value, Description):
        return _table(value)
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist()
    for kind in (bool, int, float, str):
        if isinstance(value, kind):
            return kind(value)
    if value is not None:
        raise InvalidValueError(f"A scene file cannot hold {value!r:.60}.")
    return None


def _flattened(holder: Description, field: str, *left_out: str) -> dict[str, Any]:
    return _table(getattr(holder, field)) | _table(holder, field, *left_out)


def _materials(materials: Sequence[MaterialDef]) -> Any:
    if len({material.name for material in materials} - {None}) == len(materials):
        return {material.name: _table(material, "name") for material in materials}
    return [_table(material) for material in materials]


def _actor(actor: ActorDef, named: Mapping[str | None, MaterialDef]) -> dict[str, Any]:
    data = _table(actor, "shapes", "visuals")
    if actor.shapes:
        data["shapes"] = [_shape(shape, named) for shape in actor.shapes]
    if actor.visuals:
        data["visuals"] = [_flattened(visual, "geometry") for visual in actor.visuals]
    return data


def _shape(shape: ShapeDef, named: Mapping[str | None, MaterialDef]) -> dict[str, Any]:
    name = shape.material.name
    if name is not None and named.get(name) == shape.material:
        return _flattened(shape, "geometry", "material") | {"material": name}
    return _flattened(shape, "geometry")


def _keys(items: Sequence[Named]) -> list[str | int]:
    """What each item is referred to by: its name if it alone has it, else its index."""
    uses = Counter(item.name for item in items)
    return [
        item.name if item.name and uses[item.name] == 1 else index
        for index, item in enumerate(items)
    ]


def _referring(data: dict[str, Any], keys: Sequence[str | int], *fields: str) -> dict[str, Any]:
    return data | {field: keys[data[field]] for field in fields if field in data}
