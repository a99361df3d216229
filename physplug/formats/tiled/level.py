"""What the layers of a map add to, and what a layer has from the groups around it."""

from __future__ import annotations

from typing import Any, NamedTuple

from physplug.formats.tiled.catalogue import Catalogue, Thing, Tile, Tilesets
from physplug.formats.tiled.forms import Form, Frame
from physplug.formats.tiled.physics import Physics, parted
from physplug.formats.tiled.properties import Table
from physplug.model.actors import ActorDef
from physplug.model.appearance import WHITE, Image, Mosaic, Style
from physplug.model.description import Color
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import AnyGeometry, Chain
from physplug.model.vectors import ZERO, Vec2

HIDDEN = Style(fill="none")
"""What Tiled hides still collides, and pictures show only its outline."""


class Layer(NamedTuple):
    name: str = ""
    kind: str = ""
    path: str = ""
    """The names of its groups and its own."""
    offset: Vec2 = ZERO
    visible: bool = True
    opacity: float = 1.0
    tint: Color = WHITE
    physics: Physics = {}
    properties: Table = {}

    def actor(self, **fields: Any) -> ActorDef:
        return ActorDef(
            name=self.name or None,
            tags=self.kind or (),
            path=self.path.removesuffix(self.name).rstrip("/") or None,
            properties=self.properties,
            position=self.offset,
            style=None if self.visible else HIDDEN,
            **fields,
        )


class Collider(NamedTuple):
    """One of a tile's collision shapes."""

    form: Form
    frame: Frame
    physics: Physics
    names: dict[str, Any]


class Level:
    def __init__(self, catalogue: Catalogue, tilesets: Tilesets, cell: Vec2) -> None:
        self.catalogue, self.files, self.tilesets = catalogue, catalogue.files, tilesets
        self.cell = cell
        self.actors: list[ActorDef] = []
        self.images: list[Image] = []

    def draw(self, layer: Layer, file: str, corners: list[Vec2], mosaic: Mosaic | None) -> None:
        """Put a picture on the last actor."""
        if layer.visible and file:
            self.images.append(
                Image(
                    file=file,
                    actor=len(self.actors) - 1,
                    center=(corners[0] + corners[2]) / 2,
                    corners=corners,
                    mosaic=mosaic,
                    opacity=layer.opacity,
                    tint=layer.tint,
                    render_order=len(self.images),
                )
            )

    def draw_tile(self, layer: Layer, tile: Tile, frame: Frame) -> None:
        mosaic = tile.region and Mosaic([tile.region], transparent=tile.tileset.transparent)
        self.draw(layer, tile.image, frame.corners(tile.size), mosaic)

    def colliders(self, tile: Tile, frame: Frame) -> list[Collider]:
        return [self._collider(each, form, frame) for each in tile.collision if (form := each.form)]

    def _collider(self, thing: Thing, form: Form, frame: Frame) -> Collider:
        kind, properties = self.catalogue.described(thing)
        physics, others = parted(properties)
        self.files.count_copies(1 + len(form.points))
        names = {"name": thing.name or None, "tags": kind or (), "properties": others}
        return Collider(form, frame.inner(thing.frame), physics, names)

    def geometry(self, form: Form, frame: Frame, place: str) -> AnyGeometry:
        try:
            return form.geometry(frame)
        except InvalidValueError:
            if form.kind != "polygon":
                raise
        # Tiled draws any polygon, so one stray doodle must not keep a level from loading.
        remark = "a polygon crosses itself or has no area, so only its outline collides."
        self.files.remarks.add(place, remark)
        return Chain(form.outline(frame), closed=True)
