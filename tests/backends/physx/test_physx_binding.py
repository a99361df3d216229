"""SAPIEN's habits, none of which may reach the user."""

import gc
import platform
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from pytest import approx

import physplug as pp
import physplug_physx

BALL = pp.Sphere(radius=0.5)


def python(code):
    command = [sys.executable, "-W", "error", "-c", code]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_declaring_the_backend_does_not_import_sapien():
    code = "import sys, physplug_physx as p; p.physplug_backends(); print('sapien' in sys.modules)"
    assert python(code).stdout == "False\n"


@pytest.mark.parametrize(
    ("system_name", "machine", "words"),
    [
        ("Linux", "x86_64", "exactly SAPIEN 3.0.3, and this is SAPIEN 2.2.2"),
        ("Linux", "aarch64", "this is Linux on aarch64"),
        ("Darwin", "x86_64", "this is Darwin on x86_64"),
    ],
)
def test_another_sapien_or_platform_is_refused_by_name(monkeypatch, system_name, machine, words):
    monkeypatch.setitem(sys.modules, "sapien", SimpleNamespace(__version__="2.2.2"))
    monkeypatch.setattr(platform, "system", lambda: system_name)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(ImportError, match=words):
        runpy.run_path(str(Path(physplug_physx.__file__).with_name("pointers.py")))


def test_nothing_is_printed_from_import_to_exit(system):
    done = python(
        "import physplug as pp\n"
        "world = pp.system('physx').create_world(gravity=(0, -10, 0), threads=2)\n"
        "floor = world.create_static_actor(pp.Plane())\n"
        "box = world.create_dynamic_actor(pp.Box((1, 1, 1)), position=(0, 1, 0))\n"
        "box.create_shape(pp.Sphere(2), sensor=True)\n"
        "world.create_joint(pp.Prismatic(axis=(0, 1, 0)), box)\n"
        "for kind in ('movable', 'static', 'dynamic'):\n"
        "    box.change_kind(kind)\n"
        "    world.run(seconds=1)\n"
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_program_that_used_sapien_first_keeps_its_scene_and_settings(system):
    done = python(
        "import warnings; warnings.simplefilter('ignore')\n"
        "import sapien, physplug as pp\n"
        "sapien.physx.set_scene_config(gravity=(1, 2, 3))\n"
        "theirs = sapien.Scene([sapien.physx.PhysxCpuSystem()])\n"
        "world = pp.system('physx').create_world(gravity=(0, -10))\n"
        "ball = world.create_dynamic_actor(pp.Circle(1))\n"
        "world.run(seconds=1); theirs.step()\n"
        "print(round(ball.velocity.y), *sapien.physx.get_scene_config().gravity)\n"
    )
    assert done.stdout.splitlines()[-1:] == ["-10 1.0 2.0 3.0"], done.stderr


def test_a_held_native_joint_does_not_keep_its_actors_from_colliding(world3d):
    world3d.gravity = (0, 0, 0)
    target = world3d.create_dynamic_actor(BALL)
    shot = world3d.create_dynamic_actor(BALL, position=(-2, 0, 0), velocity=(4, 0, 0))
    rope = world3d.create_joint(pp.Rope(length=9), target, shot)
    held = rope.native
    world3d.step()
    rope.destroy()
    world3d.run(seconds=1)
    assert type(held).__name__ == "PhysxDriveComponent"
    assert target.velocity.x == approx(2, abs=0.05)


def test_contacts_can_be_read_straight_after_their_actors_are_freed(world3d):
    floor = world3d.create_static_actor(pp.Plane())
    for _ in range(20):
        balls = [world3d.create_dynamic_actor(BALL, position=(x, 0.5, 0)) for x in range(9)]
        world3d.step()
        while len(balls) > 1:
            balls.pop().destroy()
        assert floor.touching == balls
        balls.pop().destroy()


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="reads memory from /proc")
@pytest.mark.parametrize("stepping", [True, False])
def test_memory_stays_flat(system, stepping):
    def churn(rounds):
        for i in range(rounds):
            if i % 8 == 0:
                gc.collect()
            world = system.create_world(gravity=(0, -10, 0))
            floor = world.create_static_actor(pp.Plane())
            for _ in range(10):
                ball = world.create_dynamic_actor(BALL, position=(0, 0.5, 0))
                world.create_joint(pp.Revolute(), ball)
                shape = floor.create_shape(BALL)
                if stepping:
                    world.step()
                shape.destroy(), ball.destroy()
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    warm = churn(40)
    # One scene that is not freed takes about 1 MB.
    assert churn(40) - warm < 15e6
