"""What each type of joint holds, and the loads that it reports."""

import math
from itertools import pairwise

import physplug as pp
from physplug.testing.conformance.case import EXACT, SOFTNESS, SOLVER, Tolerance, case
from physplug.testing.conformance.rig import Body, G, Rig

SWING = Tolerance(0.01, "a first-order step damps the swing, and a soft joint stretches")
LOAD = Tolerance(0.02, "a load is the last iterated impulse over its time")


def swing_period(rig: Rig, bob: Body, length: float, amplitude: float) -> None:
    """Compare the swing of `bob` with that of a simple pendulum of this length."""
    expected = math.tau * math.sqrt(length / G) * (1 + amplitude**2 / 16)
    frequency, damping = rig.oscillation(lambda: bob.position.x, 1.5 * expected)
    rig.expect("the period", 1 / frequency, expected)
    rig.expect("the damping ratio", damping, 0, scale=1)


@case(SWING, "revolute_joint")
def pendulum(rig: Rig) -> None:
    """A hinged pendulum swings in 2π sqrt(I / m g l)."""
    rig.start()
    bob = rig.weight(2, inertia=2, position=(2 * math.sin(0.2), -2 * math.cos(0.2)))
    rig.join(pp.Revolute, bob, anchor=(0, 0))
    swing_period(rig, bob, (2 + 2 * 2**2) / (2 * 2), 0.2)


@case(SWING, "distance_joint")
def rod_pendulum(rig: Rig) -> None:
    """A bob on a rod swings in 2π sqrt(l / g), and the rod also pushes."""
    rig.start()
    place = (2 * math.sin(0.2), -2 * math.cos(0.2))
    bob = rig.weight(position=place)
    rig.join(pp.Distance, bob, anchors=((0, 0), place))
    propped = rig.weight(position=(5, 2))
    rig.join(pp.Distance, propped, anchors=((5, 0), (5, 2)))
    rig.run(0.5)
    rig.expect("the height of a weight on top of a rod", propped.position.y, 2)
    swing_period(rig, bob, 2, 0.2)


@case(SOFTNESS, "distance_joint")
def rod_of_no_length(rig: Rig) -> None:
    """A distance joint of length 0 is a pin."""
    rig.start()
    bob = rig.weight(position=(1, 0))
    rig.join(pp.Distance, bob, anchors=((0, 0), (0, 0)), length=0)
    gaps = rig.trace(lambda: bob.to_world(rig.vector(-1, 0)).length, 1)
    rig.expect("the widest gap", max(gaps), 0, scale=1)
    rig.confirm("the bob swings", bob.position.x < 0.5)


@case(SOFTNESS, "rope_joint")
def rope(rig: Rig) -> None:
    """A slack rope does nothing, and a taut one holds its length."""
    rig.start()
    bob = rig.weight(position=(0, -1))
    rig.join(pp.Rope, bob, anchors=((0, 0), (0, -1)), length=3)
    rig.run(0.5)
    rig.expect("the speed while slack", bob.velocity.y, -G / 2)
    rig.run(2)
    rig.expect("the length when taut", -bob.position.y, 3, scale=1)


@case(SOFTNESS, "revolute_joint rope_joint distance_joint")
def tethered_link(rig: Rig) -> None:
    """A rope or a rod holds up the end of a hinged beam, and hangs a weight from it."""
    for kind in (pp.Rope, pp.Distance):
        rig.start()
        beam, bob = rig.weight(position=(1, 0)), rig.weight(position=(2, -1))
        rig.join(pp.Revolute, beam, anchor=(0, 0))
        rig.join(kind, beam, anchors=((0, 2), (2, 0)))
        rig.join(kind, beam, bob, anchors=((2, 0), (2, -1)))
        rig.run(0.5)
        rig.expect("the beam's angle", rig.angle(beam), 0, scale=1)
        rig.expect("the weight's height", bob.position.y, -1)


@case(SOLVER, "prismatic_joint")
def slider_on_axis(rig: Rig) -> None:
    """A slider gains g sin θ along its axis, and neither leaves it nor turns."""
    rig.start()
    axis = rig.vector(math.cos(0.5), -math.sin(0.5))
    bead = rig.weight(position=(0.3, 0), rotation=1, angular_velocity=0)
    joint = rig.join(pp.Prismatic, bead, anchor=(0, 0), axis=axis)
    rig.expect("the acceleration", rig.rate(lambda: joint.speed, 1), G * math.sin(0.5))
    moved = bead.position - rig.vector(0.3, 0)
    rig.expect("the travel as read", joint.travel, moved.dot(axis), scale=1)
    rig.expect("the distance from the axis", (moved - axis * moved.dot(axis)).length, 0, scale=1)
    rig.expect("the angle", rig.angle(bead), 1)


@case(SOFTNESS, "weld_joint")
def weld(rig: Rig) -> None:
    """A weld holds a cantilever as it was placed."""
    rig.start()
    beam = rig.weight(position=(1, 0), rotation=0.7)
    rig.join(pp.Weld, beam, anchor=(0, 0))
    rig.run(2)
    rig.expect("the sag", beam.position.y, 0, scale=1)
    rig.expect("the angle", rig.angle(beam), 0.7, scale=1)


