import pytest

import physplug as pp
from physplug.compare import compare, shrink
from physplug.compare.shrinking import with_only


@pytest.mark.slow
def test_a_fault_among_200_actors_shrinks_to_its_actor_and_the_floor(planted, stage):
    scene = stage.scene("pile", "pendulum", "slider")
    small = shrink(scene, compare(scene, "builtin,sticky", seconds=1.5, budget=0), time_limit=1e4)
    assert [actor.name for actor in small.scene.actors] == ["floor", "slider"]
    assert (small.scene.joints, small.comparison.verdict, small.complete) == ((), "disagree", True)
    assert small.seconds < 1


def test_a_joint_that_the_fault_needs_is_kept(planted, stage):
    scene = stage.scene("pendulum", "arm", "slider")
    small = shrink(scene, compare(scene, "builtin,loose", seconds=1, budget=0), time_limit=1e4)
    assert [each.name for each in (*small.scene.actors, *small.scene.joints)] == ["arm", "shoulder"]


def test_what_cannot_be_shrunk_is_refused(planted):
    def throw(system):
        world = system.create_world()
        ball = world.create_dynamic_actor(pp.Circle(0.1))
        world.step()
        ball.velocity = (len(system.name), 0)
        return world

    result = compare(throw, "builtin,faithful", seconds=0.5, budget=0)
    with pytest.raises(pp.InvalidValueError, match="scene alone does not show"):
        shrink(throw, result)
    with pytest.raises(pp.InvalidValueError, match="the verdict is agree"):
        shrink(throw, compare(throw, "builtin,builtin:sleep=false", seconds=0.1))


def test_what_needs_a_removed_actor_goes_with_it():
    world = pp.system("builtin").create_world()
    wheels = [world.create_dynamic_actor(pp.Circle(0.4), position=(x, 0)) for x in range(3)]
    hinges = [world.create_joint(pp.Revolute(), wheel) for wheel in wheels]
    for first, second in ((0, 1), (1, 2)):
        world.create_joint(pp.Gear(ratio=second), hinges[first], hinges[second])
    rest = with_only(world.to_scene(), {1, 2})
    assert [(each.first, each.second) for each in rest.joints] == [(None, 0), (None, 1), (0, 1)]
    assert rest.joints[2].joint.ratio == 2
