"""The forms a shape can have."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias

from physplug.model import checks, outlines, tiles
from physplug.model.description import Description, Rotation, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.file_names import file_name
from physplug.model.tiles import Tile
from physplug.model.units import Length, OwnPoint, Unit
from physplug.model.vectors import ZERO, Vec2, Vec3


class Geometry(Description, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    """A form, turned by `rotation` and then moved by `offset` in its actor's frame."""

    offset: OwnPoint = ZERO
    """Its place in the actor's frame, in m."""
    rotation: Annotated[Rotation, Unit(kind="rotation", frame="own")] = 0.0
    """An angle in radians, or in 3D a quaternion (x, y, z, w)."""

    def __post_init__(self) -> None:
        if self.offset is not ZERO:
            self._check(checks.vector, "offset")
        if type(self.rotation) is not float or self.rotation:
            self._check(checks.rotation, "rotation")


class Circle(Geometry, frozen=True):
    """2D: a disc about `offset`."""

    radius: Length
    """In m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.positive, "radius")


class Box(Geometry, frozen=True):
    """`size` is the full extent, of which, in 2D, `radius` rounds the corners."""

    size: Annotated[Vector, Unit(1)]
    """Width and height, and in 3D depth, in m."""
    radius: Length = 0.0
    """How far its corners are rounded, in m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.vector, "size")
        self._check(checks.non_negative, "radius")
        if min(self.size) <= 0:
            raise InvalidValueError(f"Box: size must be more than 0, not {tuple(self.size)}.")
        if 2 * self.radius >= min(self.size):
            raise InvalidValueError("Box: radius must be under half its size; use a Capsule.")


class Capsule(Geometry, frozen=True):
    """Upright along y. `height` is the full extent, from tip to tip."""

    radius: Length
    """In m."""
    height: Length
    """The full extent along y, in m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.positive, "radius", "height")
        if self.height < 2 * self.radius:
            raise InvalidValueError(
                f"Capsule: height is from tip to tip, so {self.height:g} is too little "
                f"for a radius of {self.radius:g}."
            )


class Polygon(Geometry, frozen=True):
    """Convex or concave, in either winding. `radius` grows it all round."""

    vertices: Sequence[OwnPoint]
    """Points in its own frame, in m."""
    radius: Length = 0.0
    """How far it is grown all round, in m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(_points, "vertices")
        self._check(checks.non_negative, "radius")
        if len(self.vertices) < 3:
            raise InvalidValueError(f"Polygon: it needs 3 vertices, not {len(self.vertices)}.")
        points: Any = self.vertices
        if not outlines.is_convex(points):
            outline = outlines.corners_of(points)
            if not outlines.is_convex(outline):
                outlines.refuse_crossing(outline)


class Segment(Geometry, frozen=True):
    """A line, solid from both sides. Without a `radius` it has no mass."""

    start: OwnPoint
    """In its own frame, in m."""
    end: OwnPoint
    """In its own frame, in m."""
    radius: Length = 0.0
    """How far it is grown all round, in m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.vec2, "start", "end")
        if type(self.radius) is not float or self.radius:
            self._check(checks.non_negative, "radius")
        if self.start == self.end:
            raise InvalidValueError(f"Segment: it starts and ends at {tuple(self.start)}.")


class Chain(Geometry, frozen=True):
    """Joined segments that nothing snags on. A closed chain is a hollow loop."""

    vertices: Sequence[OwnPoint]
    """Points in its own frame, in m."""
    closed: bool = False
    """Whether the last vertex joins the first."""
    radius: Length = 0.0
    """How far it is grown all round, in m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(_points, "vertices")
        self._check(checks.non_negative, "radius")
        least = 3 if self.closed else 2
        if len(set(self.vertices)) < least:
            raise InvalidValueError(f"Chain: it needs {least} different vertices.")


