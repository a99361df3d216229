"""Pieces as Box2D's circles, polygons, edges and chains.

Box2D rounds every polygon and edge by 1 cm, and its edge collider knows no other radius. So a
rounder piece is built of circles and of polygons that are 1 cm smaller than they should look, and
a sharper one is shrunk. Static polygons are not, as that would open a seam between flush ones.
"""

import math
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from typing import Any

from physplug.plugin import Convex, Path, Piece, ShapeSpec, Vec2
from physplug_box2d.engine import LINEAR_SLOP, POLYGON_RADIUS, b2, check_range

_SINGLES = struct.Struct("ff")
_THINNEST = 5e-4
_BARELY_ROUND = POLYGON_RADIUS + 2 * _THINNEST
_ARC_STEP = math.pi / 12


def engine_shapes(spec: ShapeSpec, skin: float, dynamic: bool) -> list[Any]:
    """Templates, which Box2D copies into each fixture."""
    polygons = [p.vertices for p in spec.pieces if isinstance(p, Convex) and dynamic]
    sides = {side for vertices in polygons for side in _sides(vertices)}
    shapes: list[Any] = []
    for piece in spec.pieces:
        outer = tuple((b, a) not in sides for a, b in _sides(piece.vertices)) if sides else ()
        shapes += _of_piece(piece, skin, spec.sensor, outer)
    return shapes


def _sides(vertices: Sequence[Vec2]) -> Iterable[tuple[Vec2, Vec2]]:
    return zip(vertices, (*vertices[1:], vertices[0]), strict=True)


@lru_cache(maxsize=256)
def _of_piece(piece: Piece, skin: float, sensor: bool, outer: tuple[bool, ...]) -> tuple[Any, ...]:
    """`outer` tells for each side whether it may be moved inwards."""
    check_range("a size", piece.radius + skin, *(x for vertex in piece.vertices for x in vertex))
    if isinstance(piece, Convex) and len(piece.vertices) == 1:
        return (_circle(piece.vertices[0], piece.radius),)
    # Two shapes rest one slop deep, so each needs half a slop more than its skin.
    radius = piece.radius + (skin + LINEAR_SLOP / 2 if skin else 0.0)
    if isinstance(piece, Path):
        return tuple(_path(piece, radius, sensor))
    if len(piece.vertices) == 2 and not piece.radius and radius <= _BARELY_ROUND:
        return (_chain(piece.vertices, closed=False),)
    excess = POLYGON_RADIUS - LINEAR_SLOP / 2 - piece.radius - skin
    if excess > 1e-6 and len(outer) > 2:
        return (_polygon(_shrunk(piece.vertices, [excess * moves for moves in outer])),)
    return tuple(_rounded(piece.vertices, radius))


def _shrunk(vertices: Sequence[Vec2], depths: list[float]) -> list[Vec2]:
    """Each side moved inwards, by less where that would blunt a corner or use up a side."""
    normals = [_right_of(*side) for side in _sides(vertices)]
    moves = []
    for i, (n, depth) in enumerate(zip(normals, depths, strict=True)):
        m, before = normals[i - 1], depths[i - 1]
        if abs(sine := m.cross(n)) < 1e-3:
            moves.append(n * -min(before, depth) if m.dot(n) > 0 else Vec2(0.0, 0.0))
        else:
            moves.append(Vec2(depth * m.y - before * n.y, before * n.x - depth * m.x) / sine)
    share = min(1.0, 2 * max(depths) / (max(map(abs, moves)) or 1.0))
    for (a, b), (from_a, from_b) in zip(_sides(vertices), _sides(moves), strict=True):
        if (lost := (from_a - from_b).dot(b - a)) > 0:
            share = min(share, 0.75 * (b - a).dot(b - a) / lost)
    return [vertex + move * share for vertex, move in zip(vertices, moves, strict=True)]


def _circle(center: Vec2, radius: float) -> Any:
    return b2.b2CircleShape(pos=tuple(center), radius=radius)


def _rounded(vertices: Sequence[Vec2], radius: float) -> list[Any]:
    if radius <= _BARELY_ROUND:
        return [_polygon(vertices)]
    sides = _polygon(_pushed_out(vertices, radius - POLYGON_RADIUS))
    return [sides, *(_circle(vertex, radius) for vertex in vertices)]


def _pushed_out(vertices: Sequence[Vec2], distance: float) -> list[Vec2]:
    """Each side moved outwards, which leaves the corners cut."""
    corners = []
    for start, end in _sides(vertices):
        shift = _right_of(start, end) * distance
        corners += [start + shift, end + shift]
    return corners


def _right_of(start: Vec2, end: Vec2) -> Vec2:
    x, y = end - start
    length = math.hypot(x, y)
    return Vec2(y / length, -x / length) if length else Vec2(0.0, -1.0)


