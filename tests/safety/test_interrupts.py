"""An interrupted call is wholly done or wholly undone, and the interrupt reaches the caller.

PHYSPLUG_FUZZ=5000 makes that many calls, and PHYSPLUG_FUZZ_SEED picks others.
"""

import copy
import dis
import gc
import os
import random
import signal
import sys
import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pytest

import physplug as pp
from physplug.batch import Batch

pytestmark = pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")

CALLS = int(os.environ.get("PHYSPLUG_FUZZ", 250))
SEED = int(os.environ.get("PHYSPLUG_FUZZ_SEED", 0))
DT = 1 / 60


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def raise_at_once():
    """As the handler of another signal does, or a debugger. Nothing can put this off."""
    raise KeyboardInterrupt


@pytest.fixture(params=[press_ctrl_c, raise_at_once], ids=lambda way: way.__name__)
def way(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield request.param
    signal.signal(signal.SIGINT, before)


def interrupted(call, way, point):
    """Interrupts at one of the points where Python hears of signals. Returns how many it met."""
    met = 0

    def watch(frame, event, _):
        nonlocal met
        resumes = event == "call" and dis.opname[frame.f_code.co_code[frame.f_lasti]] == "RESUME"
        if (resumes or event == "c_return") and frame.f_code is not interrupted.__code__:
            met += 1
            if met == point:
                sys.setprofile(None)
                way()

    heard = False
    gc.disable()
    try:
        sys.setprofile(watch)
        call()
    except KeyboardInterrupt:
        heard = True
    finally:
        sys.setprofile(None)
        gc.enable()
    assert heard == (met == point), "the interrupt was swallowed"
    return met


@dataclass
class Thing:
    kind: str
    position: np.ndarray
    velocity: np.ndarray
    densities: list
    force: np.ndarray
    tag: str = "plain"


@dataclass
class Model:
    """Balls that fly far apart and meet nothing, so that the laws are simple."""

    gravity: np.ndarray
    things: dict = field(default_factory=dict)
    joints: dict = field(default_factory=dict)
    zones: dict = field(default_factory=dict)
    winds: int = 0
    steps: int = 0
    max_elapsed: float = 0.25


def near(a, b, within=2e-3):
    return bool(np.abs(np.subtract(a, b)).max() <= within)


class Player:
    """Each rule returns a call, and the same change to the model."""

    def __init__(self, system, dimensions, dice):
        self.dice, self.d, self.count = dice, dimensions, 0
        self.model = Model(self.vector(0, -1))
        self.world = world = system.create_world(gravity=tuple(self.model.gravity), sleep=False)
        self.ball = pp.Circle(0.25) if dimensions == 2 else pp.Sphere(0.25)
        self.size = np.pi / 16 if dimensions == 2 else np.pi / 48
        self.ghostly = pp.Filter(group=-1)
        self.furnish()
        self.events, self.subscriptions = [], []
        everywhere = world.create_zone(self.box(1e4, 1e4))
        for kind in (pp.ZoneEnter, pp.ZoneLeave):
            everywhere.on(kind, self.events.append)
        self.hooks = []
        world.after_step(self.hooks.append)
        self.inside = set()
        self.save()

    def save(self):
        self.saved = self.world.snapshot(), copy.deepcopy(self.model), set(self.inside)
        # So that a restore shows, even if only pending forces differ.
        self.world.max_elapsed = self.model.max_elapsed = self.model.max_elapsed + 1

    def vector(self, x, y):
        return np.array([x, y, 0.0][: self.d], np.float64)

    def box(self, x, y):
        return pp.Box((x, y, x)[: self.d])

    def furnish(self):
        """What keeps a driver's callbacks busy, far below the balls."""
        world, at = self.world, lambda x, y: tuple(self.vector(x, y - 500))
        self.floor = world.create_static_actor(self.box(20, 1), position=at(0, -0.5))
        self.crate = world.create_dynamic_actor(self.box(1, 1), position=at(0, 0.5))
        self.wheel = world.create_dynamic_actor(self.ball, position=at(0, 5))
        axis = {"axis": (0, 0, 1)} if self.d == 3 else {}
        motor = pp.Motor(30, 1e3)
        self.axle = world.create_joint(
            pp.Revolute(anchor=at(0, 5), motor=motor, **axis), self.wheel
        )
        self.landings = []
        self.floor.on(pp.ContactBegin, self.landings.append)
        world.run(steps=30)
        self.turned = self.axle.angle
        self.start = world.steps

    # What the world must be

    def matches(self, model, stepped=False):
        world = self.world
        actors = world.actors[3:]
        if [a.name for a in actors] != list(
            model.things
        ) or world.steps - self.start != model.steps:
            return False
        if world.max_elapsed != model.max_elapsed:
            return False
        joints = {j.name: (j.first.name, j.second.name) for j in world.joints[1:]}
        zones = {z.name: z.follow and z.follow.name for z in world.zones[1:]}
        if (joints, zones, len(world.affectors)) != (model.joints, model.zones, model.winds):
            return False
        return near(world.gravity, model.gravity) and all(
            (actor.kind, actor.tags) == (thing.kind, {thing.tag})
            and [shape.material.density for shape in actor.shapes] == thing.densities
            and near(actor.velocity, thing.velocity)
            # Engines differ in where within a step they take the velocity.
            and near(actor.position, thing.position, 2e-3 + stepped * 2e-2)
            for actor, thing in zip(actors, model.things.values(), strict=True)
        )

    def mass(self, thing):
        return self.size * sum(thing.densities) or 1.0

    def check(self):
        world, model = self.world, self.model
        for name, thing in model.things.items():
            actor = world.actor(name)
            thing.position = np.array(actor.position)
            assert actor in world.find_actors(tag=thing.tag)
            assert {s for s in world.shapes_at(actor.position) if s.actor is actor} == {
                *actor.shapes
            }
            assert {j.name for j in actor.joints} == {
                j for j, ends in model.joints.items() if name in ends
            }
            if thing.kind == "dynamic":
                assert actor.mass == pytest.approx(self.mass(thing))
        assert len(world.find_shapes()) == 3 + sum(len(t.densities) for t in model.things.values())
        assert self.crate.position.y == pytest.approx(-499.5, abs=0.05)
        assert len(self.landings) == 1
        # The wheel has made whole turns, which no new driver may forget.
        assert self.axle.angle == pytest.approx(self.turned + 30 * DT * model.steps, abs=2.5)
        self.turned = self.axle.angle - 30 * DT * model.steps
        for event in self.events:
            assert (event.actor in self.inside) == isinstance(event, pp.ZoneLeave)
            self.inside ^= {event.actor}
        self.events.clear()

    # The rules

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def pick(self, *kinds):
        names = [n for n, thing in self.model.things.items() if not kinds or thing.kind in kinds]
        name = self.dice.choice(names)
        return name, self.world.actor(name)

    def some(self):
        return self.vector(self.dice.uniform(-2, 2), self.dice.uniform(-2, 2))

    def create(self):
        name, position, velocity = self.name(), 5 * self.some(), self.some()
        thing = Thing("dynamic", position, velocity, [4.0, 4.0], self.vector(0, 0))
        options = {"position": position, "velocity": velocity, "density": 4, "tags": "plain"}
        return (
            lambda: self.world.create_dynamic_actor(
                self.ball, self.ball, name=name, filter=self.ghostly, **options
            ),
            lambda model: model.things.update({name: thing}),
        )

    def destroy(self):
        name, actor = self.pick()

        def change(model):
            del model.things[name]
            model.joints = {j: ends for j, ends in model.joints.items() if name not in ends}
            model.zones = {z: None if it == name else it for z, it in model.zones.items()}

        return actor.destroy, change

    def add_shape(self):
        name, actor = self.pick()
        return (
            lambda: actor.create_shape(self.ball, density=2, filter=self.ghostly),
            lambda model: model.things[name].densities.append(2.0),
        )

    def remove_shape(self):
        name, actor = self.pick()
        return actor.shapes[1].destroy, lambda model: model.things[name].densities.pop(1)

    def set_density(self):
        (name, actor), density = self.pick(), self.dice.uniform(3, 9)
        return (
            lambda: setattr(actor.shapes[0].material, "density", density),
            lambda model: model.things[name].densities.__setitem__(0, density),
        )

    def change_kind(self):
        (name, actor), kind = (
            self.pick(),
            self.dice.choice(["static", "movable", "dynamic", "dynamic"]),
        )

        def change(model):
            thing = model.things[name]
            thing.kind, thing.velocity = kind, thing.velocity * (kind != "static")
            thing.force = thing.force * (kind == "dynamic")

        return lambda: actor.change_kind(kind), change

    def retag(self):
        (name, actor), tag = self.pick(), self.dice.choice(["red", "blue"])
        return lambda: setattr(actor, "tags", tag), lambda m: setattr(m.things[name], "tag", tag)

    def move(self):
        (name, actor), what = (
            self.pick("dynamic", "movable"),
            self.dice.choice(["position", "velocity"]),
        )
        value = self.some()
        return lambda: setattr(actor, what, value), lambda m: setattr(m.things[name], what, value)

    def set_state(self):
        names = list({self.pick("dynamic", "movable")[0]: None for _ in range(3)})
        actors, place, speed = [self.world.actor(name) for name in names], self.some(), self.some()

        def change(model):
            for name in names:
                model.things[name].position, model.things[name].velocity = place, speed

        return lambda: self.world.set_state(actors, positions=place, velocities=speed), change

    def kick(self):
        (name, actor), impulse = self.pick("dynamic"), self.some() / 4

        def change(model):
            thing = model.things[name]
            thing.velocity = thing.velocity + impulse / self.mass(thing)

        return lambda: actor.add_impulse(impulse), change

    def push(self):
        """Not interrupted: only the next step shows it."""
        (name, actor), force = self.pick("dynamic"), 3 * self.some()
        if self.dice.random() < 0.7:
            actor.add_force(force)
        else:
            self.world.add_forces(force, actors=[actor])
        self.model.things[name].force = self.model.things[name].force + force
        return self.step()

    def tie(self):
        (first, a), (second, b), name = self.pick(), self.pick(), self.name()
        if a is b:
            raise IndexError
        return (
            lambda: self.world.create_joint(pp.Rope(length=200), a, b, name=name),
            lambda model: model.joints.update({name: (first, second)}),
        )

    def untie(self):
        name = self.dice.choice(list(self.model.joints))
        return self.world.joint(name).destroy, lambda model: model.joints.pop(name)

    def add_zone(self):
        (followed, actor), name = self.pick(), self.name()
        return (
            lambda: self.world.create_zone(self.ball, follow=actor, name=name),
            lambda model: model.zones.update({name: followed}),
        )

    def remove_zone(self):
        name = self.dice.choice(list(self.model.zones))
        return self.world.zone(name).destroy, lambda model: model.zones.pop(name)

    def toggle_wind(self):
        if self.model.winds:
            return self.world.affectors[0].destroy, lambda model: setattr(model, "winds", 0)
        wind = pp.DirectionalAcceleration(tuple(self.vector(0, -3)))
        return lambda: self.world.add_affector(wind), lambda model: setattr(model, "winds", 1)

    def set_gravity(self):
        gravity = self.vector(0, self.dice.uniform(-2, -1))
        return (
            lambda: setattr(self.world, "gravity", gravity),
            lambda model: setattr(model, "gravity", gravity),
        )

    def configure(self):
        name, value = self.dice.choice(
            [("restitution_threshold", self.dice.uniform(1, 2)), ("substeps", 4)]
        )
        return lambda: setattr(self.world, name, value), lambda model: None

    def retune(self):
        motor = pp.Motor(30, self.dice.uniform(1e3, 2e3))
        return lambda: setattr(self.axle, "motor", motor), lambda model: None

    def listen(self):
        if len(self.subscriptions) > 2:
            return self.subscriptions.pop(0).cancel, lambda model: None
        hooked = self.world.supports("pre_contact") and self.dice.random() < 0.3
        kind, word = pp.PreContact if hooked else pp.ContactBegin, self.dice.choice([None, "red"])
        return lambda: self.subscriptions.append(self.world.on(kind, id, word)), lambda model: None

    def look(self):
        start, end = self.vector(0, -490), self.vector(0, -510)
        calls = [
            lambda: self.world.ray_cast_all(start, end),
            lambda: self.world.shapes_overlapping(self.box(30, 30), self.vector(0, -500)),
            lambda: self.crate.touching,
            self.world.state,
            self.world.snapshot,
        ]
        return self.dice.choice(calls), lambda model: None

    def restore(self):
        if self.dice.random() < 0.7:
            self.save()
            raise IndexError
        snapshot, saved, _ = self.saved
        return lambda: self.world.restore(snapshot), lambda m: vars(m).update(
            vars(copy.deepcopy(saved))
        )

    def step(self):
        def change(model):
            model.steps += 1
            for thing in model.things.values():
                if thing.kind == "dynamic":
                    pull = model.gravity + self.vector(0, -3 * model.winds)
                    thing.velocity = thing.velocity + (pull + thing.force / self.mass(thing)) * DT
                thing.position = thing.position + thing.velocity * DT
                thing.force = thing.force * 0

        return self.world.step, change

    RULES = (
        *(create, create, destroy, add_shape, remove_shape, set_density, change_kind, retag),
        *(move, set_state, kick, tie, untie, add_zone, remove_zone, toggle_wind, set_gravity),
        *(configure, retune, listen, look, restore, push, push, step, step),
    )

    def play(self, way, calls):
        longest, outcomes = Counter(), Counter()
        while outcomes.total() < calls:
            rule = self.dice.choice(self.RULES)
            if rule is Player.create and len(self.model.things) > 5:
                rule = Player.destroy
            try:
                call, change = rule(self)
            except IndexError:
                continue
            after, hooks = copy.deepcopy(self.model), len(self.hooks)
            change(after)
            point = (
                self.dice.randint(1, longest[rule] + longest[rule] // 4 + 1)
                if longest[rule]
                else -1
            )
            met = interrupted(call, way, point)
            if met != point:
                longest[rule] = met
            stepped = rule in (Player.step, Player.push)
            if self.matches(after, stepped):
                outcomes["done" if met == point else "whole"] += 1
                self.model = after
                if rule is Player.restore:
                    self.inside = set(self.saved[2])
            else:
                assert met == point and self.matches(self.model), (rule.__name__, point)
                outcomes["undone"] += 1
                stepped = False
            assert len(self.hooks) == hooks + stepped
            self.check()
            if stepped:
                assert self.inside == {a for a in self.world.actors if a.kind != "static"}
        return outcomes


def play(system, dimensions, way):
    outcomes = Player(system, dimensions, random.Random(SEED)).play(way, CALLS)
    assert outcomes["done"] + outcomes["undone"] > CALLS / 2
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.slow("physx", "mujoco", "rapier")
def test_world_follows_a_plain_model_through_interrupts(system, way):
    play(system, 2, way)


def test_solid_world_follows_a_plain_model_through_interrupts(backend3d, way):
    play(pp.system(backend3d), 3, way)


def level(system):
    """With work for every stage of a step."""
    world = system.create_world(gravity=(0, -10), bounds=((-50, -50), (50, 50)), record_events=True)
    world.create_static_actor(pp.Box((40, 1)), position=(0, -0.5))
    world.create_avatar(position=(-5, 0.9)).move((1, 0))
    world.add_affector(pp.Attraction(origin=(0, 30), strength=50))
    world.create_dynamic_actor(pp.Circle(0.5), position=(0, 3), name="ball").add_force((30, 0))
    triggers = [pp.Trigger(action="emit", event="paid"), pp.Trigger(action="destroy")]
    world.create_static_actor(pp.Circle(0.5), position=(0, 3), sensor=True, triggers=triggers)
    world.create_dynamic_actor(pp.Circle(0.1), position=(60, 0))
    world.create_zone(pp.Circle(1), position=(0, 3))
    if world.supports("joint_loads"):
        weight = world.create_dynamic_actor(pp.Circle(0.5), position=(9, 5))
        world.create_joint(pp.Revolute(anchor=(9, 5), break_force=0.1), weight)
    heard = []
    world.on(pp.Event, heard.append)
    return world, heard


def ending(world, heard):
    while world.steps < 3:
        world.step(elapsed=world.time_step * (1 - world._sim.clock.step_is_due))
    return world.state(), Counter(type(event).__name__ for event in heard)


@pytest.mark.slow("box2d3", "physx", "mujoco", "rapier")
def test_interrupted_frame_loses_no_force_time_or_event(system, way):
    world, heard = level(system)
    points = interrupted(lambda: world.step(elapsed=DT), way, -1)
    expected, events = ending(world, heard)
    assert {"Emitted", "OutOfBounds", "ZoneEnter", "ContactBegin"} <= set(events)
    for point in random.Random(SEED).sample(range(1, points), min(CALLS // 8, points - 1)):
        world, heard = level(system)
        interrupted(lambda: world.step(elapsed=DT), way, point)  # noqa: B023
        state, happened = ending(world, heard)
        assert happened == events, point
        if way is press_ctrl_c:
            assert (state.positions == expected.positions).all(), point
        assert near(state.velocities[2], expected.velocities[2], 1e-3), point


def test_interrupted_batch_keeps_its_worlds_together(backend, way):
    ball = pp.ActorDef(shapes=[pp.ShapeDef(pp.Circle(0.5))], mass=1)
    batch = Batch(pp.Scene(gravity=(0, 0), actors=[ball]), 3, backend=backend)
    batch.add_forces(forces=(60, 0))
    points = interrupted(batch.step, way, -1)
    for point in range(1, points, 1 + points // 40):
        batch.reset()
        batch.add_forces(forces=(60, 0))
        interrupted(batch.step, way, point)
        batch.step()
        assert near(batch.state().velocities, (1, 0)), point


@pytest.mark.parametrize("way", [press_ctrl_c], indirect=True)
def test_second_ctrl_c_gets_out_of_an_affector_that_hangs(world, way):
    class Stuck:
        def apply(self, bodies):
            way()
            way()
            time.sleep(60)

    ball = world.create_dynamic_actor(pp.Circle(1))
    stuck = world.add_affector(Stuck())
    with pytest.raises(KeyboardInterrupt):
        world.step()
    stuck.destroy()
    world.step()
    assert (world.steps, ball.velocity.y) == (1, pytest.approx(-10 * DT))


@pytest.mark.parametrize("way", [press_ctrl_c], indirect=True)
def test_one_ctrl_c_undoes_the_making_of_many_actors(world, way):
    positions = [(3 * i, 0) for i in range(300)]
    interrupted(lambda: world.create_dynamic_actors(pp.Circle(1), positions=positions), way, 2000)
    assert not world.actors


def test_programs_own_handler_hears_of_ctrl_c_once(world):
    heard = []
    before = signal.signal(signal.SIGINT, lambda number, frame: heard.append(len(world.actors)))

    class Pressing:
        def apply(self, bodies):
            press_ctrl_c()
            assert not heard

    try:
        world.create_dynamic_actor(pp.Circle(1))
        world.add_affector(Pressing())
        world.step()
    finally:
        signal.signal(signal.SIGINT, before)
    assert (heard, world.steps) == ([1], 1)
