import math
import random
from pathlib import Path

import pytest

import physplug as pp
from physplug.discovery import registry


@pytest.fixture
def planted(tmp_path, monkeypatch):
    """Installs the backends of planted_faults.py, here and in the processes started from here."""
    yield from _plant(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def planted_for_module(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        yield from _plant(tmp_path_factory.mktemp("planted"), monkeypatch)


def _plant(folder, monkeypatch):
    record = folder / "plugins" / "planted-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: planted\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[physplug]\nplanted = planted_faults\n")
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.syspath_prepend(Path(__file__).parent / "planted")
    caches = registry._plugins, registry._declarations
    for cache in caches:
        cache.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


class Stage:
    """A floor, on which each part has a place of its own."""

    def __init__(self):
        self.world = pp.system("builtin").create_world(gravity=(0, -9.81))
        self.world.create_static_actor(
            pp.Box(size=(200, 1)), position=(0, -0.5), restitution=0.0, name="floor"
        )

    def scene(self, *parts):
        for part in parts:
            getattr(self, part)()
        return self.world.to_scene()

    def projectile(self):
        self.world.create_dynamic_actor(
            pp.Circle(radius=0.1), position=(150, 0), velocity=(10, 15), name="shot"
        )

    def slider(self):
        self.world.create_dynamic_actor(
            pp.Box(size=(1, 0.5)), position=(0, 0.25), velocity=(5, 0), name="slider"
        )

    def bouncer(self):
        self.world.create_dynamic_actor(
            pp.Circle(radius=0.2), position=(10, 2.2), restitution=0.8, name="bouncer"
        )

    def arm(self):
        arm = self.world.create_dynamic_actor(pp.Box(size=(2, 0.1)), position=(21, 5), name="arm")
        self.world.create_joint(
            pp.Revolute(anchor=(20, 5), limits=(-0.5, 0.5)), arm, name="shoulder"
        )

    def pendulum(self):
        self._hang(pp.Vec2(30, 5), None, 2, 0.3, "bob")

    def double_pendulum(self):
        upper = self._hang(pp.Vec2(40, 5), None, 1, 2.5, "upper")
        self._hang(upper.position, upper, 1, 3.0, "lower")

    def _hang(self, pivot, holder, length, angle, name):
        position = pivot + pp.Vec2(math.sin(angle), -math.cos(angle)) * length
        bob = self.world.create_dynamic_actor(pp.Circle(radius=0.1), position=position, name=name)
        self.world.create_joint(pp.Revolute(anchor=pivot), holder, bob)
        return bob

    def heap(self):
        dice = random.Random(2)
        for index in range(24):
            row, column = divmod(index, 3)
            self.world.create_dynamic_actor(
                pp.Box(size=(0.4, 0.3)),
                position=(-60 + 0.6 * column + dice.uniform(-0.08, 0.08), 0.6 + 0.7 * row),
                rotation=dice.uniform(0, 3),
                name="brick",
            )

    def pile(self):
        dice = random.Random(1)
        for x in (-33, -27):
            self.world.create_static_actor(pp.Box(size=(0.5, 40)), position=(x, 20))
        for index in range(200):
            row, column = divmod(index, 10)
            position = -32.2 + 0.48 * column + dice.uniform(-0.04, 0.04), 0.7 + 0.48 * row
            self.world.create_dynamic_actor(pp.Circle(radius=0.2), position=position, name="ball")


@pytest.fixture
def stage():
    return Stage()