@case(SOLVER, "weld_joint")
def welded_pair(rig: Rig) -> None:
    """Welded actors move as one, even when neither can turn."""
    for fixed in (False, True):
        rig.start_weightless()
        left = rig.weight(1, position=(-1, 0), fixed_rotation=fixed)
        right = rig.weight(1, position=(1, 0), fixed_rotation=fixed)
        rig.join(pp.Weld, left, right, anchor=(0, 0))
        right.add_impulse(rig.vector(0, 1))
        rig.run(1)
        rig.expect("the mean speed", (left.velocity.y + right.velocity.y) / 2, 0.5)
        rig.expect("the distance", (left.position - right.position).length, 2)
        rig.expect("the spin", rig.spin(left), 0 if fixed else 1 / 4, scale=1 / 4)


@case(SOFTNESS, "revolute_joint")
def anchors_apart(rig: Rig) -> None:
    """Local anchors that start apart are brought together."""
    rig.start_weightless()
    first, second = rig.weight(), rig.weight(position=(2.6, 0))
    joint = rig.join(pp.Revolute, first, second, local_anchors=((1, 0), (-1, 0)))
    rig.run(1)
    rig.expect("the gap", joint.error, 0, scale=1)
    rig.expect("the first's place", first.position.x, 0.3, scale=1)
    rig.expect("the second's place", second.position.x, 2.3, scale=1)


@case(
    Tolerance(0.02, "each joint gives in proportion to its load over a link's mass"),
    "revolute_joint",
)
def loaded_chain(rig: Rig) -> None:
    """A swaying chain of ten 1 kg links keeps its length under a load of 20 kg."""
    rig.start()
    above = None
    for i in range(10):
        link = rig.weight(1, inertia=0.05, position=(0, -0.5 * i - 0.25))
        rig.join(pp.Revolute, above, link, anchor=(0, -0.5 * i))
        above = link
    load = rig.weight(20, position=(0, -5), velocity=(1, 0))
    rig.join(pp.Revolute, above, load, anchor=(0, -5))
    rig.run(1)
    lengths = rig.trace(lambda: load.position.length, 3)
    rig.expect("the greatest length", max(lengths), 5)
    rig.expect("the least length", min(lengths), 5)


@case(Tolerance(0.02, "a first-order step's energy wobbles"), "revolute_joint")
def plank_bridge(rig: Rig) -> None:
    """A slack bridge of 20 planks never has more energy than it was dropped with."""
    rig.start()
    # Each half starts as a straight ramp up to the middle, which is 1 m high.
    pins = [(i / 2 - 5, 1 - abs(i - 10) / 10) for i in range(21)]
    planks = [
        rig.weight(1, inertia=0.03, position=((a[0] + b[0]) / 2, (a[1] + b[1]) / 2))
        for a, b in pairwise(pins)
    ]
    for pin, ends in zip(pins, pairwise([None, *planks, rig.static()]), strict=True):
        rig.join(pp.Revolute, *ends, anchor=pin)

    def energy() -> float:
        return sum(
            G * p.position.y + (p.velocity.length**2 + 0.03 * rig.spin(p) ** 2) / 2 for p in planks
        )

    start = energy()
    rig.expect("the most energy", max(rig.trace(energy, 5)), start, scale=2 * start)
    rig.confirm("the bridge has come down, and holds", -1.5 < planks[10].position.y < 0.5)


@case(SOLVER, "pulley_joint")
def pulley(rig: Rig) -> None:
    """In Atwood's machine with a ratio r, the tension is g (1 + r) / (1 / m₁ + r² / m₂)."""
    for ratio in (1, 2):
        rig.start()
        first, second = rig.weight(3, position=(-1, 0)), rig.weight(2, position=(1, 0))
        rig.join(pp.Pulley, first, second, ground_anchors=((-1, 5), (1, 5)), ratio=ratio)
        rig.run(1)
        fall = G - G * (1 + ratio) / (1 / 3 + ratio**2 / 2) / 3
        rig.expect(f"the first's speed at a ratio of {ratio}", -first.velocity.y, fall)
        rig.expect("the second's speed", second.velocity.y, fall / ratio)
        rig.expect("the rope gained", first.position.y + ratio * second.position.y, 0, scale=1)


@case(SOLVER, "gear_joint revolute_joint")
def gear(rig: Rig) -> None:
    """Geared wheels keep their ratio over whole turns, and share a blow by their inertias."""
    for ratio in (2, -0.5):
        rig.start_weightless()
        driver, driven = rig.weight(inertia=1), rig.weight(inertia=2, position=(2, 0))
        first, second = rig.join(pp.Revolute, driver), rig.join(pp.Revolute, driven)
        rig.join(pp.Gear, first, second, ratio=ratio)
        driver.add_angular_impulse(rig.about_z(5 * (1 + 2 / ratio**2)))
        rig.run(2)
        rig.expect(f"the first's speed at a ratio of {ratio}", first.speed, 5)
        rig.expect("the second's speed", second.speed, -5 / ratio)
        rig.expect("the second's angle", second.angle, -first.angle / ratio)


