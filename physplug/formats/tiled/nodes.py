"""The parts of a Tiled file in either notation, each of which pytiled-parser reads by itself.

Given a whole map, it opens whatever files that names, unpacks layers without a limit, loses what an
object overrides in a JSON template, and fails on attributes that the format lets a file leave out.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple
from xml.etree import ElementTree

from pytiled_parser.parsers.json import layer as json_layer
from pytiled_parser.parsers.json import tiled_object as json_object
from pytiled_parser.parsers.json import tileset as json_tileset
from pytiled_parser.parsers.tmx import layer as tmx_layer
from pytiled_parser.parsers.tmx import tiled_object as tmx_object
from pytiled_parser.parsers.tmx import tileset as tmx_tileset

from physplug.formats import text
from physplug.formats.faults import Fault, shown
from physplug.formats.physix import elements
from physplug.model import checks
from physplug.model.errors import InvalidValueError

_SHAPES = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
_OBJECT = {"id": 0, "x": 0, "y": 0, "width": 0, "height": 0, "rotation": 0, "name": ""}
_LAYER = {"name": "", "opacity": 1, "offsetx": 0, "offsety": 0}
_TILESET = {"name": "", "tilecount": 0, "columns": 0, "spacing": 0, "margin": 0}


class Property(NamedTuple):
    name: str
    type: str
    value: Any
    """For a class or a list, its members as properties."""
    custom_type: str = ""


class Cells(NamedTuple):
    """A layer's tiles, or those of one of its chunks, as the file has them."""

    holder: Node
    payload: str | list[Any]
    encoding: str
    compression: str


class Node(ABC):
    kind: str
    place: str
    attributes: dict[str, Any]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Gives a fault this place, if it has none. The library's own are Python's plain errors."""
        try:
            yield
        except Fault as fault:
            raise Fault(fault.cause, fault.place or self.place) from None
        except InvalidValueError as error:
            raise Fault(str(error), self.place) from None
        except KeyError as error:
            raise Fault(f"its {error.args[0]!s:.60} is missing.", self.place) from None
        except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
            raise Fault(f"a value cannot be read ({error!s:.100}).", self.place) from None

    def number(self, key: str, default: float | None = None) -> float:
        value = self.attributes[key] if default is None else self.attributes.get(key, default)
        try:
            return checks.number(float(value), key)
        except (TypeError, ValueError):
            raise Fault(f"{key} must be a number, not {shown(value)}.", self.place) from None

    def whole(self, key: str, default: int | None = None, least: int = 0) -> int:
        value = self.number(key, default)
        return checks.integer(int(value) if value.is_integer() else value, key, least, 2**32)

    def word(self, key: str, default: str = "") -> str:
        return checks.instance(self.attributes.get(key) or default, str, key)

    def first(self, what: str) -> Node | None:
        return next(iter(self.parts(what)), None)

    @abstractmethod
    def parts(self, what: str) -> list[Node]:
        """`what` is the key in JSON, such as `layers`."""

    @abstractmethod
    def properties(self) -> list[Property]: ...

    @abstractmethod
    def cells(self) -> list[Cells]: ...

    @abstractmethod
    def shape(self) -> str | None:
        """What an object is, unless it is a rectangle or a tile."""

    @abstractmethod
    def image(self) -> tuple[str, int, int, str] | None:
        """An image layer's file, its size or zeros, and its transparent colour."""

    @abstractmethod
    def as_object(self) -> Any: ...

    @abstractmethod
    def as_layer(self) -> Any:
        """What all layers have."""

    @abstractmethod
    def as_tileset(self) -> Any:
        """Without properties and collision shapes."""


def root_of(data: bytes | dict[str, Any]) -> Node:
    if isinstance(data, dict):
        return _Json(data, "")
    start = data[:256].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    if start.startswith(b"<"):
        return _Xml(elements.parse(data, all_text=True))
    return _Json(text.parse_json(text.decode(data)), "")


