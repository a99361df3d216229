"""What there is to draw in a scene, whatever the moment and the camera.

Everything is pinned to a row of a pose array: the actors first, then the zones, then the world.
A row is `x, y, angle`, or in 3D `x, y, z` and a quaternion, and is NaN while its actor is absent.
The painters get a sketch through `compose`; the HTML player gets it as JSON.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from physplug.render.sketch.colors import Paint

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Pin: TypeAlias = tuple[int, Sequence[float]]
"""A point in the frame of a row."""

ALWAYS = (-math.inf, math.inf)


class Bitmap(NamedTuple):
    content: bytes
    media_type: str
    tint: tuple[float, ...]
    """What its red, green, blue and alpha are multiplied by."""
    square: bool
    """Whether its place is that of a square, to be widened to the file's own proportions."""


class Figure(NamedTuple):
    """A flat thing to draw through some pins.

    - `area`: a polygon.
    - `disc`: a circle of `radius` about the first pin, with a spoke to the second.
    - `line`, `spring`: a stroke, at least twice `radius` thick.
    - `dot`: a pivot, a few pixels wide, that fades as `radius` shrinks below that.
    - `text`: centred on the first pin, and running to the second, which is its height away.
    - `image`: its centre, and the middles of its right and top sides.
    """

    kind: Literal["area", "disc", "line", "spring", "dot", "text", "image"]
    pins: Sequence[Pin]
    fill: Paint | None = None
    stroke: Paint | None = None
    width: float = 1.0
    radius: float = 0.0
    text: str = ""
    bitmap: Bitmap | None = None
    life: tuple[float, float] = ALWAYS
    """From when and until when it is there, as for a joint that breaks."""


class Solid(NamedTuple):
    """A 3D shape in the frame of `row`. Faces are counter-clockwise from outside."""

    row: int
    vertices: Array
    faces: Sequence[Sequence[int]]
    tints: Sequence[float]
    """A brightness for each face, which shows the spin of a round shape."""
    fill: Paint
    form: Literal["angular", "round", "mesh", "plane"]
    axes: Array
    """The columns are the shape's own axes."""
    radius: float = 0.0
    """Of a sphere or capsule."""


@dataclass(eq=False)
class Sketch:
    dimensions: int
    fixed: NDArray[np.bool_]
    """For each row, whether it is scenery: a static actor, a zone or the world."""
    up: Array
    """Against gravity in 3D. In 2D it is y, or -y for a scene in screen pixels."""
    names: Sequence[str | None]
    figures: list[Figure] = field(default_factory=list)
    solids: list[Solid] = field(default_factory=list)
    trails: list[tuple[int, Paint]] = field(default_factory=list)
    """The rows whose path is drawn."""
    undrawn: list[str] = field(default_factory=list)
    """Why it lacks some of the scene's images or visual meshes."""
    bases: list[int] = field(default_factory=list)
    """The rows of scenery that is a part of a robot."""

    @property
    def world_row(self) -> int:
        return len(self.fixed) - 1

    def with_rows_of(self, other: "Sketch") -> "Sketch":
        """Both in one, with the other's rows after all of ours. `world_row` is then lost."""
        first = len(self.fixed)
        figures = [
            figure._replace(pins=[(first + row, point) for row, point in figure.pins])
            for figure in other.figures
        ]
        return Sketch(
            self.dimensions,
            np.concatenate([self.fixed, other.fixed]),
            self.up,
            [*self.names, *[None] * (first - len(self.names)), *other.names],
            self.figures + figures,
            self.solids + [solid._replace(row=first + solid.row) for solid in other.solids],
            self.trails + [(first + row, paint) for row, paint in other.trails],
        )

    @cached_property
    def pins(self) -> tuple[Indices, Array, Indices]:
        """The row and point of every figure's pins, and where each figure's start."""
        pins = [pin for figure in self.figures for pin in figure.pins]
        counts = [len(figure.pins) for figure in self.figures]
        return (
            np.array([row for row, _ in pins], dtype=np.intp),
            np.array([point for _, point in pins], dtype=float).reshape(-1, self.dimensions),
            np.cumsum([0, *counts], dtype=np.intp),
        )

    @cached_property
    def extents(self) -> tuple[Indices, Array]:
        """The rows and points that together span all that is drawn, but for planes and images."""
        pins: list[Pin] = []
        for figure in self.figures:
            if figure.kind == "disc":
                row, (x, y) = figure.pins[0]
                pins += [(row, point) for point in ring(x, y, figure.radius, 8)]
            elif figure.kind == "text":
                (row, center), (_, end) = figure.pins
                along = np.subtract(end, center)
                half = 0.3 * len(figure.text) * along + 0.6 * np.roll(along, 1)
                pins += [(row, (center + side * half).tolist()) for side in (-1, 1)]
            elif figure.kind != "image" or len(self.fixed) == 1:
                pins += figure.pins
        for solid in self.solids:
            if solid.form != "plane":
                stride = 1 + len(solid.vertices) // 2000 if solid.form != "round" else 5
                pins += [(solid.row, point) for point in solid.vertices[::stride].tolist()]
        return (
            np.array([row for row, _ in pins], dtype=np.intp),
            np.array([point for _, point in pins], dtype=float).reshape(-1, self.dimensions),
        )


def ring(x: float, y: float, radius: float, count: int) -> list[tuple[float, float]]:
    angles = [math.tau * i / count for i in range(count)]
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def rotation_matrices(quaternions: Array) -> Array:
    x, y, z, w = np.moveaxis(quaternions, -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def place(poses: Array, rows: Indices, points: Array) -> Array:
    """Pinned points in the world."""
    if points.shape[1] == 2:
        cos, sin = np.cos(poses[:, 2])[rows], np.sin(poses[:, 2])[rows]
        x, y = points.T
        turned = np.column_stack([cos * x - sin * y, sin * x + cos * y])
    else:
        turned = np.einsum("nij,nj->ni", rotation_matrices(poses[:, 3:])[rows], points)
    placed: Array = turned + poses[rows, : points.shape[1]]
    return placed
