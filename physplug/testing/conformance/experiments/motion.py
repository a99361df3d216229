"""Actors that touch nothing."""

import math
from itertools import pairwise

import physplug as pp
from physplug.testing.conformance.case import ROUNDING, Tolerance, case
from physplug.testing.conformance.rig import G, Rig


@case(Tolerance(0.02, "a first-order step leads or lags by g t dt / 2, which is 1.7% here"))
def free_fall(rig: Rig) -> None:
    """A dropped ball falls g t² / 2."""
    rig.start()
    ball = rig.dynamic(rig.ball())
    rig.run(1)
    rig.expect("the drop", -ball.position.y, G / 2)
    rig.expect("the speed", -ball.velocity.y, G)


@case(Tolerance(0.01, "a first-order step leads or lags by g t dt / 2, 0.8% of the range"))
def projectile(rig: Rig) -> None:
    """A throw at 45° comes down v² / g away, whatever its mass."""
    rig.start()
    balls = [rig.weight(mass, position=(0, mass), velocity=(10, 10)) for mass in (0.01, 50)]
    rig.run(2)
    for ball in balls:
        rig.expect("the range", ball.position.x, 20)
        rig.expect("the height on landing", ball.position.y - ball.mass, 0, scale=20)
        rig.expect("the final vertical speed", ball.velocity.y, -10)


@case(Tolerance(0.005, "a rotation stepped to first order loses (ω dt)² / 3"))
def off_centre_spin(rig: Rig) -> None:
    """Position is the origin's, velocity the centre of mass's, and angles run from x to y."""
    rig.start_weightless()
    actor = rig.dynamic(rig.ball(offset=(1, 0)), velocity=(2, 0), angular_velocity=4)
    rig.run(1)
    rig.expect("the wrapped angle", rig.angle(actor), 4 - math.tau, scale=4)
    rig.expect("the origin's x", actor.position.x, 3 - math.cos(4), scale=2)
    rig.expect("the origin's y", actor.position.y, -math.sin(4), scale=2)
    rig.expect("the centre's speed", actor.velocity.x, 2)


@case(Tolerance(0.02, "a rotation stepped to first order in 4 parts loses 1.4% at this speed"))
def fast_spin(rig: Rig) -> None:
    """A wheel keeps turning at 50 rad/s."""
    rig.start_weightless()
    wheel = rig.dynamic(rig.ball(), angular_velocity=50)
    angles = rig.trace(lambda: rig.angle(wheel), 0.5)
    turned = sum((b - a) % math.tau for a, b in pairwise(angles))
    rig.expect("the angle turned", turned, 25)
    rig.expect("the spin", rig.spin(wheel), 50)


@case(ROUNDING)
def speed_cap(rig: Rig) -> None:
    """An engine's cap on speed is lifted, or what would hit it is refused."""
    for speed, spin in ((500, 0), (0, 200)):
        rig.start_weightless()
        ball = rig.dynamic(rig.ball())
        what = f"{speed or spin} {'m' if speed else 'rad'}/s"
        try:
            ball.velocity, ball.angular_velocity = rig.vector(speed, 0), rig.about_z(spin)
            rig.run(1)
        except pp.UnsupportedFeatureError:
            rig.confirm(f"{what} is refused before it moves", ball.position.length == 0)
        else:
            kept = ball.position.x / speed if speed else rig.spin(ball) / spin
            rig.expect(f"the share kept of {what}", kept, 1)


@case(ROUNDING, "polygons")
def mass_from_shapes(rig: Rig) -> None:
    """Mass and inertia follow from shapes and density, by the parallel axis theorem."""
    rig.start_weightless()
    actor = rig.dynamic(rig.box(2, 1), density=3)
    actor.create_shape(rig.box(1, 1, offset=(4, 0)), density=2)
    mass, inertia = 8, 6 * (5 / 12 + 1**2) + 2 * (2 / 12 + 3**2)
    actor.add_impulse(rig.vector(0, 4), rig.vector(3, 0))
    rig.run(0.1)
    rig.expect("the mass", actor.mass, mass)
    rig.expect("the centre", actor.center_of_mass.x, 1)
    rig.expect("the speed from an impulse", actor.velocity.y, 4 / mass)
    rig.expect("the spin from an impulse", rig.spin(actor), 4 * 2 / inertia)


