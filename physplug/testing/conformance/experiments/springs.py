"""Springs, on every joint that takes one."""

import math
from collections.abc import Callable

import physplug as pp
from physplug.testing.conformance.case import SOLVER, Tolerance, case
from physplug.testing.conformance.rig import G, Rig

# Short steps and a slow spring keep the integrator's own damping small beside the spring's.
STEP = 1 / 240
SPRING = pp.Spring(frequency=0.5, damping_ratio=0.2)
DECAY = Tolerance(0.04, "an implicit step adds π f dt to the damping ratio, which is 3.3% of it")


def rings_as_set(rig: Rig, read: Callable[[], float]) -> None:
    frequency, damping_ratio = rig.oscillation(read, 3.5)
    rig.expect("the frequency", frequency, 0.5)
    rig.expect("the damping ratio", damping_ratio, 0.2)


@case(
    Tolerance(0.01, "an implicit step shifts the frequency by about (ω dt)² / 3"),
    "distance_joint joint_springs",
)
def spring_frequency(rig: Rig) -> None:
    """A spring rings at its frequency, whatever the masses on its ends."""
    for masses in ((1, 1), (0.2, 30)):
        rig.start_weightless()
        first, second = rig.weight(masses[0]), rig.weight(masses[1], position=(2.5, 0))
        joint = rig.join(pp.Distance, first, second, length=2, spring=pp.Spring(frequency=1))
        frequency, _ = rig.oscillation(lambda joint=joint: joint.travel - 2, 2)  # type: ignore[misc]
        rig.expect(f"the frequency with masses of {masses}", frequency, 1)


@case(DECAY, "distance_joint joint_springs")
def spring_decay(rig: Rig) -> None:
    """A spring's swing dies away as its damping ratio says."""
    rig.start_weightless(time_step=STEP)
    bob = rig.weight(3, position=(2.5, 0))
    rig.join(pp.Distance, bob, anchors=((0, 0), (2.5, 0)), length=2, spring=SPRING)
    rings_as_set(rig, lambda: bob.position.x - 2)


@case(DECAY, "distance_joint joint_springs")
def spring_stiffness(rig: Rig) -> None:
    """Stiffness k and damping c on a reduced mass m give ω² = k / m and ζ = c / 2 m ω."""
    rig.start_weightless(time_step=STEP)
    first, second = rig.weight(3), rig.weight(6, position=(2.5, 0))
    spring = pp.Spring(stiffness=2 * math.pi**2, damping=2 * 0.2 * 2 * math.pi)
    joint = rig.join(pp.Distance, first, second, length=2, spring=spring)
    rings_as_set(rig, lambda: joint.travel - 2)


@case(SOLVER, "distance_joint joint_springs")
def hookes_law(rig: Rig) -> None:
    """A weight stretches a spring by m g / k, and a spring of 0 Hz holds nothing."""
    rig.start()
    hung, free = rig.weight(2, position=(0, -1)), rig.weight(2, position=(3, -1))
    spring = pp.Spring(stiffness=50, damping=15)
    rig.join(pp.Distance, hung, anchors=((0, 0), (0, -1)), spring=spring)
    rig.join(pp.Distance, free, anchors=((3, 0), (3, -1)), spring=pp.Spring(frequency=0))
    rig.run(3)
    rig.expect("the stretch", -1 - hung.position.y, 2 * G / 50)
    rig.expect("the speed on a spring of 0 Hz", free.velocity.y, -3 * G)


@case(DECAY, "revolute_joint joint_springs")
def hinge_spring(rig: Rig) -> None:
    """A hinge's spring rings about its target."""
    rig.start_weightless(time_step=STEP)
    first, second = rig.weight(inertia=2), rig.weight(inertia=0.5)
    joint = rig.join(pp.Revolute, first, second, spring=SPRING, target=0.6)
    rings_as_set(rig, lambda: joint.angle - 0.6)


@case(DECAY, "prismatic_joint joint_springs")
def slider_spring(rig: Rig) -> None:
    """A slider's spring rings about its target."""
    rig.start_weightless(time_step=STEP)
    bead = rig.weight(3)
    rig.join(pp.Prismatic, bead, axis=(0, 1), spring=SPRING, target=-0.6)
    rings_as_set(rig, lambda: bead.position.y + 0.6)


@case(DECAY, "wheel_joint joint_springs")
def wheel_spring(rig: Rig) -> None:
    """A wheel rides on its spring."""
    rig.start_weightless(time_step=STEP)
    wheel = rig.weight(3, velocity=(0, 1))
    rig.join(pp.Wheel, wheel, spring=SPRING)
    rings_as_set(rig, lambda: wheel.position.y)


@case(DECAY, "weld_joint joint_springs")
def weld_spring(rig: Rig) -> None:
    """A weld's spring lets the angle ring."""
    rig.start_weightless(time_step=STEP)
    plate = rig.weight(inertia=3, angular_velocity=1)
    rig.join(pp.Weld, plate, spring=SPRING)
    rings_as_set(rig, lambda: rig.angle(plate))


@case(DECAY, "mouse_joint")
def mouse_spring(rig: Rig) -> None:
    """A mouse joint pulls with its spring."""
    rig.start_weightless(time_step=STEP)
    actor = rig.weight(3)
    rig.join(pp.Mouse, actor, point=(1, 0), spring=SPRING)
    rings_as_set(rig, lambda: actor.position.x - 1)
