"""Actors and their shapes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias

from msgspec.structs import force_setattr

from physplug.model import checks
from physplug.model.appearance import Label, Style, Visual
from physplug.model.avatars import AvatarDef
from physplug.model.description import Named, Rotation, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import AnyGeometry, Geometry, Tiles
from physplug.model.materials import (
    DEFAULT_FILTER,
    DEFAULT_MATERIAL,
    SENSOR_MATERIAL,
    Filter,
    MaterialDef,
)
from physplug.model.triggers import Trigger
from physplug.model.units import (
    INERTIA,
    Mass,
    OwnDirection,
    OwnPoint,
    OwnVelocity,
    Point,
    Unit,
    Velocity,
)
from physplug.model.vectors import ZERO

ActorKind: TypeAlias = Literal["static", "movable", "dynamic"]
"""`static` never moves, `movable` is a kinematic body, and `dynamic` takes forces."""
ACTOR_KINDS = ("static", "movable", "dynamic")


class ShapeDef(Named, frozen=True):
    """A geometry with all that goes with it."""

    geometry: AnyGeometry
    """Its outline or solid, placed in the actor's frame."""
    material: MaterialDef = DEFAULT_MATERIAL
    """Its density, friction and restitution. A sensor that is given none has a density of 0."""
    filter: Filter = DEFAULT_FILTER
    """Its collision layer, and the layers that it collides with."""
    sensor: bool = False
    """A sensor pushes nothing, and reports what overlaps it."""
    style: Style | None = None
    """How pictures show it."""
    one_way: OwnDirection | None = None
    """Makes it solid only from the side that faces this way, in the actor's frame."""
    ignores_one_way: bool = False
    """Whether it passes through one-way shapes from their solid side too."""
    surface_velocity: OwnVelocity | None = None
    """2D: makes it a conveyor, whose surface moves so in the actor's frame, in m/s."""

    def __post_init__(self) -> None:
        self._check_names()
        if self.material is (DEFAULT_MATERIAL if self.sensor else SENSOR_MATERIAL):
            force_setattr(self, "material", SENSOR_MATERIAL if self.sensor else DEFAULT_MATERIAL)
        if self.one_way is not None:
            self._check(checks.direction, "one_way")
        if self.surface_velocity is not None:
            self._check(checks.vector, "surface_velocity")
        if not isinstance(self.geometry, Geometry):
            checks.instance(self.geometry, Geometry, "a shape's geometry")
        if type(self.material) is not MaterialDef or type(self.filter) is not Filter:
            checks.instance(self.material, MaterialDef, "a shape's material")
            checks.instance(self.filter, Filter, "a shape's filter")
        if self.style is not None:
            checks.instance(self.style, Style, "a shape's style")

    def _upright(self, gravity: Vector, units_per_meter: float) -> ShapeDef:
        """Tiles that do not say which way is up follow gravity or, with none, pixels or metres."""
        if type(self.geometry) is not Tiles or self.geometry.y_up is not None:
            return self
        y_up = gravity[1] < 0 or (gravity[1] == 0 and units_per_meter == 1)
        return self._with("geometry", self.geometry._with("y_up", y_up))


class ActorDef(Named, frozen=True, kw_only=True):
    """An actor as it starts. In 2D its `rotation` may count whole turns, as its joints then do."""

    kind: ActorKind = "dynamic"
    """`static`, `movable` (a kinematic body) or `dynamic`."""
    shapes: Sequence[ShapeDef] = ()
    """Its shapes, in creation order."""
    position: Point = ZERO
    """Of the actor's origin in the world, in m."""
    rotation: Annotated[Rotation, Unit(kind="rotation")] = 0.0
    """An angle in radians, or in 3D a quaternion (x, y, z, w)."""
    velocity: Velocity = ZERO
    """Of the centre of mass, in m/s."""
    angular_velocity: Annotated[float | Vector, Unit(time=-1, kind="turn")] = 0.0
    """In rad/s: a number in 2D, and in 3D a vector in the world's frame."""
    mass: Mass | None = None
    """In kg. None follows from the shapes and their densities."""
    center_of_mass: OwnPoint | None = None
    """In the actor's frame, in m. None follows from the shapes."""
    inertia: Annotated[float | Sequence[float], INERTIA] | None = None
    """About the centre of mass. In 3D, the moments about x, y and z, or a tensor row by row."""
    linear_damping: float = 0.0
    """In 1/s. Speed decays as `exp(-damping * t)`."""
    angular_damping: float = 0.0
    """In 1/s. Angular speed decays as `exp(-damping * t)`."""
    gravity_scale: float = 1.0
    """Multiplies gravity for it alone."""
    fixed_rotation: bool = False
    """Whether nothing can turn it."""
    bullet: bool = False
    """Whether continuous collision (CCD) also keeps it from passing through dynamic actors."""
    can_sleep: bool = True
    """Whether it may fall asleep when at rest."""
    sleeping: bool = False
    """Whether it is asleep: at rest, and not simulated until something disturbs it."""
    enabled: bool = True
    """A disabled actor keeps its state, but it and its shapes and joints do nothing."""
    style: Style | None = None
    """How pictures show it."""
    labels: Sequence[Label] = ()
    """Texts that pictures show with it."""
    triggers: Sequence[Trigger] = ()
    """What it does when it touches something."""
    avatar: AvatarDef | None = None
    """Makes it a character controller."""
    visuals: Sequence[Visual] = ()
    """What pictures show in place of its shapes, if there are any."""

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
        "visuals": lambda value, what: checks.instances(value, Visual, what),
        "triggers": lambda value, what: checks.instances(value, Trigger, what),
        "avatar": lambda value, what: checks.instance(value, AvatarDef, what),
    }.items()
]
