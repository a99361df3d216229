"""The examples run unchanged. The games are played through pygame's keyboard, with no display."""

import re
import runpy
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

import physplug as pp

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FRAME_MILLISECONDS = 33
BELLY = pp.Vec2(28, -20)  # from the lower left corner of the platformer's hero


class Player:
    """Runs a game. Its script is a generator, which is resumed after each frame."""

    def __init__(self, pygame, monkeypatch):
        self.pygame, self.monkeypatch = pygame, monkeypatch
        self.held, self.game, self.frames = defaultdict(bool), SimpleNamespace(), 0

    def play(self, example, script):
        pygame, moves = self.pygame, script(self.game)

        def flip():
            self.frames += 1
            if next(moves, "done") == "done":
                pygame.event.post(pygame.event.Event(pygame.QUIT))

        clock = SimpleNamespace(tick=lambda rate: FRAME_MILLISECONDS)
        self.monkeypatch.setattr(pygame.time, "Clock", lambda: clock)
        self.monkeypatch.setattr(pygame.key, "get_pressed", lambda: self.held)
        self.monkeypatch.setattr(pygame.display, "flip", flip)
        path = EXAMPLES / example
        self.game.__file__ = str(path)
        exec(compile(path.read_text(encoding="utf-8"), path, "exec"), vars(self.game))
        return self.game

    def steer(self, direction):
        self.held[self.pygame.K_LEFT], self.held[self.pygame.K_RIGHT] = direction < 0, direction > 0

    def press(self, key):
        self.pygame.event.post(self.pygame.event.Event(self.pygame.KEYDOWN, key=key))

    def until(self, done, direction=0, seconds=10):
        self.steer(direction)
        for _ in range(seconds * 1000 // FRAME_MILLISECONDS):
            if done():
                return
            yield
        pytest.fail(f"It did not happen by frame {self.frames}.")

    def color_at(self, point):
        return "#{:02x}{:02x}{:02x}".format(*self.game.screen.get_at([round(c) for c in point]))


@pytest.fixture
def user(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    pygame = pytest.importorskip("pygame")
    yield Player(pygame, monkeypatch)
    pygame.quit()


@pytest.mark.requires("chains", "sensors", "contact_events")
@pytest.mark.slow("box2d", "box2d3", "ode", "physx", "rapier")
def test_the_platformer_can_be_won(user, backend, monkeypatch):
    pytest.importorskip("pytiled_parser")
    monkeypatch.setenv("PHYSPLUG_BACKEND", backend)
    jump, take = user.pygame.K_SPACE, user.pygame.K_e

    def script(game):
        def past(x):
            return user.until(lambda: (game.player.position + BELLY).x > x, direction=1)

        assert user.color_at(game.player.position + BELLY) == "#ee7c5b"
        yield from past(465)
        user.press(jump)
        yield from past(640)
        assert game.coins == 2
        yield from user.until(lambda: game.ferry.position.x < 680)
        yield from past(715)
        yield from user.until(lambda: game.ferry.position.x > 872)
        assert game.player.ground is game.ferry
        yield from past(1020)
        user.press(jump)
        yield from past(1040)
        yield from user.until(lambda: game.player.on_ground)
        yield from past(1105)
        user.press(take)
        yield from past(1280)
        yield from user.until(lambda: abs(game.crate.velocity.x) < 1)
        assert game.player.carried is game.crate and not game.won
        user.press(take)
        yield from user.until(lambda: game.won)
        assert user.color_at(game.player.position + BELLY - (game.left, 0)) == "#ee7c5b"

    game = user.play("platformer.py", script)
    assert (game.world.backend, game.coins, game.won) == (backend, 0, True)


def test_a_fall_in_the_platformer_starts_again(user):
    pytest.importorskip("pytiled_parser")

    def script(game):
        yield from user.until(lambda: game.player.position.x > 480, direction=1)
        yield from user.until(lambda: game.player.position.y > game.HEIGHT)
        yield from user.until(lambda: game.player.on_ground)

    game = user.play("platformer.py", script)
    assert game.player.position.x == pytest.approx(game.homes[game.player.actor].x, abs=1)


@pytest.mark.requires("chains", "contact_events")
def test_breakout_loses_bricks_while_the_paddle_follows_the_ball(user, backend, monkeypatch):
    monkeypatch.setenv("PHYSPLUG_BACKEND", backend)

    def script(game):
        assert user.color_at((58, 90)) == game.COLORS[0]
        user.held[user.pygame.K_SPACE] = True
        while game.bricks > 36 and game.world.time < 12:
            miss = game.ball.position.x - game.paddle.position.x
            user.steer(miss if abs(miss) > 20 else 0)
            yield

    game = user.play("breakout.py", script)
    assert (game.world.backend, game.lives) == (backend, 3)
    assert game.bricks <= 36


def test_breakout_is_lost_by_leaving_the_paddle_in_a_corner(user):
    def script(game):
        user.held[user.pygame.K_SPACE] = True
        yield from user.until(lambda: not game.lives, direction=-1, seconds=30)

    assert user.play("breakout.py", script).status == "Game over"


@pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")
def test_the_orbits_keep_keplers_law_on_every_engine(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "orbits.py"))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    years = {name: [float(year) for year in years] for name, *years in rows}
    kepler = years.pop("Kepler")
    assert list(years) == [b.name for b in pp.backends() if b.available and 2 in b.dimensions]
    assert years == {name: pytest.approx(kepler, rel=0.02) for name in years}
    assert "<svg" in (tmp_path / "orbits.svg").read_text(encoding="utf-8")


def test_peers_that_roll_back_end_as_one_that_never_had_to(capsys):
    runpy.run_path(str(EXAMPLES / "rollback.py"))
    rollbacks, states = zip(
        *re.findall(r"(\d+) rollbacks, state (\w+)", capsys.readouterr().out), strict=True
    )
    # Each joystick changes 15 times.
    assert rollbacks == ("15", "15", "0")
    assert len(set(states)) == 1
