import copy
import io
import json
import math
import pickle
import subprocess
import sys
import warnings
import zipfile

import numpy as np
import pytest

import physplug as pp


def busy_world(system):
    """A spinning motor, a pendulum, a zone with wind, a pile and a walking avatar."""
    world = system.create_world(gravity=(0, -10))
    world.create_static_actor(pp.Box((60, 1)), position=(0, -0.5), name="floor")
    wheel = world.create_dynamic_actor(pp.Circle(0.5), position=(-5, 3), name="wheel")
    world.create_joint(pp.Revolute(motor=pp.Motor(speed=15)), wheel, name="motor")
    bob = world.create_dynamic_actor(pp.Circle(0.2), position=(-8, 5), name="bob")
    world.create_joint(
        pp.Distance(anchors=((-10, 5), (-8, 5)), spring=pp.Spring(stiffness=40)), bob
    )
    wood = world.create_material(friction=0.7, name="wood")
    for i in range(4):
        world.create_dynamic_actor(pp.Box((1, 1)), position=(0.1 * i, 0.6 + 1.2 * i), material=wood)
    world.create_dynamic_actor(pp.Circle(0.2), position=(5, 1), velocity=(1, 14), name="shot")
    zone = world.create_zone(pp.Box((8, 40)), position=(7, 0), velocity=(0.2, 0), name="gust")
    world.add_affector(pp.Drag(linear=0.02, wind=(3, 0)), zone=zone)
    world.add_affector(pp.SphericalAcceleration((0, -20), -0.5))
    world.create_avatar(position=(15, 0.91), name="player").move((1, 0))
    world.run(seconds=0.8)
    return world


def numbers(world):
    state = world.state()
    return np.column_stack(
        (state.positions, state.rotations, state.velocities, state.angular_velocities)
    )


def test_restore_revives_the_destroyed_and_ends_the_created(system):
    world = busy_world(system)
    wheel, motor, wood, zone = (
        world.actor("wheel"),
        world.joint("motor"),
        world.material("wood"),
        world.zone("gust"),
    )
    actors, before, angle, snapshot = world.actors, numbers(world), motor.angle, world.snapshot()
    own = wheel.shapes[0].material
    own.friction = wood.friction = 0.1
    wheel.destroy()
    zone.destroy()
    world.actor("bob").change_kind("static").name = "renamed"
    late = world.create_dynamic_actor(pp.Circle(1), position=(0, 20))
    world.gravity = (3, 0)
    world.run(seconds=1)

    world.restore(snapshot)
    assert world.actors == actors
    assert not late.alive
    assert numbers(world) == pytest.approx(before, abs=1e-5)
    assert (world.time, world.gravity) == (pytest.approx(0.8), (0, -10))
    assert motor.angle == pytest.approx(angle, abs=1e-4) and angle > math.tau
    assert (wood.friction, own.friction) == (0.7, 0.5)
    assert wheel.shapes[0].material is own
    assert isinstance(world.actor("bob"), pp.DynamicActor)
    assert world.affectors[0].zone is zone
    world.run(seconds=1)
    assert world.avatar("player").position.x == pytest.approx(16.8, abs=0.1)


def test_snapshots_of_two_branches_keep_their_own_actors(world):
    root = world.snapshot()
    left = world.create_dynamic_actor(pp.Circle(1))
    of_left = world.snapshot()
    world.restore(root)
    right = world.create_static_actor(pp.Box((1, 1)))
    world.restore(of_left)
    assert (left.alive, right.alive, world.actors) == (True, False, (left,))


def test_handlers_follow_a_restore(world):
    world.create_static_actor(pp.Box((10, 1)), position=(0, -0.5))
    ball = world.create_dynamic_actor(pp.Circle(0.5), position=(0, 1))
    snapshot, heard = world.snapshot(), []
    ball.on(pp.ContactBegin, lambda event: (heard.append(world.time), ball.destroy()))
    for _ in range(2):
        world.run(seconds=1)
        assert not ball.alive
        world.restore(snapshot)
    assert heard == pytest.approx([math.sqrt(0.1)] * 2, abs=2 * world.time_step)


