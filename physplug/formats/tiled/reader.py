"""A Tiled map as a scene in pixels, with y down."""

import math
from pathlib import Path
from typing import Any

from physplug.formats.access import Access
from physplug.formats.faults import Fault, Remarks
from physplug.formats.tiled import physics as words
from physplug.formats.tiled.catalogue import Catalogue, Tilesets
from physplug.formats.tiled.files import Files, beside
from physplug.formats.tiled.forms import Frame
from physplug.formats.tiled.grids import grid_of
from physplug.formats.tiled.level import Layer, Level
from physplug.formats.tiled.nodes import Node, root_of
from physplug.formats.tiled.object_layers import add_objects
from physplug.formats.tiled.properties import color, flag
from physplug.formats.tiled.tile_layers import TileLayer
from physplug.model import checks
from physplug.model.actors import ActorDef
from physplug.model.appearance import Mosaic
from physplug.model.description import Color
from physplug.model.geometry import Tiles
from physplug.model.limits import MAX_NESTING
from physplug.model.scene import Scene
from physplug.model.vectors import ZERO, Vec2

_SOLID_NAMES = ("collision", "collisions")


def read(data: bytes | dict[str, Any], file: Path, access: Access, remarks: Remarks) -> Scene[Any]:
    root = root_of(data)
    with root.reading():
        return _Map(root, Catalogue(Files(file, access, remarks))).scene()


class _Map:
    def __init__(self, root: Node, catalogue: Catalogue) -> None:
        orientation = root.word("orientation", "orthogonal").strip().lower()
        if orientation != "orthogonal":
            raise Fault(f"the map is {orientation:.60}, and only orthogonal maps are read.")
        self._root, self._infinite = root, flag(root.attributes.get("infinite", 0), "infinite")
        cell = Vec2(*(float(root.whole(key, least=1)) for key in ("tilewidth", "tileheight")))
        self._size = Vec2(root.whole("width", 0) * cell.x, root.whole("height", 0) * cell.y)
        self._level = Level(catalogue, Tilesets(root.parts("tilesets"), "", catalogue), cell)

    def scene(self) -> Scene[Any]:
        root, level = self._root, self._level
        given = level.catalogue.properties.with_class(root)
        settings, others = words.parted(given, words.OF_MAPS)
        self._add_layers(root, Layer(), 0)
        if not any(map(_is_solid, level.actors)):
            level.files.remarks.add(
                "",
                "nothing in the map is solid. Draw collision shapes on its tiles, or give a layer, "
                "a tile or an object the property solid.",
            )
        meter = settings.get("units_per_meter", level.cell.y)
        return Scene(
            gravity=(settings.get("across", 0.0), settings.get("down", 9.81 * meter)),
            units_per_meter=meter,
            tags=root.word("class") or (),
            properties=others,
            actors=level.actors,
            images=level.images,
            window=None if self._infinite or not all(self._size) else (ZERO, self._size),
        )

    def _add_layers(self, holder: Node, outer: Layer, depth: int) -> None:
        if depth > MAX_NESTING:
            raise Fault(f"groups are nested beyond the limit of {MAX_NESTING} levels.")
        level = self._level
        for node in holder.parts("layers"):
            with node.reading():
                layer = self._layer(node, outer)
                match node.kind:
                    case "tilelayer":
                        grid = grid_of(node, level.files, infinite=self._infinite)
                        order = self._root.word("renderorder")
                        TileLayer(level, layer, grid, node.place).add(order)
                    case "imagelayer":
                        level.actors.append(layer.actor(kind="static"))
                        self._draw_image(node, layer)
                    case "group" | "objectgroup":
                        if layer.properties or layer.kind:
                            level.actors.append(layer.actor(kind="static"))
                        if node.kind == "group":
                            self._add_layers(node, layer, depth + 1)
                        else:
                            add_objects(level, layer, node)
                    case _:
                        raise Fault(f"a layer of the type {node.kind!r:.60} is not read.")

    def _layer(self, node: Node, outer: Layer) -> Layer:
        offset = Vec2(node.number("offsetx", 0), node.number("offsety", 0))
        if node.kind == "imagelayer" and "offsetx" not in node.attributes:
            offset = Vec2(node.number("x", 0), node.number("y", 0))
        opacity, parsed, name = node.number("opacity", 1), node.as_layer(), node.word("name")
        physics, others = words.parted(self._level.catalogue.properties.with_class(node))
        if name.strip().lower() in _SOLID_NAMES:
            physics.setdefault("solid", True)
        tint = outer.tint
        if parsed.tint_color:
            tint = Color(
                *(round(a * b / 255) for a, b in zip(tint, parsed.tint_color, strict=True))
            )
        return Layer(
            name=name,
            kind=node.word("class"),
            path=f"{outer.path}/{name}" if outer.path else name,
            offset=outer.offset + offset,
            visible=outer.visible and bool(parsed.visible),
            opacity=outer.opacity * checks.fraction(opacity, "opacity"),
            tint=tint,
            physics=outer.physics | physics,
            properties=others,
        )

    def _draw_image(self, node: Node, layer: Layer) -> None:
        if (image := node.image()) is None:
            return
        files, name = self._level.files, beside("", image[0])
        if not name:
            files.remarks.add(node.place, "an image that is embedded in a map is not drawn.")
            return
        size = image[1:3] if all(image[1:3]) else files.image_size(name)
        size = (max(size[0], 1), max(size[1], 1))
        corner, counts = [0.0, 0.0], [1, 1]
        for axis, key in enumerate(("repeatx", "repeaty")):
            if flag(node.attributes.get(key, 0), key):
                start = layer.offset[axis]
                corner[axis] = -math.ceil(start / size[axis]) * size[axis]
                counts[axis] = max(
                    math.ceil((self._size[axis] - start - corner[axis]) / size[axis]), 1
                )
        mosaic = None
        if counts != [1, 1] or image[3]:
            files.count_cells(counts[0] * counts[1])
            cells, transparent = (
                [[1] * counts[0]] * counts[1],
                color(image[3]) if image[3] else None,
            )
            mosaic = Mosaic([(0, 0, *size)], cells, transparent)
        corners = Frame(Vec2(*corner)).corners(Vec2(counts[0] * size[0], counts[1] * size[1]))
        self._level.draw(layer, name, corners, mosaic)


def _is_solid(actor: ActorDef) -> bool:
    def has_cells(tiles: Tiles) -> bool:
        empty = {".", *(tile.symbol for tile in tiles.legend if not tile.polygons)}
        return not all(map(empty.issuperset, tiles.rows))

    solid = (shape.geometry for shape in actor.shapes if not shape.sensor)
    return any(not isinstance(geometry, Tiles) or has_cells(geometry) for geometry in solid)
