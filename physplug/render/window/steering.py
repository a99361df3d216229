"""The keys that drive a world's first avatar."""

import numpy as np
import pygame

from physplug.api.world import AnyWorld
from physplug.render.projection.camera import Camera, OrbitCamera
from physplug.render.sketch.parts import Array

AVATAR_KEYS = {
    "arrows, WASD": "walk",
    "space": "jump",
    "E": "pick up or drop",
    "X": "throw",
}
_RIGHT, _LEFT = {pygame.K_RIGHT, pygame.K_d}, {pygame.K_LEFT, pygame.K_a}
_UP, _DOWN = {pygame.K_UP, pygame.K_w}, {pygame.K_DOWN, pygame.K_s}
_WALK, _THROW = 4.0, 7.0
"""In metres a second."""


class Steering:
    def __init__(self) -> None:
        self.held: set[int] = set()
        self._facing = np.array([1.0, 0.0])
        self._walking = False

    def walk(self, world: AnyWorld, camera: Camera) -> None:
        """While no key is held, the avatar is left to whatever else moves it."""
        wish = np.array([self._axis(_RIGHT, _LEFT), self._axis(_UP, _DOWN)])
        heading = _heading(wish, camera)
        if heading.any():
            self._facing = wish
        if world.avatars and (heading.any() or self._walking):
            world.avatars[0].move(heading * _WALK * world.units_per_meter)
        self._walking = bool(heading.any())

    def press(self, key: int, world: AnyWorld, camera: Camera) -> bool:
        """Whether the key is the avatar's."""
        if not world.avatars:
            return False
        avatar = world.avatars[0]
        if key == pygame.K_SPACE or (key in _UP and world.dimensions == 2):
            avatar.jump()
        elif key == pygame.K_e:
            avatar.drop() if avatar.carried else avatar.take()
        elif key == pygame.K_x:
            aim = _heading(self._facing, camera) + camera.up / 2
            avatar.throw(aim * _THROW * world.units_per_meter)
        else:
            return key in _RIGHT | _LEFT | _UP | _DOWN
        return True

    def _axis(self, forward: set[int], backward: set[int]) -> float:
        return bool(self.held & forward) - bool(self.held & backward)


def _heading(wish: Array, camera: Camera) -> Array:
    """From right and ahead on the screen to a direction over the ground."""
    if not isinstance(camera, OrbitCamera):
        return np.array([wish[0], 0.0])
    right = camera.axes[0]
    heading: Array = wish[0] * right + wish[1] * np.cross(camera.up, right)
    return heading / max(float(np.linalg.norm(heading)), 1.0)
