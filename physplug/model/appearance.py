"""How a scene is drawn. None of it changes the simulation."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from physplug.model import checks
from physplug.model.description import Color, Description, Named
from physplug.model.errors import InvalidValueError, suggestion
from physplug.model.file_names import file_name
from physplug.model.geometry import AnyGeometry, Geometry
from physplug.model.limits import MAX_CELLS
from physplug.model.units import HELD_ROTATION, HeldPoint, Length, Unit
from physplug.model.vectors import ZERO, Vec2

_CSS_NAMES = """
    aliceblue antiquewhite aqua aquamarine azure beige bisque black blanchedalmond blue
    blueviolet brown burlywood cadetblue chartreuse chocolate coral cornflowerblue cornsilk
    crimson cyan darkblue darkcyan darkgoldenrod darkgray darkgreen darkgrey darkkhaki
    darkmagenta darkolivegreen darkorange darkorchid darkred darksalmon darkseagreen
    darkslateblue darkslategray darkslategrey darkturquoise darkviolet deeppink deepskyblue
    dimgray dimgrey dodgerblue firebrick floralwhite forestgreen fuchsia gainsboro ghostwhite
    gold goldenrod gray green greenyellow grey honeydew hotpink indianred indigo ivory khaki
    lavender lavenderblush lawngreen lemonchiffon lightblue lightcoral lightcyan
    lightgoldenrodyellow lightgray lightgreen lightgrey lightpink lightsalmon lightseagreen
    lightskyblue lightslategray lightslategrey lightsteelblue lightyellow lime limegreen linen
    magenta maroon mediumaquamarine mediumblue mediumorchid mediumpurple mediumseagreen
    mediumslateblue mediumspringgreen mediumturquoise mediumvioletred midnightblue mintcream
    mistyrose moccasin navajowhite navy none oldlace olive olivedrab orange orangered orchid
    palegoldenrod palegreen paleturquoise palevioletred papayawhip peachpuff peru pink plum
    powderblue purple rebeccapurple red rosybrown royalblue saddlebrown salmon sandybrown
    seagreen seashell sienna silver skyblue slateblue slategray slategrey snow springgreen
    steelblue tan teal thistle tomato turquoise violet wheat white whitesmoke yellow yellowgreen
"""
_COLOR_NAMES = frozenset(_CSS_NAMES.split())
_HEX_COLOR = "#([0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8})"

WHITE = Color(255, 255, 255, 255)


def _color(value: Any, what: str) -> str:
    color = checks.instance(value, str, what).strip().lower()
    if color not in _COLOR_NAMES and not re.fullmatch(_HEX_COLOR, color):
        raise InvalidValueError(
            f"{what} must be #rgb, #rrggbb, #rrggbbaa, a CSS name or none, not {value!r:.60}."
            + suggestion(color, _COLOR_NAMES)
        )
    return color


class Style(Description, frozen=True, kw_only=True):
    """Colours are `#rgb`, `#rrggbb`, `#rrggbbaa`, a CSS name or `none`."""

    fill: str | None = None
    """The colour of the inside."""
    stroke: str | None = None
    """The colour of the outline."""
    stroke_width: float | None = None
    """In pixels of the picture."""

    def __post_init__(self) -> None:
        self._check_given(_color, "fill", "stroke")
        self._check_given(checks.non_negative, "stroke_width")


class Visual(Description, frozen=True):
    """A geometry that is only drawn. It has no mass, and nothing touches or finds it."""

    geometry: AnyGeometry
    """Its outline or solid, placed in the actor's frame."""
    style: Style | None = None
    """Its colours. A mesh file that has several keeps its own."""

    def __post_init__(self) -> None:
        checks.instance(self.geometry, Geometry, "a visual's geometry")
        if self.style is not None:
            checks.instance(self.style, Style, "a visual's style")


class Label(Description, frozen=True):
    """Text centred on `position`, in its actor's frame or the world's. `size` is its height."""

    text: str
    """What it says."""
    position: HeldPoint = ZERO
    """In its actor's frame or the world's, in m."""
    rotation: Annotated[float, HELD_ROTATION] = 0.0
    """In radians."""
    size: Length = 0.25
    """Its height, in m."""
    color: str | None = None
    """As in `Style`."""

    def __post_init__(self) -> None:
        checks.instance(self.text, str, "a label's text")
        self._check(checks.vector, "position")
        self._check(checks.number, "rotation")
        self._check(checks.positive, "size")
        self._check_given(_color, "color")


