"""A sketch at one moment, through a camera, as marks."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from physplug.render.projection.camera import Camera, FlatCamera
from physplug.render.projection.clipping import MARGIN, bounds_of, clip_line, clip_polygon
from physplug.render.projection.marks import Area, Disc, Line, Mark, Point, Sprite, Text
from physplug.render.projection.shading import shaded
from physplug.render.sketch.colors import Rgba, Theme
from physplug.render.sketch.parts import Array, Figure, Sketch, place, ring

TRAIL_SECONDS = 2.5
_TRAIL_PIECES = 6
_LARGEST_DISC = 2000.0
_LARGEST_TEXT = 600.0


class Moment(NamedTuple):
    time: float
    poses: Array
    paths: Sequence[Array] = ()
    """Where each of the sketch's trails has lately been."""


def compose(sketch: Sketch, moment: Moment, camera: Camera, theme: Theme) -> list[Mark]:
    marks: list[Mark] = []
    if not isinstance(camera, FlatCamera):
        marks += shaded(sketch, moment.poses, camera, theme)
    for (_, paint), path in zip(sketch.trails, moment.paths, strict=False):
        marks += _trail(_pixels(camera, path), theme(paint), camera)
    rows, points, starts = sketch.pins
    if not len(rows):
        return marks
    pixels = _pixels(camera, place(moment.poses, rows, points))
    scale = camera.scale if isinstance(camera, FlatCamera) else 0.0
    lower, upper = (
        np.minimum.reduceat(pixels, starts[:-1]),
        np.maximum.reduceat(pixels, starts[:-1]),
    )
    # A figure with a pin on an absent actor has NaN here, which is neither inside nor near.
    beyond = np.maximum(-upper, lower - camera.size).max(axis=1).tolist()
    inside = (np.maximum(-lower, upper - camera.size).max(axis=1) < MARGIN).tolist()
    spans = (upper - lower).sum(axis=1).tolist()
    listed, offsets = pixels.tolist(), starts.tolist()
    for i, figure in enumerate(sketch.figures):
        reach = math.inf if figure.kind in ("text", "image") else figure.radius * scale + 8
        if figure.bitmap and not figure.bitmap.square:
            reach = 2 * spans[i] + 8
        if beyond[i] < reach and figure.life[0] <= moment.time < figure.life[1]:
            found = _marks(figure, listed[offsets[i] : offsets[i + 1]], scale, theme)
            if inside[i] and reach < _LARGEST_DISC:
                marks += found
            else:
                marks += [part for mark in found for part in _clipped(mark, camera)]
    return marks


def _pixels(camera: Camera, points: Array) -> Array:
    pixels = camera.project(points)
    if not isinstance(camera, FlatCamera):
        pixels[camera.seen(points)[:, 2] < camera.near] = np.nan
    return pixels


def _marks(figure: Figure, points: list[Point], scale: float, theme: Theme) -> Iterator[Mark]:
    fill = theme(figure.fill) if figure.fill else None
    stroke = theme(figure.stroke) if figure.stroke else None
    width = min(figure.width, MARGIN)
    match figure.kind:
        case "area":
            yield Area(points, fill, stroke, width)
        case "disc":
            yield Disc(points[0], figure.radius * scale, fill, stroke, width)
            if stroke and len(points) == 2 and figure.radius * scale > 3:
                yield Line(points, stroke, width)
        case "line" if stroke:
            yield Line(points, stroke, min(max(width, 2 * figure.radius * scale), 2 * MARGIN))
        case "spring" if stroke:
            yield Line(_coils(*points), stroke, width)
        case "dot" if figure.radius * scale > 1:
            yield Disc(points[0], min(figure.radius * scale, 2.5), fill, stroke, width)
        case "text" if fill:
            (x, y), (end_x, end_y) = points
            size = math.hypot(end_x - x, end_y - y)
            if 2 <= size <= _LARGEST_TEXT and max(abs(x), abs(y)) < 1e5:
                angle = math.atan2(end_y - y, end_x - x) if scale else 0.0
                yield Text(figure.text, (x, y), size, fill, angle)
        case "image" if figure.bitmap:
            (x, y), right, up = points
            yield Sprite(
                figure.bitmap, (x, y), (right[0] - x, right[1] - y), (up[0] - x, up[1] - y)
            )


def _coils(start: Point, end: Point) -> list[Point]:
    x, y = end[0] - start[0], end[1] - start[1]
    sway = min(0.12, 4 / (math.hypot(x, y) or 1))
    bends = [(0.15 + 0.7 * i / 13, 0.0 if i in (0, 13) else sway * (-1) ** i) for i in range(14)]
    return [start, *((start[0] + x * t - y * s, start[1] + y * t + x * s) for t, s in bends), end]


def _clipped(mark: Mark, camera: Camera) -> Iterator[Mark]:
    bounds = bounds_of(camera.size)
    if isinstance(mark, Disc) and mark.radius > _LARGEST_DISC:
        outline = ring(mark.center[0], mark.center[1], mark.radius, 720)
        mark = Area(outline, mark.fill, mark.stroke, mark.width)
    match mark:
        case Area():
            if len(points := clip_polygon(mark.points, bounds)) > 2:
                yield mark._replace(points=points)
        case Line():
            yield from (mark._replace(points=run) for run in clip_line(mark.points, bounds))
        case Disc():
            if max(map(abs, mark.center)) < max(camera.size) + _LARGEST_DISC:
                yield mark
        case _:
            yield mark


def _trail(pixels: Array, color: Rgba, camera: Camera) -> Iterator[Mark]:
    points = pixels[np.isfinite(pixels).all(axis=1)].tolist()
    for piece in range(_TRAIL_PIECES):
        start, stop = (len(points) * k // _TRAIL_PIECES for k in (piece, piece + 1))
        faded = (*color[:3], 170 * (piece + 1) // _TRAIL_PIECES)
        yield from _clipped(Line(points[start : stop + 1], faded, 2.0), camera)
