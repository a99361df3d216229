"""The same bits on any number of threads and any instruction set, and after a snapshot."""

import pickle
from itertools import product

import numpy as np
import pytest

import physplug as pp
from physplug_builtin._engine import Hull, Mesh, World2, instruction_sets


def add_machines(world, count):
    """Each kind of joint, with drives that only some lanes have."""
    for i in range(count):
        spring = pp.Spring(frequency=2, damping_ratio=0.3) if i % 3 else None
        motor, limits = pp.Motor(1, 5) if i % 2 else None, (-0.4, 0.6) if i % 4 else None
        driven = {"motor": motor, "limits": limits, "spring": spring}
        kinds = [
            pp.Revolute(**driven),
            pp.Spherical(swing_limit=0.5 if i % 5 else None, **driven),
            pp.Spherical(),
            pp.Universal(second_limits=(-0.2, 0.3) if i % 5 else None, **driven),
            pp.Prismatic(axis=(1, 1, 0), **driven),
            pp.Wheel(motor=motor, spring=spring, steering=0.1 * (i % 3)),
            pp.Weld(spring=spring),
            pp.Distance(spring=spring),
            pp.FrictionJoint(max_force=2, max_torque=1),
        ]
        links, joints = [None], []
        for k, kind in enumerate(kinds):
            bar = pp.Box(size=(0.6, 0.2, 0.2 + 0.1 * (i % 2)))
            links.append(
                world.create_dynamic_actor(bar, position=(k - 4, 3 + 0.1 * k, 0.6 * i - 8))
            )
            joints.append(world.create_joint(kind, *links[-2:]))
    world.create_joint(pp.Gear(ratio=2), joints[0], joints[4])
    world.create_joint(pp.Pulley(ground_anchors=((0, 9, 0), (1, 9, 0))), *links[-2:])


def add_heap(world, dice):
    solids = [dice.solid(kind) for kind in ["box", "hull", "cylinder", "capsule", "sphere"] * 3]
    for place in product(np.arange(-4, 4, 1.2), np.arange(2, 10, 1.2), np.arange(-4, 4, 1.2)):
        world.create_dynamic_actor(
            dice.choice(solids),
            position=place,
            rotation=dice.rotation(),
            velocity=dice.direction() * dice.choice([0, 0, 30]),
            restitution=dice.choice([0, 0, 0.5]),
            bullet=dice.random() < 0.05,
        )


def add_wall(world):
    """Enough bodies to be solved a tile at a time."""
    for y, x in product(range(6), range(800)):
        world.create_dynamic_actor(pp.Box(size=(1, 1, 1)), position=(1.05 * x + y / 2, y - 0.5, 20))


@pytest.fixture
def scenes(space, dice, sheet):
    def create(name):
        world = space(sleep=True)
        world.create_static_actor(pp.Plane(), position=(0, -1, 0))
        world.create_static_actor(sheet(lambda x, z: 0.02 * x * x + 0.1 * np.sin(2 * z), cells=30))
        {
            "machines": lambda: add_machines(world, 8),
            # Too many joints for the direct solver.
            "soft_machines": lambda: add_machines(world, 30),
            "heap": lambda: add_heap(world, dice),
            "wall": lambda: add_wall(world),
        }[name]()
        return world.to_scene()

    return create


@pytest.mark.parametrize(
    "name, steps", [("machines", 150), ("soft_machines", 150), ("heap", 300), ("wall", 10)]
)
@pytest.mark.slow("heap")
def test_the_bits_are_the_same_on_all_threads_and_lanes(builtin, state_hash, scenes, name, steps):
    scene = scenes(name)

    def run(steps, threads=1, lanes=None):
        options = {"builtin": {"instruction_set": lanes}} if lanes else {}
        world = builtin.create_world(scene.replace(backend_options=options), threads=threads)
        world.run(steps=steps)
        return state_hash(world)

    usual = run(steps)
    assert usual != run(0)
    others = [(2, None), (3, None), *((1, lanes) for lanes in instruction_sets()[:-1])]
    assert {way: run(steps, *way) for way in others} == dict.fromkeys(others, usual)


@pytest.mark.parametrize("name", ["machines", "heap"])
def test_a_pickled_world_goes_on_bit_for_bit(builtin, state_hash, scenes, name):
    world = builtin.create_world(scenes(name))
    world.run(steps=80)
    copy = pickle.loads(pickle.dumps(world))
    for each in (world, copy):
        # A change of material keeps contacts, though the copy has its own meshes and hulls.
        for actor in each.actors[1::20]:
            actor.shapes[0].material = each.create_material(friction=0.3)
        each.run(steps=120)
    assert state_hash(copy) == state_hash(world)


def test_a_2d_or_damaged_snapshot_is_refused_and_changes_nothing(builtin, state_hash, scenes):
    world = builtin.create_world(scenes("machines"))
    saved, before = world.native.save(), state_hash(world)
    for bad in (World2().save(), saved[:-100], saved[:500] + b"?" + saved[501:]):
        with pytest.raises(pp.InvalidValueError, match="snapshot cannot be loaded"):
            world.native.load(bad)
    assert state_hash(world) == before


def test_geometry_that_names_a_missing_vertex_is_refused():
    corners = np.vstack((np.eye(3), np.zeros(3)))
    with pytest.raises(pp.InvalidValueError, match="vertex that the mesh lacks"):
        Mesh(corners, np.array([(0, 1, 4)], np.int32))
    with pytest.raises(pp.InvalidValueError, match="a hull needs"):
        Hull(corners, [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, -1)], corners)
