"""A world as it is now, ready to draw, and drawn onto a pygame surface."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, ref

import numpy as np

from physplug.api.world import AnyWorld
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.scene import Scene
from physplug.model.vectors import Vec2
from physplug.render.extras import require
from physplug.render.film import Film, Shot
from physplug.render.projection.camera import Camera, FlatCamera, camera_on
from physplug.render.projection.compose import TRAIL_SECONDS, Moment, compose
from physplug.render.projection.marks import Disc, Line, Mark, Size
from physplug.render.sketch.colors import DARK, LIGHT
from physplug.render.sketch.parts import Array, Sketch
from physplug.render.sketch.poses import poses_of
from physplug.render.sketch.sketching import in_pixels, sketch_of
from physplug.render.sketch.visuals import LIVE_TRIANGLES

_CONTACT = (226, 48, 72, 255)
_SPARE_ROWS = 100


class Tracker:
    """Keeps a sketch of a world, made anew only when the world's make-up changes.

    It holds no handles, so it does not keep the world alive.
    """

    scene: Scene[Any]
    sketch: Sketch

    def __init__(self, world: AnyWorld, *, joints: bool = True) -> None:
        self.joints = joints
        self._makeup: _Makeup | None = None
        self._rows: dict[object, int] = {}
        self._history: deque[tuple[float, Array]] = deque()
        moment = self.moment(world)
        still = Film("", self.scene, self.sketch, np.array([moment.time]), moment.poses[None])
        self.shot = Shot.of([still])
        self._followed = None if self.shot.follow is None else self.sketch.names[self.shot.follow]
        self.drift: Array = np.zeros(world.dimensions)
        """How far the actor that the camera follows has come."""

    def moment(self, world: AnyWorld) -> Moment:
        makeup = _Makeup.of(world, self.joints)
        if makeup != self._makeup:
            if not self._extended(world, makeup):
                self.scene = world.to_scene()
                self.sketch = sketch_of(self.scene, joints=self.joints, triangles=LIVE_TRIANGLES)
                self._rows = {actor: row for row, actor in enumerate(makeup.actors)}
            self._makeup = makeup
        state = world.state(interpolated=True)
        *living, at_rest = poses_of(state.positions[None], state.rotations[None], (), np.zeros(1))[
            0
        ]
        poses = np.full((len(self.sketch.fixed), len(at_rest)), np.nan)
        poses[list(self._rows.values())] = np.reshape(living, (-1, len(at_rest)))
        first_zone = len(self.scene.actors)
        poses[first_zone : first_zone + len(world.zones) + 1] = at_rest
        for row, zone in enumerate(world.zones, first_zone):
            followed = 0.0 if zone.follow is None else zone.follow.position
            poses[row, : world.dimensions] = np.add(zone.position, followed)
        return Moment(world.time, poses, self._paths(world.time, poses))

    def _extended(self, world: AnyWorld, makeup: "_Makeup") -> bool:
        """Patch the sketch if only loose actors have come and gone, as a game's bullets do."""
        old, rows = self._makeup, len(self.sketch.fixed) if self._makeup else 0
        if old is None or old.rest != makeup.rest or rows > 2 * len(makeup.actors) + _SPARE_ROWS:
            return False
        if any(old.actors.get(actor, looks) != looks for actor, looks in makeup.actors.items()):
            return False
        newcomers = [actor for actor in world.actors if ref(actor) not in old.actors]
        if any(actor.kind == "static" for actor in newcomers):
            return False
        if newcomers:
            descriptions = [actor.description for actor in newcomers]
            scene = Scene(
                gravity=self.scene.gravity,
                units_per_meter=self.scene.units_per_meter,
                folder=self.scene.folder,
                actors=descriptions,
            )
            self.sketch = self.sketch.with_rows_of(sketch_of(scene, triangles=LIVE_TRIANGLES))
        known = self._rows | {ref(actor): row for row, actor in enumerate(newcomers, rows)}
        self._rows = {actor: known[actor] for actor in makeup.actors}
        return True

    def drift_at(self, moment: Moment) -> Array:
        if self.shot.start is not None:
            for row in self._rows.values():
                if self.sketch.names[row] == self._followed:
                    self.drift = moment.poses[row, : self.sketch.dimensions] - self.shot.start
                    break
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


class _Makeup(NamedTuple):
    actors: dict[object, object]
    """How each looks, by a weak reference to it."""
    rest: object

    @staticmethod
    def of(world: AnyWorld, joints: bool) -> "_Makeup":
        actors: dict[object, object] = {
            ref(actor): (actor.kind, actor.name, [(s.geometry, s.sensor) for s in actor.shapes])
            for actor in world.actors
        }
        links = [(ref(joint), joint.type == "mouse" and joint.point) for joint in world.joints]
        zones = [ref(zone) for zone in world.zones]
        return _Makeup(actors, (joints and links, zones, len(world.affectors)))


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


class Viewport:
    """Between the world and the pixels of a surface, as it was drawn."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera

    def to_world(self, pixel: Sequence[float]) -> Any:
        """The point under a pixel. In 3D, that at the depth of the middle of the view."""
        point = self._camera.point_at(tuple(checks.vec2(pixel, "pixel")))
        return checks.vector(point.tolist(), "The point")

    def to_screen(self, point: Sequence[float]) -> Vec2:
        """The pixel at which a point of the world is drawn."""
        checked = checks.sequence(checks.vector(point, "point"), "point", len(self._camera.up))
        return Vec2(*self._camera.project(np.array([checked]))[0].tolist())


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
) -> Viewport:
    """Draw a world onto a pygame surface, over what is there unless `clear`.

    `window` is the lower and upper corner of the part to show. Without it, a world in pixels is
    drawn 1:1, and any other is fitted to the surface as it stood when first drawn.
    """
    require("Drawing on a surface", "pygame", "PIL")
    import pygame

    from physplug.render.painters.surface import paint

    checks.instance(surface, pygame.Surface, "what a world is drawn on")
    if world not in _trackers or not _trackers[world].scene.actors:
        _trackers[world] = Tracker(world, joints=joints)
    tracker, theme = _trackers[world], DARK if dark else LIGHT
    tracker.joints = joints
    moment = tracker.moment(world)
    width, height = surface.get_size()
    camera = _camera(tracker, moment, (width or 1, height or 1), window)
    if clear:
        surface.fill(theme("background"))
    paint(surface, compose(tracker.sketch, moment, camera, theme))
    if contacts:
        paint(surface, contact_marks(world, camera))
    return Viewport(camera)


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
