"""A world as it is now, ready to draw, and drawn onto a pygame surface."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np

from physplug.api.world import AnyWorld
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.scene import Scene
from physplug.render.camera import Camera, FlatCamera, camera_on
from physplug.render.colors import DARK, LIGHT
from physplug.render.compose import TRAIL_SECONDS, Moment, compose
from physplug.render.extras import require
from physplug.render.film import Film, Shot
from physplug.render.marks import Disc, Line, Mark, Size
from physplug.render.poses import poses_of
from physplug.render.sketch import Array, Sketch
from physplug.render.sketching import in_pixels, sketch_of

_CONTACT = (226, 48, 72, 255)


class Tracker:
    """Keeps a sketch of a world, made anew only when the world's make-up changes.

    It holds no handles, so it does not keep the world alive.
    """

    scene: Scene[Any]
    sketch: Sketch

    def __init__(self, world: AnyWorld, *, joints: bool = True) -> None:
        self.joints = joints
        self._makeup: object = None
        self._history: deque[tuple[float, Array]] = deque()
        moment = self.moment(world)
        still = Film("", self.scene, self.sketch, np.array([moment.time]), moment.poses[None])
        self.shot = Shot.of([still])
        self._followed = None if self.shot.follow is None else self.sketch.names[self.shot.follow]
        self.drift: Array = np.zeros(world.dimensions)
        """How far the actor that the camera follows has come."""

    def moment(self, world: AnyWorld) -> Moment:
        makeup = _makeup(world), self.joints
        if makeup != self._makeup:
            self.scene, self._makeup = world.to_scene(), makeup
            self.sketch = sketch_of(self.scene, joints=self.joints)
        state = world.state(interpolated=True)
        poses = poses_of(
            state.positions[None], state.rotations[None], self.scene.zones, np.zeros(1)
        )[0]
        for row, zone in enumerate(world.zones, len(state.actors)):
            followed = 0.0 if zone.follow is None else zone.follow.position
            poses[row, : world.dimensions] = np.add(zone.position, followed)
        return Moment(world.time, poses, self._paths(world.time, poses))

    def drift_at(self, moment: Moment) -> Array:
        if self.shot.start is not None and self._followed in self.sketch.names:
            row = self.sketch.names.index(self._followed)
            self.drift = moment.poses[row, : self.sketch.dimensions] - self.shot.start
        return self.drift

    def _paths(self, time: float, poses: Array) -> list[Array]:
        places = poses[[row for row, _ in self.sketch.trails], : self.sketch.dimensions]
        history = self._history
        if history and (history[-1][0] > time or history[-1][1].shape != places.shape):
            history.clear()
        if not history or history[-1][0] < time:
            history.append((time, places))
        while history[0][0] < time - TRAIL_SECONDS:
            history.popleft()
        return list(np.stack([past for _, past in history], axis=1))


def _makeup(world: AnyWorld) -> object:
    return (
        [
            (ref(actor), actor.kind, actor.name, [(s.geometry, s.sensor) for s in actor.shapes])
            for actor in world.actors
        ],
        [(ref(joint), joint.type == "mouse" and joint.point) for joint in world.joints],
        [ref(zone) for zone in world.zones],
        len(world.affectors),
    )


def contact_marks(world: AnyWorld, camera: Camera) -> Iterator[Mark]:
    contacts = world.contacts
    if not contacts:
        return
    points = np.array([contact.point for contact in contacts])
    normals = np.array([contact.normal for contact in contacts])
    pixel = (
        1 / camera.scale
        if isinstance(camera, FlatCamera)
        else camera.distance / camera.focal_length
    )
    starts, ends = camera.project(points), camera.project(points + normals * 12 * pixel)
    shown = ((starts > 0) & (starts < camera.size)).all(axis=1)
    for start, end in zip(starts[shown].tolist(), ends[shown].tolist(), strict=True):
        yield Line([start, end], _CONTACT)
        yield Disc(start, 2.5, _CONTACT)


_trackers: WeakKeyDictionary[AnyWorld, Tracker] = WeakKeyDictionary()


def draw(
    world: AnyWorld,
    surface: Any,
    *,
    window: Sequence[Sequence[float]] | None = None,
    joints: bool = True,
    contacts: bool = False,
    clear: bool = False,
    dark: bool = False,
) -> None:
    """Draw a world onto a pygame surface, over what is there unless `clear`.

    `window` is the lower and upper corner of the part to show. Without it, a world in pixels is
    drawn 1:1, and any other is fitted to the surface as it stood when first drawn.
    """
    require("Drawing on a surface", "pygame", "PIL")
    import pygame

    from physplug.render.surface import paint

    checks.instance(surface, pygame.Surface, "what a world is drawn on")
    if world not in _trackers or not _trackers[world].scene.actors:
        _trackers[world] = Tracker(world, joints=joints)
    tracker, theme = _trackers[world], DARK if dark else LIGHT
    tracker.joints = joints
    moment = tracker.moment(world)
    if 0 in surface.get_size():
        return
    camera = _camera(tracker, moment, surface.get_size(), window)
    if clear:
        surface.fill(theme("background"))
    paint(surface, compose(tracker.sketch, moment, camera, theme))
    if contacts:
        paint(surface, contact_marks(world, camera))


def _camera(
    tracker: Tracker, moment: Moment, size: Size, window: Sequence[Sequence[float]] | None
) -> Camera:
    up = tracker.sketch.up
    if window is not None:
        box = np.array(checks.corners(window, "window"))
        if box.shape[1] != len(up) or (box[0] == box[1]).all():
            raise InvalidValueError(f"window must be two different corners in {len(up)}D.")
        return camera_on(box, size, up)
    if in_pixels(tracker.scene):
        return FlatCamera(size, np.divide(size, 2), 1.0, up)
    return camera_on(tracker.shot.box + tracker.drift_at(moment), size, up)