class Tiles(Geometry, frozen=True):
    """2D: a grid of cells, whose outlines are merged so that nothing catches on a seam.

    `#` is solid, `/` and `\\` are sloped floors, `F` and `7` sloped ceilings, `-` is a one-way
    platform, and `.` or a space is empty. Its top left corner is at `offset`. Not for dynamic
    actors.
    """

    rows: str | Sequence[str]
    """From the top down, with a symbol for each cell. Or one text, or rows of 0 and 1."""
    size: Annotated[float | Vector, Unit(1)] = 1.0
    """Of a cell, in m: one number, or width and height."""
    legend: Sequence[Tile] = ()
    """More symbols, or other meanings for the usual ones."""
    y_up: bool | None = None
    """Whether the first row has the highest y. None follows the gravity of its scene or world."""
    flip: bool = False
    """Whether it is mirrored, so that its columns run against x."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(tiles.checked_legend, "legend")
        self._check(lambda rows, _: tiles.checked_rows(rows, tiles.symbols_of(self.legend)), "rows")
        self._check(_cell_size, "size")

    def tile(self, column: int, row: int) -> Tile | None:
        """What is in a cell, with its tags and properties. None is empty, or outside the grid."""
        column, row = (checks.integer(n, "a column or a row", -(2**62)) for n in (column, row))
        if not (0 <= row < len(self.rows) and 0 <= column < len(self.rows[0])):
            return None
        known = (*self.legend, *tiles.USUAL_TILES)
        return next((tile for tile in known if tile.symbol == self.rows[row][column]), None)

    def with_cells(self, cells: Mapping[tuple[int, int], str]) -> Tiles:
        """A copy with a new symbol for each (column, row)."""
        if not isinstance(cells, Mapping):
            raise InvalidValueError(f"cells must map (column, row) to a symbol, not {cells!r:.60}.")
        rows, symbols = list(self.rows), tiles.symbols_of(self.legend)
        for place, value in cells.items():
            column, row = checks.sequence(place, "a cell's (column, row)", 2)
            column = checks.integer(column, "a cell's column", 0, len(rows[0]) - 1)
            row = checks.integer(row, "a cell's row", 0, len(rows) - 1)
            symbol = tiles.symbol_of(value, symbols, column, row)
            rows[row] = rows[row][:column] + symbol + rows[row][column + 1 :]
        return self._with("rows", tuple(rows))


def _cell_size(value: Any, what: str) -> Vec2:
    sides = checks.vec2(value, what) if hasattr(value, "__len__") else (value, value)
    return Vec2(*(checks.positive(side, what) for side in sides))


class Sphere(Geometry, frozen=True):
    """3D: a ball about `offset`."""

    radius: Length
    """In m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.positive, "radius")


class Cylinder(Geometry, frozen=True):
    """Upright along y."""

    radius: Length
    """In m."""
    height: Length
    """The full extent along y, in m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.positive, "radius", "height")


class Hull(Geometry, frozen=True):
    """The convex hull of some points in space."""

    vertices: Sequence[OwnPoint]
    """Points in its own frame, in m."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(_points_in_space, "vertices")
        if len(self.vertices) < 4:
            raise InvalidValueError(f"Hull: it needs 4 vertices, not {len(self.vertices)}.")


class Plane(Geometry, frozen=True):
    """3D: all of space behind a plane through `offset`. Not for dynamic actors."""

    normal: Vector = (0.0, 1.0, 0.0)
    """Points out of the solid side."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.vec3, "normal")
        self._check(checks.direction, "normal")


class Mesh(Geometry, frozen=True):
    """Triangles, from a `file` or given here. Equal meshes share their data.

    It is an exact surface, solid from both sides, unless `convex` makes it its hull or a set of
    convex parts. A dynamic actor needs one of those.
    """

    file: str | None = None
    """The path of an OBJ, STL, Collada or glTF file. In a scene file it counts from its folder."""
    vertices: Sequence[Vector] = ()
    """Points in its own frame, before `scale`."""
    triangles: Sequence[Sequence[int]] = ()
    """Three indices into `vertices` for each."""
    scale: Length = 1.0
    """Multiplies every coordinate."""
    convex: Literal["hull", "parts", "objects"] | None = None
    """`hull`, `parts`, or `objects` for a hull of each object in an OBJ file. None is exact."""
    stretch: Sequence[float] | None = None
    """Multiplies x, y and z, each by its own factor. A negative one mirrors."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_given(file_name, "file")
        self._check(_points_in_space, "vertices")
        self._check(self._corners, "triangles")
        self._check(checks.positive, "scale")
        if self.convex is not None:
            checks.choice(self.convex, ("hull", "parts", "objects"), "Mesh: convex")
        self._check_given(checks.vec3, "stretch")
        if self.stretch is not None and not all(self.stretch):
            raise InvalidValueError("Mesh: no factor of stretch may be 0.")
        if bool(self.file) == bool(self.triangles) or (self.file and self.vertices):
            raise InvalidValueError("Mesh: give either a file, or vertices and triangles.")

    def _corners(self, value: Any, what: str) -> tuple[tuple[int, ...], ...]:
        last = len(self.vertices) - 1
        return tuple(
            tuple(
                [
                    checks.integer(i, "a vertex's index", 0, last)
                    for i in checks.sequence(corners, "a triangle", 3)
                ]
            )
            for corners in checks.sequence(value, what)
        )


def _points_in_space(value: Any, what: str) -> tuple[Vec3, ...]:
    return tuple([checks.vec3(point, "a vertex") for point in checks.sequence(value, what)])


def _points(value: Any, what: str) -> tuple[Vec2, ...]:
    return tuple([checks.vec2(point, "a vertex") for point in checks.sequence(value, what)])


AnyGeometry: TypeAlias = (
    Circle
    | Box
    | Capsule
    | Polygon
    | Segment
    | Chain
    | Tiles
    | Sphere
    | Cylinder
    | Hull
    | Plane
    | Mesh
)
