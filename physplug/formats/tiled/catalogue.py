"""Tilesets, templates and objects, with what each inherits filled in."""

from __future__ import annotations

import math
from bisect import bisect_right
from functools import cache
from typing import Any, NamedTuple

from physplug.formats.faults import Fault
from physplug.formats.tiled.files import Files, beside
from physplug.formats.tiled.forms import Form, Frame
from physplug.formats.tiled.nodes import Node
from physplug.formats.tiled.physics import Physics, parted
from physplug.formats.tiled.properties import Properties, Table, class_of
from physplug.model import checks
from physplug.model.description import Color
from physplug.model.vectors import ZERO, Vec2

_HORIZONTAL, _VERTICAL, _DIAGONAL = 4, 2, 1
"""The top three bits of a global tile id."""


class Tile(NamedTuple):
    tileset: Tileset
    kind: str
    """Its class."""
    properties: Table
    collision: list[Thing]
    size: Vec2
    image: str
    region: tuple[int, int, int, int] | None
    """Within the image, unless it is all of that."""


class Stamp(NamedTuple):
    """A tile, as a cell or an object has it."""

    tile: Tile
    flips: int

    def frame(self, room: Vec2) -> Frame:
        """From the tile's pixels to a box of this size, about that box's lower left corner."""
        parsed, size = self.tile.tileset.parsed, self.tile.size
        scale = Vec2(room.x / size.x, room.y / size.y)
        if parsed.fill_mode == "preserve-aspect-fit":
            scale = Vec2(min(scale), min(scale))
        across, down = Vec2(scale.x, 0.0), Vec2(0.0, scale.y)
        if self.flips & _DIAGONAL:
            across, down, room = Vec2(0.0, scale.x), Vec2(scale.y, 0.0), Vec2(room.y, room.x)
        x, y = (-1.0 if self.flips & flip else 1.0 for flip in (_HORIZONTAL, _VERTICAL))
        across, down = (Vec2(axis.x * x, axis.y * y) for axis in (across, down))
        shift = self.tile.tileset.offset
        center = Vec2(room.x / 2 + shift.x * scale.x, -room.y / 2 + shift.y * scale.y)
        return Frame(center - across * (size.x / 2) - down * (size.y / 2), across, down)


class Thing(NamedTuple):
    """An object of a layer, of a template, or among a tile's collision shapes."""

    node: Node
    parsed: Any
    """The library's, of the object or the template that gives its shape."""
    shape: str | None
    name: str
    kind: str
    position: Vec2
    size: Vec2
    rotation: float
    visible: bool
    opacity: float
    stamp: Stamp | None
    own: Table
    """With its template's."""

    @property
    def frame(self) -> Frame:
        return Frame.turned(self.position, self.rotation)

    @property
    def form(self) -> Form | None:
        """None for a point or a text."""
        size = self.size
        if self.shape in ("polygon", "polyline"):
            points = [checks.vec2(point, "a point") for point in self.parsed.points]
            kind = self.shape if len(set(points)) > 2 else "polyline"
            return Form(kind, ZERO, points) if len(set(points)) > 1 else None
        if self.shape in ("point", "text") or size == ZERO:
            return None
        return (
            Form(self.shape or "rectangle", size)
            if all(size)
            else Form("polyline", size, [ZERO, size])
        )


class Tileset:
    def __init__(self, node: Node, holder: str, catalogue: Catalogue) -> None:
        self._files, self._holder = catalogue.files, holder
        self.parsed = parsed = node.as_tileset()
        self.physics: Physics = parted(catalogue.properties.with_class(node, holder))[0]
        self.offset = checks.vec2(parsed.tile_offset or ZERO, "tileoffset")
        self.transparent = parsed.transparent_color and Color(*parsed.transparent_color)
        self.size = node.whole("tilewidth"), node.whole("tileheight")
        self._spacing, self._margin = node.whole("spacing", 0), node.whole("margin", 0)
        self.sheet = None if parsed.image is None else self._name(parsed.image)
        if self.sheet is not None and not all(self.size):
            raise Fault("its tiles have no size.")
        self._columns = node.whole("columns", 0)
        if self.sheet and not self._columns:
            width = parsed.image_width or self._files.image_size(self.sheet)[0]
            self._columns = (width - self._margin + self._spacing) // (self.size[0] + self._spacing)
        self._described: dict[int, tuple[str, Table, list[Thing]]] = {}
        for tile in node.parts("tiles"):
            with tile.reading():
                group = tile.first("objectgroup")
                things = group.parts("objects") if group else ()
                self._described[tile.whole("id")] = (
                    class_of(tile),
                    catalogue.properties.of(tile, holder),
                    [catalogue.thing(each, holder, None) for each in things],
                )
        self.tile = cache(self._tile)

    def _name(self, image: Any) -> str:
        if str(image) == ".":
            self._files.remarks.add("", "an image that is embedded in a tileset is not drawn.")
            return ""
        return beside(self._holder, str(image))

    def _tile(self, index: int) -> Tile:
        described = self._described.get(index, ("", {}, []))
        if self.sheet is not None and not 0 < self.parsed.tile_count <= index:
            (width, height), (row, column) = self.size, divmod(index, max(self._columns, 1))
            left, top = column * (width + self._spacing), row * (height + self._spacing)
            region = self._margin + left, self._margin + top, width, height
            return Tile(self, *described, Vec2(float(width), float(height)), self.sheet, region)
        own = (self.parsed.tiles or {}).get(index)
        if own is None:
            raise Fault(f"the tileset {self.parsed.name!r:.60} has no tile {index}.")
        image = "" if own.image is None else self._name(own.image)
        size = (own.width, own.height) if own.width else self._files.image_size(image)
        size = checks.vec2(size if all(size) else [max(n, 1) for n in self.size], "a tile's size")
        whole = not own.image_width or size == (own.image_width, own.image_height)
        part = None if whole else (own.x, own.y, own.width, own.height)
        return Tile(self, *described, size, image, part)


