"""The pillow painter, for PNG and GIF."""

from collections.abc import Callable, Sequence
from typing import BinaryIO

from PIL import Image, ImageDraw

from physplug.render.painters.patches import patch_of
from physplug.render.projection.marks import (
    Area,
    Disc,
    Line,
    Mark,
    Panel,
    Picture,
    Point,
    Sprite,
    Text,
)
from physplug.render.sketch.colors import Rgba

_MOST_SAMPLES = 40_000_000


def image_of(picture: Picture, samples: int = 3) -> Image.Image:
    """pillow does not smooth edges, so we paint `samples` times as large and shrink."""
    while samples > 1 and picture.size[0] * picture.size[1] * samples**2 > _MOST_SAMPLES:
        samples -= 1
    image = Image.new("RGB", picture.size, picture.background[:3])
    for panel in picture.panels:
        image.paste(_painted(panel, samples).reduce(samples), panel.corner)
    return image


def write_gif(
    stream: BinaryIO, picture_at: Callable[[int], Picture], count: int, rate: float, *, shaded: bool
) -> None:
    # One palette for all frames: nothing flickers, and only what moves is stored.
    probes = [
        image_of(picture_at(i), 2) for i in sorted({0, count // 3, 2 * count // 3, count - 1})
    ]
    width, height = probes[0].size
    sheet = Image.new("RGB", (width, height * len(probes)))
    for i, probe in enumerate(probes):
        sheet.paste(probe, (0, i * height))
    palette = sheet.quantize(
        255 if shaded else 127, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
    )
    frames = (
        image_of(picture_at(i), 2).quantize(palette=palette, dither=Image.Dither.NONE)
        for i in range(count)
    )
    # A GIF counts in hundredths of a second, so each delay makes up for the rounding so far.
    delays = [10 * (round(100 * (i + 1) / rate) - round(100 * i / rate)) for i in range(count)]
    next(frames).save(stream, "GIF", save_all=True, append_images=frames, duration=delays, loop=0)


def _painted(panel: Panel, samples: int) -> Image.Image:
    size = (panel.size[0] * samples, panel.size[1] * samples)
    image = Image.new("RGB", size, panel.background[:3])
    pen = ImageDraw.Draw(image, "RGBA")
    for mark in panel.marks:
        if not isinstance(mark, Text | Sprite):
            _draw(pen, mark, samples)
        elif placed := patch_of(_enlarged(mark, samples), size):
            image.paste(placed[0], placed[1], placed[0])
    return image


def _enlarged(mark: Text | Sprite, factor: int) -> Text | Sprite:
    if isinstance(mark, Text):
        (position,) = _scaled([mark.position], factor)
        return mark._replace(position=position, size=mark.size * factor)
    return Sprite(mark.bitmap, *_scaled([mark.center, mark.right, mark.up], factor))


def _scaled(points: Sequence[Point], factor: int) -> list[tuple[float, float]]:
    return [(x * factor, y * factor) for x, y in points]


def _draw(pen: ImageDraw.ImageDraw, mark: Mark, samples: int) -> None:
    match mark:
        case Area(points, fill, stroke, width):
            corners = _scaled(points, samples)
            if fill:
                pen.polygon(corners, fill)
            if stroke:
                _stroke(pen, [*corners, corners[0]], stroke, width * samples)
        case Disc((x, y), radius, fill, stroke, width):
            reach = radius + (width / 2 if stroke else 0)
            box = _scaled([(x - reach, y - reach), (x + reach, y + reach)], samples)
            pen.ellipse(box, fill, stroke, max(round(width * samples), 1) if stroke else 0)
        case Line(points, color, width):
            _stroke(pen, _scaled(points, samples), color, width * samples)


def _stroke(
    pen: ImageDraw.ImageDraw, points: list[tuple[float, float]], color: Rgba, width: float
) -> None:
    pen.line(points, color, max(round(width), 1))
    if width > 4 and color[3] == 255:
        reach = width / 2 - 0.5
        for x, y in points:
            pen.ellipse((x - reach, y - reach, x + reach, y + reach), color)
