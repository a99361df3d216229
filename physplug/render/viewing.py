"""Opening the window, and showing things in a notebook."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import physplug
from physplug.api.world import AnyWorld
from physplug.compare.comparison import Comparison
from physplug.formats import shipped_scenes
from physplug.model.errors import BackendUnavailableError
from physplug.model.scene import Scene
from physplug.recording.recording import Recording
from physplug.render.extras import require
from physplug.render.film import Shot
from physplug.render.html.page import player_page
from physplug.render.html.report import report_page
from physplug.render.painters.svg import escaped
from physplug.render.pictures import checked_size, still_svg
from physplug.render.sources import Loaded, Source, films_of, loaded, title_of
from physplug.render.window.playback import Replay, Run

if TYPE_CHECKING:
    from physplug.render.window.window import Window

_SIZE = (1000, 640)
_FRAME_RATE = 60
_UNSEEN_DRIVERS = ("dummy", "offscreen")


def view(
    source: Source,
    *,
    backend: str | None = None,
    size: Sequence[int] | None = None,
    dark: bool = False,
    paused: bool = False,
) -> None:
    """Run a scene or a world, or play a recording, in a window until it is closed."""
    with opened(source, backend=backend, size=size, dark=dark) as window:
        import pygame

        window.paused, clock = paused, pygame.time.Clock()
        while window.open:
            window.frame(clock.tick(_FRAME_RATE) / 1000)


@contextmanager
def opened(
    source: Source,
    *,
    backend: str | None = None,
    size: Sequence[int] | None = None,
    dark: bool = False,
) -> Iterator["Window"]:
    require("The window", "pygame", "PIL")
    import pygame

    from physplug.render.window.window import Window

    pixels = checked_size(_SIZE if size is None else size)
    playing = _playing(source, backend)
    try:
        try:
            pygame.display.init()
            # With no display, SDL opens a window that nobody sees and nobody can close.
            if pygame.display.get_driver() in _UNSEEN_DRIVERS and not os.getenv("SDL_VIDEODRIVER"):
                raise pygame.error("there is no display")
            window = Window(playing, title_of(source, playing.scene), pixels, dark=dark)
        except pygame.error as error:
            raise BackendUnavailableError(
                f"Cannot open a window: {error}. `physplug render SCENE -o scene.html` needs none."
            ) from None
        yield window
    finally:
        if isinstance(playing, Run):
            playing.release()
        pygame.display.quit()


def _playing(source: Source, backend: str | None) -> Run | Replay:
    subject = loaded(source)
    if isinstance(subject, Recording | Comparison):
        return Replay(films_of(subject, [backend] if backend else [], None)[0])
    if not isinstance(subject, Scene):
        if backend not in (None, subject.backend):
            subject.switch_backend(str(backend))
        return Run(subject)
    world: AnyWorld = physplug.system(backend).create_world(subject)
    if not isinstance(source, str | os.PathLike):
        return Run(world)
    return Run(world, Path(source) if Path(source).is_file() else shipped_scenes().get(str(source)))


def notebook_html(subject: Loaded) -> str:
    """A picture of a world or a scene, the player for a recording, or a comparison's report."""
    if isinstance(subject, Comparison):
        return _framed(report_page(subject), 820)
    films = films_of(subject, (), None)
    film = films[0]
    if isinstance(subject, Recording):
        return _framed(player_page(title_of(subject, film.scene), films, Shot.of(films)), 600)
    count = len(film.scene.actors)
    caption = f"{count:,} actor{'' if count == 1 else 's'}"
    if film.label:
        caption += f" on {film.label}, at {film.times[0]:g} s"
    picture = still_svg(film, 560).replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)
    return f'<figure style="margin:0">{picture}<figcaption>{escaped(caption)}</figcaption></figure>'


def _framed(page: str, height: int) -> str:
    return (
        f'<iframe title="physplug" sandbox="allow-scripts" srcdoc="{escaped(page)}" '
        f'style="width:100%;height:{height}px;border:0"></iframe>'
    )
