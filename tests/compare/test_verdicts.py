import numpy as np
import pytest

import physplug as pp
from physplug.compare import compare

FAULTS = {
    "sticky": ("slider", "contact with floor"),
    "dull": ("bouncer", "contact with floor"),
    "loose": ("arm", "the limit of the revolute joint shoulder"),
}
REAL = ("builtin", "pymunk", "box2d", "box2d3", "ode", "physx")


def ran_everywhere(result):
    return {failure.kind for failure in result.failures.values()} <= {"missing", "unsupported"}


@pytest.mark.slow
def test_calm_motion_agrees_on_all_backends(stage):
    result = compare(stage.scene("projectile", "slider", "pendulum"))
    assert ran_everywhere(result), result
    assert result.verdict == "agree", result
    assert {actor.name for actor in result.actors} == {"shot", "slider", "bob"}
    assert result.first_divergence is None
    assert result.seconds == pytest.approx(5)


def test_chaos_is_not_disagreement(planted, stage):
    result = compare(
        stage.scene("heap", "double_pendulum", "slider"), "builtin,restless", seconds=5
    )
    assert result.verdict == "chaotic", result
    assert result.actor("lower").verdict == "chaotic"
    assert result.actor("slider").verdict == "agree"
    assert not result.first_divergence.real


@pytest.mark.slow
def test_planted_faults_show_through_a_pile(planted, stage):
    scene = stage.scene("slider", "bouncer", "arm", "pile")
    result = compare(scene, ["builtin", "faithful", *FAULTS], seconds=1.5, budget=0)
    found = {
        actor.odd_backend: (actor.name, actor.divergence.cause)
        for actor in result.actors
        if actor.verdict == "disagree"
    }
    assert found == FAULTS, result
    assert result.actor("ball[199]").verdict == "chaotic"


def test_an_engine_that_warned_does_not_hide_one_that_did_not(planted, stage):
    result = compare(stage.scene("slider", "bouncer"), "builtin,faithful,candid,sticky", seconds=2)
    assert result.odd_backend == "sticky"
    assert result.headline == (
        "candid differs from the others on bouncer, and sticky on slider, by more than their own "
        "noise. Part of this scene is only approximated by candid."
    )


@pytest.mark.slow
def test_planted_faults_are_named_among_all_real_engines(planted, stage):
    real = [each.name for each in pp.backends() if each.available and each.name in REAL]
    scene = stage.scene("slider", "bouncer", "arm", "pile")
    result = compare(scene, [*real, "faithful", *FAULTS], seconds=1.5)
    found = {each.odd_backend: each.name for each in result.actors if each.verdict == "disagree"}
    assert found == {fault: actor for fault, (actor, _) in FAULTS.items()}, result


