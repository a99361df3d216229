"""`World.add_scene`."""

import math
import pickle

import numpy as np
import pytest

import physplug as pp

TURN = pp.Quaternion.from_axis_angle((0, 0, 1), 2.0)


def like(scene, system, **changes):
    """A world with the scene's settings and none of its objects."""
    empty = dict.fromkeys(("actors", "joints", "zones", "affectors", "images", "materials"), ())
    return system.create_world(scene.replace(**empty, bounds=None, labels=()), **changes)


@pytest.mark.parametrize(
    ("name", "position", "rotation"),
    [
        ("arm", (1, 2, 3), TURN),
        ("car-3d", (0, 2, 0), pp.Quaternion.from_axis_angle((0, 1, 0), 1.0)),
        ("floating-boxes", (3, 4), 0.0),
        ("orbits", (3, 4), 1.0),
        ("car", (-3, 1), 0.0),
        ("chain-reaction", (1, 1), 0.0),
    ],
)
def test_a_part_moves_as_it_does_alone(name, position, rotation):
    scene, system = pp.load(name), pp.system("builtin")
    alone, world = system.create_world(scene), like(scene, system)
    world.create_static_actor()
    added = world.add_scene(scene, position=position, rotation=rotation, prefix="x/")
    for each in (alone, world):
        each.run(seconds=0.4)
    assert [a.name for a in added] == [a.name and f"x/{a.name}" for a in alone.actors]
    assert [j.type for j in world.joints] == [j.type for j in alone.joints]
    for ours, theirs in zip(added, alone.actors, strict=True):
        assert math.dist(ours.position, theirs.position.rotated(rotation) + position) < 2e-3


def test_joints_to_the_world_and_zones_go_with_it(backend):
    disc = pp.ActorDef(shapes=[pp.ShapeDef(pp.Circle(0.1))], position=(2, 0), rotation=7.0)
    scene = pp.Scene(
        gravity=(0, 0),
        actors=[disc, disc.replace(position=(5, 0))],
        joints=[
            pp.JointDef(pp.Distance(), None, 0, name="rod"),
            pp.JointDef(pp.Revolute(reference_angle=0.0), 1, None, name="wound"),
        ],
        zones=[pp.ZoneDef([pp.Box((1, 0.1), offset=(2, 0))], name="bar")],
    )
    world = pp.system(backend).create_world(gravity=(0, 0))
    first, _ = world.add_scene(scene, position=(10, 0), rotation=math.pi / 2)
    assert world.joint("rod").length == pytest.approx(2)
    assert world.joint("wound").angle == pytest.approx(-7, abs=1e-5)
    first.position = (10, 2.4)
    assert list(world.zone("bar").actors) == [first]


def test_two_copies_of_a_robot_collide_with_each_other_only():
    arm = pp.load("arm")
    world = pp.system("builtin").create_world(arm)
    world.add_scene(arm, position=(0.1, 0, 0.04), prefix="other/")
    world.step()
    pairs = [{"/" in c.first.name, "/" in c.second.name} for c in world.contacts]
    assert pairs
    assert all(len(pair) == 2 for pair in pairs)


def test_keyframes_and_triggers_follow_the_prefix_and_the_place():
    home = pp.Keyframe("home", {"j": 1.0}, poses=[pp.Pose("a", (1, 0, 0))])
    triggers = [pp.Trigger("destroy", other=other) for other in ("a", "player")]
    scene = pp.Scene(
        gravity=(0, 0, 0), actors=[pp.ActorDef(name="a", triggers=triggers)], keyframes=[home]
    )
    world = pp.system("builtin").create_world(gravity=(0, 0, 0))
    before = world.snapshot()
    world.add_scene(scene, position=(0, 0, 5), rotation=TURN, prefix="p/")
    now = pickle.loads(pickle.dumps(world)).to_scene()
    ((name, positions, (pose,)),) = [(k.name, k.positions, k.poses) for k in now.keyframes]
    assert (name, positions, pose.actor) == ("p/home", {"p/j": 1.0}, "p/a")
    assert np.allclose([*pose.position, *pose.rotation], [math.cos(2), math.sin(2), 5, *TURN])
    assert [trigger.other for trigger in now.actors[0].triggers] == ["p/a", "player"]
    world.restore(before)
    assert (world.actors, world.to_scene().keyframes) == ((), ())


def test_settings_that_change_its_behaviour_are_warned_of():
    world = pp.system("builtin").create_world(gravity=(0, -9.81, 0))
    with pytest.warns(pp.PhysplugWarning, match=r"made for the gravity \(0, 0, -9.81\)"):
        world.add_scene(pp.load("arm"))
    balls = [
        pp.ActorDef(shapes=[pp.ShapeDef(pp.Sphere(1), pp.MaterialDef(friction=f))]) for f in (0, 1)
    ]
    with pytest.warns(pp.PhysplugWarning, match="made for friction_mixing='maximum'"):
        world.add_scene(pp.Scene(gravity=(0, 0, 0), actors=balls, friction_mixing="maximum"))


@pytest.mark.filterwarnings("error")
def test_a_robot_turned_upright_in_a_world_with_y_up():
    world = pp.system("builtin").create_world(gravity=(0, -9.81, 0))
    world.add_scene(pp.load("arm"), rotation=pp.Quaternion.from_axis_angle((1, 0, 0), -math.pi / 2))
    assert world.actor("hand").position.y == pytest.approx(0.77)
    assert not world.actor("hand").description.can_sleep


GOOD = pp.ActorDef(shapes=[pp.ShapeDef(pp.Circle(1))])


@pytest.mark.parametrize(
    ("scene", "options", "cause"),
    [
        ("arm", {}, "pass physplug.load"),
        (pp.Scene(gravity=(0, 0, -1)), {}, "A 3D scene cannot be a part of a 2D one"),
        (pp.Scene(units_per_meter=50), {}, "in_pixels"),
        (pp.Scene(), {"position": (1, 2, 3)}, "position must have 2 items"),
        (pp.Scene(), {"rotation": math.nan}, "rotation must be finite"),
        (pp.Scene(), {"prefix": None}, "prefix must be a str"),
        (pp.Scene(actors=[GOOD, GOOD.replace(shapes=[pp.ShapeDef(pp.Sphere(1))])]), {}, "index 1"),
        (pp.Scene(actors=[GOOD], joints=[pp.JointDef(pp.Spherical(), None, 0)]), {}, "cannot hold"),
        (
            pp.Scene(
                actors=[GOOD],
                joints=[
                    pp.JointDef(pp.Mouse(), None, 0),
                    pp.JointDef(pp.Revolute(), None, 0),
                    pp.JointDef(pp.Revolute(), None, 0),
                    pp.JointDef(pp.Gear(), 1, 2),
                ],
            ),
            {},
            "to itself",
        ),
    ],
)
def test_a_refusal_leaves_the_world_as_it_was(scene, options, cause):
    world = pp.system("builtin").create_world(pp.load("cradle"))
    before = world.to_scene()
    with pytest.raises(pp.PhysplugError, match=cause):
        world.add_scene(scene, **options)
    assert world.to_scene() == before
