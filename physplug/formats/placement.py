"""Moving, turning, scaling and mirroring parts of a scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.appearance import Image, Label
from physplug.model.description import Vector, changed
from physplug.model.geometry import Polygon
from physplug.model.joints import JointDef, JointType, Prismatic
from physplug.model.vectors import IDENTITY, Quaternion, Vec2, Vec3

_X, _Y, _Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
_DEFAULT_AXES = {"prismatic": _X, "universal": _X, "wheel": _Y, "spherical": _Y}


@dataclass(frozen=True, slots=True)
class Placement:
    """Takes a point to `origin + rotation(scale * point)`, after negating its x if `mirrored`.

    Only 2D placements mirror. A 2D vector or an angle given in 3D lies in the xy plane.
    """

    origin: Any
    rotation: Any
    scale: float = 1.0
    mirrored: bool = False

    @staticmethod
    def identity(dimensions: int) -> Placement:
        return _IDENTITIES[dimensions]

    @property
    def is_identity(self) -> bool:
        return self == _IDENTITIES[len(self.origin)]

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
        x, y = vector
        flat = Vec2(-x if self.mirrored else x, y)
        return flat.rotated(self.rotation) if self.rotation else flat

    def turned(self, rotation: Any) -> Any:
        if len(self.origin) == 3:
            return self.rotation * as_quaternion(rotation)
        return self.rotation + self._signed(rotation)

    def actor(self, actor: ActorDef) -> ActorDef:
        """Its mass grows with its area or volume. Its speed stays."""
        changes = {"position": self.point(actor.position), "rotation": self.turned(actor.rotation)}
        if any(actor.velocity):
            changes["velocity"] = self.direction(actor.velocity)
        if spin := actor.angular_velocity:
            spatial = isinstance(spin, Sequence)
            changes["angular_velocity"] = (self.direction if spatial else self._signed)(spin)  # type: ignore[arg-type]
        if actor.triggers:
            changes["triggers"] = [changed(t, impulse=self.direction) for t in actor.triggers]
        if self.scale != 1 or self.mirrored:
            growth = self.scale ** len(self.origin)
            actor = changed(
                actor,
                shapes=lambda shapes: [self._shape(shape) for shape in shapes],
                labels=lambda labels: [self._local().label(label) for label in labels],
                center_of_mass=self._local_point,
                mass=lambda mass: mass * growth,
                inertia=lambda inertia: _times(inertia, growth * self.scale**2),
            )
        return actor.replace(**changes)

    def label(self, label: Label) -> Label:
        """The text stays readable in a mirror."""
        flat = len(self.origin) == 2
        return label.replace(
            position=self.point(label.position),
            rotation=self.turned(label.rotation) if flat else label.rotation,
            size=label.size * self.scale,
        )

    def image(self, image: Image) -> Image:
        frame = self if image.actor is None else self._local()
        corners = [frame.point(corner) for corner in image.corners]
        pairs = zip(image.gl_vertices[::2], image.gl_vertices[1::2], strict=False)
        return image.replace(
            center=frame.point(image.center),
            rotation=frame.turned(image.rotation),
            scale=image.scale * self.scale,
            flip=image.flip != self.mirrored,
            corners=corners[1::-1] + corners[:1:-1] if self.mirrored else corners,
            gl_vertices=[part for pair in pairs for part in frame.point(pair)],
        )

    def joint(self, entry: JointDef) -> JointDef:
        """The joint between placed actors. What it has in the world's frame moves with them."""
        first, second = (
            self if end is None else self._local() for end in (entry.first, entry.second)
        )
        joint = _with_axes(entry.joint, len(self.origin))
        gain = self.gain(joint)

        def relative(angle: float) -> Any:
            # The world does not turn with the actor that is joined to it.
            flat = len(self.origin) == 2
            return self._signed(angle) + first.rotation - second.rotation if flat else angle

        def points(pair: Sequence[Vector]) -> list[Vector]:
            return [self.point(point) for point in pair]

        placed = changed(
            joint,
            anchor=self.point,
            point=self.point,
            anchors=points,
            ground_anchors=points,
            local_anchors=lambda pair: (first.point(pair[0]), second.point(pair[1])),
            offset=first.point,
            axis=self.direction,
            second_axis=self.direction,
            local_axis=first.direction,
            local_second_axis=first.direction,
            reference_rotation=lambda rest: first.turned(rest) * second.rotation.inverse(),
            reference_angle=relative,
            angle=relative,
            length=self._length,
            limits=lambda limits: sorted(_times(limits, gain)),
            target=lambda target: target * gain,
            motor=lambda motor: motor.replace(speed=motor.speed * gain),
        )
        return entry.replace(joint=placed)

    def gain(self, joint: JointType) -> float:
        """What placing does to the joint's angle or travel."""
        return self.scale if isinstance(joint, Prismatic) else self._signed(1.0)

    def _shape(self, shape: ShapeDef) -> ShapeDef:
        # Mirroring reverses the winding, and the model is quickest with the usual one.
        order = -1 if self.mirrored and isinstance(shape.geometry, Polygon) else 1
        if hasattr(shape.geometry, "scale"):
            mesh = changed(shape.geometry, scale=self._length, offset=self._local_point)
            return shape.replace(geometry=mesh)
        geometry = changed(
            shape.geometry,
            **dict.fromkeys(("size", "radius", "height"), self._length),
            **dict.fromkeys(("offset", "start", "end"), self._local_point),
            vertices=lambda vertices: [self._local_point(v) for v in vertices[::order]],
            rotation=self._signed,
        )
        return shape.replace(geometry=geometry)

    def _local(self) -> Placement:
        """What this does within an actor's own frame."""
        still = _IDENTITIES[len(self.origin)]
        return Placement(still.origin, still.rotation, self.scale, self.mirrored)

    def _local_point(self, point: Vector) -> Vector:
        x, *rest = self._length(point)
        return (self._signed(x), *rest)

    def _length(self, value: Any) -> Any:
        return _times(value, self.scale)

    def _signed(self, value: Any) -> Any:
        return -value if self.mirrored else value


_IDENTITIES = {2: Placement(Vec2(0.0, 0.0), 0.0), 3: Placement(Vec3(0.0, 0.0, 0.0), IDENTITY)}


def as_quaternion(rotation: Any) -> Quaternion:
    """An angle turns about z."""
    if isinstance(rotation, Sequence):
        return Quaternion(*rotation)
    return Quaternion.from_axis_angle(_Z, rotation)


def _with_axes(joint: JointType, dimensions: int) -> JointType:
    """The joint with its default axes spelt out, so that they can be turned."""
    usual = {"axis": _DEFAULT_AXES.get(joint.type, _Z), "second_axis": _Z}
    return joint.replace(
        **{
            field: axis[:dimensions]
            for field, axis in usual.items()
            if hasattr(joint, field)
            and any(axis[:dimensions])
            and not (getattr(joint, field) or getattr(joint, f"local_{field}"))
        }
    )


def _times(value: Any, factor: float) -> Any:
    if isinstance(value, Sequence):
        return tuple(_times(part, factor) for part in value)
    return value * factor
