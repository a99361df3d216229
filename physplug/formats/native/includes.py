"""`include`: other scene files, of any format, as parts of this one."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from physplug.formats import composing
from physplug.formats.assembly import ImagePlan, JointPlan, Member, Relative, size_of
from physplug.formats.faults import Fault, at, each
from physplug.formats.native.descriptions import build, fields_of
from physplug.model.description import Description, Named, Rotation, Vector
from physplug.model.joints import Gear
from physplug.model.limits import MAX_INCLUDED
from physplug.model.scene import Scene


class Include(Description, frozen=True):
    """Another scene file, placed in this one. The last three keys are as for `load`."""

    file: str
    position: Vector | None = None
    rotation: Rotation | None = None
    prefix: str = ""
    floating: bool = False
    self_collision: bool = False
    waive: Sequence[str] = ()


class Includer(NamedTuple):
    """What the loader does for the reader."""

    read: Callable[[Include], Scene[Any]]
    adopt: Callable[[Scene[Any]], Scene[Any]]
    """Names a part's files from the including file, as ones that have been checked."""
    warn: Callable[[str, str], None]


class Included:
    def __init__(self, given: Any, includer: Includer | None) -> None:
        self._entries = each(given if isinstance(given, list) else [given], "include", _entry)
        self._scenes: list[Scene[Any]] = []
        self._includer = includer
        size = 0
        for index, entry in enumerate(self._entries):
            with at(f"include[{index}]"):
                if includer is None:
                    raise Fault("only a scene file can include another.")
                self._scenes.append(scene := includer.read(entry))
                lists = (scene.joints, scene.zones, scene.affectors, scene.labels, scene.images)
                size += sum(map(size_of, scene.actors)) + sum(map(len, lists))
                size += sum(1 + len(key.positions) + len(key.poses) for key in scene.keyframes)
                if size > MAX_INCLUDED:
                    raise Fault(f"this includes more than the limit of {MAX_INCLUDED:,} objects.")

    def settings(self) -> dict[str, Any]:
        """For those that the including file does not give."""
        settings: dict[str, Any] = {}
        for name in _INHERITED:
            usual = fields_of(Scene)[name].default
            values = [value for scene in self._scenes if (value := getattr(scene, name)) != usual]
            if values:
                settings[name] = min(values) if name == "time_step" else values[0]
        return settings

    def parts(self, host: Scene[Any], groups: set[int]) -> Iterator[Scene[Any]]:
        for index, (entry, scene) in enumerate(zip(self._entries, self._scenes, strict=True)):
            assert self._includer is not None
            with at(f"include[{index}]"):
                placement = composing.placement_in(host, entry.position, entry.rotation)
                part = composing.as_part(scene, host, placement, entry.prefix, groups)
            for misfit in composing.misfits(scene, host, placement):
                self._includer.warn(f"include[{index}]", misfit)
            groups.update(composing.groups_of(part.actors))
            yield self._includer.adopt(part)


_INHERITED = (
    *("gravity", "time_step", "units_per_meter", "skin"),
    *("friction_mixing", "restitution_mixing"),
)


def _entry(given: Any) -> Include:
    if isinstance(given, dict) and isinstance(given.get("waive"), str):
        given = given | {"waive": [given["waive"]]}
    return build(Include, {"file": given} if isinstance(given, str) else given)


def members_of(part: Scene[Any]) -> Iterator[Member]:
    """Its joints and images count back to their actors, wherever those end up."""
    yield from part.actors
    yield from part.labels
    count = len(part.actors)

    def back(index: int | None, place: int) -> Relative | None:
        return None if index is None else Relative(index - place)

    for index, entry in enumerate(part.joints):
        place = index if isinstance(entry.joint, Gear) else count
        names = {key: getattr(entry, key) for key in fields_of(Named)}
        ends = back(entry.first, place), back(entry.second, place)
        yield JointPlan("include", entry.joint, *ends, names)
    for image in part.images:
        yield ImagePlan("include", image, back(image.actor, count))


def with_rest_of(scene: Scene[Any], parts: Sequence[Scene[Any]]) -> Scene[Any]:
    """For a scene whose last actors are those of the parts: with all else that they have."""
    first = len(scene.actors) - sum(len(part.actors) for part in parts)
    zones, affectors = [*scene.zones], [*scene.affectors]
    for part in parts:
        affectors += [a.replace(zone=_moved(a.zone, len(zones))) for a in part.affectors]
        zones += [zone.replace(follow=_moved(zone.follow, first)) for zone in part.zones]
        first += len(part.actors)
    materials = [material for part in parts for material in part.materials]
    return scene.replace(
        zones=zones,
        affectors=affectors,
        materials=dict.fromkeys([*scene.materials, *materials]),
        keyframes=[key for each in (scene, *parts) for key in each.keyframes],
    )


def _moved(index: int | None, by: int) -> int | None:
    return None if index is None else index + by