class Tilesets:
    """Those of a map or a template, by their first global id."""

    def __init__(self, nodes: list[Node], holder: str, catalogue: Catalogue) -> None:
        self._sets = {}
        for node in nodes:
            with node.reading():
                source = beside(holder, node.word("source"))
                self._sets[node.whole("firstgid", least=1)] = (
                    catalogue.tileset(source) if source else Tileset(node, holder, catalogue)
                )
        self._firsts = sorted(self._sets)

    def stamp(self, gid: int) -> Stamp:
        # The fourth bit turns a hexagon, and may be left over from such a map.
        number = gid & 0x0FFFFFFF
        if not (after := bisect_right(self._firsts, number)):
            raise Fault(f"the tile {number} is in none of the tilesets.")
        first = self._firsts[after - 1]
        return Stamp(self._sets[first].tile(number - first), gid >> 29)


class Catalogue:
    def __init__(self, files: Files) -> None:
        self.files, self.properties = files, Properties(files)
        self.tileset, self._template = cache(self._read_tileset), cache(self._read_template)

    def _read_tileset(self, name: str) -> Tileset:
        with self.files.opened(name, "tileset") as root:
            return Tileset(root, name, self)

    def _read_template(self, name: str, of_a_tile: bool) -> Thing:
        with self.files.opened(name, "template") as root:
            node = root.first("object")
            if node is None or node.word("template"):
                raise Fault("it must hold an object, and one that has no template itself.")
            # A collision shape is no tile, so a tileset never has to wait for itself.
            tilesets = None if of_a_tile else Tilesets(root.parts("tileset"), name, self)
            return self.thing(node, name, tilesets)

    def thing(self, node: Node, holder: str, tilesets: Tilesets | None) -> Thing:
        with node.reading():
            given = node.attributes
            position, size = (Vec2(*(node.number(k, 0) for k in keys)) for keys in _PAIRS)
            rotation, gid = math.radians(node.number("rotation", 0)), node.whole("gid", 0)
            if min(size) < 0:
                raise Fault(f"its width and height must be 0 or more, not {tuple(size)}.")
            if gid and tilesets is None:
                raise Fault("a tile's collision shape cannot be a tile.")
            parsed, stamp = node.as_object(), tilesets.stamp(gid) if gid and tilesets else None
            thing = Thing(
                *(node, parsed, node.shape(), node.word("name"), class_of(node), position, size),
                *(rotation, bool(parsed.visible), node.number("opacity", 1), stamp),
                self.properties.of(node, holder),
            )
            if not (name := beside(holder, node.word("template"))):
                return thing
            base = self._template(name, tilesets is None)
            self.files.count_copies(len(base.own) + len(getattr(base.parsed, "points", ())))
            changes: dict[str, Any] = {"node": node, "position": position}
            changes |= {key: getattr(thing, key) for key in _IF_GIVEN if key in given}
            changes |= {key: value for key in _IF_SET if (value := getattr(thing, key))}
            if thing.shape:
                changes |= {"shape": thing.shape, "parsed": parsed}
            size = Vec2(size.x or base.size.x, size.y or base.size.y)
            return base._replace(**changes, size=size, own=base.own | thing.own)

    def described(self, thing: Thing) -> tuple[str, Table]:
        """Its class, and its properties: the class's, the tile's, the template's, then its own."""
        tile = thing.stamp.tile if thing.stamp else None
        kind = thing.kind or (tile.kind if tile else "")
        inherited = self.properties.defaults(kind) | (tile.properties if tile else {})
        self.files.count_copies(len(inherited))
        return kind, inherited | thing.own


_PAIRS = ("x", "y"), ("width", "height")
_IF_GIVEN, _IF_SET = ("rotation", "visible", "opacity"), ("name", "kind", "stamp")