def _resolution(points: Iterable[Vec2]) -> float:
    """A distance that single precision tells apart with ease, at these coordinates."""
    return max(1e-5, 1e-6 * max(abs(x) for point in points for x in point))


def _as_singles(points: Iterable[Vec2]) -> list[Vec2]:
    return [Vec2(*_SINGLES.unpack(_SINGLES.pack(*point))) for point in points]


def _polygon(vertices: Sequence[Vec2]) -> Any:
    resolution = _resolution(vertices)
    corners = _clear_corners(_as_singles(vertices), resolution)
    if len(corners) < 3:
        corners = _thin_box(vertices, max(_THINNEST, 4 * resolution))
    polygon = b2.b2PolygonShape()
    # The last thing Box2D does is to find the centroid, which fails on a small or far polygon.
    with suppress(AssertionError):
        polygon.vertices = [tuple(corner) for corner in corners]
    polygon.centroid = tuple(sum(axis) / len(corners) for axis in zip(*corners, strict=True))
    return polygon


def _clear_corners(corners: list[Vec2], resolution: float) -> list[Vec2]:
    """Without those that barely stick out, on which Box2D's hull may never end."""
    while len(corners) > 2:
        for i in range(len(corners)):
            before, corner, after = corners[i - 2], corners[i - 1], corners[i]
            if (corner - before).dot(_right_of(before, after)) < resolution:
                del corners[i - 1]
                break
        else:
            break
    return corners


def _thin_box(vertices: Sequence[Vec2], margin: float) -> list[Vec2]:
    start, end = max(combinations(vertices, 2), key=lambda ends: math.dist(*ends))
    side = _right_of(start, end) * margin
    along = Vec2(-side.y, side.x)
    return [start - along + side, end + along + side, end + along - side, start - along - side]


def _chain(vertices: Sequence[Vec2], closed: bool) -> Any:
    # Box2D refuses shorter edges.
    resolution = LINEAR_SLOP + _resolution(vertices)
    points: list[tuple[float, ...]] = []
    for vertex in vertices:
        if not points or math.dist(vertex, points[-1]) > resolution:
            points.append(tuple(vertex))
    while closed and len(points) > 1 and math.dist(points[0], points[-1]) <= resolution:
        points.pop()
    if len(points) == 1:
        return _circle(vertices[0], POLYGON_RADIUS)
    if len(points) == 2:
        return b2.b2EdgeShape(vertices=points)
    if closed:
        return b2.b2ChainShape(vertices_loop=points)
    return b2.b2ChainShape(vertices_chain=points)


def _path(path: Path, radius: float, sensor: bool) -> list[Any]:
    """Only a chain is free of snags, so a round path is a chain around a thinner solid core."""
    if radius <= _BARELY_ROUND:
        surface = [_chain(path.vertices, path.closed)]
    elif sensor:
        return _core(path, radius)
    else:
        there, back = path.vertices, path.vertices[::-1]
        rings = [there, back] if path.closed else [there + back[1:-1]]
        surface = [_chain(_around(ring, radius - POLYGON_RADIUS), closed=True) for ring in rings]
    if radius - POLYGON_RADIUS > _BARELY_ROUND:
        return surface + _core(path, radius - POLYGON_RADIUS)
    # Edges pass through edges, which a path with a radius must not.
    return surface + [
        _circle(v, min(radius, LINEAR_SLOP) / 2) for v in path.vertices if path.radius
    ]


def _core(path: Path, radius: float) -> list[Any]:
    bars = [_polygon(_pushed_out(edge, radius - POLYGON_RADIUS)) for edge in path.edges()]
    return bars + [_circle(vertex, radius) for vertex in path.vertices]


def _around(ring: Sequence[Vec2], distance: float) -> list[Vec2]:
    """The line that runs at `distance` to the right of a closed one."""
    points = []
    for i in range(len(ring)):
        before, corner, after = ring[i - 2], ring[i - 1], ring[i]
        incoming, outgoing = _right_of(before, corner), _right_of(corner, after)
        turn = math.atan2(incoming.cross(outgoing), incoming.dot(outgoing))
        if before == after:
            turn = math.pi
        room = min(math.dist(before, corner), math.dist(corner, after))
        if turn > _ARC_STEP:
            count = math.ceil(turn / _ARC_STEP)
            points += [
                corner + incoming.rotated(turn * k / count) * distance for k in range(count + 1)
            ]
        elif distance * math.tan(-turn / 2) < room:
            points.append(corner + incoming.rotated(turn / 2) * (distance / math.cos(turn / 2)))
        else:
            points += [corner + incoming * distance, corner + outgoing * distance]
    return points