class _Xml(Node):
    _TAGS: ClassVar = {
        "layers": ("layer", "objectgroup", "imagelayer", "group"),
        "objects": ("object",),
        "tilesets": ("tileset",),
        "tiles": ("tile",),
    }

    def __init__(self, element: elements.Element) -> None:
        self._element, tag = element, element.tag.lower()
        self.kind, self.place = "tilelayer" if tag == "layer" else tag, element.place
        self.attributes = {key.lower(): value for key, value in element.attributes.items()}
        for key, value in self.attributes.items():
            if key in ("visible", "infinite", "repeatx", "repeaty"):
                self.attributes[key] = _FLAGS.get(value.strip().lower(), value)

    def _all(self, *tags: str) -> list[_Xml]:
        return [_Xml(child) for child in self._element.children if child.tag.lower() in tags]

    def parts(self, what: str) -> list[Node]:
        return [*self._all(*self._TAGS.get(what, (what,)))]

    def properties(self) -> list[Property]:
        nodes = [each for holder in self._all("properties") for each in holder._all("property")]
        return [node._property(node.word("name")) for node in nodes]

    def _property(self, name: str) -> Property:
        kind = self.word("type", "string").strip().lower()
        value: Any = self.attributes.get("value", self._element.text)
        if kind == "class":
            value = self.properties()
        elif kind == "list":
            value = [item._property(str(i)) for i, item in enumerate(self._all("item"))]
        return Property(name, kind, value, self.word("propertytype"))

    def cells(self) -> list[Cells]:
        found = []
        for data in self._all("data")[:1]:
            encoding, compression = (data.word(key).lower() for key in ("encoding", "compression"))
            chunks = data._all("chunk")
            for part in chunks or [data]:
                gids = [tile.attributes.get("gid", 0) for tile in part._all("tile")]
                payload = part._element.text if encoding else gids
                found.append(Cells(part if chunks else self, payload, encoding, compression))
        return found

    def shape(self) -> str | None:
        return next((node.kind for node in self._all(*_SHAPES)), None)

    def image(self) -> tuple[str, int, int, str] | None:
        for node in self._all("image"):
            size = node.whole("width", 0), node.whole("height", 0)
            return node.word("source"), *size, node.word("trans")
        return None

    def _plain(self, *kept: str) -> ElementTree.Element:
        """With only some kinds of children, and the attributes that the library insists on."""
        defaults = _DEFAULTS.get(self.kind, {})
        given = {key: str(value) for key, value in (defaults | self.attributes).items()}
        given.pop("template", None)
        if "points" in given:
            given["points"] = " ".join(given["points"].replace(", ", ",").split())
        plain = ElementTree.Element(self.kind, given)
        plain.text = self._element.text
        plain.extend(child._plain(*kept) for child in self._all(*kept))
        return plain

    def as_object(self) -> Any:
        return tmx_object.parse(self._plain(*_SHAPES), "")

    def as_layer(self) -> Any:
        return tmx_layer.parse(ElementTree.Element("group", _texts(_LAYER | self.attributes)), "")

    def as_tileset(self) -> Any:
        return tmx_tileset.parse(self._plain("image", "tileoffset", "tile"), 1, "")


_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "object": _OBJECT,
    "tileset": _TILESET,
    "image": {"source": "", "width": 0, "height": 0},
    "tileoffset": {"x": 0, "y": 0},
}


def _texts(attributes: dict[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in attributes.items()}


class _Json(Node):
    def __init__(self, data: Any, place: str) -> None:
        if not isinstance(data, dict):
            raise Fault(f"expected a table of keys, not {shown(data)}.", place)
        self.attributes = {key.lower(): value for key, value in data.items() if value is not None}
        self.kind, self.place = str(self.attributes.get("type", "")).lower(), place

    def parts(self, what: str) -> list[Node]:
        given, place = self.attributes.get(what, []), f"{self.place}.{what}".lstrip(".")
        if not what.endswith("s"):
            return [_Json(given, place)] if given else []
        if what == "tiles" and isinstance(given, dict):
            raise Fault("this is the JSON of Tiled 1.1 or older. Save it with a later one.", place)
        if not isinstance(given, list):
            raise Fault(f"expected a list, not {shown(given)}.", place)
        return [_Json(item, f"{place}[{index}]") for index, item in enumerate(given)]

    def properties(self) -> list[Property]:
        given = self.attributes.get("properties")
        if isinstance(given, dict):
            return _members(given)
        return [json_property(node.attributes) for node in self.parts("properties")]

    def cells(self) -> list[Cells]:
        encoding, compression = (self.word(key).lower() for key in ("encoding", "compression"))
        holders = self.parts("chunks") if "chunks" in self.attributes else [self]
        return [Cells(each, each.attributes["data"], encoding, compression) for each in holders]

    def shape(self) -> str | None:
        return next((shape for shape in _SHAPES if self.attributes.get(shape)), None)

    def image(self) -> tuple[str, int, int, str] | None:
        size = self.whole("imagewidth", 0), self.whole("imageheight", 0)
        name = self.word("image")
        return (name, *size, self.word("transparentcolor")) if name else None

    def _only(self, defaults: dict[str, Any], *left_out: str) -> Any:
        given = {"visible": True} | defaults | self.attributes
        return {key: given[key] for key in given if key not in ("properties", *left_out)}

    def as_object(self) -> Any:
        return json_object.parse(self._only(_OBJECT, "template"), "")

    def as_layer(self) -> Any:
        common: Any = {"type": "group", "layers": []}
        return json_layer.parse(self._only(_LAYER, "startx", "width") | common, "")

    def as_tileset(self) -> Any:
        tiles: Any = self.parts("tiles")
        plain = {"tiles": [tile._only({}, "objectgroup", "animation") for tile in tiles]}
        return json_tileset.parse(
            self._only(_TILESET, "wangsets", "transformations") | plain, 1, ""
        )


def json_property(given: dict[str, Any]) -> Property:
    kind, value = str(given.get("type", "")).lower(), given.get("value", "")
    if isinstance(value, dict):
        kind, value = "class", _members(value)
    elif isinstance(value, list):
        kind = "list"
        value = [json_property({**item, "name": str(i)}) for i, item in enumerate(value)]
    custom_type = given.get("propertytype") or given.get("propertyType") or ""
    return Property(checks.instance(given["name"], str, "a name"), kind, value, str(custom_type))


def _members(values: dict[str, Any]) -> list[Property]:
    """JSON does not give their types."""
    return [json_property({"name": name, "value": value}) for name, value in values.items()]
