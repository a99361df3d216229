"""The custom properties that make a body, a sensor or a material."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

from physplug.formats.faults import Fault, one_of
from physplug.formats.native.descriptions import build
from physplug.formats.tiled.properties import Table, flag, number
from physplug.model.actors import ShapeDef
from physplug.model.avatars import AvatarDef
from physplug.model.materials import Filter, MaterialDef

Physics: TypeAlias = dict[str, Any]
"""By our own names."""

UP = (0.0, -1.0)
MATERIAL = ("density", "friction", "restitution")
FILTER = ("category", "mask", "group")
OF_ACTORS = (
    *("mass", "linear_damping", "angular_damping", "gravity_scale", "fixed_rotation", "bullet"),
)
_KINDS = {"static": "static", "dynamic": "dynamic", "kinematic": "movable", "movable": "movable"}


def _kind(value: Any, name: str) -> str:
    if (word := str(value).strip().lower()) not in _KINDS:
        raise Fault(f"the property {name!r} must be {one_of(_KINDS)}, not {value!r:.60}.")
    return _KINDS[word]


def _whole(value: Any, name: str) -> int:
    return round(number(value, name))


_Known: TypeAlias = dict[str, tuple[str, Callable[[Any, str], Any]]]
_OF_THINGS: _Known = {
    "bodytype": ("kind", _kind),
    **dict.fromkeys(("solid", "collides"), ("solid", flag)),
    **dict.fromkeys(("sensor", "issensor"), ("sensor", flag)),
    "bounce": ("restitution", number),
    "categorybits": ("category", _whole),
    "maskbits": ("mask", lambda value, name: _whole(value, name) & 0xFFFF),
    "groupindex": ("group", _whole),
    **{n.replace("_", ""): (n, number) for n in (*MATERIAL, *OF_ACTORS, "surface_speed")},
    **{n.replace("_", ""): (n, flag) for n in ("one_way", "fixed_rotation", "bullet", "avatar")},
}
OF_MAPS: _Known = {
    **dict.fromkeys(("unitspermeter", "pixelspermeter"), ("units_per_meter", number)),
    **dict.fromkeys(("gravity", "gravityy"), ("down", number)),
    "gravityx": ("across", number),
}


@lru_cache(maxsize=1024)
def _word(name: str) -> str:
    return re.sub(r"[\s_.-]", "", re.sub(r"^(?:fixture\.|filter\.)+", "", name.lower()))


def parted(properties: Table, known: _Known = _OF_THINGS) -> tuple[Physics, Table]:
    """Those that we know, and the others. An empty one is not set."""
    physics, others = {}, {}
    for name, value in properties.items():
        if known is _OF_THINGS and name.lower().startswith("avatar."):
            physics[name.lower()] = value
        elif (word := _word(name)) not in known:
            others[name] = value
        elif value != "":
            key, read = known[word]
            physics[key] = read(value, name)
    return physics, others


def picked(physics: Physics, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: physics[name] for name in names if name in physics}


def asks_for_a_body(physics: Physics, own: Physics) -> bool:
    """Whether it is solid with no collision shapes of a tile. Only its `own` material counts."""
    if "solid" in physics:
        return bool(physics["solid"])
    named = "kind" in physics or not own.keys().isdisjoint(("mass", "surface_speed", *MATERIAL))
    return named or bool(physics.get("one_way") or avatar_of(physics))


def avatar_of(physics: Physics) -> AvatarDef | None:
    given = {name[7:]: value for name, value in physics.items() if name.startswith("avatar.")}
    return build(AvatarDef, given) if physics.get("avatar", bool(given)) else None


def shape_of(geometry: Any, physics: Physics, *, solid: bool = True, **names: Any) -> ShapeDef:
    sensor = physics.get("sensor", False) or not solid
    if physics.get("one_way"):
        names["one_way"] = UP
    if physics.get("surface_speed"):
        names["surface_velocity"] = (physics["surface_speed"], 0.0)
    if material := picked(physics, MATERIAL):
        names["material"] = MaterialDef(
            density=material.pop("density", float(not sensor)), **material
        )
    return ShapeDef(geometry, filter=Filter(**picked(physics, FILTER)), sensor=sensor, **names)
