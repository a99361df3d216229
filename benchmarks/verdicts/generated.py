"""Seeded scenes. Each has a calm part whose outcome a fault changes, by a law of mechanics.

Lengths are in sizes, and times in sqrt(size / g), so that a scene is the same at any size but for
the length of its step.
"""

import math

import physplug as pp

G = 9.81


class Builder:
    def __init__(self, dice, dimensions):
        self.dice, self.dimensions = dice, dimensions
        self.size = 10 ** dice.uniform(-2, 1)
        self.beat = math.sqrt(self.size / G)
        self.speed = self.size / self.beat
        # The usual 60 Hz, unless that is too coarse to see a thing this small fall.
        self.time_step = 1 / (60 if self.size > 0.1 else 240)
        self.world = pp.system("builtin").create_world(
            gravity=self.vector(0, -G),
            time_step=self.time_step,
            restitution_threshold=0.2 * self.speed,
        )
        self.friction = dice.uniform(0.25, 0.6)
        self.static(self.box(400, 4, 60), (0, -2))

    def vector(self, x, y, z=0.0):
        return (x, y, z)[: self.dimensions]

    def at(self, *place):
        return self.vector(*(self.size * part for part in place))

    def box(self, width, height, depth=1.0):
        return pp.Box(size=self.at(width, height, depth))

    def ball(self, width=1.0):
        return (pp.Circle if self.dimensions == 2 else pp.Sphere)(self.size * width / 2)

    def static(self, shape, place, **options):
        options = {"position": self.at(*place), "friction": self.friction, **options}
        return self.world.create_static_actor(shape, **options)

    def dynamic(self, shape, place, velocity=(0, 0), **options):
        options = {"friction": self.friction, "density": 1000, "name": "subject", **options}
        velocity = self.vector(*(self.speed * part for part in velocity))
        return self.world.create_dynamic_actor(
            shape, position=self.at(*place), velocity=velocity, **options
        )

    def hinge(self, actor, place, **options):
        axis = {"axis": (0, 0, 1)} if self.dimensions == 3 else {}
        self.world.create_joint(pp.Revolute(anchor=self.at(*place), **axis, **options), actor)

    # Each calm part returns how many beats it takes.

    def slide(self):
        speed = math.sqrt(2 * self.friction * self.dice.uniform(3, 12))
        self.dynamic(self.box(1, 0.4), (0, 0.2), (speed, 0))
        return 1.3 * speed / self.friction

    def ramp(self):
        angle = math.atan(self.friction) + self.dice.uniform(0.15, 0.35)
        turn = -angle if self.dimensions == 2 else pp.Quaternion.from_axis_angle((0, 0, 1), -angle)
        self.static(self.box(40, 1, 4), (0, 20), rotation=turn)
        place = 0.7 * math.sin(angle), 20 + 0.7 * math.cos(angle)
        self.dynamic(self.box(1, 0.4), place, rotation=turn)
        gain = math.sin(angle) - self.friction * math.cos(angle)
        return math.sqrt(2 * self.dice.uniform(5, 12) / gain)

    def bounce(self):
        height, bounce = self.dice.uniform(3, 10), self.dice.uniform(0.6, 0.9)
        self.dynamic(self.ball(), (0, height + 0.5), restitution=bounce)
        return math.sqrt(2 * height) * (1 + 2 * bounce + 2 * bounce**2)

    def collision(self):
        options = {"gravity_scale": 0, "restitution": self.dice.uniform(0.5, 0.9)}
        speed = self.dice.uniform(1, 2)
        self.dynamic(self.ball(), (0, 5), (speed, 0), **options)
        self.dynamic(self.ball(), (2, 5), density=self.dice.uniform(700, 2000), **options)
        return self.dice.uniform(10, 20) / speed

    def throw(self):
        rise = self.dice.uniform(2.5, 5)
        self.dynamic(self.ball(), (0, 2), (self.dice.uniform(0.5, 3), rise))
        return 1.9 * rise

    def pendulum(self):
        length, angle = self.dice.uniform(3, 6), self.dice.uniform(0.4, 1.2)
        place = length * math.sin(angle), 10 - length * math.cos(angle)
        self.hinge(self.dynamic(self.ball(), place), (0, 10))
        return 2 * math.tau * math.sqrt(length)

    def spring(self):
        bob = self.dynamic(self.ball(), (0, 12))
        sag = self.dice.uniform(2, 4)
        rate = 1 / (self.beat * math.sqrt(sag))
        damping = 2 * self.dice.uniform(0.02, 0.3) * rate * bob.mass
        spring = pp.Spring(stiffness=bob.mass * rate**2, damping=damping)
        anchors = self.at(0, 15), self.at(0, 12)
        self.world.create_joint(pp.Distance(anchors=anchors, spring=spring), bob)
        return 2 * math.tau * math.sqrt(sag)

    def crank(self):
        rate = self.dice.uniform(0.3, 0.8)
        arm = self.dynamic(self.box(3, 0.3, 0.3), (1.5, 6))
        self.hinge(arm, (0, 6), motor=pp.Motor(speed=rate / self.beat, max_effort=1e12))
        return self.dice.uniform(5, 10) / rate

    def pile(self, count):
        """Boxes and balls that tumble into a heap, well clear of the calm part."""
        across = 4 if self.dimensions == 2 else 2
        for index in range(count):
            layer, place = divmod(index, across ** (self.dimensions - 1))
            z, x = divmod(place, across)
            x, z = (1.5 * part + self.dice.uniform(-0.2, 0.2) for part in (x, z))
            shape = self.ball() if self.dice.random() < 0.25 else self.box(1, 0.8)
            angle = self.dice.uniform(0, math.pi)
            turn = (
                angle if self.dimensions == 2 else pp.Quaternion.from_axis_angle((1, 0, 2), angle)
            )
            self.dynamic(shape, (x - 100, 1.5 + 1.7 * layer, z), rotation=turn, name="grain")
        return 20


PARTS = {
    "friction": (Builder.slide, Builder.ramp),
    "restitution": (Builder.bounce, Builder.collision),
    "mass": (Builder.spring, Builder.collision),
    "gravity": (Builder.throw, Builder.pendulum, Builder.slide),
    "stiffness": (Builder.spring,),
    "motor": (Builder.crank,),
}
"""By fault, the parts whose outcome it changes."""
