"""The window, driven through pygame's own event queue."""

import contextlib
import os

import numpy as np
import pytest

import physplug as pp
from physplug import render
from physplug.compare import record
from physplug.render.viewing import opened

SCENE = """
physplug = 1
gravity = [0, -10]
window = [[-4, -1], [4, 5]]

[[actors]]
kind = "static"
position = [0, -0.5]
shapes = [{ type = "box", size = [20, 1] }]

[[actors]]
name = "box"
position = [0, 0.5]
style = { fill = "red" }
shapes = [{ type = "box", size = [1, 1] }]
"""


class User:
    def __init__(self, pygame, window):
        self.pygame, self.window = pygame, window

    @property
    def world(self):
        return self.window.playing.world

    def wait(self, seconds):
        for _ in range(max(round(20 * seconds), 1)):
            self.window.frame(min(seconds, 1 / 20))

    def send(self, kind, **fields):
        self.pygame.event.post(self.pygame.event.Event(getattr(self.pygame, kind), fields))
        self.wait(0)

    def press(self, name, hold=0):
        key = self.pygame.key.key_code(name)
        self.send("KEYDOWN", key=key, mod=0)
        self.wait(hold)
        self.send("KEYUP", key=key, mod=0)

    def drag(self, start, end, button=1, hold=0):
        self.send("MOUSEBUTTONDOWN", pos=start, button=button)
        self.send("MOUSEMOTION", pos=end)
        self.wait(hold)
        self.send("MOUSEBUTTONUP", pos=end, button=button)

    def pixel(self, *point):
        return tuple(self.window.camera.project(np.array([point]))[0])

    def sees(self):
        return self.pygame.surfarray.array3d(self.window.surface).swapaxes(0, 1).astype(int)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "scene.toml").write_text(SCENE)
    return tmp_path / "scene.toml"


@pytest.fixture
def use(pygame):
    with contextlib.ExitStack() as stack:
        yield lambda source, **options: User(
            pygame, stack.enter_context(opened(source, size=(400, 300), **options))
        )


def test_pause_step_and_restart(use, file):
    user = use(file)
    user.wait(0.5)
    assert user.world.time == pytest.approx(0.5, abs=1 / 59)
    user.press("space")
    steps = user.world.steps
    user.wait(0.5)
    user.press("n")
    assert user.world.steps == steps + 1
    user.press("r")
    assert user.world.time == 0


def test_a_body_is_dragged_and_dropped(use, file, backend):
    user = use(file, backend=backend)
    user.drag(user.pixel(0, 0.5), user.pixel(2, 3), hold=1)
    assert user.world.actor("box").position == pytest.approx((2, 3), abs=0.05)
    user.wait(1)
    assert user.world.actor("box").position == pytest.approx((2, 0.5), abs=0.05)


def test_in_3d_a_body_is_dragged_and_the_camera_orbits(use, backend3d):
    ball = pp.ActorDef(name="ball", shapes=[pp.ShapeDef(pp.Sphere(0.3))])
    scene = pp.Scene(gravity=(0, 0, 0), actors=[ball], window=((-3, -3, -3), (3, 3, 3)))
    user = use(scene, backend=backend3d)
    nearest = 0.3 * pp.Vec3(*user.window.camera.eye).normalized()
    user.drag((200, 150), (260, 100), hold=1)
    assert user.pixel(*user.world.actor("ball").to_world(nearest)) == pytest.approx(
        (260, 100), abs=2
    )
    before = user.sees()
    user.drag((50, 200), (150, 200))
    assert user.window.camera.azimuth == 30 - 40
    assert (user.sees()[40:] != before[40:]).any()


def test_a_body_is_moved_while_paused(use, file):
    user = use(file)
    user.press("p")
    user.drag(user.pixel(0.2, 0.5), user.pixel(-1.8, 2))
    assert user.world.actor("box").position == pytest.approx((-2, 2))


