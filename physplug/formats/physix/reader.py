"""Reads Physix XML."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from msgspec.structs import fields

from physplug.formats.assembly import Alias, Assembly, Group, JointPlan, Member, Repeat, Unnamed
from physplug.formats.faults import Fault, Remarks
from physplug.formats.physix import vocabulary as words
from physplug.formats.physix.elements import Element, parse
from physplug.formats.physix.vocabulary import Attributes
from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.appearance import Label, Style
from physplug.model.errors import InvalidValueError, suggestion
from physplug.model.geometry import Box
from physplug.model.joints import Gear, Motor, Spring
from physplug.model.materials import Filter
from physplug.model.scene import Scene
from physplug.model.triggers import Trigger
from physplug.model.vectors import ZERO, Vec2

Fields: TypeAlias = dict[str, Any]


def _by_lower_case(names: Iterable[str]) -> dict[str, str]:
    return {name.lower(): name for name in names}


def _fields_in(*tables: Attributes) -> frozenset[str]:
    return frozenset(field for table in tables for field, _ in table.values())


_MEMBER_TAGS = ("body", "repeat", "group", "defaults", "label", "window", *words.JOINTS)
_TAGS = {
    "world": _by_lower_case((*_MEMBER_TAGS, "property")),
    "group": _by_lower_case(_MEMBER_TAGS),
    "body": _by_lower_case((*words.SHAPES, "label", "trigger", "property")),
    "part": _by_lower_case(("property",)),
    "leaf": {},
}
_BODY = words.NAMES | words.ID | words.KIND | words.POSE | words.MOTION | words.STYLE | words.FILL
_SHAPE = words.NAMES | words.SURFACE | words.STYLE | words.FILL
_PROPERTY = words.PROPERTY_TYPES | {"name": words.NAMES["name"]}
_NAMES, _STYLE = _fields_in(words.NAMES), _fields_in(words.STYLE)
_MATERIAL, _FILTER = _fields_in(words.MATERIAL), _fields_in(words.FILTER)
_SURFACE = _fields_in(words.SURFACE)


def world_element(content: bytes) -> Element:
    root = parse(content)
    if root.tag.lower() != "world":
        raise Fault("this is not a Physix scene, whose root is <world>.", root.place)
    return root


def read(root: Element, remarks: Remarks) -> Scene:
    return _Reader(remarks).scene(root)


@contextmanager
def _within(element: Element) -> Iterator[None]:
    try:
        yield
    except InvalidValueError as error:
        raise Fault(str(error), element.place) from None
    except Fault as fault:
        raise Fault(fault.cause, fault.place or element.place) from None


def _take(given: Fields, wanted: frozenset[str]) -> Fields:
    return {field: given.pop(field) for field in list(given) if field in wanted}


def _require(given: Fields, kind: type[Any], attributes: Attributes) -> None:
    for field in fields(kind):
        if field.required and field.name not in given:
            name = next(n for n, (f, _) in attributes.items() if f.startswith(field.name))
            raise Fault(f"it needs the attribute {name}.")


def _made(kind: type[Any], given: Fields, attributes: Attributes) -> Any:
    try:
        return kind(**given)
    except TypeError:
        _require(given, kind, attributes)
        raise


class _Reader:
    def __init__(self, remarks: Remarks) -> None:
        self._remarks = remarks
        self._window: tuple[Vec2, Vec2] | None = None

    def scene(self, root: Element) -> Scene:
        with _within(root):
            given = self._attributes(root, words.WORLD | words.CORNERS)
            corners = given.pop("lower_bound", None), given.pop("upper_bound", None)
            if any(corners):
                far = Vec2(checks.LARGEST, checks.LARGEST)
                given["bounds"] = corners[0] or -far, corners[1] or far
            children = self._children(root, "world")
            # The format's description gives sleep no default of its own, so it is 0.
            given.setdefault("sleep", False)
            world: Scene = Scene(**given, properties=self._properties(children))
            group = Group(root.place, self._members(children, {}))
        parts = Assembly(group, world, words.WORLD_NAMES)
        return world.replace(
            actors=parts.actors, joints=parts.joints, labels=parts.labels, window=self._window
        )

    def _attributes(self, element: Element, known: Attributes) -> Fields:
        given = {}
        for name, text in element.attributes.items():
            if name not in known:
                usual = _by_lower_case(known).get(name.lower())
                if usual is None:
                    if not name.startswith("{"):
                        self._ignore(element, "attribute", name, known)
                    continue
                if usual in element.attributes:
                    raise Fault(f"the attribute {usual} is given twice.", element.place)
                name = usual
            field, notation = known[name]
            try:
                given[field] = notation.parse(text)
            except (Fault, InvalidValueError) as error:
                raise Fault(str(error), f"{element.place} {name}") from None
        if "color" in given and "fill" in known:
            given.setdefault("fill", given.pop("color"))
        return given

    def _children(self, element: Element, role: str) -> list[Element]:
        """The children that may stand here, with their tags in the usual case."""
        known, children = _TAGS[role], []
        for child in element.children:
            if usual := known.get(child.tag.lower()):
                child.tag = usual
                children.append(child)
            else:
                self._ignore(child, f"tag in <{element.tag}>", child.tag, known.values())
        return children

    def _ignore(self, element: Element, what: str, name: str, known: Iterable[str]) -> None:
        remark = f"ignored the unknown {what}: {name!r:.60}.{suggestion(name, known)}"
        self._remarks.add(element.place, remark)

    def _leaf(self, element: Element, known: Attributes) -> Fields:
        self._children(element, "leaf")
        return self._attributes(element, known)

    def _members(self, children: list[Element], defaults: Fields) -> list[Member]:
        members: list[Member] = []
        for child in children:
            with _within(child):
                match child.tag:
                    case "body":
                        members += self._body(child, defaults)
                    case "repeat" | "group":
                        members.append(self._group(child, defaults))
                    case "defaults":
                        inner = defaults | self._attributes(child, words.DEFAULTS)
                        if child.children:
                            members += self._members(self._children(child, "group"), inner)
                        else:
                            defaults = inner
                    case "label":
                        members.append(self._label(child))
                    case "window":
                        self._set_window(self._leaf(child, words.WINDOW))
                    case tag if tag in words.JOINTS:
                        members += self._joint(child)
        return members

    def _group(self, element: Element, defaults: Fields) -> Group:
        own = words.REPEAT if element.tag == "repeat" else words.GROUP
        given = self._attributes(element, words.DEFAULTS | own)
        frame = _take(given, _fields_in(own))
        members = self._members(self._children(element, "group"), defaults | given)
        center, offset = frame.get("center", ZERO), frame.get("offset", ZERO)
        rotation = checks.number(frame.get("rotation", 0.0), "rotation")
        scale = checks.positive(frame.get("scale", 1.0), "scale")
        if element.tag == "repeat":
            count = checks.integer(frame.get("count", 1), "count")
            repeat = Repeat(count, offset, rotation, scale)
            return Group(element.place, members, center, repeats=[repeat])
        position = center + offset + frame.get("position", ZERO)
        return Group(element.place, members, position, rotation, scale, frame.get("flip", False))

    def _set_window(self, given: Fields) -> None:
        lower = given.get("lower_bound") or given.get("position", ZERO)
        if "size" not in given and "upper_bound" not in given:
            raise Fault("it needs a size, or an upperBound.")
        upper = given.get("upper_bound") or lower + given["size"]
        checks.corners((lower, upper), "the window")
        self._window = lower, upper

    def _body(self, element: Element, defaults: Fields) -> list[Member]:
        own = self._attributes(element, _BODY)
        given = defaults | own
        surface, style = _take(given, _SURFACE), _take(given, _STYLE)
        alias = given.pop("id", None)
        static, kinematic = given.pop("static", False), given.pop("kinematic", False)
        movable = kinematic and not own.get("static")
        children = self._children(element, "body")
        shapes, labels, triggers = [], [], []
        for child in children:
            with _within(child):
                if child.tag in words.SHAPES:
                    shapes.append(self._shape(child, surface))
                elif child.tag == "label":
                    labels.append(self._label(child))
                elif child.tag == "trigger":
                    triggers.append(_made(Trigger, self._leaf(child, words.TRIGGER), words.TRIGGER))
        if given.get("name") == "window" and alias is None and len(shapes) == 1:
            box = shapes[0].geometry
            if isinstance(box, Box) and shapes[0].sensor:
                corner = given.get("position", ZERO) + box.offset
                self._set_window({"position": corner, "size": box.size})
                return []
        actor = ActorDef(
            kind="movable" if movable else "static" if static else "dynamic",
            shapes=tuple(shapes),
            labels=tuple(labels),
            triggers=tuple(triggers),
            style=Style(**style) if style else None,
            properties=self._properties(children),
            **given,
        )
        return [actor] if alias is None else [actor, Alias(alias)]

    def _shape(self, element: Element, surface: Fields) -> ShapeDef:
        kind, attributes = words.SHAPES[element.tag]
        given = surface | self._attributes(element, _SHAPE | attributes)
        names, style = _take(given, _NAMES), _take(given, _STYLE)
        material, layers = _take(given, _MATERIAL), _take(given, _FILTER)
        sensor = given.pop("sensor", False)
        return ShapeDef(
            _made(kind, given, attributes),
            words.DEFAULT_MATERIAL.replace(**material),
            Filter(**layers),
            sensor,
            Style(**style) if style else None,
            properties=self._properties(self._children(element, "part")),
            **names,
        )

    def _label(self, element: Element) -> Label:
        given = self._leaf(element, words.LABEL)
        return Label(given.pop("text", element.text.strip()), **given)

    def _properties(self, children: list[Element]) -> Fields:
        properties = {}
        for child in children:
            if child.tag == "property":
                given = self._leaf(child, _PROPERTY)
                if "name" not in given or len(given) != 2:
                    kinds = ", ".join(words.PROPERTY_TYPES)
                    raise Fault(f"it needs a name, and one of {kinds}.", child.place)
                name = given.pop("name")
                (properties[name],) = given.values()
        return properties

    def _joint(self, element: Element) -> list[Member]:
        kind, attributes = words.JOINTS[element.tag]
        ends = words.GEARED if kind is Gear else words.BODIES
        known = words.NAMES | words.ID | ends | words.ANY_JOINT | attributes
        given = self._attributes(element, known)
        names = _take(given, _NAMES)
        names["properties"] = self._properties(self._children(element, "part"))
        alias = given.pop("id", None)
        first, second = (given.pop(end, Unnamed.AT_ANCHOR) for end in ("first", "second"))
        named_anchors = _named_anchors(given)
        joint = _made(kind, _nested(given, attributes), attributes)
        plan = JointPlan(element.place, joint, first, second, names, named_anchors)
        return [plan] if alias is None else [plan, Alias(alias, of_joint=True)]


def _named_anchors(given: Fields) -> list[str | None]:
    """Take out the anchors that are the names of bodies."""
    names: list[str | None] = []
    for field in ("anchor", "anchors.0", "anchors.1"):
        if field in given:
            names.append(given[field] if isinstance(given[field], str) else None)
            if names[-1] is not None:
                given[field] = ZERO
    return names


def _nested(given: Fields, attributes: Attributes) -> Fields:
    """Gather the fields `a.b` into the joint's field `a`."""
    whole, parts = {}, dict[str, Fields]()
    for field, value in given.items():
        outer, _, inner = field.partition(".")
        if inner:
            parts.setdefault(outer, {})[inner] = value
        else:
            whole[field] = value
    if (motor := parts.pop("motor", None)) and (any(motor.values()) or "enabled" in motor):
        whole["motor"] = Motor(max_effort=motor.pop("max_effort", 0.0), **motor)
    if spring := parts.pop("spring", None):
        whole["spring"] = Spring(**spring)
    for field, pair in parts.items():
        if len(pair) < 2:
            both = [name for name, (f, _) in attributes.items() if f.startswith(f"{field}.")]
            raise Fault(f"it needs both {' and '.join(both)}.")
        whole[field] = pair["0"], pair["1"]
    return whole
