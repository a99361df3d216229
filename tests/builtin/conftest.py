import hashlib

import numpy as np
import pytest

import physplug as pp


@pytest.fixture(scope="session")
def builtin():
    return pp.system("builtin")


@pytest.fixture(scope="session")
def state_hash():
    """Every bit of a world's poses, velocities and sleep."""

    def of(world):
        state = world.state()
        columns = state.positions, state.rotations, state.velocities, state.angular_velocities
        return hashlib.sha256(b"".join(c.tobytes() for c in (*columns, state.sleeping))).hexdigest()

    return of


class Bench:
    """Builds the same scene in either dimension. Vectors are given in 3D, and 2D drops z."""

    def __init__(self, system, dimensions):
        self.system, self.dimensions = system, dimensions

    def vector(self, *parts):
        kind = pp.Vec2 if self.dimensions == 2 else pp.Vec3
        return kind(*(*map(float, parts), 0.0, 0.0)[: self.dimensions])

    def world(self, gravity=10, **options):
        options = {"gravity": self.vector(0, -gravity), "sleep": False} | options
        return self.system.create_world(**options)

    def box(self, x, y, z=None, **options):
        return pp.Box(self.vector(x, y, x if z is None else z), **options)

    def ball(self, radius):
        return pp.Circle(radius) if self.dimensions == 2 else pp.Sphere(radius)

    def turn(self, angle):
        """About z."""
        return angle if self.dimensions == 2 else pp.Quaternion.from_axis_angle((0, 0, 1), angle)

    def spin(self, speed):
        return speed if self.dimensions == 2 else (0, 0, speed)

    def floor(self, world, width, at=(0, 0, 0), **options):
        """Its top is at `at`."""
        place = self.vector(*at) - self.vector(0, width / 20)
        return world.create_static_actor(self.box(width, width / 10), position=place, **options)

    def energy(self, world, actors):
        total = 0
        for actor in actors:
            spin = actor.angular_velocity
            if self.dimensions == 2:
                turning = actor.inertia * spin**2
            else:
                local = np.array(spin.rotated(actor.rotation.inverse()))
                turning = local @ np.array(actor.inertia) @ local
            height = -world.gravity.dot(actor.position)
            total += actor.mass * (actor.velocity.length**2 / 2 + height) + turning / 2
        return total


@pytest.fixture(params=[2, 3], ids=["2d", "3d"])
def bench(request, builtin):
    return Bench(builtin, request.param)
