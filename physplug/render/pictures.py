"""Files of pictures: PNG, SVG, GIF and the HTML player."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from physplug.compare.comparison import Comparison
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.limits import MAX_GIF_PIXELS, MAX_PICTURE_SIDE
from physplug.output.files import replacing
from physplug.recording.recording import Recording
from physplug.render.extras import require
from physplug.render.film import Film, Shot
from physplug.render.html.page import player_page
from physplug.render.painters.svg import svg_of
from physplug.render.projection.compose import compose
from physplug.render.projection.marks import Panel, Picture, Size, Text
from physplug.render.sketch.colors import DARK, LIGHT, Theme
from physplug.render.sources import Source, count_of, films_of, length_of, loaded, title_of

SUFFIXES = (".png", ".svg", ".gif", ".html")
_ANIMATION_SECONDS = 5.0
_WIDTH, _GAP = 800, 2
_WIDEST_ASPECT = 3


def save(
    source: Source,
    path: str | os.PathLike[str],
    *,
    backends: str | Sequence[str] = (),
    seconds: float | None = None,
    size: Sequence[int] | None = None,
    dark: bool = False,
    follow: str | None = None,
    fps: float = 25.0,
    azimuth: float | None = None,
    elevation: float | None = None,
    orbit: float = 0.0,
) -> None:
    """Write a picture of a scene, a world, a recording or a comparison. A world is not changed.

    The path's extension picks the kind. `seconds` is the moment of a PNG or SVG, and the length of
    a GIF or of the HTML player. Several `backends` are shown side by side. The 3D camera's angles
    are in degrees, and `orbit` in degrees a second.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InvalidValueError(f"{os.fspath(path)}: a picture must end in {', '.join(SUFFIXES)}.")
    if suffix in (".png", ".gif"):
        require(f"A {suffix[1:].upper()} picture", "PIL")
    pixels = None if size is None else checked_size(size)
    if not 1 <= checks.number(fps, "fps") <= 50:
        raise InvalidValueError(f"fps must be from 1 to 50, which is all a GIF plays, not {fps:g}.")
    if elevation is not None and abs(checks.number(elevation, "elevation")) > 90:
        raise InvalidValueError(f"elevation must be from -90 to 90 degrees, not {elevation:g}.")
    if isinstance(backends, str):
        backends = backends.replace(",", " ").split()
    subject = loaded(source)
    if seconds is not None:
        seconds = checks.non_negative(seconds, "seconds")
    elif suffix in (".gif", ".html") and not isinstance(subject, Recording | Comparison):
        seconds = _ANIMATION_SECONDS

    frames = 1
    if suffix == ".gif":
        frames = max(round(min(length_of(subject, seconds) * fps, 2.0**62)), 1)
        _refuse_huge_gif(frames, pixels or _usual_size(count_of(subject, backends), _WIDEST_ASPECT))

    # Opened first, so that a path that cannot be written is found before a long run.
    with replacing(path) as stream:
        films = films_of(subject, backends, seconds, still=suffix in (".png", ".svg"))
        shot = Shot.of(films, follow)
        angles = [
            usual if given is None else checks.number(given, "a camera's angle")
            for usual, given in zip(shot.angles, (azimuth, elevation), strict=True)
        ]
        shot = replace(shot, angles=angles, orbit=checks.number(orbit, "orbit"))
        pixels = pixels or _shrunk(_usual_size(len(films), shot.aspect), MAX_GIF_PIXELS / frames)
        sheet = _Sheet(films, shot, pixels, DARK if dark else LIGHT)
        title, start, end = title_of(source, films[0].scene), films[0].times[0], films[0].times[-1]
        match suffix:
            case ".html":
                stream.write(player_page(title, films, shot, dark=dark).encode())
            case ".svg":
                stream.write(svg_of(sheet.picture(end), title).encode())
            case ".png":
                from physplug.render.painters.raster import image_of

                image_of(sheet.picture(end)).save(stream, "PNG")
            case ".gif":
                from physplug.render.painters.raster import write_gif

                write_gif(
                    stream,
                    lambda i: sheet.picture(start + i / fps),
                    frames,
                    fps,
                    shaded=len(shot.up) == 3,
                )


def still_svg(film: Film, width: int) -> str:
    shot = Shot.of([film])
    sheet = _Sheet([film], shot, (width, round(width / min(max(shot.aspect, 1.5), 3))), LIGHT)
    return svg_of(sheet.picture(film.times[-1]), film.scene.name or "A physplug world")


def parsed_size(text: str | None) -> Size | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,9})\s*[xX×,]\s*(\d{1,9})\s*", text)):
        raise InvalidValueError(
            f"A size is a width and a height such as 800x450, not {text!r:.40}."
        )
    return int(found[1]), int(found[2])


def checked_size(size: Sequence[int]) -> Size:
    width, height = checks.sequence(size, "size", 2)
    return (
        checks.integer(width, "a picture's width", 16, MAX_PICTURE_SIDE),
        checks.integer(height, "a picture's height", 16, MAX_PICTURE_SIDE),
    )


def _refuse_huge_gif(count: int, size: Size) -> None:
    if count * size[0] * size[1] > MAX_GIF_PIXELS:
        raise InvalidValueError(
            f"{count:,} frames of {size[0]}x{size[1]} are too many for a GIF. "
            "Make it shorter or smaller, or write .html."
        )


def _usual_size(count: int, aspect: float) -> Size:
    columns = math.ceil(math.sqrt(count)) if count != 3 else 3
    width = _WIDTH if columns < 3 else 3 * _WIDTH // 2
    return width, round(width / columns / min(aspect, _WIDEST_ASPECT)) * math.ceil(count / columns)


def _shrunk(size: Size, most_pixels: float) -> Size:
    """A size that the run decides is made to fit, as it is too late to refuse it."""
    factor = min(math.sqrt(most_pixels / (size[0] * size[1])), 1.0)
    return int(size[0] * factor), int(size[1] * factor)


class _Sheet:
    """Films side by side, in the grid that shows them largest."""

    def __init__(self, films: Sequence[Film], shot: Shot, size: Size, theme: Theme) -> None:
        self._films, self._shot, self._theme = films, shot, theme
        count = len(films)

        self.size = width, height = size
        self._columns = max(
            range(1, count + 1),
            key=lambda n: min(width / n / shot.aspect, height / math.ceil(count / n)),
        )
        grid = self._columns, math.ceil(count / self._columns)
        across, down = (
            max((side + _GAP) // n - _GAP, 1) for side, n in zip(size, grid, strict=True)
        )
        self._cell = across, down

    def picture(self, time: float) -> Picture:
        theme, (across, down), panels = self._theme, self._cell, []
        for i, film in enumerate(self._films):
            camera = self._shot.camera(self._cell, film, time)
            marks = compose(film.sketch, film.moment(time), camera, theme)
            if len(self._films) > 1:
                marks.append(Text(film.label, (10, 17), 15, theme("ink"), align=0))
            row, column = divmod(i, self._columns)
            corner = column * (across + _GAP), row * (down + _GAP)
            panels.append(Panel(corner, self._cell, theme("background"), marks))
        return Picture(self.size, theme("rule"), panels)
