"""Gyroscopic motion."""

import math

import physplug as pp
from physplug.testing.conformance.case import case
from physplug.testing.conformance.hard.marks import USABLE
from physplug.testing.conformance.rig import Body, Rig


def _momentum(body: Body, moments: tuple[float, float, float]) -> pp.Vec3:
    spin = body.angular_velocity.rotated(body.rotation.inverse())
    return pp.Vec3(*(i * w for i, w in zip(moments, spin, strict=True))).rotated(body.rotation)


@case(USABLE, only=3, graded=True)
def free_tumble(rig: Rig) -> None:
    """A book or a rod that tumbles fast for 10 s keeps its energy and angular momentum."""
    for moments, spin in (((1, 3, 3.8), (0.2, 18, 0.2)), ((0.01, 3, 3.005), (40, 15, 8))):
        rig.start_weightless()
        body = rig.dynamic(mass=1, inertia=moments, angular_velocity=spin)
        start = _momentum(body, moments)
        rig.run(10)
        end = _momentum(body, moments)
        rig.expect("the momentum's change", (end - start).length, 0, scale=start.length)
        rig.expect("twice the energy", end.dot(body.angular_velocity), start.dot(spin))


@case(USABLE, "spherical_joint", only=3, graded=True)
def fast_top(rig: Rig) -> None:
    """A top at 120 rad/s on a ball joint keeps its spin, and its tilt, of 1 rad."""
    rig.start()
    turn = rig.turn(0.35)
    axis = pp.Vec3(0, 1, 0).rotated(turn)
    top = rig.dynamic(
        mass=1,
        inertia=(0.003, 0.006, 0.003),
        position=axis * 0.04,
        rotation=turn,
        angular_velocity=axis * 120,
    )
    rig.join(pp.Spherical, top, anchor=(0, 0))
    rig.run(3)
    axis = pp.Vec3(0, 1, 0).rotated(top.rotation)
    rig.expect("the spin", top.angular_velocity.dot(axis), 120)
    # It nods by 2 I m g l sin θ / (I₃ ω)², which is 0.002 rad.
    rig.expect("the tilt", math.atan2(math.hypot(axis.x, axis.z), axis.y), 0.35, scale=1)