def test_pan_zoom_and_fit(use, file, where):
    user = use(file)
    user.wait(0)
    x, y, area = where(user.sees(), (255, 0, 0))
    user.drag((20, 60), (70, 40))
    assert where(user.sees(), (255, 0, 0))[:2] == pytest.approx((x + 50, y - 20), abs=1)
    user.send("MOUSEMOTION", pos=(x + 50, y - 20))
    user.send("MOUSEWHEEL", y=3)
    *middle, larger = where(user.sees(), (255, 0, 0))
    assert middle == pytest.approx((x + 50, y - 20), abs=1.5)
    assert larger == pytest.approx(area * 1.15**6, rel=0.1)
    user.press("f")
    assert where(user.sees(), (255, 0, 0)) == (x, y, area)


def test_contacts_help_and_theme_show_on_a_key(use, file, where):
    user = use(file)
    user.wait(0.1)
    user.press("c")
    assert where(user.sees(), (226, 48, 72))[1] == pytest.approx(user.pixel(0, 0)[1], abs=4)
    plain = user.sees()
    user.press("h")
    assert (user.sees() != plain).any()
    user.press("t")
    assert user.sees()[100, 395].max() < 50


def test_b_goes_round_the_engines_in_mid_flight(use, file):
    others = {info.name for info in pp.backends() if info.available} - {"builtin"}
    user = use(file, backend="builtin")
    box = user.world.actor("box")
    box.velocity, seen = (0, 20), set()
    for _ in range(len(others) + 1):
        user.press("b")
        seen.add(user.world.backend)
        user.wait(0.1)
    assert seen == others | {"builtin"}
    assert box.velocity.y == pytest.approx(20 - 10 * user.world.time, abs=0.01)


def test_the_file_is_reloaded_and_a_broken_one_is_survived(use, file):
    user = use(file)
    file.write_text(SCENE.replace("[0, 0.5]", "[0, 0.5"))
    user.wait(0.1)
    assert "scene.toml" in user.window.notice
    assert user.world.time > 0
    file.write_text(SCENE.replace("[0, 0.5]", "[2.25, 0.5]"))
    user.wait(0.1)
    assert user.world.actor("box").position.x == pytest.approx(2.25, abs=1e-3)


def test_an_avatar_walks_jumps_and_carries(use):
    user = use("platforms")
    avatar = user.world.avatar("player")
    user.wait(0.7)
    user.press("left", hold=0.4)
    assert -1.7 < avatar.position.x < -0.8
    standing = avatar.position.y
    user.press("space", hold=0.3)
    assert avatar.position.y > standing + 0.5
    user.wait(1)
    crate = user.world.actor("crate")
    crate.position = avatar.position - (0.7, 0)
    user.press("e")
    assert avatar.carried is crate
    user.press("x")
    assert avatar.carried is None
    assert crate.velocity.x < -5


def test_a_blow_up_pauses_and_can_be_restarted(use, file):
    user = use(file)

    def blow_up(world):
        raise pp.SimulationError("It blew up.")

    hook = user.world.after_step(blow_up)
    user.wait(0.1)
    assert user.window.paused
    assert "R restarts" in user.window.notice
    hook.cancel()
    user.press("r")
    assert user.world.time == 0


def test_a_recording_plays_and_steps_back(use, file, where):
    world = pp.system("builtin").create_world(pp.load(file))
    world.actor("box").position = (0, 4)
    user = use(record(world, seconds=1))
    user.wait(0.5)
    assert where(user.sees(), (255, 0, 0))[:2] == pytest.approx(user.pixel(0, 2.75), abs=2)
    user.press("left")
    assert user.window.playing.moment().time == pytest.approx(0.5 - 1 / 60)


def test_view_returns_when_the_window_is_closed(pygame, file):
    world = pp.system("builtin").create_world(pp.load(file))
    world.after_step(
        lambda world: world.steps == 3 and pygame.event.post(pygame.event.Event(pygame.QUIT))
    )
    render.view(world, size=(200, 150))
    assert world.steps >= 3
    assert not pygame.display.get_init()


def test_a_window_that_cannot_open_says_what_else_to_do(pygame, physplug_command):
    done = physplug_command("view", "tower", env=os.environ | {"SDL_VIDEODRIVER": "absent"})
    assert (done.returncode, done.stdout) == (3, "")
    assert "physplug render" in done.stderr