@pytest.mark.requires("exact_snapshots")
@pytest.mark.parametrize("route", ["restore", "bytes", "pickle", "deepcopy"])
def test_an_exact_snapshot_goes_on_bit_for_bit(system, route):
    def go_on(world):
        for frame in range(60):
            world.actor("bob").add_force((1, 0))
            world.step(elapsed=0.0231)
            if frame == 20:
                world.actors[4].destroy()
                world.create_dynamic_actor(pp.Circle(0.3), position=(0, 6))
                world.joints[1].length = 1.5
        return numbers(world)

    world = busy_world(system)
    world.actor("shot").add_force((5, 0))
    world.step(elapsed=0.01)
    world.add_forces(np.ones((len(world.actors), 2)))
    snapshot = world.snapshot()
    twin = {
        "restore": lambda: world,
        "bytes": lambda: system.create_world(pp.load_snapshot(snapshot.to_bytes())),
        "pickle": lambda: pickle.loads(pickle.dumps(world)),
        "deepcopy": lambda: copy.deepcopy(world),
    }[route]()
    uninterrupted = go_on(world)
    world.restore(snapshot)
    assert np.array_equal(go_on(twin), uninterrupted)


@pytest.mark.slow
def test_the_domino_tower_goes_on_bit_for_bit_in_another_process(shared, tmp_path):
    world = pp.system("builtin").create_world(pp.load(shared / "scenes/rube/dominotower.json"))
    world.run(steps=100)
    world.snapshot().save(tmp_path / "at100.snapshot")
    at_100 = numbers(world)
    world.run(steps=300)
    program = """
import numpy as np, physplug as pp
world = pp.system("builtin").create_world(pp.load_snapshot("at100.snapshot"))
world.run(steps=400 - world.steps)
s = world.state()
np.save("at400", np.column_stack((s.positions, s.rotations, s.velocities, s.angular_velocities)))
"""
    subprocess.run([sys.executable, "-W", "error", "-c", program], cwd=tmp_path, check=True)
    assert not np.array_equal(at_100, numbers(world))
    assert np.array_equal(np.load(tmp_path / "at400.npy"), numbers(world))


class Counter:
    def __init__(self):
        self.calls = 0

    def __call__(self, _):
        self.calls += 1

    apply = __call__


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_handles_handlers_hooks_and_user_data(system, duplicate):
    world = busy_world(system)
    shot, counters = world.actor("shot"), [Counter() for _ in range(3)]
    shot.user_data = {"me": shot}
    subscription = shot.on(pp.ContactBegin, counters[0], "floor")
    world.after_step(counters[1])
    world.add_affector(counters[2])
    gone = world.create_dynamic_actor(pp.Circle(1), name="gone")
    gone.destroy()
    subscription2, shot2, gone2, counters2 = duplicate((subscription, shot, gone, counters))
    twin = shot2.world
    assert twin is not world and twin.actor("shot") is shot2 is shot2.user_data["me"]
    assert (gone2.alive, gone2.name) == (False, "gone")
    shot2.position, shot2.velocity = (5, 0.5), (0, -3)
    twin.run(steps=15)
    assert [counter.calls for counter in counters2] == [1, 15, 15]
    assert [counter.calls for counter in counters] == [0, 0, 0]
    subscription2.cancel()
    shot2.position, shot2.velocity = (5, 0.5), (0, -3)
    twin.run(steps=15)
    assert shot2.touching
    assert counters2[0].calls == 1


def test_a_stored_snapshot_restores_into_the_world_it_came_from(system):
    world = busy_world(system)
    bob, before, stored = world.actor("bob"), numbers(world), world.snapshot().to_bytes()
    world.actor("wheel").destroy()
    world.run(seconds=1)
    world.restore(pp.load_snapshot(stored))
    assert world.actor("bob") is bob
    assert numbers(world) == pytest.approx(before, abs=1e-5)


