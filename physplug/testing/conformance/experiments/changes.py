"""Changes to a running world."""

import math

import physplug as pp
from physplug.testing.conformance.case import ROUNDING, SOFTNESS, Tolerance, case
from physplug.testing.conformance.experiments.contacts import FRICTION, slider
from physplug.testing.conformance.experiments.drives import LIMIT
from physplug.testing.conformance.rig import G, Rig


@case(FRICTION, "polygons friction_mixing")
def material_changed(rig: Rig) -> None:
    """A material's new friction holds at once for a contact that exists."""
    world = rig.start()
    ice = world.create_material(friction=0.8)
    rig.floor(material=ice)
    box = slider(rig, 8, material=ice)
    rig.run(0.2)
    ice.friction = 0.2
    rig.expect("the friction", -rig.rate(lambda: box.velocity.x, 1) / G, 0.2)


@case(SOFTNESS, "polygons")
def shapes_changed(rig: Rig) -> None:
    """An actor rests on whatever shapes it has now."""
    rig.start()
    rig.floor()
    actor = rig.dynamic(rig.box(), position=(0, 3), fixed_rotation=True)
    leg = actor.create_shape(rig.ball(offset=(0, -2)))
    rig.run(1)
    rig.expect("the height on a new shape", actor.position.y, 2.5, scale=1)
    leg.offset = rig.vector(0, -1)
    rig.run(1.5)
    rig.expect("the height once that is moved", actor.position.y, 1.5, scale=1)
    leg.destroy()
    rig.run(1.5)
    rig.expect("the height once it is gone", actor.position.y, 0.5, scale=1)


@case(ROUNDING)
def mass_changed(rig: Rig) -> None:
    """A new mass and centre leave the pose and the velocity as they were."""
    rig.start_weightless()
    actor = rig.weight(position=(1, 2), rotation=0.5, velocity=(1, 0), angular_velocity=2)
    actor.set_mass(4, rig.vector(1, 1), 2)
    rig.expect("the origin's shift", (actor.position - rig.vector(1, 2)).length, 0, scale=1)
    actor.add_impulse(rig.vector(4, 0))
    actor.add_angular_impulse(rig.about_z(-4))
    rig.run(1)
    rig.expect("the origin's x", actor.position.x, 3)
    rig.expect("the angle", rig.angle(actor), 0.5)


@case(SOFTNESS, "polygons")
def kind_changed(rig: Rig) -> None:
    """An actor falls once it is dynamic, stops once it is static, and then carries others."""
    rig.start()
    arrow = rig.movable(rig.box(4, 1, 4), velocity=(2, 0))
    rig.run(0.5)
    arrow.change_kind("dynamic")
    rig.run(0.5)
    rig.expect("the speed kept", arrow.velocity.x, 2)
    rig.expect("the speed gained", arrow.velocity.y, -G / 2)
    arrow.change_kind("static")
    place = arrow.position
    ball = rig.dynamic(rig.ball(), position=place + rig.vector(0, 1.2))
    rig.run(1)
    rig.expect("the distance moved while static", (arrow.position - place).length, 0, scale=1)
    rig.expect("the height of a ball on it", ball.position.y - place.y, 1)


@case(ROUNDING)
def disabled(rig: Rig) -> None:
    """A disabled actor keeps its state and touches nothing, and goes on when enabled."""
    rig.start()
    actor = rig.dynamic(rig.ball(), velocity=(2, 0))
    actor.enabled = False
    passer = rig.dynamic(rig.ball(), position=(0.2, 1.5))
    rig.run(1)
    rig.expect("the distance moved", actor.position.length, 0, scale=1)
    rig.expect("the speed of a ball that fell through it", passer.velocity.y, -G)
    actor.enabled = True
    rig.run(0.5)
    rig.expect("the travel afterwards", actor.position.x, 1)
    rig.expect("the speed gained afterwards", actor.velocity.y, -G / 2)


