"""Actors and their shapes."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from msgspec.structs import force_setattr

from physplug.model import checks
from physplug.model.appearance import Label, Style
from physplug.model.avatars import AvatarDef
from physplug.model.description import Named, Rotation, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import AnyGeometry, Geometry
from physplug.model.materials import DEFAULT_FILTER, DEFAULT_MATERIAL, Filter, MaterialDef
from physplug.model.triggers import Trigger
from physplug.model.vectors import ZERO

ActorKind: TypeAlias = Literal["static", "movable", "dynamic"]
ACTOR_KINDS = ("static", "movable", "dynamic")


class ShapeDef(Named, frozen=True):
    """A geometry with all that goes with it."""

    geometry: AnyGeometry
    material: MaterialDef = DEFAULT_MATERIAL
    filter: Filter = DEFAULT_FILTER
    sensor: bool = False
    style: Style | None = None

    def __post_init__(self) -> None:
        self._check_names()
        checks.instance(self.geometry, Geometry, "a shape's geometry")
        if type(self.material) is not MaterialDef or type(self.filter) is not Filter:
            checks.instance(self.material, MaterialDef, "a shape's material")
            checks.instance(self.filter, Filter, "a shape's filter")
        if self.style is not None:
            checks.instance(self.style, Style, "a shape's style")


class ActorDef(Named, frozen=True, kw_only=True):
    """An actor as it starts. In 2D its `rotation` may count whole turns, as its joints then do."""

    kind: ActorKind = "dynamic"
    shapes: Sequence[ShapeDef] = ()
    position: Vector = ZERO
    rotation: Rotation = 0.0
    velocity: Vector = ZERO
    angular_velocity: float | Vector = 0.0
    mass: float | None = None
    center_of_mass: Vector | None = None
    inertia: float | Sequence[float] | None = None
    """About the centre of mass. In 3D, the moments about x, y and z, or a tensor row by row."""
    linear_damping: float = 0.0
    angular_damping: float = 0.0
    gravity_scale: float = 1.0
    fixed_rotation: bool = False
    bullet: bool = False
    can_sleep: bool = True
    sleeping: bool = False
    enabled: bool = True
    style: Style | None = None
    labels: Sequence[Label] = ()
    triggers: Sequence[Trigger] = ()
    avatar: AvatarDef | None = None

    def __post_init__(self) -> None:
        self._check_names()
        checks.choice(self.kind, ACTOR_KINDS, "an actor's kind")
        # Most fields of most actors are the default itself, which needs no check.
        for field, default, check in _ACTOR_CHECKS:
            if getattr(self, field) is not default:
                self._check(check, field)
        if self.avatar is not None:
            self._fit_for_avatar()

    def _fit_for_avatar(self) -> None:
        if self.kind != "dynamic":
            raise InvalidValueError(f"An avatar's actor must be dynamic, not {self.kind}.")
        slick = (
            shape.replace(material=MaterialDef(density=shape.material.density, friction=0.0))
            for shape in self.shapes
        )
        force_setattr(self, "shapes", tuple(slick))
        force_setattr(self, "fixed_rotation", True)
        force_setattr(self, "can_sleep", False)


def _inertia(value: Any, what: str) -> float | tuple[float, ...]:
    if not hasattr(value, "__len__"):
        return checks.non_negative(value, what)
    parts = checks.sequence(value, what)
    if len(parts) == 3 and hasattr(parts[0], "__len__"):
        parts = tuple(part for row in parts for part in checks.sequence(row, what, 3))
    if len(parts) not in (3, 9):
        raise InvalidValueError(f"{what} must be a number, 3 moments or a tensor of 3 by 3.")
    return tuple(checks.number(part, what) for part in parts)


_DEFAULTS = dict(zip(ActorDef.__struct_fields__, ActorDef.__struct_defaults__, strict=True))
_ACTOR_CHECKS: list[tuple[str, object, Any]] = [
    (field, _DEFAULTS[field], check)
    for field, check in {
        "shapes": lambda value, what: checks.instances(value, ShapeDef, what),
        "position": checks.vector,
        "rotation": checks.rotation,
        "velocity": checks.vector,
        "angular_velocity": checks.angular,
        "mass": checks.positive,
        "center_of_mass": checks.vector,
        "inertia": _inertia,
        "linear_damping": checks.non_negative,
        "angular_damping": checks.non_negative,
        "gravity_scale": checks.number,
        "style": lambda value, what: checks.instance(value, Style, what),
        "labels": lambda value, what: checks.instances(value, Label, what),
        "triggers": lambda value, what: checks.instances(value, Trigger, what),
        "avatar": lambda value, what: checks.instance(value, AvatarDef, what),
    }.items()
]
