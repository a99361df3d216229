"""Random calls on every backend, beside a plain account of what must then be true.

PHYSPLUG_FUZZ=2000 runs that many sequences in place of a few, and PHYSPLUG_FUZZ_SEED picks others.
"""

import copy
import math
import os
import warnings
from collections import Counter

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import physplug as pp

pytestmark = pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")

# Few and round values make things coincide, which is where engines break.
coordinates = st.sampled_from([0.0, 0.5, -0.5, 1.0, -1.3, 2.0])
points = st.tuples(coordinates, coordinates, coordinates)
picks = st.integers(0, 14)
kinds = st.sampled_from(["dynamic", "dynamic", "movable", "static"])

DRIVE = pp.Drive(position=0.3, stiffness=20, damping=2, effort_limits=(-5, 5), max_speed=3)
SPRING, MOTOR = pp.Spring(frequency=2, damping_ratio=0.5), pp.Motor(speed=2, max_effort=20)
GEOMETRIES = [
    pp.Circle(radius=0.5),
    pp.Box(size=(1, 0.6)),
    pp.Box(size=(1, 1), radius=0.2, offset=(0.5, 0), rotation=1),
    pp.Capsule(radius=0.2, height=1.2),
    pp.Polygon([(0, 0), (1, 0), (1, 0.3), (0.3, 0.3), (0.3, 1), (0, 1)]),
    pp.Segment((-1, 0), (1, 0)),
    pp.Chain([(-2, 1), (-1, 0), (1, 0), (2, 1)]),
    pp.Chain([(-1, 0), (1, 0), (0, 1)], closed=True, radius=0.05),
]
TETRAHEDRON = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
SOLIDS = [
    pp.Sphere(radius=0.5),
    pp.Box(size=(1, 0.6, 0.8)),
    pp.Box(size=(1, 1, 1), offset=(0.5, 0, 0), rotation=(0.5, 0.5, 0.5, 0.5)),
    pp.Capsule(radius=0.2, height=1.2),
    pp.Cylinder(radius=0.4, height=0.6),
    pp.Hull(TETRAHEDRON),
    pp.Mesh(vertices=TETRAHEDRON, triangles=FACES, convex="hull"),
    pp.Mesh(vertices=TETRAHEDRON, triangles=FACES, scale=2),
    pp.Plane(offset=(0, -2.5, 0)),
]


def joints(point):
    """`point` cuts three coordinates down to those of the world."""
    ends = point((0, 0.3, 0)), point((0, 0, 0))
    spatial = [
        pp.Spherical(),
        pp.Spherical(swing_limit=0.5, limits=(-1, 1), motor=MOTOR),
        pp.Universal(second_limits=(-1, 1), spring=SPRING),
    ]
    return [
        pp.Revolute(),
        pp.Revolute(limits=(-1, 1), motor=MOTOR, collide=True),
        pp.Prismatic(limits=(-1, 1), spring=SPRING),
        pp.Revolute(armature=0.1, friction=0.2, drive=DRIVE),
        pp.Prismatic(damping=2, drive=DRIVE),
        pp.Exclusion(),
        pp.Wheel(motor=MOTOR, spring=SPRING),
        pp.Weld(),
        pp.Weld(break_force=15),
        pp.Distance(local_anchors=ends),
        pp.Distance(local_anchors=ends, spring=SPRING),
        pp.Rope(local_anchors=ends, length=2),
        pp.Pulley(local_anchors=ends, ground_anchors=(point((-1, 9, 0)), point((1, 9, 0)))),
        pp.FrictionJoint(max_force=2, max_torque=1),
        pp.MotorJoint(max_force=50, max_torque=50),
        *(spatial if len(ends[0]) == 3 else ()),
    ]


ACTOR_SETTINGS = [
    ("mass", 5.0),
    ("linear_damping", 1.0),
    ("gravity_scale", -0.5),
    *[(name, on) for name in ("fixed_rotation", "bullet", "can_sleep") for on in (True, False)],
]
JOINT_SETTINGS = [
    *[("limits", value) for value in (None, (-0.5, 0.5), (0.0, 0.0))],
    *[("motor", value) for value in (None, MOTOR)],
    *[("spring", value) for value in (None, SPRING, pp.Spring(frequency=0))],
    *[("drive", value) for value in (None, DRIVE)],
    ("friction", 1.0),
    ("length", 1.0),
    ("target", 0.5),
]
WORLD_SETTINGS = [("sleep", False), ("sleep", True), ("substeps", 3), ("iterations", 12)]
FILTERS = [pp.Filter(), pp.Filter(group=-1), pp.Filter(group=1, mask=0), pp.Filter(category=2)]
OPENING = {pp.ContactBegin: 1, pp.SensorEnter: 1, pp.ContactEnd: -1, pp.SensorLeave: -1}
CALLS = []


