"""`run` and `step` leave all to the engine only while no other stage has work."""

import pytest

import physplug as pp
from physplug.runtime import stepping
from physplug.runtime.stepping import is_plain

WORK = {
    "before": lambda world, ball: world.before_step(print),
    "after": lambda world, ball: world.after_step(print),
    "avatar": lambda world, ball: world.create_avatar(),
    "affector": lambda world, ball: world.add_affector(pp.Drag()),
    "force": lambda world, ball: ball.add_force((1, 0)),
    "handler": lambda world, ball: ball.on(pp.ContactBegin, print),
    "hook": lambda world, ball: ball.on(pp.PreContact, print),
    "breakable": lambda world, ball: world.create_joint(pp.Revolute(break_force=1), ball),
    "zone": lambda world, ball: world.create_zone(pp.Circle(1)).on(pp.ZoneEnter, print),
}


@pytest.mark.parametrize("give_work", WORK.values(), ids=WORK)
def test_a_stage_with_work_ends_the_fast_path(give_work):
    world = pp.system("builtin").create_world()
    ball = world.create_dynamic_actor(pp.Circle(1))
    world.create_zone(pp.Circle(1))
    assert is_plain(world._core)
    give_work(world, ball)
    assert not is_plain(world._core)


@pytest.mark.parametrize("work", [None, *sorted(WORK.keys() - {"force"})], ids=str)
def test_step_goes_through_the_stages_if_any_has_work(monkeypatch, work):
    world, reached = pp.system("builtin").create_world(), []
    ball = world.create_dynamic_actor(pp.Circle(1))
    if work:
        WORK[work](world, ball)
    for stages in ("advance", "_conclude"):
        monkeypatch.setattr(stepping, stages, lambda *given: reached.append(given))
    world.step()
    assert bool(reached) == bool(work)
