"""What a step costs through physplug, against the engine called directly at the same settings.

    python benchmarks/adapters.py [--backends pymunk,box2d,box2d3] [--steps 60] [--no-features]

The scene is a pyramid of 1,035 boxes with sleep off. Two worlds take turns, a few steps at a
time, and a ratio is the median over those turns.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import physplug as pp

Step = Callable[[], object]

DT = 1 / 60
ROWS = 45
PLACES = [(i - (ROWS - row) / 2, row + 0.5) for row in range(ROWS) for i in range(ROWS - row)]
FLOOR_WIDTH = 200
FRICTION = 0.5
SETTLING_STEPS = 30
TURN = 3


def raw_pymunk(substeps: int, iterations: int) -> Step:
    import pymunk

    from physplug_pymunk.driver import OVERLAP_DECAY, SLOP

    space = pymunk.Space()
    space.gravity, space.iterations = (0, -10), iterations
    space.collision_slop, space.collision_bias = SLOP, math.exp(-OVERLAP_DECAY)
    floor = pymunk.Body(body_type=pymunk.Body.STATIC)
    floor.position = (0, -0.5)
    space.add(floor, pymunk.Poly.create_box(floor, (FLOOR_WIDTH, 1)))
    for place in PLACES:
        body = pymunk.Body(1, 1 / 6)
        body.position = place
        space.add(body, pymunk.Poly.create_box(body, (1, 1)))
    for shape in space.shapes:
        shape.friction = math.sqrt(FRICTION)

    def step() -> None:
        for _ in range(substeps):
            space.step(DT / substeps)

    return step


def raw_box2d(substeps: int, iterations: int) -> Step:
    import Box2D

    world = Box2D.b2World(gravity=(0, -10))
    world.SetAllowSleeping(False)
    floor = world.CreateStaticBody(position=(0, -0.5))
    floor.CreatePolygonFixture(box=(FLOOR_WIDTH / 2, 0.5), friction=FRICTION)
    for place in PLACES:
        body = world.CreateDynamicBody(position=place)
        body.CreatePolygonFixture(box=(0.5, 0.5), density=1, friction=FRICTION)

    def step() -> None:
        for _ in range(substeps):
            world.Step(DT / substeps, iterations, 3)

    return step


def raw_box2d3(substeps: int, iterations: int) -> Step:
    import pyb2d3

    from physplug_box2d3.engine import FASTEST_PUSH, contact_spring

    world = pyb2d3.World(gravity=(0, -10))
    world.set_contact_tuning(*contact_spring(DT / substeps), FASTEST_PUSH)
    surface = pyb2d3.shape_def(density=1, material=pyb2d3.surface_material(friction=FRICTION))
    floor = world.create_static_body(position=(0, -0.5))
    floor.create_shape(surface, pyb2d3.box(FLOOR_WIDTH / 2, 0.5))
    for place in PLACES:
        body = world.create_dynamic_body(position=place, enable_sleep=False)
        body.create_shape(surface, pyb2d3.box(0.5, 0.5))
    return lambda: world.step(DT, substeps)


class Engine(NamedTuple):
    raw: Callable[[int, int], Step]
    settings: list[tuple[int, int]]
    """Sub-steps and iterations, the backend's defaults first."""


ENGINES = {
    "pymunk": Engine(raw_pymunk, [(4, 20), (1, 10)]),
    "box2d": Engine(raw_box2d, [(1, 8)]),
    "box2d3": Engine(raw_box2d3, [(8, 1), (4, 1)]),
}


def pyramid(backend: str, settings: tuple[int, int], chain: bool = False, **options: Any) -> Any:
    substeps, iterations = settings
    world = pp.system(backend).create_world(
        gravity=(0, -10), time_step=DT, substeps=substeps, iterations=iterations, sleep=False
    )
    if chain:
        world.create_static_actor(pp.Chain(vertices=[(2 * i + 0.3, 0) for i in range(-20, 20)]))
    else:
        world.create_static_actor(pp.Box(size=(FLOOR_WIDTH, 1)), position=(0, -0.5))
    for place in PLACES:
        world.create_dynamic_actor(pp.Box(size=(1, 1)), position=place, **options)
    return world


