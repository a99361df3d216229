"""The same 2D scene in other units of length, so that it moves as before.

Masses and times stay. Lengths, speeds and forces scale with the unit, and torques and inertias
with its square. Turning y over also reverses every angle.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import AffectorDef, PluginAffector, ZoneDef
from physplug.model.appearance import Image, Label
from physplug.model.description import Description, Vector, changed
from physplug.model.errors import InvalidValueError, warn
from physplug.model.joints import AnyJoint, Gear, JointDef, Mouse, Prismatic, Revolute, Weld, Wheel
from physplug.model.scene import Scene
from physplug.model.vectors import ZERO, Vec2

_D = TypeVar("_D", bound=Description)


def in_pixels(scene: Scene[Any], pixels_per_meter: float, origin: Vector = ZERO) -> Scene[Vec2]:
    """A 2D scene as a screen has it: in pixels with y down, and its origin at the pixel `origin`.

    It moves as before. Custom properties and the parameters of plugins are left as they are.
    """
    if checks.instance(scene, Scene, "scene").dimensions != 2:
        raise InvalidValueError("in_pixels takes a 2D scene, and this one is 3D.")
    fall = scene.gravity[1]
    down_already = fall > 0 or (fall == 0 and scene.units_per_meter != 1)
    unit = checks.positive(pixels_per_meter, "pixels_per_meter")
    return Rescaling(scene, unit, checks.vec2(origin, "origin"), flip=not down_already).scene()


class Rescaling:
    def __init__(
        self, scene: Scene[Any], units_per_meter: float, origin: Vec2 = ZERO, flip: bool = False
    ) -> None:
        self._scene, self._units_per_meter, self._origin = scene, units_per_meter, origin
        self._factor = units_per_meter / scene.units_per_meter
        self._sign = -1 if flip else 1

    def scene(self) -> Scene[Any]:
        return changed(
            self._scene,
            units_per_meter=lambda _: self._units_per_meter,
            gravity=self._vector,
            restitution_threshold=self._power(1),
            skin=self._power(1),
            bounds=self._corners,
            window=self._corners,
            actors=_each(self._actor),
            joints=_each(self._joint),
            zones=_each(self._zone),
            affectors=_each(self._affector),
            labels=_each(lambda label: self._label(label, self._point)),
            images=_each(self._image),
        )

    def _power(self, power: int) -> Callable[[float], float]:
        return lambda value: value * self._factor**power

    def _angle(self, angle: float) -> float:
        return self._sign * angle or 0.0

    def _direction(self, vector: Vector) -> Vec2:
        x, y = checks.vec2(vector, "In a 2D scene, a vector")
        return Vec2(x, self._angle(y))

    def _vector(self, vector: Vector) -> Vec2:
        return self._direction(vector) * self._factor

    def _point(self, point: Vector) -> Vec2:
        return self._vector(point) + self._origin

    def _frame(self, actor: int | None) -> Callable[[Vector], Vec2]:
        return self._point if actor is None else self._vector

    def _corners(self, corners: Sequence[Vector]) -> list[Vec2]:
        xs, ys = zip(*map(self._point, corners), strict=True)
        return [Vec2(pick(xs), pick(ys)) for pick in (min, max)]

    def _actor(self, actor: ActorDef) -> ActorDef:
        lengths = dict.fromkeys(("step_height", "jump_speed", "reach"), self._power(1))
        return changed(
            actor,
            shapes=_each(self._shape),
            position=self._point,
            rotation=self._angle,
            velocity=self._vector,
            angular_velocity=self._angle,
            center_of_mass=self._vector,
            inertia=self._power(2),
            labels=_each(lambda label: self._label(label, self._vector)),
            triggers=_each(lambda trigger: changed(trigger, impulse=self._vector)),
            avatar=lambda avatar: changed(avatar, **lengths),
        )

    def _shape(self, shape: ShapeDef) -> ShapeDef:
        return changed(shape, geometry=self._geometry)

    def _geometry(self, geometry: _D) -> _D:
        return changed(
            geometry,
            **dict.fromkeys(("radius", "height"), self._power(1)),
            **dict.fromkeys(("offset", "start", "end"), self._vector),
            size=_each(self._power(1)),
            vertices=lambda vertices: [self._vector(each) for each in vertices[:: self._sign]],
            rotation=self._angle,
        )

    def _gain(self, joint: AnyJoint) -> float:
        """What becomes of one unit of the joint's travel or angle."""
        return self._factor if isinstance(joint, Prismatic) else self._sign

    def _joint(self, entry: JointDef) -> JointDef:
        joint, gain = entry.joint, self._gain(entry.joint)
        if isinstance(joint, Gear):
            one, other = (self._scene.joints[i or 0].joint for i in (entry.first, entry.second))
            joint = joint.replace(ratio=joint.ratio * self._gain(one) / self._gain(other))
        if isinstance(joint, Wheel) and not (joint.axis or joint.local_axis):
            joint = joint.replace(axis=(0, 1))
        first = self._frame(None if isinstance(joint, Mouse) else entry.first)
        effort = self._power(1 if isinstance(joint, Prismatic) else 2)
        stiffness = self._power(2 if isinstance(joint, Revolute | Weld) else 0)
        joint = changed(
            joint,
            **dict.fromkeys(("anchor", "point"), self._point),
            **dict.fromkeys(("anchors", "ground_anchors"), _each(self._point)),
            **dict.fromkeys(("axis", "local_axis"), self._direction),
            **dict.fromkeys(("angle", "reference_angle"), self._angle),
            **dict.fromkeys(("length", "max_force", "break_force"), self._power(1)),
            **dict.fromkeys(("max_torque", "break_torque"), self._power(2)),
            local_anchors=lambda pair: (first(pair[0]), self._frame(entry.second)(pair[1])),
            offset=first,
            limits=lambda limits: sorted(limit * gain for limit in limits),
            target=lambda target: target * gain,
            motor=lambda motor: changed(motor, speed=lambda s: s * gain, max_effort=effort),
            spring=lambda spring: changed(spring, stiffness=stiffness, damping=stiffness),
        )
        return entry.replace(joint=joint)

    def _zone(self, zone: ZoneDef) -> ZoneDef:
        position = self._frame(zone.follow)
        return changed(
            zone, regions=_each(self._geometry), position=position, velocity=self._vector
        )

    def _affector(self, entry: AffectorDef) -> AffectorDef:
        if isinstance(entry.affector, PluginAffector):
            warn(f"The parameters of the affector {entry.affector.name!r} keep their units.")
        up = -self._direction(self._scene.gravity).normalized()
        affector = changed(
            entry.affector,
            **dict.fromkeys(("wind", "flow"), self._vector),
            acceleration=lambda a: self._vector(a) if isinstance(a, Sequence) else a * self._factor,
            origin=self._point,
            radius=self._power(1),
            strength=self._power(3),
            quadratic=self._power(-1),
            level=lambda level: level * self._factor + up.dot(self._origin),
        )
        return entry.replace(affector=affector)

    def _label(self, label: Label, frame: Callable[[Vector], Vec2]) -> Label:
        return changed(label, position=frame, rotation=self._angle, size=self._power(1))

    def _image(self, image: Image) -> Image:
        frame = self._frame(image.actor)
        points = zip(image.gl_vertices[::2], image.gl_vertices[1::2], strict=False)
        return changed(
            image,
            center=frame,
            rotation=self._angle,
            scale=self._power(1),
            corners=_each(frame),
            gl_vertices=lambda _: [part for point in points for part in frame(point)],
        )


def _each(change: Callable[[Any], Any]) -> Callable[[Sequence[Any]], list[Any]]:
    return lambda values: [change(value) for value in values]
