"""The pygame painter."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import pygame
from PIL import Image

from physplug.render.painters.patches import decoded, patch_of
from physplug.render.projection.marks import Area, Disc, Line, Mark, Point, Sprite, Text
from physplug.render.sketch.colors import Rgba
from physplug.render.sketch.parts import Bitmap

_SMALL_PIXELS, _MOST_PIXELS = 2**18, 2**23


def paint(surface: pygame.Surface, marks: Iterable[Mark]) -> None:
    for mark in marks:
        match mark:
            case Area(points, fill, stroke, width):
                if fill:
                    _fill(surface, points, fill)
                if stroke and stroke != fill:
                    _stroke(surface, [*points, points[0]], stroke, width)
            case Line(points, color, width):
                _stroke(surface, points, color, width)
            case Disc():
                _disc(surface, mark)
            case Sprite() if _is_upright(mark):
                _blit(surface, mark)
            case Text() | Sprite():
                if placed := patch_of(mark, surface.get_size()):
                    image, corner = placed
                    surface.blit(
                        pygame.image.frombytes(image.tobytes(), image.size, "RGBA"), corner
                    )


def _is_upright(sprite: Sprite) -> bool:
    (across, rise), (lean, down) = sprite.right, sprite.up
    small = 0.25 <= abs(across * down) <= _MOST_PIXELS / 4
    return small and not sprite.bitmap.square and abs(rise) < 0.01 > abs(lean)


def _blit(surface: pygame.Surface, sprite: Sprite) -> None:
    """A game's tiles look the same in every frame, so they are scaled once."""
    (x, y), across, down = sprite.center, sprite.right[0], -sprite.up[1]
    width, height = (max(math.ceil(2 * abs(half) - 0.01), 1) for half in (across, down))
    scaled = _small if width * height <= _SMALL_PIXELS else _large
    if image := scaled(sprite.bitmap, width, height, across < 0, down < 0):
        surface.blit(image, (math.floor(x - abs(across) + 0.5), math.floor(y - abs(down) + 0.5)))


def _scaled(
    bitmap: Bitmap, width: int, height: int, mirrored: bool, upside_down: bool
) -> pygame.Surface | None:
    if (image := decoded(bitmap)) is None:
        return None
    # In the byte order of a screen, as any other is blended many times slower.
    pixels = image.resize((width, height), Image.Resampling.BILINEAR).tobytes("raw", "BGRA")
    scaled = pygame.image.frombytes(pixels, (width, height), "BGRA")
    return pygame.transform.flip(scaled, mirrored, upside_down)


_small, _large = lru_cache(maxsize=256)(_scaled), lru_cache(maxsize=8)(_scaled)


def _layer(surface: pygame.Surface, points: Sequence[Point]) -> tuple[pygame.Surface, pygame.Rect]:
    """pygame draws without blending, so what is translucent is drawn apart and laid on."""
    xs, ys = zip(*points, strict=True)
    place = pygame.Rect(min(xs) - 1, min(ys) - 1, max(xs) - min(xs) + 3, max(ys) - min(ys) + 3)
    place = place.clip(surface.get_rect())
    return pygame.Surface(place.size, pygame.SRCALPHA), place


def _fill(surface: pygame.Surface, points: Sequence[Point], color: Rgba) -> None:
    if color[3] == 255:
        pygame.draw.polygon(surface, color, points)
        return
    layer, place = _layer(surface, points)
    pygame.draw.polygon(layer, color, [(x - place.x, y - place.y) for x, y in points])
    surface.blit(layer, place)


def _stroke(surface: pygame.Surface, points: Sequence[Point], color: Rgba, width: float) -> None:
    if color[3] < 255:
        layer, place = _layer(surface, points)
        # A smoothed edge blends with the layer, which must not darken it.
        layer.fill((*color[:3], 0))
        _stroke(layer, [(x - place.x, y - place.y) for x, y in points], (*color[:3], 255), width)
        layer.set_alpha(color[3])
        surface.blit(layer, place)
    elif width < 1.75:
        pygame.draw.aalines(surface, color, False, points)
    else:
        reach = width / 2 - 0.5
        for (x, y), (end_x, end_y) in pairwise(points):
            share = reach / (math.hypot(end_x - x, end_y - y) or 1)
            dx, dy = (y - end_y) * share, (end_x - x) * share
            band = [(x + dx, y + dy), (end_x + dx, end_y + dy), (end_x - dx, end_y - dy)]
            band.append((x - dx, y - dy))
            pygame.draw.polygon(surface, color, band)
            pygame.draw.aalines(surface, color, True, band)
        for point in points if width > 3 else ():
            pygame.draw.circle(surface, color, point, width / 2)


def _disc(surface: pygame.Surface, disc: Disc) -> None:
    (x, y), radius = disc.center, max(disc.radius, 1.0)
    reach = radius + disc.width / 2
    for color, extent, width in ((disc.fill, radius, 0), (disc.stroke, reach, disc.width or 1)):
        if color is None:
            continue
        if color[3] == 255:
            pygame.draw.aacircle(surface, color, (x, y), extent, math.ceil(width))
        else:
            layer, place = _layer(surface, [(x - reach, y - reach), (x + reach, y + reach)])
            pygame.draw.circle(layer, color, (x - place.x, y - place.y), extent, math.ceil(width))
            surface.blit(layer, place)