@case(LIMIT, "revolute_joint joint_motors joint_limits")
def hinge_changed(rig: Rig) -> None:
    """A hinge's motor and limits can be added, changed and removed while it runs."""
    rig.start_weightless()
    joint = rig.join(pp.Revolute, rig.weight())
    joint.motor, joint.limits = pp.Motor(speed=2, max_effort=50), (-0.5, 0.5)
    rig.run(1)
    rig.expect("the angle at a new limit", joint.angle, 0.5, scale=1)
    joint.limits = (-1, 1.5)
    rig.run(1)
    rig.expect("the angle at a moved limit", joint.angle, 1.5, scale=1)
    joint.limits, joint.motor_speed = None, -3
    rig.run(2)
    rig.expect("the reversed speed", joint.speed, -3)
    joint.motor = None
    joint.second.angular_velocity = rig.about_z(1)  # type: ignore[union-attr,misc]
    rig.run(0.5)
    rig.expect("the speed with no motor", joint.speed, 1)


@case(SOFTNESS, "distance_joint rope_joint")
def length_changed(rig: Rig) -> None:
    """A rod or a rope can be let out and hauled in."""
    for kind in (pp.Distance, pp.Rope):
        rig.start()
        bob = rig.weight(position=(0, -2))
        joint = rig.join(kind, bob, anchors=((0, 0), (0, -2)))
        for length in (2.3, 2.1):
            joint.length = length
            rig.run(1.5)
            rig.expect(f"the {joint.type} joint's length", -bob.position.y, length, scale=1)


@case(ROUNDING)
def teleport(rig: Rig) -> None:
    """A new pose holds at once and keeps the velocity, and the actor collides where it now is."""
    rig.start_weightless()
    ball = rig.dynamic(rig.ball(), velocity=(2, 0))
    struck = rig.dynamic(rig.ball(), position=(12, 5))
    rig.run(0.1)
    ball.position, ball.rotation = rig.vector(10, 5), rig.turn(1)
    rig.run(0.25)
    rig.expect("the distance from its place", (ball.position - rig.vector(10.5, 5)).length, 0, 1)
    rig.expect("the angle", rig.angle(ball), 1)
    rig.run(0.5)
    rig.confirm("it hits what is in its new way", struck.velocity.x > 0.5)


@case(ROUNDING)
def replaced(rig: Rig) -> None:
    """A destroyed actor is gone, and leaves nothing to the next that is made."""
    rig.start_weightless()
    old = rig.dynamic(rig.ball(), mass=5, velocity=(0, 1), angular_velocity=3)
    old.add_force(rig.vector(0, 100))
    rig.run(0.1)
    old.destroy()
    new = rig.dynamic(rig.ball(), position=(-2, 0), velocity=(4, 0))
    rig.run(1)
    rig.expect("the distance from its place", (new.position - rig.vector(2, 0)).length, 0, 1)
    rig.expect("the spin", rig.spin(new), 0, scale=1)


@case(ROUNDING)
def gravity_changed(rig: Rig) -> None:
    """A new gravity acts from the next step on."""
    world = rig.start()
    ball = rig.weight()
    rig.run(0.5)
    world.gravity = rig.vector(4, 0)
    rig.run(0.5)
    rig.expect("the speed down", -ball.velocity.y, G / 2)
    rig.expect("the speed along", ball.velocity.x, 2)


@case(Tolerance(0.005, "an engine's own formula converts exactly"), "damping gravity_scale")
def actor_retuned(rig: Rig) -> None:
    """New damping and a new gravity scale act from the next step on."""
    rig.start()
    ball = rig.weight(velocity=(4, 0), angular_velocity=2)
    rig.run(0.5)
    ball.gravity_scale, ball.linear_damping, ball.angular_damping = 0, 1, 2
    rig.run(1)
    rig.expect("the speed down", -ball.velocity.y, G / 2 / math.e)
    rig.expect("the spin", rig.spin(ball), 2 / math.e**2)