def call(**arguments):
    # Hypothesis turns most rules off in each run, and then seldom steps, so all calls share a rule.
    def add(method):
        CALLS.append(st.tuples(st.just(method.__name__), st.fixed_dictionaries(arguments)))
        return method

    return add


class Session(RuleBasedStateMachine):
    def __init__(self, backend, dimensions=2):
        super().__init__()
        self.backend, self.planar = backend, dimensions == 2
        self.world = pp.system(backend).create_world(gravity=self.point((0, -10, 0)))
        self.geometries, self.joints = GEOMETRIES if self.planar else SOLIDS, joints(self.point)
        # Planes and exact meshes cannot be dynamic.
        self.misfits = () if self.planar else (pp.InvalidValueError,)
        self.actors, self.gone, self.handlers, self.saved = [], [], [], None
        self.open = None

    def point(self, coordinates):
        return pp.Vec2(*coordinates[:2]) if self.planar else pp.Vec3(*coordinates)

    def pick(self, index, among=None):
        among = self.actors if among is None else among
        return among[index % len(among)] if among else None

    def of_kind(self, index, *wanted):
        return self.pick(index, [actor for actor in self.actors if actor.kind in wanted])

    def shape(self, index):
        return self.pick(index, [shape for actor in self.actors for shape in actor.shapes])

    def remove(self, actor):
        actor.destroy()
        self.actors.remove(actor)
        self.gone.append(actor)

    def attempt(self, change, *refusals):
        """Make a call that may be refused, in which case it must change nothing."""
        before = self.world.to_scene()
        try:
            return change()
        except (pp.UnsupportedFeatureError, *refusals):
            assert self.world.to_scene() == before
            return None

    def count(self, event):
        if type(event) in OPENING and self.open is not None:
            pair = frozenset((event.first_shape, event.second_shape))
            key = pair, isinstance(event, pp.Contact)
            self.open[key] += OPENING[type(event)]
            assert self.open[key] in (0, 1), f"{type(event).__name__} came out of turn"

    @initialize(listen=st.booleans())
    def furnish(self, listen):
        if listen:
            self.open = Counter()
            self.world.on(pp.Event, self.count)
        floor = pp.Box(self.point((40, 1, 40)), offset=self.point((0, -1, 0)))
        self.actors.append(self.world.create_static_actor(floor))
        for x in (-0.8, 0.0, 0.8):
            self.create_actor("dynamic", int(x != 0), (x, 0.0, 0.0), False)
        self.create_joint(1, 1, None)
        self.create_joint(2, 2, 3)
        self.snapshot()

    @call(kind=kinds, form=picks, at=points, sensor=st.booleans())
    def create_actor(self, kind, form, at, sensor):
        create = getattr(self.world, f"create_{kind}_actor")
        geometry, at = self.pick(form, self.geometries), self.point(at)
        if actor := self.attempt(
            lambda: create(geometry, position=at, sensor=sensor), *self.misfits
        ):
            self.actors.append(actor)

    @call(i=picks)
    def destroy_actor(self, i):
        if actor := self.pick(i):
            self.remove(actor)

    @call(i=picks, kind=kinds)
    def change_kind(self, i, kind):
        if actor := self.pick(i):
            position = actor.position
            if self.attempt(lambda: actor.change_kind(kind), *self.misfits):
                assert actor.kind == kind
            assert actor.position == pytest.approx(position, rel=1e-4, abs=1e-4)

    @call(i=picks)
    def toggle_enabled(self, i):
        if actor := self.pick(i):
            actor.enabled = not actor.enabled

    @call(i=picks, name=st.sampled_from(["position", "velocity"]), value=points, turn=coordinates)
    def move(self, i, name, value, turn):
        if actor := self.of_kind(i, "dynamic", "movable"):
            if name == "velocity":
                actor.angular_velocity = turn if self.planar else pp.Vec3(*value) * turn
            else:
                tilt = pp.Quaternion.from_axis_angle((1, 2, 3), turn)
                actor.rotation = turn if self.planar else tilt
            value = self.point(value)
            setattr(actor, name, value)
            assert getattr(actor, name) == pytest.approx(value, abs=1e-4)

    @call(i=picks, push=points, at=points, how=st.sampled_from(["add_force", "add_impulse"]))
    def push(self, i, push, at, how):
        if actor := self.of_kind(i, "dynamic"):
            getattr(actor, how)(self.point(push) * actor.mass, actor.to_world(self.point(at) / 4))

    @call(i=picks, setting=st.sampled_from(ACTOR_SETTINGS))
    def tune_actor(self, i, setting):
        if actor := self.of_kind(i, "dynamic"):
            self.attempt(lambda: setattr(actor, *setting))

    @call(i=picks, sleeping=st.booleans())
    def set_sleeping(self, i, sleeping):
        if actor := self.of_kind(i, "dynamic"):
            self.attempt(lambda: setattr(actor, "sleeping", sleeping), pp.PhysplugError)

    @call(i=picks, form=picks)
    def create_shape(self, i, form):
        if actor := self.pick(i):
            self.attempt(
                lambda: actor.create_shape(self.pick(form, self.geometries)), *self.misfits
            )

    @call(i=picks)
    def destroy_shape(self, i):
        if shape := self.shape(i):
            shape.destroy()

    @call(i=picks, j=picks, what=st.sampled_from(["sensor", "filter", "material", "geometry"]))
    def change_shape(self, i, j, what):
        shape = self.shape(i)
        if shape is None or (what == "geometry" and shape.actor.kind == "static"):
            return
        value = {
            "sensor": lambda: not shape.sensor,
            "filter": lambda: self.pick(j, FILTERS),
            "material": lambda: self.world.create_material(density=j % 3, restitution=j / 15),
            "geometry": lambda: self.pick(j, self.geometries),
        }[what]()
        self.attempt(lambda: setattr(shape, what, value), *self.misfits)

    @call(kind=picks, i=picks, j=st.none() | picks)
    def create_joint(self, kind, i, j):
        joint = self.pick(kind, self.joints)
        first, second = self.pick(i), None if j is None else self.pick(j)
        if first and first is not second:
            self.attempt(lambda: self.world.create_joint(joint, first, second))

    @call(i=picks, to=points)
    def grab(self, i, to):
        if actor := self.pick(i):
            mouse = pp.Mouse(point=self.point(to), max_force=100)
            self.attempt(lambda: self.world.create_joint(mouse, actor), pp.InvalidValueError)

    @call(i=picks, j=picks)
    def create_gear(self, i, j):
        driven = [each for each in self.world.joints if each.type in ("revolute", "prismatic")]
        if driven:
            ends = self.pick(i, driven), self.pick(j, driven)
            gear = pp.Gear(ratio=2)
            self.attempt(lambda: self.world.create_joint(gear, *ends), pp.InvalidValueError)

    @call(i=picks, setting=st.sampled_from(JOINT_SETTINGS))
    def tune_joint(self, i, setting):
        if joint := self.pick(i, self.world.joints):
            self.attempt(lambda: setattr(joint, *setting), pp.InvalidValueError)

    @call(i=picks)
    def destroy_joint(self, i):
        if joint := self.pick(i, self.world.joints):
            joint.destroy()

    @call(at=points, follow=st.none() | picks)
    def create_zone(self, at, follow):
        at, leader = self.point(at), None if follow is None else self.pick(follow)
        zone = self.world.create_zone(self.geometries[0], position=at, follow=leader)
        self.world.add_affector(pp.DirectionalAcceleration(at), zone=zone)

    @call(i=picks)
    def destroy_zone(self, i):
        if zone := self.pick(i, self.world.zones):
            zone.destroy()

    @call(i=picks, event=st.sampled_from([*OPENING, pp.ZoneEnter]), kill=st.booleans())
    def listen(self, i, event, kill):
        def handle(happened):
            victim = happened.actor if event is pp.ZoneEnter else happened.second
            if kill and victim.alive:
                self.remove(victim)

        first = None if event is pp.ZoneEnter else self.pick(i)
        self.handlers.append(self.world.on(event, handle, first))

    @call(i=picks, enabled=st.booleans())
    def hook(self, i, enabled):
        def handle(contact):
            contact.enabled, contact.friction = enabled, 0.1

        if hook := self.attempt(lambda: self.world.on(pp.PreContact, handle, self.pick(i))):
            self.handlers.append(hook)

    @call(i=picks)
    def cancel(self, i):
        if handler := self.pick(i, self.handlers):
            handler.cancel()

    @call(setting=st.sampled_from(WORLD_SETTINGS))
    def tune_world(self, setting):
        self.attempt(lambda: setattr(self.world, *setting))

    @call(steps=st.sampled_from([1, 3, 40]))
    def run(self, steps):
        self.world.run(steps=steps)
        for contact in self.world.contacts:
            assert contact.first_shape.alive
            assert contact.second_shape.alive
            assert contact.normal.length == pytest.approx(1, abs=1e-3)

    @call(how=st.sampled_from([{"dt": 0.003}, {"dt": 0.03}, {"elapsed": 0.04}, {}]))
    def step(self, how):
        self.world.step(**how)

    @call(start=points, end=points)
    def query(self, start, end):
        start, end = self.point(start), self.point(end)
        hits, nearest = self.world.ray_cast_all(start, end), self.world.ray_cast(start, end)
        assert (nearest is None) == (not hits)
        if nearest:
            assert nearest.fraction == pytest.approx(hits[0].fraction, abs=1e-5)
        probe = set(self.world.shapes_overlapping(self.geometries[0], start))
        assert probe >= set(self.world.shapes_at(start))
        assert all(shape.alive and shape.actor.enabled for shape in probe)

    @call()
    def snapshot(self):
        self.saved = self.world.snapshot(), list(self.actors), self.world.state().positions

    @call()
    def restore(self):
        if self.saved is None:
            return
        snapshot, actors, positions = self.saved
        if self.attempt(lambda: self.world.restore(snapshot) or True):
            self.gone = [actor for actor in self.gone + self.actors if actor not in actors]
            self.actors, self.open = list(actors), None
            assert self.world.state().positions == pytest.approx(positions, rel=1e-4, abs=1e-4)

    @call()
    def switch_backend(self):
        # Only to the built-in engine and back, so that a failure is this backend's.
        other = "builtin" if self.world.backend == self.backend else self.backend
        positions = self.world.state().positions
        self.attempt(lambda: self.world.switch_backend(other))
        assert self.world.state().positions == pytest.approx(positions, rel=1e-4, abs=1e-4)

    @call()
    def rebuild(self):
        twin = pp.system(self.world.backend).create_world(self.world.to_scene())
        for world in (twin, copy.deepcopy(twin)):
            assert len(world.joints) == len(self.world.joints)
            expected = self.world.state().positions
            assert world.state().positions == pytest.approx(expected, rel=1e-4, abs=1e-4)
            world.step()

    @rule(chosen=st.one_of(CALLS), then_step=st.booleans())
    def make(self, chosen, then_step):
        name, arguments = chosen
        try:
            getattr(self, name)(**arguments)
            if then_step:
                self.run(1)
            self.world.state()
        except pp.SimulationError as error:
            # Where a movable actor drives a jammed gear, nothing yields and forces have no bound.
            if not any(joint.type == "gear" for joint in self.world.joints):
                raise
            warnings.warn(f"A gear jammed. {error}", stacklevel=1)
            self.world.restore(self.saved[0])
            self.restore()

    @invariant()
    def account_is_right(self):
        state = self.world.state()
        assert list(state.actors) == list(self.world.actors) == self.actors
        assert not any(actor.alive for actor in self.gone)
        assert np.isfinite(state.positions).all()
        assert np.isfinite(state.velocities).all()
        assert np.allclose(np.ravel([a.position for a in self.actors]), state.positions.ravel())
        for actor in self.actors:
            if actor.kind == "static" or actor.sleeping:
                assert not any(actor.velocity)
            assert all(other.alive for other in actor.touching)
        for joint in self.world.joints:
            assert all(end is None or end.alive for end in (joint.first, joint.second))
            assert math.isfinite(joint.position)
            if self.world.supports("joint_loads"):
                assert math.isfinite(joint.reaction_force.length)

    def teardown(self):
        if self.open is not None:
            for handler in self.handlers:
                handler.cancel()
            for actor in list(self.actors):
                self.remove(actor)
            self.world.step()
            assert not +self.open, "a begin got no end"


def play(backend, dimensions):
    long = int(os.environ.get("PHYSPLUG_FUZZ", 0))
    limits = settings(
        max_examples=long or 10,
        stateful_step_count=60,
        deadline=None,
        database=None,
        # Shrinking takes many minutes, which a long run should spend on searching.
        phases=[Phase.generate] if long else [Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    start = seed(int(os.environ.get("PHYSPLUG_FUZZ_SEED", 1)))(lambda: Session(backend, dimensions))
    run_state_machine_as_test(start, settings=limits)


@pytest.mark.slow("ode", "physx", "mujoco", "rapier")
def test_random_calls_keep_the_world_sound(backend):
    play(backend, 2)


def test_random_calls_keep_a_3d_world_sound(backend3d):
    play(backend3d, 3)
