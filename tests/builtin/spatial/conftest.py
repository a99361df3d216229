import math
import random
from itertools import product

import pytest

import physplug as pp


@pytest.fixture
def space():
    """Makes 3D worlds on the built-in engine, with no sleep to hide creep."""

    def create(gravity=(0, -10, 0), **options):
        return pp.system("builtin").create_world(gravity=gravity, **{"sleep": False} | options)

    return create


@pytest.fixture
def dice():
    return Dice(7)


class Dice(random.Random):
    def direction(self):
        return pp.Vec3(*(self.gauss(0, 1) for _ in range(3))).normalized()

    def rotation(self):
        return pp.Quaternion.from_axis_angle(self.direction(), self.uniform(0, math.pi))

    def solid(self, kind):
        """Between 0.4 and 1.6 m across."""
        a, b, c = (self.uniform(0.2, 0.5) for _ in range(3))
        match kind:
            case "sphere":
                return pp.Sphere(a)
            case "capsule":
                return pp.Capsule(radius=a, height=2 * a + b)
            case "cylinder":
                return pp.Cylinder(radius=a, height=2 * b)
            case "box":
                return pp.Box(size=(2 * a, 2 * b, 2 * c))
            case "hull":
                tips = [self.direction() for _ in range(self.randint(10, 40))]
                return pp.Hull([((0.2 + a) * x, (0.2 + b) * y, (0.2 + c) * z) for x, y, z in tips])


@pytest.fixture
def sheet():
    """Makes a square mesh about the origin from a function that gives its height."""

    def create(height=lambda x, z: 0, cells=20, cell=0.5):
        places, row = [cell * (i - cells / 2) for i in range(cells + 1)], cells + 1
        corners = [row * i + j for i, j in product(range(cells), repeat=2)]
        return pp.Mesh(
            vertices=[(x, height(x, z), z) for x, z in product(places, places)],
            triangles=[
                each
                for c in corners
                for each in ((c, c + 1, c + row + 1), (c, c + row + 1, c + row))
            ],
        )

    return create