@case(ROUNDING)
def default_mass(rig: Rig) -> None:
    """An actor without mass weighs 1 kg, and one without inertia does not turn."""
    rig.start_weightless()
    actors = {
        "no shape": rig.dynamic(),
        "no density": rig.dynamic(rig.ball(), density=0, position=(0, 5)),
        "a fixed rotation": rig.weight(position=(0, 10), fixed_rotation=True),
    }
    for actor in actors.values():
        actor.add_impulse(rig.vector(2, 0), actor.position + rig.vector(0, 1))
        actor.add_torque(rig.about_z(5))
    rig.run(0.5)
    for name, actor in actors.items():
        rig.expect(f"the travel with {name}", actor.position.x, 1)
        rig.expect(f"the angle with {name}", rig.angle(actor), 0, scale=1)


@case(ROUNDING)
def forces(rig: Rig) -> None:
    """Forces add up, and act for just the time that the next step covers."""
    world = rig.start_weightless()
    actor = rig.weight(2, inertia=4)
    actor.add_force(rig.vector(0, 4), rig.vector(1, 0))
    actor.add_force(rig.vector(0, 8))
    actor.add_torque(rig.about_z(20))
    world.step(0.01)
    world.run(steps=5)
    rig.expect("the speed", actor.velocity.y, 12 / 2 * 0.01)
    rig.expect("the spin", rig.spin(actor), 24 / 4 * 0.01)
    actor.add_angular_impulse(rig.about_z(8))
    rig.expect("the spin straight after an angular impulse", rig.spin(actor), 2.06)


@case(Tolerance(0.02, "up to one step of the second is still banked"))
def forces_at_any_frame_rate(rig: Rig) -> None:
    """A force added on every frame gives the same push at any frame rate."""
    for rate in (24, 60, 144):
        world = rig.start_weightless()
        actor = rig.weight(2)
        for _ in range(rate):
            actor.add_force(rig.vector(6, 0))
            world.step(elapsed=1 / rate)
        rig.expect(f"the speed at {rate} frames a second", actor.velocity.x, 3)


@case(Tolerance(0.005, "an engine's own formula converts exactly, but for rounding"), "damping")
def damping(rig: Rig) -> None:
    """Damped speed decays as exp(-c t), with any length of step."""
    for dt in (1 / 60, 1 / 20):
        world = rig.start_weightless()
        actor = rig.weight(
            3, velocity=(8, 0), angular_velocity=6, linear_damping=2, angular_damping=3
        )
        for _ in range(round(1 / dt)):
            world.step(dt)
        rig.expect(f"the speed, in steps of {dt:.3f} s", actor.velocity.x, 8 * math.exp(-2))
        rig.expect(f"the spin, in steps of {dt:.3f} s", rig.spin(actor), 6 * math.exp(-3))


@case(ROUNDING, "gravity_scale")
def gravity_scale(rig: Rig) -> None:
    """Each actor feels its own multiple of gravity."""
    rig.start()
    actors = {s: rig.weight(3, position=(s, 0), gravity_scale=s) for s in (-1, 0, 0.5, 1, 2)}
    rig.run(1)
    for scale, actor in actors.items():
        rig.expect(f"the speed at a scale of {scale}", actor.velocity.y, -G * scale, scale=G)


@case(ROUNDING)
def movable_motion(rig: Rig) -> None:
    """A movable actor keeps the velocity that it is given, and ignores gravity."""
    rig.start()
    lift = rig.movable(rig.ball(), velocity=(1, 2), angular_velocity=0.5)
    rig.run(1)
    rig.expect("x", lift.position.x, 1)
    rig.expect("y", lift.position.y, 2)
    rig.expect("the angle", rig.angle(lift), 0.5)


@case(Tolerance(0.05, "a first-order step makes the circle an ellipse, off by ω dt / 2 each way"))
def orbit(rig: Rig) -> None:
    """A circular orbit neither gains nor loses energy in five turns."""
    world = rig.start_weightless()
    radius, speed = 4, 5
    world.add_affector(pp.Attraction(origin=rig.vector(0, 0), strength=speed**2 * radius))
    moon = rig.weight(position=(radius, 0), velocity=(0, speed))
    radii = rig.trace(lambda: moon.position.length, 5 * math.tau * radius / speed)
    rig.confirm("the moon moves on", min(radii) < max(radii))
    rig.expect("the greatest radius", max(radii), radius)
    rig.expect("the least radius", min(radii), radius)
