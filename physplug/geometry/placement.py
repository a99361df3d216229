"""Moving, turning, scaling and mirroring parts of a scene."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import ZoneDef
from physplug.model.appearance import Image
from physplug.model.avatars import AvatarDef
from physplug.model.description import Description, Vector
from physplug.model.geometry import Polygon, Tiles
from physplug.model.joints import Gear, JointDef, JointType, Mouse, Traits, Z
from physplug.model.units import Unit, times, units_of
from physplug.model.vectors import IDENTITY, ZERO, Quaternion, Vec2, Vec3

_D = TypeVar("_D", bound=Description)
_PLACES = ("point", "rotation")


@dataclass(frozen=True, slots=True)
class Placement:
    """Takes a point to `origin + rotation(scale * point)`, after negating its x if `mirrored`.

    Only 2D placements mirror. A 2D vector or an angle given in 3D lies in the xy plane.
    """

    origin: Any
    rotation: Any
    scale: float = 1.0
    mirrored: bool = False

    _WOUND: ClassVar[tuple[Any, ...]] = (Polygon,)
    _MIRROR_OF_TILES: ClassVar[str] = "flip"

    @staticmethod
    def identity(dimensions: int) -> Placement:
        return _IDENTITIES[dimensions]

    @property
    def is_identity(self) -> bool:
        return self is (still := _IDENTITIES[len(self.origin)]) or self == still

    def inner(
        self, origin: Vector, rotation: Any = 0.0, scale: float = 1.0, mirrored: bool = False
    ) -> Placement:
        """The placement of a frame that is given in this one."""
        return Placement(
            self.point(origin), self.turned(rotation), self.scale * scale, self.mirrored != mirrored
        )

    def point(self, point: Vector) -> Any:
        return self.origin + self.direction(point) * self.scale

    def direction(self, vector: Vector) -> Any:
        if len(self.origin) == 3:
            return Vec3(*(*vector, 0.0)[:3]).rotated(self.rotation)
        x, y = checks.vec2(vector, "In a 2D scene, a vector")
        flat = Vec2(-x if self.mirrored else x, y)
        return flat.rotated(self.rotation) if self.rotation else flat

    def turned(self, rotation: Any) -> Any:
        if len(self.origin) == 3:
            return self.rotation * as_quaternion(rotation)
        return self.rotation + self._signed(rotation)

    def gain(self, joint: JointType) -> float:
        """What placing does to the joint's angle or travel."""
        return self.scale if joint._traits.slides() else self._signed(1.0)

    def placed(self, description: _D) -> _D:
        """With each field changed as its unit says, and so all that it holds."""
        own = _IDENTITIES[len(self.origin)]
        if self.scale != 1 or self.mirrored:
            own = type(self)(own.origin, own.rotation, self.scale, self.mirrored)
        return self._walk(description, _Frames(self, own, self, own))  # type: ignore[no-any-return]

    def _walk(self, part: Any, frames: _Frames, within: str = "") -> Any:
        if isinstance(part, tuple):
            return tuple([self._walk(each, frames) for each in part])
        match part:
            case ShapeDef() if frames.own.is_identity:
                return part
            case ActorDef() | Image(actor=int()) | ZoneDef(follow=int()):
                frames = _Frames(self, frames.own, frames.own, frames.own)
            case JointDef(joint=joint):
                # A mouse joint is the world's, whichever actor an editor names as its first.
                ends = (None if isinstance(joint, Mouse) else part.first, part.second)
                first, second = (self if end is None else frames.own for end in ends)
                frames = _Frames(self, frames.own, first, second, joint._traits)
            case JointType():
                part = _with_axes(part, len(self.origin))
        changes = {}
        for name, unit in units_of(part.__class__).items():
            old = getattr(part, name)
            # Of the values that are zero, only a place or a rotation can change.
            if (old and old is not ZERO) or (old is not None and unit and unit.kind in _PLACES):
                new = (
                    self._value(old, unit, frames, within)
                    if unit
                    else self._walk(old, frames, name)
                )
                if new != old:
                    changes[name] = new
        return self._finished(part, changes)

    def _value(self, value: Any, unit: Unit, frames: _Frames, within: str) -> Any:
        if unit.frame == "ends":
            return frames.first.point(value[0]), frames.second.point(value[1])
        if unit.sliding and frames.joint.slides(within):
            unit = unit._replace(length=unit.length + unit.sliding, kind="size")
        frame, several = getattr(frames, unit.frame), isinstance(value, tuple)
        if unit.kind in ("size", "angle"):
            return times(value, self._factor(unit))
        # A joint's rest rotation also changes when it is its second end that is the world.
        if (
            frame is not self
            and frame.is_identity
            and not (unit.kind == "rotation" and frames.second is self)
        ):
            return value
        match unit.kind:
            case "vector" if any(value):
                return frame.direction(value) * self._factor(unit)
            case "turn" if not several:
                return self._signed(value) * self._factor(unit)
            case "turn" if len(value) == 3:
                return frame.direction(value)
            case "turn":
                return sorted(self._signed(end) * self._factor(unit) for end in value)
            case "rotation" if len(self.origin) == 2:
                return frame.turned(value) - frames.second.rotation
            case "rotation" if several or unit.frame == "world":
                return frame.turned(value) * frames.second.rotation.inverse()
            case "point" if not value or isinstance(value[0], tuple):
                return tuple(map(frame.point, value))
            case "point" if any(value) or frame is self:
                return frame.point(value)
            case "box":
                axes = list(zip(*map(frame.point, value), strict=True))
                return tuple(map(min, axes)), tuple(map(max, axes))
            case "flat":
                points = zip(value[::2], value[1::2], strict=False)
                return [number for point in points for number in frame.point(point)]
        return value

    def _factor(self, unit: Unit) -> float:
        """Mass grows with area or volume. Speeds and forces stay, but for a slider's speed."""
        if unit.time and unit.sliding <= 0:
            return 1.0
        return self.scale ** (len(self.origin) * unit.mass) * self.scale**unit.length

    def _finished(self, part: Any, changes: dict[str, Any]) -> Any:
        if isinstance(part, AvatarDef):
            return part  # its gait is the player's, whatever the size of its group
        if self.mirrored and isinstance(part, Image):
            corners = changes.get("corners", part.corners)
            changes.update(flip=not part.flip, corners=corners[1::-1] + corners[:1:-1])
        return self._replaced(part, changes)

    def _replaced(self, part: Any, changes: dict[str, Any]) -> Any:
        if self.mirrored and isinstance(part, self._WOUND):
            # Mirroring reverses the winding, and the model is quickest with the usual one.
            changes["vertices"] = changes.get("vertices", part.vertices)[::-1]
        if self.mirrored and isinstance(part, Tiles):
            changes[self._MIRROR_OF_TILES] = not getattr(part, self._MIRROR_OF_TILES)
        return part.replace(**changes) if changes else part

    def _signed(self, angle: Any) -> float:
        angle = checks.planar_angle(angle)
        return (-angle or 0.0) if self.mirrored else angle


