"""What contacts and joints report adds up to the momentum that they give."""

import math
from random import Random
from typing import Any

import physplug as pp
from physplug.testing.conformance.case import Tolerance, case
from physplug.testing.conformance.rig import Actor, Body, G, Rig

BALANCE = Tolerance(0.05, "an overlap is pushed apart with an impulse that leaves no speed")
_BLOWS = 8


def _impulse_on(rig: Rig, actor: Actor) -> Any:
    """Of its contacts in the last step."""
    return sum((c.normal * -c.impulse for c in actor.contacts), rig.vector(0, 0))


def _watch(actor: Actor) -> None:
    actor.on(pp.ContactBegin, lambda event: None)


def _balance(rig: Rig, what: str, actor: Body, seconds: float, along: Any) -> None:
    world, start, total = rig.world, actor.velocity, 0.0
    steps = round(seconds / world.time_step)
    for _ in range(steps):
        world.step()
        total += _impulse_on(rig, actor).dot(along)
    gained = actor.velocity - start - world.gravity * (steps * world.time_step)
    rig.confirm(f"{what} is struck", gained.dot(along) > 0.2)
    rig.expect(f"the impulses on {what}", total, actor.mass * gained.dot(along))


def _blows_on_floor(rig: Rig, watched: bool, bouncing: bool) -> None:
    dice = Random(17)
    for i in range(_BLOWS):
        e = dice.uniform(0.3, 0.9) if bouncing else 0
        rig.start((0, -G * (i % 4 > 1)))
        rig.floor(restitution=e)
        speed = dice.uniform(2, 15)
        actor = rig.dynamic(
            rig.box(0.6, 0.4, 0.5) if i % 2 else rig.ball(0.25),
            mass=10 ** dice.uniform(-1, 2),
            position=(0, 0.4 + speed * dice.uniform(1, 2) / 60),
            rotation=dice.uniform(-0.3, 0.3),
            velocity=(dice.uniform(-2, 2), -speed),
            restitution=e,
        )
        if watched:
            _watch(actor)
        what = f"a {'box' if i % 2 else 'ball'} at {speed:.1f} m/s"
        _balance(rig, what, actor, 0.4, rig.vector(0, 1))


@case(BALANCE, "polygons contact_events")
def blows_unwatched(rig: Rig) -> None:
    """With no handler, the impulses in `contacts` add up to the momentum that random blows take."""
    _blows_on_floor(rig, watched=False, bouncing=False)


@case(BALANCE, "polygons contact_events")
def blows_watched(rig: Rig) -> None:
    """With a handler, the impulses in `contacts` add up to the momentum that random blows take."""
    _blows_on_floor(rig, watched=True, bouncing=False)


@case(BALANCE, "polygons contact_events")
def bounces(rig: Rig) -> None:
    """`contacts` has a bounce that was over within the step, with its impulse, watched or not."""
    for watched in (False, True):
        _blows_on_floor(rig, watched, bouncing=True)


@case(BALANCE, "contact_events")
def blows_between_actors(rig: Rig) -> None:
    """The impulses between two balls add up to the momentum that each gains, watched or not."""
    dice = Random(4)
    for i in range(_BLOWS):
        rig.start_weightless()
        way, speed = rig.vector(math.cos(i), math.sin(i)), dice.uniform(2, 10)
        place = way * -(1.1 + speed * dice.random() / 60)
        rig.dynamic(rig.ball(), mass=dice.uniform(1, 5), position=place, velocity=way * speed)
        struck = rig.dynamic(rig.ball(), mass=dice.uniform(1, 5))
        if i % 2:
            _watch(struck)
        _balance(rig, f"a ball hit at {speed:.1f} m/s", struck, 0.25, way)


