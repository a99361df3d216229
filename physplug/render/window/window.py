"""The live window."""

import math
import textwrap
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pygame

from physplug.api.actor import DynamicActor
from physplug.model.errors import PhysplugError
from physplug.render.live import contact_marks
from physplug.render.painters.surface import paint
from physplug.render.projection.camera import Camera, FlatCamera, OrbitCamera, camera_on
from physplug.render.projection.compose import compose
from physplug.render.projection.marks import Area, Disc, Line, Mark, Point, Size, Text
from physplug.render.sketch.colors import DARK, LIGHT
from physplug.render.window.playback import MouseDrag, Replay, Run
from physplug.render.window.steering import AVATAR_KEYS, Steering

_KEYS = {
    "space, P": "pause",
    "N": "one step",
    "R": "restart",
    "B": "next engine (shift: the one before)",
    "C": "contacts",
    "drag": "move a body, or the view",
    "right drag": "pan",
    "wheel, + -": "zoom",
    "F": "fit",
    "T": "light or dark",
    "Esc": "close",
}
_NOTICE_SECONDS = 3.0
_BAR = 30


class Window:
    """Call `frame` while `open`."""

    def __init__(self, playing: Run | Replay, title: str, size: Size, *, dark: bool) -> None:
        self.playing = playing
        self.open, self.paused, self.contacts, self.help, self.dark = (
            True,
            False,
            False,
            False,
            dark,
        )
        self.notice, self._notice_until = "", 0.0
        self._dragging: int | None = None
        self._pointer: Point = (0, 0)
        self._drag_depth = 0.0
        self._steering = Steering()
        self.surface = pygame.display.set_mode(size, pygame.RESIZABLE)
        pygame.display.set_caption(
            f"{title} - physplug".encode(errors="replace").decode().replace("\0", "")
        )
        self._fit()

    def frame(self, elapsed: float) -> None:
        """Take the input, let `elapsed` seconds pass, and paint."""
        for event in pygame.event.get():
            try:
                self._handle(event)
            except PhysplugError as error:
                self._say(str(error), 2 * _NOTICE_SECONDS)
        if isinstance(self.playing, Run):
            self._reload(self.playing)
        try:
            self._advance(elapsed)
        except PhysplugError as error:
            self.paused = True
            self._say(f"{error} R restarts.", math.inf)
        self._paint()
        pygame.display.flip()

    def _say(self, notice: str, seconds: float = _NOTICE_SECONDS) -> None:
        self.notice, self._notice_until = notice, time.monotonic() + seconds

    def _fit(self) -> None:
        shot = self.playing.shot
        self._drift = self.playing.drift_at(self.playing.moment())
        self.camera: Camera = camera_on(shot.box + self._drift, self.surface.get_size(), shot.up)
        self.camera = self.camera.zoomed(0.92, np.divide(self.camera.size, 2).tolist())

    def _reload(self, run: Run) -> None:
        before = run.shot
        try:
            if not run.reload_if_changed():
                return
        except PhysplugError as error:
            self._say(str(error), math.inf)
            return
        self._say("Reloaded.")
        if not np.array_equal(before.up, run.shot.up) or run.shot.follow is not None:
            self._fit()

    def _advance(self, elapsed: float) -> None:
        playing = self.playing
        if isinstance(playing, Run):
            self._steering.walk(playing.world, self.camera)
            if playing.drag and not playing.drag.actor.alive:
                playing.release()
            if playing.drag:
                playing.drag.goal = self._under_pointer()
                if self.paused:
                    playing.drag.carry()
        if not self.paused:
            playing.advance(elapsed)

    # Input

    def _handle(self, event: pygame.event.Event) -> None:
        match event.type:
            case pygame.QUIT:
                self.open = False
            case pygame.KEYDOWN:
                self._steering.held.add(event.key)
                self._press(event.key, -1 if event.mod & pygame.KMOD_SHIFT else 1)
            case pygame.KEYUP:
                self._steering.held.discard(event.key)
            case pygame.MOUSEWHEEL:
                self.camera = self.camera.zoomed(1.15**event.y, self._pointer)
            case pygame.MOUSEBUTTONDOWN if event.button <= pygame.BUTTON_RIGHT:
                self._pointer = event.pos
                if event.button != pygame.BUTTON_LEFT or not self._grab():
                    self._dragging = event.button
            case pygame.MOUSEBUTTONUP if event.button <= pygame.BUTTON_RIGHT:
                self._dragging = None
                if isinstance(self.playing, Run):
                    self.playing.release()
            case pygame.MOUSEMOTION:
                self._move(event.pos)

    def _press(self, key: int, direction: int) -> None:
        playing, middle = self.playing, np.divide(self.camera.size, 2).tolist()
        if isinstance(playing, Run) and self._steering.press(key, playing.world, self.camera):
            return
        match key:
            case pygame.K_ESCAPE | pygame.K_q:
                self.open = False
            case pygame.K_SPACE | pygame.K_p:
                self.paused = not self.paused
            case pygame.K_n | pygame.K_PERIOD | pygame.K_RIGHT | pygame.K_LEFT:
                self.paused = True
                playing.step(-1 if key == pygame.K_LEFT else 1)
            case pygame.K_r:
                playing.restart()
                self._say("")
            case pygame.K_b | pygame.K_TAB if isinstance(playing, Run):
                passed = ", ".join(playing.switch_backend(direction))
                self._say(f"Now on {playing.label}." + (passed and f" Passed over: {passed}."))
            case pygame.K_c if isinstance(playing, Run):
                self.contacts = not self.contacts
            case pygame.K_b | pygame.K_TAB | pygame.K_c:
                self._say("A recording has no engine to switch and no contacts.")
            case pygame.K_PLUS | pygame.K_EQUALS | pygame.K_KP_PLUS:
                self.camera = self.camera.zoomed(1.25, middle)
            case pygame.K_MINUS | pygame.K_KP_MINUS:
                self.camera = self.camera.zoomed(1 / 1.25, middle)
            case pygame.K_f:
                self._fit()
            case pygame.K_t:
                self.dark = not self.dark
            case pygame.K_h | pygame.K_F1:
                self.help = not self.help

    def _move(self, pointer: Point) -> None:
        x, y = pointer[0] - self._pointer[0], pointer[1] - self._pointer[1]
        self._pointer = pointer
        if self._dragging == pygame.BUTTON_LEFT and isinstance(self.camera, OrbitCamera):
            self.camera = self.camera.orbited(-0.4 * x, 0.4 * y)
        elif self._dragging:
            self.camera = self.camera.panned((x, y))

    def _under_pointer(self) -> np.ndarray:
        if isinstance(self.camera, FlatCamera):
            return self.camera.point_at(self._pointer)
        return self.camera.point_at(self._pointer, self._drag_depth)

    def _grab(self) -> bool:
        if not isinstance(run := self.playing, Run):
            return False
        if isinstance(camera := self.camera, FlatCamera):
            point, reach = camera.point_at(self._pointer), 3 / camera.scale
            shapes = run.world.shapes_at(point) or run.world.shapes_in_box(
                point - reach, point + reach
            )
            actors = [shape.actor for shape in reversed(shapes)]
        elif hit := run.world.ray_cast(
            camera.eye, camera.point_at(self._pointer, 20 * camera.distance)
        ):
            point, actors = np.array(hit.point), [hit.actor]
            self._drag_depth = float(camera.seen(point[None])[0, 2])
        else:
            return False
        for actor in actors:
            if isinstance(actor, DynamicActor):
                run.release()
                run.drag = MouseDrag(actor, point)
                return True
        return False

    # Output

    def _paint(self) -> None:
        playing, theme = self.playing, DARK if self.dark else LIGHT
        self.surface = pygame.display.get_surface() or self.surface
        moment = playing.moment()
        # The camera eases after what it follows, so that a jump does not jolt the picture.
        moved = (playing.drift_at(moment) - self._drift) * 0.15
        self._drift = self._drift + moved
        size = max(self.surface.width, 1), max(self.surface.height, 1)
        self.camera = replace(self.camera, size=size, target=self.camera.target + moved)
        self.surface.fill(theme("background"))
        marks = compose(playing.sketch, moment, self.camera, theme)
        if isinstance(playing, Run):
            try:
                marks += self._run_marks(playing)
            except PhysplugError as error:
                self.contacts = False
                self._say(str(error))
        paint(self.surface, [*marks, *self._status(moment.time), *self._help()])

    def _run_marks(self, run: Run) -> Iterator[Mark]:
        if self.contacts:
            yield from contact_marks(run.world, self.camera)
        if run.drag and run.drag.actor.alive:
            ink = (DARK if self.dark else LIGHT)("ink")
            held = np.clip(self.camera.project(run.drag.point[None])[0], -1e4, 1e4).tolist()
            yield Line([held, self._pointer], ink)
            yield Disc(held, 3.0, ink)

    def _status(self, now: float) -> Iterator[Mark]:
        theme, (width, height) = DARK if self.dark else LIGHT, self.camera.size
        yield Area(_rectangle(0, 0, width, _BAR), (*theme("background")[:3], 215))
        yield Text(self.playing.label, (12, _BAR / 2), 16, theme("ink"), align=0)
        state = f"{now:.2f} s" + (", paused" if self.paused else "")
        yield Text(state, (width / 2 - 24, _BAR / 2), 14, theme("faint"), align=0)
        yield Text("H for keys", (width - 12, _BAR / 2), 14, theme("faint"), align=1)
        if self.notice and time.monotonic() < self._notice_until:
            lines = textwrap.wrap(self.notice, max(width // 8, 10), max_lines=4)
            top = height - 20 * len(lines) - 12
            yield Area(_rectangle(0, top, width, height), theme("ink"))
            for i, line in enumerate(lines):
                yield Text(line, (12, top + 16 + 20 * i), 14, theme("background"), align=0)

    def _help(self) -> Iterator[Mark]:
        if not self.help:
            return
        theme, keys = DARK if self.dark else LIGHT, dict(_KEYS)
        if isinstance(self.playing, Run) and self.playing.world.avatars:
            keys = AVATAR_KEYS | {"P": keys.pop("space, P")} | keys
        frame = _rectangle(12, _BAR + 8, 380, _BAR + 24 + 22 * len(keys))
        yield Area(frame, theme("background"), theme("ground-edge"))
        for i, (key, action) in enumerate(keys.items()):
            yield Text(key, (116, _BAR + 27 + 22 * i), 14, theme("ink"), align=1)
            yield Text(action, (130, _BAR + 27 + 22 * i), 14, theme("faint"), align=0)


def _rectangle(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