class _Frames(NamedTuple):
    """What a placement does in each frame that a unit can name."""

    world: Placement
    own: Placement
    first: Placement
    second: Placement
    joint: Traits = Traits()


_IDENTITIES = {2: Placement(Vec2(0.0, 0.0), 0.0), 3: Placement(Vec3(0.0, 0.0, 0.0), IDENTITY)}


def with_gears_corrected(
    joints: Sequence[JointDef], gain: Callable[[int], float]
) -> list[JointDef]:
    """Scaling changes a travel and mirroring an angle, so a gear's ratio must follow."""
    corrected = list(joints)
    for index, entry in enumerate(joints):
        if isinstance(entry.joint, Gear) and entry.first is not None and entry.second is not None:
            first, second = gain(entry.first), gain(entry.second)
            if first != second:
                gear = entry.joint.replace(ratio=entry.joint.ratio * first / second)
                corrected[index] = entry.replace(joint=gear)
    return corrected


def as_quaternion(rotation: Any) -> Quaternion:
    """An angle turns about z."""
    if isinstance(rotation, Sequence):
        return Quaternion(*rotation)
    return Quaternion.from_axis_angle(Z, rotation)


def _with_axes(joint: JointType, dimensions: int) -> JointType:
    """The joint with its default axes spelt out, so that they can be turned."""
    usual = {"axis": joint._traits.axis or Z, "second_axis": Z}
    return joint.replace(
        **{
            field: axis[:dimensions]
            for field, axis in usual.items()
            if hasattr(joint, field)
            and any(axis[:dimensions])
            and not (getattr(joint, field) or getattr(joint, f"local_{field}"))
        }
    )
