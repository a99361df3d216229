import ctypes
import gc
import math
import os
import subprocess
import sys

import pytest
from pytest import approx

import physplug as pp
from physplug_ode import library


def test_declaring_the_backend_loads_neither_the_shim_nor_ode():
    code = "import sys, physplug_ode as o; o.physplug_backends(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in modules if name.startswith("physplug_ode")] == ["physplug_ode"]


def test_the_environments_own_library_comes_before_condas(tmp_path, monkeypatch):
    files = [tmp_path / place / "libode.so.8" for place in ("env/lib", "env/ode/lib", "conda/lib")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.touch()
    monkeypatch.delenv(library.VARIABLE, raising=False)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "env"))
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    assert list(library.candidates())[:3] == list(map(str, files))


@pytest.mark.parametrize("content", [None, b"not a library", "another library"])
def test_a_named_library_that_is_not_ode_is_reported_and_no_other_is_tried(
    physplug_command, tmp_path, content
):
    path = tmp_path / "libode.so"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content:
        path = library._shim.__file__
    environment = os.environ | {library.VARIABLE: str(path)}
    done = physplug_command("run", "tower", "--backend", "ode", env=environment)
    assert done.returncode == 3
    assert library.VARIABLE in done.stderr
    assert "Traceback" not in done.stderr


def call(name, handle, *numbers):
    ode = library.load()
    real = ctypes.c_float if ode.dCheckConfiguration(b"ODE_single_precision") else ctypes.c_double
    return ode[name](handle, *map(real, numbers))


def test_calls_on_the_native_body_wake_and_move_the_actor(make_world):
    world = make_world((0, 0))
    ball = world.create_dynamic_actor(pp.Circle(radius=0.5), mass=2)
    world.run(seconds=1)
    assert ball.sleeping
    call("dBodySetPosition", ball.native, 0, 5, 0)
    call("dBodySetLinearVel", ball.native, 3, 0, 0)
    call("dBodyAddForce", ball.native, 0, 120, 0)
    world.step()
    assert ball.velocity == approx((3, 1), rel=1e-5)
    assert ball.position == approx((0.05, 5), abs=0.02)


def test_holding_the_native_body_does_not_keep_it_awake(world):
    world.create_static_actor(pp.Box(size=(9, 1)), position=(0, -0.5))
    box = world.create_dynamic_actor(pp.Box(size=(1, 1)), position=(0, 1), rotation=0.3)
    assert box.native
    world.run(seconds=3)
    assert box.sleeping


@pytest.mark.parametrize(
    ("joint", "ode_type"),
    [(pp.Spherical(), 1), (pp.Revolute(), 2), (pp.Prismatic(), 3), (pp.Universal(), 5)],
)
def test_joints_are_odes_own(world3d, joint, ode_type):
    ball = world3d.create_dynamic_actor(pp.Sphere(radius=0.5))
    assert call("dJointGetType", world3d.create_joint(joint, ball).native) == ode_type


def test_a_mass_that_ode_cannot_take_is_refused_and_changes_nothing(world):
    ball = world.create_dynamic_actor(pp.Circle(radius=0.5), mass=2)
    with pytest.raises(pp.InvalidValueError, match="mass"):
        ball.mass = 1e-40
    ball.add_impulse((4, 0))
    assert ball.velocity.x == approx(2)


def test_a_bad_number_inside_odes_step_spares_the_process_and_other_worlds(make_world, stepper):
    doomed, other = make_world((0, 0), stepper), make_world(stepper=stepper)
    ball = doomed.create_dynamic_actor(pp.Circle(radius=0.5), position=(1, 0))
    pin = doomed.create_joint(pp.Revolute(anchor=(0, 0)), ball)
    # No value that physplug takes gets this far.
    call("dJointSetBallAnchor", pin.native, math.nan, 0, 0)
    with pytest.raises(pp.SimulationError):
        doomed.run(steps=5)
    del doomed, ball, pin
    gc.collect()
    ball = other.create_dynamic_actor(pp.Circle(radius=0.5))
    other.run(seconds=1)
    assert ball.velocity.y == approx(-10, rel=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="needs LD_LIBRARY_PATH")
def test_the_version_is_that_of_the_file_that_was_loaded(tmp_path):
    copy = tmp_path / "libode.so.8.9.9"
    copy.write_bytes(library._file_of(library.load()).read_bytes())
    (tmp_path / "libode.so.8").symlink_to(copy)
    assert library.version_of(copy) == copy.name
    (tmp_path / "pkgconfig").mkdir()
    (tmp_path / "pkgconfig/ode.pc").write_text("Name: ode\nVersion: 0.16.99\n")
    variables = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path), library.VARIABLE: "libode.so.8"}
    code = "from physplug_ode import library; print(library.version())"
    version = subprocess.check_output([sys.executable, "-c", code], env=variables, text=True)
    assert version.startswith("0.16.99, ")


def test_static_actor_gets_a_lasting_ode_body_when_it_is_asked_for():
    world = pp.system("ode").create_world(gravity=(0, -10))
    asked, unasked = (world.create_static_actor(pp.Circle(1), position=(x, 0)) for x in (0, 9))
    address = asked.native.value
    assert address
    for actor in (asked, unasked):
        actor.change_kind("dynamic")
    world.run(seconds=1)
    assert asked.native.value == address
    assert [asked.velocity.y, unasked.velocity.y] == pytest.approx([-10, -10])
