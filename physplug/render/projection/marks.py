"""What a picture is made of, in pixels with y down. Each painter draws just these five marks."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from physplug.render.sketch.colors import Rgba
from physplug.render.sketch.parts import Bitmap

Point: TypeAlias = Sequence[float]
Size: TypeAlias = tuple[int, int]


class Area(NamedTuple):
    points: Sequence[Point]
    fill: Rgba | None
    stroke: Rgba | None = None
    width: float = 1.0


class Disc(NamedTuple):
    center: Point
    radius: float
    fill: Rgba | None
    stroke: Rgba | None = None
    width: float = 1.0


class Line(NamedTuple):
    points: Sequence[Point]
    color: Rgba
    width: float = 1.0


class Text(NamedTuple):
    text: str
    position: Point
    size: float
    color: Rgba
    angle: float = 0.0
    align: float = 0.5
    """The share of its width that is left of `position`: 0, 0.5 or 1."""


class Sprite(NamedTuple):
    """`right` and `up` lead from the centre to the middles of those two sides."""

    bitmap: Bitmap
    center: Point
    right: Point
    up: Point


Mark: TypeAlias = Area | Disc | Line | Text | Sprite


class Panel(NamedTuple):
    """A rectangle of a picture, with marks that count from its own corner."""

    corner: Size
    size: Size
    background: Rgba
    marks: Sequence[Mark]


class Picture(NamedTuple):
    size: Size
    background: Rgba
    panels: Sequence[Panel]