def rewritten(stored, change):
    with zipfile.ZipFile(io.BytesIO(stored)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    portable = json.loads(parts["world.json"])
    change(portable)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {**parts, "world.json": json.dumps(portable)}.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_another_engine_or_version_warns_and_restores_the_portable_part(system):
    source = busy_world(pp.system("builtin"))
    stored = rewritten(source.snapshot().to_bytes(), lambda data: data.update(engine="builtin 0.0"))
    with pytest.warns(pp.PhysplugWarning, match="builtin 0.0.*not go on bit for bit"):
        world = system.create_world(pp.load_snapshot(stored))
    assert numbers(world) == pytest.approx(numbers(source), abs=1e-5)
    assert world.joint("motor").angle == pytest.approx(source.joint("motor").angle, abs=1e-4)


def test_an_edit_wins_over_the_engines_own_part():
    world = pp.system("builtin").create_world(gravity=(0, -10))
    world.create_dynamic_actor(pp.Circle(radius=1))
    stored = world.snapshot().to_bytes()
    stored = rewritten(stored, lambda data: data["scene"]["actors"][0].update(position=[7, 0]))
    with pytest.warns(pp.PhysplugWarning, match="edited"):
        world.restore(pp.load_snapshot(stored))
    assert world.actors[0].position == (7, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(version=99), "version 99.*Upgrade"),
        (lambda data: data["ledger"]["actors"].pop(), "damaged"),
        (lambda data: data["ledger"]["actors"][0].__setitem__(0, 10**30), "actors"),
        (lambda data: data["progress"].update(field=[[1, 1], [], [], []]), "told apart"),
        (lambda data: data["progress"].pop("clock"), "clock"),
        (lambda data: data["progress"]["clock"].update(time_step=0), "clock"),
        (lambda data: data["progress"]["clock"].update(time_scale=-1), "time_scale"),
        (lambda data: data["progress"]["forces"][0].update(batches=[[[1], [[1]], [0]]]), "shape"),
    ],
)
def test_a_damaged_or_newer_snapshot_is_refused_with_its_name(tmp_path, change, message):
    path = tmp_path / "save.snapshot"
    path.write_bytes(rewritten(busy_world(pp.system()).snapshot().to_bytes(), change))
    with pytest.raises(pp.FileError, match=f"save.snapshot.*{message}"):
        pp.load_snapshot(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(pp.FileError, match="no snapshot"):
        pp.load_snapshot(path)


class Lift:
    def apply(self, bodies):
        bodies.add_acceleration((0, 10), steady=True)


def stored_with_code():
    world = pp.system().create_world(gravity=(0, -10))
    for x in (0, 50):
        world.create_dynamic_actor(pp.Circle(1), position=(x, 0))
    world.add_affector(Counter())
    world.add_affector(pp.Drag())
    world.add_affector(Lift(), zone=world.create_zone(pp.Circle(9)))
    return world, pp.load_snapshot(world.snapshot().to_bytes())


def test_a_stored_snapshot_names_its_code_and_does_not_go_on_without_it():
    _, snapshot = stored_with_code()
    for each in (snapshot, pp.load_snapshot(snapshot.to_bytes()), copy.deepcopy(snapshot)):
        assert each.missing_affectors == ("Counter", "Lift")
        with pytest.raises(pp.InvalidValueError, match=r"Counter, Lift.*with_affectors"):
            pp.system().create_world(each)
    for wrong in ([Lift()], [None, "lift"]):
        with pytest.raises(pp.InvalidValueError):
            snapshot.with_affectors(*wrong)


def test_supplied_affector_acts_in_its_old_zone_and_none_is_waived():
    _, snapshot = stored_with_code()
    world = pp.system().create_world(snapshot.with_affectors(None, Lift()))
    assert [type(each.affector) for each in world.affectors] == [pp.Drag, Lift]
    world.run(seconds=0.5)
    assert [actor.velocity.y for actor in world.actors] == pytest.approx([0, -5], abs=1e-4)


def test_world_lends_a_stored_snapshot_only_affectors_of_the_same_class():
    world, snapshot = stored_with_code()
    mine = [each.affector for each in world.affectors]
    world.restore(snapshot)
    assert [each.affector for each in world.affectors] == mine
    world.affectors[0].affector = Lift()
    world.step()
    with pytest.raises(pp.InvalidValueError, match="Counter"):
        world.restore(snapshot)
    assert world.steps == 1


def test_snapshot_of_the_first_version_asks_for_affectors_it_did_not_name():
    def first_version(data):
        del data["affector_classes"]
        data["version"] = 1

    world, snapshot = stored_with_code()
    snapshot = pp.load_snapshot(rewritten(snapshot.to_bytes(), first_version))
    assert snapshot.missing_affectors == ("unnamed", "unnamed")
    world.restore(snapshot)
    assert len(pp.system().create_world(snapshot.with_affectors(Counter(), Lift())).affectors) == 3


def test_a_scene_from_a_live_world_keeps_whole_turns_and_moving_zones(system):
    world = busy_world(system)
    twin = system.create_world(world.to_scene())
    assert twin.joint("motor").angle == pytest.approx(world.joint("motor").angle, abs=1e-4)
    assert twin.zone("gust").position == pytest.approx((7.16, 0))


def test_a_world_is_switched_through_all_backends_in_mid_flight(system):
    world = busy_world(system)
    shot, motor, player, landings = (
        world.actor("shot"),
        world.joint("motor"),
        world.avatar("player"),
        [],
    )
    shot.on(pp.ContactBegin, landings.append, "floor")
    reference = copy.deepcopy(system.create_world(world.snapshot()))
    for backend in (b.name for b in pp.backends() if b.available):
        before, angle = numbers(world), motor.angle
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*only approximates")
            world.switch_backend(backend)
        assert world.backend == backend
        assert numbers(world) == pytest.approx(before, abs=1e-5)
        assert motor.angle == pytest.approx(angle, abs=1e-4)
        world.run(steps=6)
        reference.run(steps=6)
        assert shot.velocity == pytest.approx(reference.actor("shot").velocity, abs=0.01)
        assert motor.speed == pytest.approx(15, rel=0.01)
        assert player.actor.velocity.x == pytest.approx(1, abs=0.15)
    shot.position, shot.velocity = (5, 0.5), (0, -3)
    world.run(steps=15)
    assert [event.first for event in landings] == [shot]


def test_a_blow_up_names_the_actor_and_a_restore_ends_it(system):
    world = system.create_world(gravity=(0, 0))
    rocket = world.create_movable_actor(pp.Circle(1), name="rocket")
    snapshot = world.snapshot()
    world._sim.driver.read_bodies = lambda ids: pp.plugin.BodyStates(
        *(np.full(shape, np.nan) for shape in ((1, 2), 1, (1, 2), 1)), np.zeros(1, bool)
    )
    with pytest.raises(pp.SimulationError, match="'rocket'"):
        world.run(steps=1)
    for call in (world.step, lambda: rocket.position, lambda: world.create_static_actor()):
        with pytest.raises(pp.SimulationError, match="until a snapshot is restored"):
            call()
    world.restore(snapshot)
    world.step()
    assert rocket.position == (0, 0)


def test_a_switch_to_a_backend_that_lacks_a_feature_changes_nothing(world3d):
    flat = next(
        (b.name for b in pp.backends() if b.available and 3 not in b.dimensions), None
    ) or pytest.skip("every installed backend runs 3D worlds")
    ball = world3d.create_dynamic_actor(pp.Sphere(1), velocity=(1, 0, 0))
    backend = world3d.backend
    with pytest.raises(pp.UnsupportedFeatureError, match=f"{flat}.*3D.*{backend}"):
        world3d.switch_backend(flat)
    world3d.run(seconds=1)
    assert world3d.backend == backend
    assert ball.position.x == pytest.approx(1, abs=1e-4)


def test_a_restore_that_would_revive_a_hook_where_there_are_none_changes_nothing():
    installed = [b.name for b in pp.backends() if b.available]
    plain = next(
        (name for name in installed if not pp.system(name).supports("pre_contact")), None
    ) or pytest.skip("every installed backend has the pre-contact hook")
    world = pp.system("builtin").create_world()
    ball = world.create_dynamic_actor(pp.Circle(1))
    ball.on(pp.PreContact, print)
    snapshot = world.snapshot()
    ball.destroy()
    world.switch_backend(plain)
    with pytest.raises(pp.UnsupportedFeatureError, match="pre-contact"):
        world.restore(snapshot)
    world.step()
    assert not ball.alive and not world.actors


@pytest.mark.requires("exact_snapshots", "sleep")
def test_an_exact_snapshot_keeps_who_sleeps_and_how_near_the_rest_are_to_it(world):
    world.create_static_actor(pp.Box((20, 1)), position=(0, -0.5))
    for x, y in enumerate((0.5, 1.5, 4)):
        world.create_dynamic_actor(pp.Box((1, 1)), position=(2 * x, y))
    world.run(seconds=0.8)
    twin = copy.deepcopy(world)
    assert world.state().sleeping.tolist() == [False, True, False, False]
    for _ in range(90):
        world.step()
        twin.step()
        assert twin.state().sleeping.tolist() == world.state().sleeping.tolist()
    assert twin.state().sleeping[1:].all()
