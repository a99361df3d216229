"""A whole world as data."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Generic, TypeAlias

from msgspec.structs import force_setattr
from typing_extensions import TypeVar

from physplug.model import checks
from physplug.model.actors import ActorDef
from physplug.model.affectors import AffectorDef, ZoneDef
from physplug.model.appearance import Image, Label
from physplug.model.description import Named, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Tiles
from physplug.model.joints import Gear, JointDef, Mouse, Prismatic, Revolute
from physplug.model.keyframes import Keyframe
from physplug.model.materials import MIXING_RULES, MaterialDef, MixingRule
from physplug.model.units import ACCELERATION, Length, Speed, Unit
from physplug.model.vectors import Vec2

_Space = TypeVar("_Space", default=Any)

BackendOption: TypeAlias = bool | int | float | str


class Scene(Named, Generic[_Space], frozen=True, kw_only=True):
    """What a file holds and a world starts from. The length of `gravity` sets the dimensions."""

    gravity: Annotated[Vector, ACCELERATION] = Vec2(0.0, -9.81)
    """In m/s²."""
    time_step: float = 1 / 60
    """The fixed timestep, in seconds."""
    substeps: int | None = None
    """How many parts the engine splits a step into. None leaves it to the backend."""
    iterations: int | None = None
    """The solver's passes over the constraints in each part. None leaves it to the backend."""
    restitution_threshold: Speed | None = None
    """Slower approaches do not bounce. None is 1 m/s."""
    friction_mixing: MixingRule = "geometric_mean"
    """How the frictions of two shapes make that of the pair."""
    restitution_mixing: MixingRule = "maximum"
    """How their restitutions do."""
    sleep: bool = True
    """Whether actors at rest may fall asleep."""
    continuous: bool = True
    """Whether fast actors are kept from passing through static ones."""
    skin: Length = 0.0
    """Polygons and edges collide as if rounded by this much. Masses and queries ignore it."""
    units_per_meter: float = 1.0
    """How many units of length, such as pixels, make a metre."""
    bounds: Annotated[tuple[Vector, Vector], Unit(1, kind="box")] | None = None
    """An actor whose origin leaves this box is frozen."""
    backend_options: Mapping[str, Mapping[str, BackendOption]] = {}
    """Settings that only one engine has, by backend name."""

    materials: Sequence[MaterialDef] = ()
    """Named materials, whether or not a shape uses them."""
    actors: Sequence[ActorDef] = ()
    """Its actors, in creation order."""
    joints: Sequence[JointDef] = ()
    """Its joints, in creation order."""
    zones: Sequence[ZoneDef] = ()
    """Its zones, in creation order."""
    affectors: Sequence[AffectorDef] = ()
    """Its affectors, in the order that they act."""
    keyframes: Sequence[Keyframe] = ()
    """Named postures of its robots."""

    window: Annotated[tuple[Vector, Vector], Unit(1, kind="box")] | None = None
    """The corners of what a picture shows."""
    labels: Sequence[Label] = ()
    """Texts that pictures show in the world."""
    images: Sequence[Image] = ()
    """The pictures in the world and on its actors."""
    category_names: Sequence[str] = ()
    """What each collision category bit is called."""
    folder: str | None = None
    """Where the files that the scene names are looked for. Readers set it; it is not stored."""

    def __post_init__(self) -> None:
        self._check_names()
        self._check(checks.vector, "gravity")
        self._check_given(_folder, "folder")
        self._check(checks.positive, "time_step", "units_per_meter")
        self._check(checks.non_negative, "skin")
        self._check_given(_count, "substeps", "iterations")
        self._check_given(checks.non_negative, "restitution_threshold")
        for field in ("friction_mixing", "restitution_mixing"):
            checks.choice(getattr(self, field), list(MIXING_RULES), field)
        self._check_given(checks.corners, "bounds", "window")
        for field, kind in _LISTS.items():
            if getattr(self, field) is not _EMPTY:
                self._check(lambda some, what, kind=kind: checks.instances(some, kind, what), field)  # type: ignore[misc]
        if not isinstance(self.backend_options, Mapping) or not all(
            isinstance(options, Mapping) for options in self.backend_options.values()
        ):
            raise InvalidValueError("backend_options must map each backend's name to its options.")
        self._check_references()
        if any(type(shape.geometry) is Tiles for actor in self.actors for shape in actor.shapes):
            force_setattr(self, "actors", tuple(map(self._upright, self.actors)))

    def _upright(self, actor: ActorDef) -> ActorDef:
        shapes = tuple([s._upright(self.gravity, self.units_per_meter) for s in actor.shapes])
        return actor if shapes == actor.shapes else actor._with("shapes", shapes)

    @property
    def dimensions(self) -> int:
        """2 or 3."""
        return len(self.gravity)

    def _check_references(self) -> None:
        for i, entry in enumerate(self.joints):
            geared = isinstance(entry.joint, Gear)
            for end, index in (("first", entry.first), ("second", entry.second)):
                self._check_index(index, f"joints[{i}].{end}", "joints" if geared else "actors")
                if geared and (
                    index is None or not isinstance(self.joints[index].joint, Revolute | Prismatic)
                ):
                    raise InvalidValueError(
                        f"joints[{i}].{end} must be a revolute or prismatic joint, as it is geared."
                    )
            if isinstance(entry.joint, Mouse) and entry.second is None:
                raise InvalidValueError(f"joints[{i}].second must be the actor the mouse pulls.")
        for i, zone in enumerate(self.zones):
            self._check_index(zone.follow, f"zones[{i}].follow", "actors")
        for i, affector in enumerate(self.affectors):
            self._check_index(affector.zone, f"affectors[{i}].zone", "zones")
        for i, image in enumerate(self.images):
            self._check_index(image.actor, f"images[{i}].actor", "actors")

    def _check_index(self, index: int | None, place: str, into: str) -> None:
        count = len(getattr(self, into))
        if index is not None and not 0 <= index < count:
            raise InvalidValueError(f"{place} is {index}, but the scene has {count} {into}.")


def _folder(value: Any, what: str) -> str:
    """Absolute, so that it leads to the same place after the working directory has changed."""
    folder = checks.instance(
        os.fspath(value) if isinstance(value, os.PathLike) else value, str, what
    )
    return folder if os.path.isabs(folder) else os.path.join(os.getcwd(), folder)


def _count(value: Any, what: str) -> int:
    return checks.integer(value, what, 1, 10_000)


_EMPTY = ()
_LISTS: dict[str, type[Any]] = {
    "materials": MaterialDef,
    "actors": ActorDef,
    "joints": JointDef,
    "zones": ZoneDef,
    "affectors": AffectorDef,
    "keyframes": Keyframe,
    "labels": Label,
    "images": Image,
    "category_names": str,
}