@pytest.mark.slow
@pytest.mark.parametrize("company", [[], ["pile"]], ids=["alone", "beside a pile"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_pinned_on_its_engine_and_actor(planted, stage, fault, company):
    actor, cause = FAULTS[fault]
    backends = ["builtin", fault, "box2d", "pymunk"]
    result = compare(stage.scene(actor, *company), backends, seconds=2)
    if len(result.engines) < 3:
        pytest.skip("it takes three engines to have an odd one")
    assert (result.verdict, result.odd_backend) == ("disagree", fault), result
    assert [each.name for each in result.actors if each.verdict == "disagree"] == [actor]
    divergence = result.first_divergence
    assert (divergence.actor, divergence.backends[0], divergence.cause) == (actor, fault, cause)
    assert (result.divergence > result.noise).any()
    assert result.divergence_actors[-1] == actor


def test_the_first_divergence_is_when_the_closed_form_passes_the_tolerance(planted, stage):
    result = compare(stage.scene("slider"), "builtin,sticky", seconds=2, tolerance=0.05)
    extra_braking = 0.2 * 0.5 * 9.81
    assert result.first_divergence.time == pytest.approx(
        (2 * 0.05 / extra_braking) ** 0.5, abs=0.03
    )
    stops = 5**2 / (2 * 0.5 * 9.81) * np.array([1, 1 / 1.2])
    assert result.actor("slider").difference == pytest.approx(stops[0] - stops[1], abs=0.02)
    assert result.odd_backend is None  # either of two may be the wrong one
    assert compare(stage.scene(), "builtin,sticky", seconds=2, tolerance=0.5).verdict == "agree"


def test_a_crash_and_a_lack_each_cost_one_column(planted, stage):
    backends = ["crashing", "builtin", "jointless", "absent", "faithful"]
    result = compare(stage.scene("pendulum"), backends, seconds=0.2)
    assert (result.verdict, list(result.engines)) == ("inconclusive", ["builtin", "faithful"])
    assert {name: failure.kind for name, failure in result.failures.items()} == {
        "crashing": "crashed",
        "jointless": "unsupported",
        "absent": "missing",
    }
    for words in ("SIGABRT", "island is empty", "revolute", "pip install absent"):
        assert words in str(result)


def test_a_hang_is_ended(planted, stage):
    with pytest.raises(pp.SimulationError, match="hanging: It took more than the timeout"):
        compare(stage.scene("pendulum"), "hanging", seconds=0.2, timeout=0.5)


def test_the_verdict_is_inconclusive_only_for_what_should_have_run(planted, stage):
    scene = stage.scene("slider", "pendulum")
    for backends, reason in (("absent", "absent is not installed"), ("jointless", "cannot run")):
        result = compare(scene, ["builtin", backends], seconds=0.1)
        assert (result.verdict, reason in result.headline) == ("inconclusive", True)
    found = compare(scene, "builtin,sticky,crashing", seconds=1, budget=0)
    assert (found.verdict, found.inconclusive) == ("disagree", "crashing crashed")


def test_an_engine_that_hides_in_its_own_noise_is_warned_of(planted, stage):
    result = compare(stage.scene("slider"), "builtin,jumpy", seconds=1)
    assert result.engines["builtin"].warnings == []
    assert "unstable" in result.engines["jumpy"].warnings[0]


def test_engine_figures_match_closed_forms(stage):
    result = compare(stage.scene("slider", "pendulum"), "builtin", seconds=2)
    engine = result.engines["builtin"]
    assert engine.energy_drift == pytest.approx(-0.5 * 0.5 * 5**2, rel=0.01)
    assert 0 <= engine.deepest_overlap < 0.005
    assert 0 < engine.worst_joint_error < 0.005
    assert engine.step_seconds > 0
    assert len(engine.energy) == len(engine.noise) == len(engine.recording) == len(result.times)
    assert "its own limit" in result.headline
    assert "slider" in result._repr_html_()


def test_a_turn_on_the_spot_is_a_difference(planted):
    def lever(system):
        world = system.create_world(gravity=(0, 0))
        bar = world.create_dynamic_actor(pp.Box(size=(2, 0.1)), angular_velocity=1, name="bar")
        world.create_joint(pp.Revolute(limits=(-0.5, 0.5)), bar, name="hinge")
        return world

    result = compare(lever, "builtin,loose,faithful", seconds=2)
    assert result.actor("bar").odd_backend == "loose"
    angle = result.reading("hinge.angle")
    assert angle.odd_backend == "loose"
    assert angle.values == pytest.approx({"builtin": 0.5, "loose": 2, "faithful": 0.5}, abs=0.03)


def test_a_motor_that_works_harder_is_found_though_nothing_moves_differently(planted):
    def grinder(system):
        world = system.create_world(gravity=(0, -10))
        world.create_static_actor(pp.Box(size=(20, 1)), position=(0, -0.5))
        sled = world.create_dynamic_actor(pp.Box(size=(2, 0.5)), position=(0, 0.25), mass=4)
        rail = world.create_dynamic_actor(position=(0, 0.25), mass=0.4, inertia=1, gravity_scale=0)
        world.create_joint(pp.Prismatic(motor=pp.Motor(speed=1)), rail, name="drive")
        world.create_joint(pp.Prismatic(axis=(0, 1)), rail, sled)
        return world

    result = compare(grinder, "builtin,sticky,faithful", seconds=4)
    assert {actor.verdict for actor in result.actors} == {"agree"}
    assert (result.verdict, result.odd_backend) == ("disagree", "sticky")
    effort = result.reading("mean(drive.motor_effort)").values
    assert effort["sticky"] - effort["builtin"] == pytest.approx(0.2 * 0.5 * 4 * 10, rel=0.05)


def test_pixels_are_judged_as_metres_are(planted):
    def slide(system):
        world = system.create_world(gravity=(0, 981), units_per_meter=100)
        world.create_static_actor(pp.Box(size=(2000, 100)), position=(0, 50))
        world.create_dynamic_actor(pp.Box(size=(100, 50)), position=(0, -25), velocity=(500, 0))
        return world

    result = compare(slide, "builtin,sticky,faithful", seconds=2)
    assert result.odd_backend == "sticky"
    travel, step = 500**2 / (1.2 * 981), 500 / 60
    assert result.tolerance == pytest.approx(0.02 * 75 + 0.01 * travel + step, abs=0.5)
    assert result.engines["builtin"].energy_drift == pytest.approx(-0.5 * 0.5 * 5**2, rel=0.01)


def test_a_long_run_keeps_evenly_spaced_frames_and_its_end(planted, stage):
    result = compare(stage.scene("pendulum"), "builtin,faithful", seconds=2701 / 60)
    assert len(result.times) < 1400
    assert np.diff(result.times)[:-1] == pytest.approx(4 / 60)
    assert result.times[-1] == pytest.approx(2701 / 60)
    assert result.actor("bob").difference == 0


@pytest.mark.parametrize("seconds", [0, 1])
def test_a_scene_where_nothing_moves_agrees(planted, stage, seconds):
    result = compare(stage.scene(), "builtin,faithful", seconds=seconds)
    assert (result.verdict, result.actors) == ("agree", [])
    assert "agree" in str(result)
