"""What the runtime promises a backend: `prepare`, `check`, and defaults that refuse."""

import dataclasses

import pytest

import physplug as pp
from physplug.discovery.registry import ready_backend
from physplug.plugin import NATIVE, Driver, SpatialIndex, approximate
from physplug_builtin.planar import PlanarDriver

BUILTIN, _ = ready_backend("builtin")


class Still(Driver):
    """All that a driver must have."""

    def __init__(self, world):
        self.states = {}

    def add_body(self, body, spec, state):
        self.states[body] = state

    def add_shape(self, shape, body, spec):
        pass

    def step(self, dt):
        pass

    def pose(self, body):
        return self.states[body][:2]

    def velocity(self, body):
        return self.states[body][2:4]


def test_method_that_a_driver_leaves_out_is_refused_by_name():
    features = {2: {"revolute_joint": NATIVE}}
    backend = dataclasses.replace(BUILTIN, create_driver=Still, features=features)
    world = pp.system(backend).create_world()
    ball = world.create_dynamic_actor(pp.Circle(1), position=(1, 2))
    with pytest.raises(pp.UnsupportedFeatureError, match="Still has no add_joint"):
        world.create_joint(pp.Revolute(), ball)
    world.run(steps=2)
    assert (world.joints, ball.position, ball.sleeping) == ((), (1, 2), False)


def compiling(log, **options):
    class Compiling(PlanarDriver, SpatialIndex):
        def shapes_near_box(self, lower, upper):
            return ()

        def prepare(self):
            log.append("prepare")
            if "refuse" in log:
                log.remove("refuse")
                raise pp.UnsupportedFeatureError("It does not compile.")

    world = pp.system(dataclasses.replace(BUILTIN, create_driver=Compiling)).create_world(**options)
    log.clear()
    return world


@pytest.mark.parametrize("units_per_meter", [1, 50])
@pytest.mark.parametrize(
    "need",
    [
        lambda world: world.step(),
        lambda world: world.run(steps=9),
        lambda world: world.ray_cast((-9, 0), (9, 0)),
        lambda world: world.shapes_at((0, 0)),
        lambda world: world.native,
        lambda world: world.snapshot(),
    ],
)
def test_batch_of_changes_is_prepared_once_and_only_when_needed(need, units_per_meter):
    log = []
    world = compiling(log, units_per_meter=units_per_meter)
    for _ in range(2):
        balls = [world.create_dynamic_actor(pp.Circle(1), position=(3 * i, 0)) for i in range(3)]
        world.create_joint(pp.Revolute(), *balls[:2])
        balls[2].velocity = balls[1].position
        assert log == []
        need(world)
        balls[0].position = (0, 1)
        need(world)
        assert log == ["prepare"]
        log.clear()


def test_prepare_that_refuses_takes_no_step_and_is_tried_again():
    log = []
    world = compiling(log)
    world.create_dynamic_actor(pp.Circle(1))
    log.append("refuse")
    with pytest.raises(pp.UnsupportedFeatureError):
        world.step()
    assert world.steps == 0
    world.step()
    assert (world.steps, log) == (1, ["prepare", "prepare"])


def test_check_judges_a_scene_a_snapshot_and_a_world_that_has_grown():
    asked = []

    def check(scene):
        asked.append(scene)
        return "it has room for one joint" if len(scene.joints) > 1 else None

    system = pp.system(dataclasses.replace(BUILTIN, check=check))
    world = system.create_world()
    ball = world.create_dynamic_actor(pp.Circle(1))
    hinge = world.create_joint(pp.Revolute(motor=pp.Motor(1, 1)), ball)
    for speed in range(3):
        hinge.motor_speed = speed
        world.step()
    assert len(asked) == 2
    extra = world.create_joint(pp.Weld(), ball)
    for refused in (
        world.step,
        lambda: system.create_world(world.to_scene()),
        lambda: system.create_world(world.snapshot()),
    ):
        with pytest.raises(pp.UnsupportedFeatureError, match="this scene: it has room for one"):
            refused()
    extra.destroy()
    world.step()
    assert world.steps == 4


@pytest.mark.parametrize("bound", [0, -1, float("inf"), float("nan")])
def test_bound_that_holds_nothing_is_refused(bound):
    with pytest.raises(pp.InvalidValueError, match="bound"):
        approximate("how", bound)
