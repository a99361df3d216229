"""The same bits on any number of threads and any instruction set, in each of the solver's ways."""

import os
import random

import pytest

import physplug as pp
from physplug.bench import scenes
from physplug_builtin._engine import instruction_sets


def with_ball(scene, position, velocity):
    shape = pp.ShapeDef(pp.Circle(1.5), pp.MaterialDef(density=5, restitution=0.4))
    ball = pp.ActorDef(shapes=[shape], position=position, velocity=velocity, bullet=True)
    return scene.replace(actors=[*scene.actors, ball])


def shuffled(scene):
    """Neighbours no longer have near slots."""
    ground, *boxes = scene.actors
    random.Random(1).shuffle(boxes)
    return scene.replace(actors=[ground, *boxes])


def machines(count):
    """Each kind of joint that can be solved in lanes, with drives that only some lanes have."""
    bar = [pp.ShapeDef(pp.Box((0.8, 0.2)))]
    actors = [pp.ActorDef(kind="static", shapes=[pp.ShapeDef(pp.Box((800, 1)))], position=(0, -1))]
    joints = []
    for i in range(count):
        x, spring = 8 * i - 80, pp.Spring(frequency=2, damping_ratio=0.3) if i % 3 else None
        motor, limits = pp.Motor(1, 5) if i % 2 else None, (-0.4, 0.6) if i % 4 else None
        kinds = [
            pp.Revolute(anchor=(x, 1), motor=motor, limits=limits, spring=spring),
            pp.Prismatic(anchor=(x + 1, 1), axis=(1, 1), motor=motor, limits=limits),
            pp.Wheel(anchor=(x + 2, 1), axis=(0, 1), motor=motor, spring=spring),
            pp.Weld(anchor=(x + 3, 1), spring=spring),
            pp.Distance(anchors=((x + 3.5, 1), (x + 4.5, 1)), spring=spring),
            pp.FrictionJoint(anchor=(x + 5, 1), max_force=2, max_torque=1),
        ]
        for link, joint in enumerate(kinds):
            joints.append(pp.JointDef(joint, len(actors) - 1 if link else None, len(actors)))
            actors.append(pp.ActorDef(shapes=bar, position=(x + link + 0.5, 1)))
    return pp.Scene(gravity=(0, -10), actors=actors, joints=joints)


SCENES = {
    "machines": lambda: machines(7),
    # Too many joints for the direct solver.
    "soft_machines": lambda: machines(45),
    "mixed": lambda: scenes.mixed(columns=24, rows=10),
    "tumbler": lambda: scenes.tumbler(size=20),
    # These have enough bodies to be solved in batches of islands or as a wavefront.
    "batches": lambda: with_ball(scenes.many_pyramids(4, 10), (-70, 15), (30, 0)),
    "wavefront": lambda: with_ball(scenes.large_pyramid(66), (-25, 40), (30, 0)),
    "scattered": lambda: shuffled(scenes.large_pyramid(66)),
    "waking": lambda: scenes.smash(columns=50, rows=44),
    "joints": lambda: scenes.joint_grid(size=46),
}


def run(builtin, scene, steps, threads=1, instruction_set=None):
    options = {"builtin": {"instruction_set": instruction_set or instruction_sets()[-1]}}
    world = builtin.create_world(scene.replace(backend_options=options), threads=threads)
    world.run(steps=steps)
    return world


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.slow("joints", "wavefront", "tumbler")
def test_300_steps_give_the_same_bits_on_all_threads_and_lanes(builtin, state_hash, name):
    scene = SCENES[name]()
    steps = 300
    if "PHYSPLUG_SANITIZED" in os.environ:  # each step takes dozens of times as long
        steps = {"machines": 60, "soft_machines": 60, "mixed": 60, "waking": 80}.get(name, 6)
    usual = state_hash(run(builtin, scene, steps))
    assert usual != state_hash(run(builtin, scene, 0))
    others = [(2, None), (3, None), *((1, lanes) for lanes in instruction_sets()[:-1])]
    hashes = {way: state_hash(run(builtin, scene, steps, *way)) for way in others}
    assert hashes == dict.fromkeys(others, usual)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("build", [scenes.large_pyramid, lambda _: scenes.many_pyramids(10, 16)])
def test_the_order_of_a_large_step_changes_no_bit(builtin, build, threads):
    """A pulley keeps the solver from going tile by tile. This one touches nothing else."""
    scene = build(132)
    tiled, whole = (builtin.create_world(scene, threads=threads) for _ in range(2))
    ends = [whole.create_dynamic_actor(pp.Circle(0.1), position=(x, -50)) for x in (0, 1)]
    rope = pp.Pulley(anchors=((0, -50), (1, -50)), ground_anchors=((0, -40), (1, -40)))
    whole.create_joint(rope, *ends)
    for world in (tiled, whole):
        for world.iterations in (1, 1, 1, 1, 17, 2, 1):
            world.step()
    assert (tiled.state().velocities == whole.state().velocities[:-2]).all()
    assert tiled.state().velocities.any()


def test_a_large_world_goes_on_from_a_snapshot_bit_for_bit(builtin, state_hash):
    world = run(builtin, SCENES["wavefront"](), 20, threads=2)
    snapshot = world.snapshot()
    world.run(steps=30)
    uninterrupted = state_hash(world)
    world.restore(snapshot)
    world.run(steps=30)
    assert state_hash(world) == uninterrupted


def test_an_instruction_set_that_the_processor_lacks_is_refused(builtin):
    with pytest.raises(pp.InvalidValueError, match=r"'avx9'.*scalar, baseline"):
        run(builtin, pp.Scene(), 0, instruction_set="avx9")
