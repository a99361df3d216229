"""The other ways to a world's state: arrays, and the engine's own objects."""

import physplug as pp
from physplug.testing.conformance.case import EXACT, ROUNDING, case
from physplug.testing.conformance.rig import Rig


@case(ROUNDING)
def arrays(rig: Rig) -> None:
    """Arrays set, push and read many actors as their handles would, each by its own row."""
    world = rig.start_weightless()
    actors = [rig.weight(mass, inertia=mass, position=(mass, 0)) for mass in (1, 2, 4)][::-1]
    rows = (1, 2, 3)
    world.set_state(
        actors,
        positions=[rig.vector(5 * i, i) for i in rows],
        rotations=[rig.turn(0.1 * i) for i in rows],
        velocities=[rig.vector(i, 0) for i in rows],
        angular_velocities=[rig.about_z(0.2 * i) for i in rows],
    )
    rig.run(0.5)
    state = world.state(actors)
    for row, (i, actor) in enumerate(zip(rows, actors, strict=True)):
        rig.expect("x", state.positions[row][0], 5.5 * i)
        rig.expect("the angle", rig.angle(actor), 0.2 * i)
        turn = abs(state.rotations[row] - actor.rotation)
        rig.expect("the rotation's miss", turn if rig.dimensions == 2 else max(turn), 0, scale=1)
        rig.expect("the speed", state.velocities[row][0], i)
        rig.expect("the spin", rig.z_part(state.angular_velocities[row]), 0.2 * i)
    rig.expect("the top speed", world.top_speeds[0], 3)
    rig.expect("the top spin", world.top_speeds[1], 0.6)
    forces, torques = [rig.vector(0, 60 * i) for i in rows], [rig.about_z(120 * i) for i in rows]
    world.add_forces(forces, torques, actors=actors)
    world.step(1 / 60)
    for i, actor in zip(rows, actors, strict=True):
        rig.expect("the speed from a force", actor.velocity.y, i / actor.mass)
        rig.expect("the spin from a torque", rig.spin(actor), 0.2 * i + 2 * i / actor.mass)


@case(EXACT)
def native_objects(rig: Rig) -> None:
    """The engine's own world and bodies can be had, unless that is refused."""
    world = rig.start()
    one, other = rig.weight(), rig.weight(position=(1, 0))
    try:
        found = world.native, one.native, other.native
    except pp.UnsupportedFeatureError as error:
        rig.confirm("the refusal says what is missing", "native" in str(error))
    else:
        rig.confirm("each is something", all(each is not None for each in found))
        rig.confirm("two actors have two bodies", found[1] is not found[2])