@case(BALANCE, "polygons contact_events restitution_mixing")
def glancing_blows(rig: Rig) -> None:
    """Of smooth things that tumble in a room, a step's impulses are its changes of momentum."""
    dice = Random(11)
    for watched in (False, True):
        world = rig.start((0, -G * watched), record_events=watched)
        for x, y in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            wall = rig.box(1 if x else 6, 1 if y else 6, 40)
            rig.static(wall, position=(2.2 * x, 2.2 * y), friction=0)
        things = [
            rig.dynamic(
                rig.box(0.7, 0.35, 0.5) if i % 3 else rig.ball(0.3),
                mass=dice.uniform(1, 4),
                position=(i % 3 - 1, i // 3 * 1.6 - 0.8),
                rotation=dice.uniform(0, 3),
                velocity=(dice.uniform(-7, 7), dice.uniform(-7, 7)),
                friction=0,
                restitution=0.7 * (i % 2),
            )
            for i in range(6)
        ]
        gains, misses = [], []
        for _ in range(40):
            before = [thing.velocity for thing in things]
            world.step()
            for thing, velocity in zip(things, before, strict=True):
                gain = (thing.velocity - velocity - world.gravity * world.time_step) * thing.mass
                gains.append(gain.length)
                misses.append((_impulse_on(rig, thing) - gain).length)
        rig.confirm("they hit each other and the walls", sum(gain > 1 for gain in gains) > 8)
        rig.expect("the most that is missed in a step", max(misses), 0, scale=max(gains))


@case(BALANCE, "polygons contact_events")
def resting_loads(rig: Rig) -> None:
    """Each contact in a stack carries the weight above it, watched or not."""
    dice = Random(9)
    for watched in (False, True):
        world = rig.start()
        layers: list[Actor] = [rig.floor()]
        masses = [dice.uniform(1, 6) for _ in range(3)]
        for i, mass in enumerate(masses):
            place = (dice.uniform(-0.1, 0.1), 0.25 + 0.5 * i)
            layers.append(rig.dynamic(rig.box(1, 0.5), mass=mass, position=place))
            if watched:
                _watch(layers[-1])
        rig.run(1)
        carried = [0.0] * 3
        for _ in range(10):
            world.step()
            for contact in world.contacts:
                carried[min(map(layers.index, (contact.first, contact.second)))] += contact.impulse
        for i, impulse in enumerate(carried):
            weight = sum(masses[i:]) * G
            rig.expect(f"the load on layer {i}", impulse / (10 * world.time_step), weight)


def _add_joint_case(kind: Any, only: int | None = None, **settings: Any) -> None:
    def experiment(rig: Rig) -> None:
        dice = Random(2)
        for breakable in ({}, {"break_force": 1e9}):
            world = rig.start()
            bob = rig.weight(dice.uniform(1, 5), inertia=0.5, position=(0, -1))
            joint = rig.join(kind, bob, **settings, **breakable)
            rig.run(0.2)
            for _ in range(_BLOWS // 2):
                blow = rig.vector(dice.uniform(-0.3, 0.3), -dice.uniform(1, 3)) * bob.mass
                start, total = bob.velocity, rig.vector(0, 0)
                bob.add_impulse(blow)
                for _ in range(4):
                    world.step()
                    total += joint.reaction_force * world.time_step
                weight = world.gravity * (bob.mass * 4 * world.time_step)
                taken = (bob.velocity - start) * bob.mass - blow - weight
                what = f"of {'a breakable' if breakable else 'an unbreakable'} joint"
                rig.expect(f"the impulse up {what}", total.y, taken.y)
                rig.expect(f"the impulse across {what}", total.x, taken.x, scale=taken.length)

    name = kind.__struct_config__.tag
    experiment.__name__ = f"{name}_blows"
    experiment.__doc__ = f"A {name} joint's reactions add up to the momentum of random blows."
    case(BALANCE, f"joint_loads {name}_joint", only=only)(experiment)


_add_joint_case(pp.Revolute, anchor=(0, 0))
_add_joint_case(pp.Weld, anchor=(0, 0))
_add_joint_case(pp.Prismatic, anchor=(0, 0), axis=(1, 0))
_add_joint_case(pp.Wheel, axis=(1, 0))
_add_joint_case(pp.Distance, anchors=((0, 0), (0, -1)))
_add_joint_case(pp.Rope, anchors=((0, 0), (0, -1)))
_add_joint_case(pp.Spherical, only=3, anchor=(0, 0))
_add_joint_case(pp.Universal, only=3, anchor=(0, 0), axis=(0, 0, 1), second_axis=(1, 0, 0))


@case(BALANCE, "joint_loads weld_joint")
def twisting_blows(rig: Rig) -> None:
    """A weld's reaction torques add up to the angular momentum of random twists."""
    dice = Random(6)
    world = rig.start_weightless()
    plate = rig.weight(inertia=2)
    joint = rig.join(pp.Weld, plate)
    world.step()
    for _ in range(_BLOWS // 2):
        twist, start, total = dice.uniform(1, 4) * dice.choice((-1, 1)), rig.spin(plate), 0.0
        plate.add_angular_impulse(rig.about_z(twist))
        for _ in range(4):
            world.step()
            total += rig.z_part(joint.reaction_torque) * world.time_step
        rig.expect("the angular impulse", total, 2 * (rig.spin(plate) - start) - twist)
