"""The backend of the guide as it was released. It must never be edited."""

import cmath
import math
from dataclasses import dataclass
from itertools import combinations

from physplug.plugin import NATIVE, Backend, BodySpec, Driver, Touch, hookimpl


@dataclass
class Marble:
    """A body. Points are complex numbers, and `center` is the centre of mass in the world."""

    spec: BodySpec
    center: complex = 0j
    angle: float = 0.0
    velocity: complex = 0j
    spin: float = 0.0
    force: complex = 0j
    torque: float = 0.0

    def point(self, local):
        return self.center + cmath.rect(1, self.angle) * (
            complex(*local) - complex(*self.spec.center)
        )

    def velocity_at(self, point):
        return self.velocity + 1j * self.spin * (point - self.center)

    def push(self, impulse, angular_impulse):
        self.velocity += impulse / (self.spec.mass or math.inf)
        self.spin += angular_impulse / (self.spec.inertia or math.inf)

    def lever(self, point, direction):
        return ((point - self.center).conjugate() * direction).imag

    def inverse_mass(self, point, direction):
        turning = self.lever(point, direction) ** 2 / (self.spec.inertia or math.inf)
        return 1 / (self.spec.mass or math.inf) + turning


def pair(number):
    return number.real, number.imag


class MarbleDriver(Driver):
    def __init__(self, world):
        self.world = world
        self.bodies, self.shapes, self.watched, self.touching = {}, {}, set(), []

    def configure(self, world):
        self.world = world

    def native(self, kind, index):
        return self if kind == "world" else self.bodies[index]

    def step(self, dt):
        moving = [b for b in self.bodies.values() if b.spec.enabled and b.spec.kind != "static"]
        for body in moving:
            if body.spec.kind == "dynamic":
                body.velocity += complex(*self.world.gravity) * body.spec.gravity_scale * dt
                body.push(body.force * dt, body.torque * dt)
                body.velocity *= math.exp(-body.spec.linear_damping * dt)
                body.spin *= math.exp(-body.spec.angular_damping * dt)
        self.touching = [t for ids in combinations(self.shapes, 2) if (t := self.collide(*ids))]
        for body in moving:
            body.center += body.velocity * dt
            body.angle += body.spin * dt
        for body in self.bodies.values():
            body.force, body.torque = 0j, 0.0

    def collide(self, first, second):
        (i, one), (j, other) = self.shapes[first], self.shapes[second]
        a, b = self.bodies[i], self.bodies[j]
        if a is b or not (a.spec.enabled and b.spec.enabled and a.spec.mass + b.spec.mass):
            return None
        if (one.sensor and other.sensor) or not one.filter.collides_with(other.filter):
            return None
        [((center_a,), radius_a)], [((center_b,), radius_b)] = one.pieces, other.pieces
        gap = b.point(center_b) - a.point(center_a)
        separation = math.hypot(*pair(gap)) - radius_a - radius_b
        if not separation <= 0:  # also true of NaN
            return None
        normal = gap / abs(gap) if gap else 1j
        point = a.point(center_a) + normal * (radius_a + separation / 2)
        closing = (a.velocity_at(point) - b.velocity_at(point)) / normal
        impulse = 0.0
        if closing.real > 0 and not (one.sensor or other.sensor):
            bounce = max(one.restitution, other.restitution)
            bounce *= closing.real >= self.world.restitution_threshold
            along, across = (
                a.inverse_mass(point, d) + b.inverse_mass(point, d) for d in (normal, normal * 1j)
            )
            impulse = (1 + bounce) * closing.real / along
            grip = math.sqrt(one.friction * other.friction) * impulse
            push = normal * complex(impulse, max(-grip, min(closing.imag / across, grip)))
            a.push(-push, -a.lever(point, push))
            b.push(push, b.lever(point, push))
        return Touch(first, second, pair(point), pair(normal), closing.real, impulse, separation)

    def add_body(self, body, spec, state):
        self.bodies[body] = Marble(spec)
        self.set_pose(body, state.position, state.rotation)
        self.set_velocity(body, state.velocity, state.angular_velocity)

    def update_body(self, body, spec):
        pose = self.pose(body)  # the origin stays where it is, even if the centre moves
        self.bodies[body].spec = spec
        self.set_pose(body, *pose)
        if spec.kind == "static":
            self.set_velocity(body, (0, 0), 0.0)

    def remove_body(self, body):
        del self.bodies[body]

    def pose(self, body):
        return pair(self.bodies[body].point((0, 0))), self.bodies[body].angle

    def set_pose(self, body, position, rotation):
        marble = self.bodies[body]
        marble.angle = rotation
        marble.center = complex(*position) + complex(*marble.spec.center) * cmath.rect(1, rotation)

    def velocity(self, body):
        return pair(self.bodies[body].velocity), self.bodies[body].spin

    def set_velocity(self, body, velocity, angular_velocity):
        self.bodies[body].velocity, self.bodies[body].spin = complex(*velocity), angular_velocity

    def is_sleeping(self, body):
        return False

    def set_sleeping(self, body, sleeping):
        pass  # sleep is not declared

    def apply_force(self, body, force, torque, wake=True):
        self.bodies[body].force += complex(*force)
        self.bodies[body].torque += torque

    def apply_impulse(self, body, impulse, angular_impulse, wake=True):
        self.bodies[body].push(complex(*impulse), angular_impulse)

    def add_shape(self, shape, body, spec):
        self.shapes[shape] = body, spec

    def update_shape(self, shape, spec):
        self.shapes[shape] = self.shapes[shape][0], spec

    def remove_shape(self, shape):
        del self.shapes[shape]
        self.watched.discard(shape)
        self.touching = [touch for touch in self.touching if shape not in touch[:2]]

    def watch_shape(self, shape, watched):
        (self.watched.add if watched else self.watched.discard)(shape)

    def watched_touches(self):
        return [touch for touch in self.touching if self.watched.intersection(touch[:2])]

    def touches(self, body):
        return [t for t in self.touching if body in (None, *(self.shapes[s][0] for s in t[:2]))]

    def add_joint(self, joint, spec=None):
        raise AssertionError("No joint is declared, so physplug asks for none.")

    update_joint = remove_joint = joint_angle = joint_load = add_joint


FEATURES = ("sensors", "filters", "friction_mixing", "restitution_mixing", "contact_events")
MARBLES = Backend(
    name="marbles",
    description="Circles that bounce",
    features={2: dict.fromkeys((*FEATURES, "damping", "gravity_scale"), NATIVE)},
    engine_version=lambda: "1.0",
    install="pip install physplug-marbles",
    create_driver=MarbleDriver,
)


@hookimpl
def physplug_backends():
    return [MARBLES]
