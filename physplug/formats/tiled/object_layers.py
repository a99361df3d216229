"""Each object is an actor, whose origin and rotation are the object's own."""

from typing import Any

from physplug.formats.tiled import physics as words
from physplug.formats.tiled.catalogue import Stamp, Thing
from physplug.formats.tiled.forms import Form, Frame
from physplug.formats.tiled.level import HIDDEN, Collider, Layer, Level
from physplug.formats.tiled.nodes import Node
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.appearance import Label
from physplug.model.vectors import Vec2

_SHARES = {"left": 0.0, "top": 0.0, "center": 0.5, "right": 1.0, "bottom": 1.0}


def add_objects(level: Level, layer: Layer, node: Node) -> None:
    things = [level.catalogue.thing(each, "", level.tilesets) for each in node.parts("objects")]
    first = len(level.images)
    for thing in things:
        with thing.node.reading():
            _add(level, layer, thing)
    if node.word("draworder", "topdown") == "topdown":
        drawn = level.images[first:]
        drawn.sort(key=lambda image: level.actors[image.actor or 0].position[1])
        level.images[first:] = [
            i._with("render_order", float(n)) for n, i in enumerate(drawn, first)
        ]


def _add(level: Level, layer: Layer, thing: Thing) -> None:
    kind, properties = level.catalogue.described(thing)
    own, others = words.parted(properties)
    stamp, frame = thing.stamp, Frame()
    physics = (stamp.tile.tileset.physics if stamp else {}) | layer.physics | own
    form, colliders = thing.form, []
    if stamp:
        frame, form = _frame_of(stamp, thing.size), Form("rectangle", stamp.tile.size)
        colliders = level.colliders(stamp.tile, frame)
    solid = physics.get("solid", bool(colliders)) or words.asks_for_a_body(physics, own)
    if form and not colliders:
        colliders = [Collider(form, frame, {}, {})]
    shapes: list[ShapeDef] = []
    for each in colliders:
        geometry = level.geometry(each.form, each.frame, thing.node.place)
        # What the object itself says counts over what its tile's shapes say.
        mixed = physics | each.physics | words.parted(thing.own)[0]
        shapes.append(words.shape_of(geometry, mixed, solid=solid, **each.names))
    avatar, visible = words.avatar_of(physics), layer.visible and thing.visible
    level.actors.append(
        ActorDef(
            name=thing.name or None,
            tags=kind or (),
            path=layer.path or None,
            properties={"id": thing.node.whole("id", 0)} | others,
            kind=physics.get("kind", "dynamic" if avatar else "static"),
            position=layer.offset + thing.position,
            rotation=thing.rotation,
            shapes=shapes,
            avatar=avatar,
            style=None if visible else HIDDEN,
            labels=_labels(thing.parsed, thing.size) if thing.shape == "text" and visible else (),
            **words.picked(physics, words.OF_ACTORS),
        )
    )
    if stamp:
        look = layer._replace(visible=visible, opacity=layer.opacity * thing.opacity)
        level.draw_tile(look, stamp.tile, frame)


def _frame_of(stamp: Stamp, size: Vec2) -> Frame:
    room = size if all(size) else stamp.tile.size
    anchor = (stamp.tile.tileset.parsed.alignment or "unspecified").lower()
    anchor = "bottomleft" if anchor == "unspecified" else anchor
    x = 0.0 if "left" in anchor else 1.0 if "right" in anchor else 0.5
    y = 0.0 if "top" in anchor else 1.0 if "bottom" in anchor else 0.5
    return Frame(Vec2(-x * room.x, (1 - y) * room.y)).inner(stamp.frame(room))


def _labels(text: Any, room: Vec2) -> list[Label]:
    """A label is centred, so a line's width is guessed to align it."""
    lines, size = text.text.splitlines(), float(text.font_size)
    across, down = (_SHARES.get(way, 0.0) for way in (text.horizontal_align, text.vertical_align))
    top, color = down * (room.y - 1.2 * size * len(lines)), "#" + bytes(text.color).hex()
    return [
        Label(line, (across * (room.x - width) + width / 2, y), size=size, color=color)
        for index, line in enumerate(lines)
        for width, y in [(0.5 * size * len(line), top + 1.2 * size * (index + 0.5))]
    ]