class Mosaic(Description, frozen=True):
    """A picture that is put together from parts of a file, such as the tiles of a sheet."""

    regions: Sequence[Sequence[int]]
    """Left, top, width and height in the file's pixels. A fifth number flips the part: 1 swaps
    its axes, and then 2 turns it upside down and 4 mirrors it."""
    cells: Sequence[Sequence[int]] = ((1,),)
    """Rows from the top down. 0 is clear, and 1 the first region."""
    transparent: Sequence[int] | None = None
    """A colour of the file that stands for clear."""

    def __post_init__(self) -> None:
        self._check(_regions, "regions")
        self._check(self._rows, "cells")
        self._check_given(_tint, "transparent")

    def _rows(self, value: Any, what: str) -> tuple[tuple[int, ...], ...]:
        rows = tuple([checks.sequence(row, "each row") for row in checks.sequence(value, what)])
        if len(set(map(len, rows))) != 1 or not 0 < len(rows) * len(rows[0]) <= MAX_CELLS:
            raise InvalidValueError(f"{what} must be equal rows, of 1 to {MAX_CELLS:,} in all.")
        if any(set(map(type, row)) != {int} for row in rows):
            rows = tuple([_indices(row, "a cell") for row in rows])
        for end in (min(map(min, rows)), max(map(max, rows))):
            checks.integer(end, "a cell", 0, len(self.regions))
        return rows


def _regions(value: Any, what: str) -> tuple[tuple[int, ...], ...]:
    regions = tuple([_indices(region, what) for region in checks.sequence(value, what)])
    if not regions or not all(
        len(each) in (4, 5) and 0 not in each[2:4] and max(each) < 2**31 and sum(each[4:]) < 8
        for each in regions
    ):
        raise InvalidValueError(f"{what} must each be left, top, width, height and perhaps flips.")
    return regions


class Image(Named, frozen=True, kw_only=True):
    """A picture on the actor of index `actor`, or in the world. `scale` is its height."""

    file: str = ""
    """The picture's path, which in a scene file counts from its folder."""
    actor: int | None = None
    """The index of the actor that it is on. None is the world."""
    center: HeldPoint = ZERO
    """In its actor's frame or the world's, in m."""
    rotation: Annotated[float, HELD_ROTATION] = 0.0
    """In radians."""
    scale: Length = 1.0
    """Its height, in m."""
    aspect_scale: float = 1.0
    """Stretches its width."""
    flip: bool = False
    """Whether it is mirrored left to right."""
    opacity: float = 1.0
    """From 0, which is clear, to 1."""
    render_order: float = 0.0
    """Higher ones are drawn over lower ones."""
    tint: Sequence[int] = WHITE
    """Red, green, blue and alpha from 0 to 255, which multiply the picture's own."""
    filter: Literal["nearest", "linear"] = "linear"
    """How its pixels are blended when it is scaled."""
    corners: Sequence[HeldPoint] = ()
    """Where the picture's corners are, from its lower left on, if the file says."""
    gl_vertices: Annotated[Sequence[float], Unit(1, kind="flat", frame="first")] = ()
    """x, y, x, y, … in m."""
    gl_texture_coordinates: Sequence[float] = ()
    """u, v, u, v, … for each vertex."""
    gl_indices: Sequence[int] = ()
    """With the two flat arrays above, the triangles to draw."""
    mosaic: Mosaic | None = None
    """Which parts of the file it shows, if not all."""

    def __post_init__(self) -> None:
        self._check_names()
        self._check(checks.vec2, "center")
        self._check(checks.number, "rotation", "scale", "aspect_scale", "opacity", "render_order")
        self._check(file_name, "file")
        checks.choice(self.filter, ("nearest", "linear"), "an image's filter")
        self._check_given(checks.integer, "actor")
        self._check(_tint, "tint")
        self._check(_corners, "corners")
        self._check(_numbers, "gl_vertices", "gl_texture_coordinates")
        self._check(_indices, "gl_indices")
        self._check_given(lambda value, what: checks.instance(value, Mosaic, what), "mosaic")


def _tint(value: Any, what: str) -> Color:
    return Color(*(checks.integer(part, what, 0, 255) for part in checks.sequence(value, what, 4)))


def _corners(value: Any, what: str) -> tuple[Vec2, ...]:
    return tuple(checks.vec2(corner, what) for corner in checks.sequence(value, what))


def _numbers(value: Any, what: str) -> tuple[float, ...]:
    return tuple(checks.number(part, what) for part in checks.sequence(value, what))


def _indices(value: Any, what: str) -> tuple[int, ...]:
    return tuple(checks.integer(part, what) for part in checks.sequence(value, what))
