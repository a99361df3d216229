"""What a newcomer tries first is refused with what to do in its place."""

import pytest

import physplug as pp
from physplug.plugin import NATIVE, Backend


@pytest.fixture
def world():
    return pp.system().create_world()


def test_an_actor_of_too_low_a_kind_says_which_kind_it_takes(world):
    floor = world.create_static_actor(pp.Box((9, 1)), name="floor")
    lift = world.create_movable_actor(pp.Box((1, 1)))
    with pytest.raises(pp.PhysplugError, match=r"add_force needs a dynamic .* 'floor' is static"):
        floor.add_force((1, 0))
    with pytest.raises(pp.PhysplugError, match="Setting position needs a movable actor"):
        floor.position = (1, 0)
    with pytest.raises(pp.PhysplugError, match=r"Setting mass needs a dynamic .* is movable"):
        lift.mass = 2
    assert not hasattr(lift, "add_force")
    assert hasattr(lift.change_kind("dynamic"), "add_force")


def test_an_unknown_option_with_no_near_one_lists_them(world):
    with pytest.raises(pp.InvalidValueError, match=r"no option 'angle'\. Its options .* rotation"):
        world.create_dynamic_actor(pp.Circle(1), angle=1)


def test_a_joint_after_its_actors_is_told_the_order(world):
    ball = world.create_dynamic_actor(pp.Circle(1))
    with pytest.raises(pp.InvalidValueError, match="and then its actors"):
        world.create_joint(ball, pp.Revolute())


@pytest.mark.parametrize("vector", [pp.Vec2(1, 2), pp.Vec3(1, 2, 3)])
def test_two_vectors_do_not_multiply(vector):
    with pytest.raises(TypeError, match="dot or cross"):
        vector * vector


def test_a_backend_that_misspells_a_feature_is_told():
    with pytest.warns(pp.PhysplugWarning, match=r"'sensor', which is no feature.*'sensors'"):
        Backend(
            name="mine",
            description="",
            features={2: {"sensor": NATIVE}},
            engine_version=str,
            install="",
            create_driver=object,
        )