def ignore(event: object) -> None:
    pass


def hinge(world: Any, **settings: Any) -> Any:
    """A disc on a hinge, well away from the pyramid."""
    disc = world.create_dynamic_actor(pp.Circle(0.5), position=(-60, 5 + 2 * len(world.joints)))
    return world.create_joint(pp.Revolute(**settings), disc)


class Feature(NamedTuple):
    options: dict[str, Any] = {}
    attach: Callable[[Any], object] = ignore
    needs: str = "polygons"


FEATURES = {
    "restitution on every box": Feature({"restitution": 0.3}),
    "damping on every box": Feature({"linear_damping": 0.1, "angular_damping": 0.1}),
    "gravity scale on every box": Feature({"gravity_scale": 0.9}),
    "a positive group and a mask on every box": Feature({"filter": pp.Filter(group=1, mask=1)}),
    "every box a bullet": Feature({"bullet": True}),
    "a chain as the floor": Feature({"chain": True}),
    "contact events for one box": Feature(
        attach=lambda world: world.on(pp.ContactBegin, ignore, world.actors[1])
    ),
    "contact events for every box": Feature(attach=lambda world: world.on(pp.ContactBegin, ignore)),
    "one breakable joint": Feature(attach=lambda world: hinge(world, break_force=1e6)),
    "one gear joint": Feature(
        attach=lambda world: world.create_joint(pp.Gear(), hinge(world), hinge(world))
    ),
    "one wheel at 80 rad/s": Feature(attach=lambda world: hinge(world, motor=pp.Motor(80, 1e6))),
    "pre-contact hook on the floor": Feature(
        attach=lambda world: world.on(pp.PreContact, ignore, world.actors[0]), needs="pre_contact"
    ),
}


def compare(base: Step, other: Step, steps: int) -> tuple[float, float]:
    """The base's milliseconds a step, and the other's time as a multiple of that."""

    def seconds(step: Step, count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            step()
        return (time.perf_counter() - start) / count

    for step in (base, other):
        seconds(step, SETTLING_STEPS)
    turns = [(seconds(base, TURN), seconds(other, TURN)) for _ in range(math.ceil(steps / TURN))]
    ratio = statistics.median(second / first for first, second in turns)
    return 1000 * statistics.median(first for first, _ in turns), ratio


def print_adapters(backends: list[str], steps: int) -> None:
    print("| backend | sub-steps × iterations | engine alone, ms | through physplug |")
    print("|---|---|---|---|")
    for name in backends:
        for settings in ENGINES[name].settings:
            raw, ratio = compare(ENGINES[name].raw(*settings), pyramid(name, settings).step, steps)
            print(f"| {name} | {settings[0]} × {settings[1]} | {raw:.2f} | {ratio:.2f}× |")


def feature_cost(backend: str, feature: Feature, steps: int) -> str:
    settings = ENGINES[backend].settings[0]
    plain = pyramid(backend, settings)
    if not plain.supports(feature.needs):
        return "unsupported"
    world = pyramid(backend, settings, **feature.options)
    feature.attach(world)
    return f"{compare(plain.step, world.step, steps)[1]:.2f}×"


def print_features(backends: list[str], steps: int) -> None:
    print(f"\n| with | {' | '.join(backends)} |\n|---|{'---|' * len(backends)}")
    for title, feature in FEATURES.items():
        costs = [feature_cost(name, feature, steps) for name in backends]
        print(f"| {title} | {' | '.join(costs)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--backends", default=",".join(ENGINES))
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--features", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    backends = []
    for name in arguments.backends.split(","):
        if name not in ENGINES:
            parser.error(f"{name} is not one of {', '.join(ENGINES)}")
        try:
            pp.system(name)
        except pp.PhysplugError as error:
            print(f"{name} is left out. {error}")
        else:
            backends.append(name)
    print_adapters(backends, arguments.steps)
    if arguments.features:
        print_features(backends, arguments.steps)


if __name__ == "__main__":
    main()
