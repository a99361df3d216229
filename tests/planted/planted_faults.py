"""A plugin whose backends are the built-in engine with one thing wrong each."""

import os
import time
from dataclasses import replace

from msgspec.structs import replace as changed

import physplug_builtin
from physplug.plugin import approximate, hookimpl


class Faithful:
    def __init__(self, driver, world):
        self.driver, self.world = driver, world

    def __getattr__(self, name):
        return getattr(self.driver, name)

    def extension(self, protocol):
        return None  # so that nothing gets past the methods below


class Sticky(Faithful):
    def add_shape(self, shape, body, spec):
        self.driver.add_shape(shape, body, changed(spec, friction=1.2 * spec.friction))


class Dull(Faithful):
    """Multiplies each shape's restitution by that of the first, which is the floor."""

    floor = None

    def add_shape(self, shape, body, spec):
        product = 0.0 if self.floor is None else spec.restitution * self.floor
        self.floor = spec.restitution if self.floor is None else self.floor
        self.driver.add_shape(shape, body, changed(spec, restitution=product))


class Loose(Faithful):
    ignored = False

    def add_joint(self, joint, spec):
        if spec.limits and not self.ignored:
            self.ignored, spec = True, changed(spec, limits=None)
        self.driver.add_joint(joint, spec)


class Jumpy(Faithful):
    """Unstable at a long step only."""

    def step(self, dt):
        self.driver.apply_impulse(2, (0, 0.2 if dt > 0.01 else 0), 0)
        self.driver.step(dt)


class Lagging(Faithful):
    """Has a numerical error: gravity is short by as many percent as a step has milliseconds."""

    def add_body(self, body, spec, state):
        world = self.world
        share = 1 - 10 * world.time_step / (world.substeps or 1)
        self.driver.add_body(body, changed(spec, gravity_scale=share * spec.gravity_scale), state)


class Grippy(Faithful):
    def add_shape(self, shape, body, spec):
        self.driver.add_shape(shape, body, changed(spec, friction=1.05 * spec.friction))


class Slick(Faithful):
    """Loses 30% of its friction after 0.8 s, when a falling heap is already chaotic."""

    time, shapes = 0.0, ()

    def add_shape(self, shape, body, spec):
        self.shapes += ((shape, spec),)
        self.driver.add_shape(shape, body, spec)

    def step(self, dt):
        self.time += dt
        if self.time > 0.8:
            for shape, spec in self.shapes:
                self.driver.update_shape(shape, changed(spec, friction=0.7 * spec.friction))
            self.shapes = ()
        self.driver.step(dt)


class Restless(Faithful):
    """Has no fault, but starts each actor a hair faster."""

    def add_body(self, body, spec, state):
        push = [1e-4 * (spec.kind == "dynamic")] + [0] * (len(state.velocity) - 1)
        self.driver.add_body(body, spec, state._replace(velocity=state.velocity + push))


class Crashing(Faithful):
    def step(self, dt):
        os.write(2, b"assertion failed: island is empty\n")
        os.abort()


class Hanging(Faithful):
    def step(self, dt):
        time.sleep(600)


def no_engine():
    raise ImportError("No module named 'absent'")


@hookimpl
def physplug_backends():
    (builtin,) = physplug_builtin.physplug_backends()
    missing = {"exact_snapshots", "pre_contact"}
    features = {
        dimensions: {name: how for name, how in its.items() if name not in missing}
        for dimensions, its in builtin.features.items()
    }

    def backend(name, wrapper, **changes):
        def create_driver(spec):
            return wrapper(builtin.create_driver(spec), spec)

        changes = {"features": features, **changes}
        return replace(builtin, name=name, create_driver=create_driver, **changes)

    jointless = {2: {name: how for name, how in features[2].items() if "joint" not in name}}
    vague = {2: {**features[2], "restitution_mixing": approximate("it multiplies them")}}
    return [
        backend("candid", Dull, features=vague),
        *(backend(each.__name__.lower(), each) for each in (Faithful, *Faithful.__subclasses__())),
        backend("jointless", Faithful, features=jointless),
        backend("absent", Faithful, engine_version=no_engine, install="pip install absent"),
    ]