@case(SOLVER, "gear_joint revolute_joint prismatic_joint")
def rack_and_pinion(rig: Rig) -> None:
    """A falling rack that turns a pinion gains g m / (m + I r²)."""
    rig.start()
    pinion, rack = rig.weight(inertia=0.5), rig.weight(3, position=(2, 0))
    hinge, slide = rig.join(pp.Revolute, pinion), rig.join(pp.Prismatic, rack, axis=(0, 1))
    rig.join(pp.Gear, hinge, slide, ratio=2)
    rig.run(1)
    rig.expect("the rack's speed", slide.speed, -G * 3 / (3 + 0.5 * 2**2))
    rig.expect("the pinion's angle", hinge.angle, -2 * slide.travel)


@case(SOLVER, "friction_joint")
def friction_joint(rig: Rig) -> None:
    """A friction joint brakes with its full force and torque, in any direction, to a stop."""
    rig.start_weightless()
    puck = rig.weight(2, inertia=0.5, velocity=(3, 4), angular_velocity=-6)
    rig.join(pp.FrictionJoint, puck, max_force=4, max_torque=1)
    rig.run(1)
    rig.expect("the speed along x", puck.velocity.x, 3 * 3 / 5)
    rig.expect("the speed along y", puck.velocity.y, 3 * 4 / 5)
    rig.expect("the spin", rig.spin(puck), -4)
    rig.run(3)
    rig.expect("the final speed", puck.velocity.length, 0, scale=1)
    rig.expect("the final spin", rig.spin(puck), 0, scale=1)


@case(LOAD, "joint_loads revolute_joint")
def hinge_load(rig: Rig) -> None:
    """A hinge reports the force on its second actor, and no torque."""
    for sign in (1, -1):
        rig.start()
        hook, bob = rig.static(), rig.weight(3, position=(0, -1))
        joint = rig.join(pp.Revolute, *(hook, bob)[::sign], anchor=(0, 0))
        rig.run(1)
        rig.expect("the force's y", joint.reaction_force.y, sign * 3 * G)
        rig.expect("the force's x", joint.reaction_force.x, 0, scale=3 * G)
        rig.expect("the torque", rig.z_part(joint.reaction_torque), 0, scale=3 * G)


@case(LOAD, "joint_loads weld_joint prismatic_joint")
def cantilever_load(rig: Rig) -> None:
    """A weld or a level slider carries a cantilever's weight, and its moment about the anchor."""
    for kind in (pp.Weld, pp.Prismatic):
        rig.start()
        joint = rig.join(kind, rig.weight(3, inertia=2, position=(0.5, 0)), anchor=(0, 0))
        rig.run(1)
        rig.expect(f"the {joint.type} joint's force", joint.reaction_force.y, 3 * G)
        rig.expect(f"the {joint.type} joint's torque", rig.z_part(joint.reaction_torque), 1.5 * G)


@case(LOAD, "joint_loads distance_joint rope_joint")
def tension(rig: Rig) -> None:
    """A rod or a rope reports the weight that hangs from it."""
    for kind in (pp.Distance, pp.Rope):
        rig.start()
        joint = rig.join(kind, rig.weight(3, position=(0, -2)), anchors=((0, 0), (0, -2)))
        rig.run(1)
        rig.expect(f"the {joint.type} joint's force", joint.reaction_force.y, 3 * G)


@case(
    Tolerance(0.05, "a soft joint leaves a little of the blow for the next step"),
    "joint_loads revolute_joint",
)
def blow_load(rig: Rig) -> None:
    """A blow J on a breakable joint loads it by J / dt in that step, with any sub-steps."""
    for substeps in (None, 6):
        world = rig.start_weightless(substeps=substeps)
        bob = rig.weight(2, position=(0, -1))
        joint = rig.join(pp.Revolute, bob, anchor=(0, 0), break_force=1e4)
        world.step()
        bob.add_impulse(rig.vector(0, -1))
        world.step()
        rig.expect("the force", joint.reaction_force.y, 1 / world.time_step)


@case(EXACT, "joint_loads revolute_joint")
def breaking(rig: Rig) -> None:
    """Under a slowly rising load, a joint breaks within 5% of its `break_force`."""
    world = rig.start_weightless()
    bob = rig.weight()
    joint = rig.join(pp.Revolute, bob, break_force=100)
    breaks: list[object] = []
    world.on(pp.JointBreak, breaks.append)
    force = 0
    while joint.alive and force < 120:
        force += 1
        bob.add_force(rig.vector(0.6 * force, -0.8 * force))
        world.step()
    rig.confirm("it breaks between 95 and 105 N", 95 <= force <= 105)
    rig.confirm("it says so once", len(breaks) == 1)
    bob.velocity = rig.vector(2, 0)
    rig.run(1)
    rig.confirm("the actor is free", bob.position.x > 1.9)
