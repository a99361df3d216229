"""A plugin with a backend `faulty_NAME` for each engine. Its options scale what it is told."""

from dataclasses import replace
from importlib.metadata import entry_points

import numpy as np
from msgspec.structs import replace as changed

from physplug.plugin import hookimpl

FAULTS = {
    "friction": "a factor on every friction",
    "restitution": "a factor on every restitution",
    "mass": "a factor on the first dynamic actor's mass and inertia",
    "gravity": "a factor on gravity",
    "stiffness": "a factor on every spring's stiffness",
    "motor": "a factor on every motor's speed",
    "nudge": "a speed that every dynamic actor gains as it starts, in any direction",
}


class Faulty:
    def __init__(self, create_driver, world):
        self.faults = dict.fromkeys(FAULTS, 1.0) | {"nudge": 0.0} | dict(world.options)
        self.driver = create_driver(self._world(world))
        self.dice = np.random.default_rng(0)

    def __getattr__(self, name):
        return getattr(self.driver, name)

    def _world(self, world):
        return changed(world, gravity=world.gravity * self.faults["gravity"], options={})

    def configure(self, world):
        self.driver.configure(self._world(world))

    def add_body(self, body, spec, state):
        if spec.kind == "dynamic":
            factor, self.faults["mass"] = self.faults["mass"], 1.0
            inertia = np.multiply(spec.inertia, factor).tolist()
            inertia = tuple(map(tuple, inertia)) if np.ndim(inertia) else inertia
            spec = changed(spec, mass=spec.mass * factor, inertia=inertia)
            push = self.dice.normal(size=len(state.velocity))
            push *= self.faults["nudge"] / np.linalg.norm(push)
            state = state._replace(velocity=state.velocity + push.tolist())
        self.driver.add_body(body, spec, state)

    def add_shape(self, shape, body, spec):
        scaled = {name: getattr(spec, name) * self.faults[name] for name in list(FAULTS)[:2]}
        self.driver.add_shape(shape, body, changed(spec, **scaled))

    def add_joint(self, joint, spec):
        if spring := spec.spring:
            factor = self.faults["stiffness"]
            stiffer = {"stiffness": spring.stiffness * factor}
            stiffer["frequency"] = spring.frequency * factor**0.5
            spec = changed(spec, spring=spring._replace(**stiffer))
        if motor := spec.motor:
            spec = changed(spec, motor=motor._replace(speed=motor.speed * self.faults["motor"]))
        self.driver.add_joint(joint, spec)


@hookimpl
def physplug_backends():
    points = [each for each in entry_points(group="physplug") if each.name != "faulty"]
    return [
        replace(
            real,
            name=f"faulty_{real.name}",
            options=FAULTS,
            create_driver=lambda world, real=real: Faulty(real.create_driver, world),
        )
        for point in points
        for real in getattr(point.load(), "physplug_backends", list)()
    ]
