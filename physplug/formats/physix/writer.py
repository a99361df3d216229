"""Writes Physix XML. What the specification has is written its way, the rest with our additions."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from physplug.formats.losses import Losses, property_type, refuse_3d
from physplug.formats.native.writer import defaults_of
from physplug.formats.physix import vocabulary as words
from physplug.formats.physix.notation import VECTOR
from physplug.formats.physix.vocabulary import Attributes
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.description import Named
from physplug.model.joints import Gear, JointDef
from physplug.model.scene import Scene

_SHAPE_TAGS = {kind: tag for tag, (kind, _) in words.SHAPES.items()}
_JOINT_TAGS = {kind: tag for tag, (kind, _) in words.JOINTS.items()}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAMED = ("name", "path", "tags", "properties")


def write(scene: Scene) -> tuple[bytes, list[str]]:
    refuse_3d(scene, "Physix")
    losses = Losses()
    root = _Writer(scene, losses).world()
    indent(root)
    text, removed = _NOT_IN_XML.subn("", tostring(root, encoding="unicode"))
    if removed:
        losses.add("the control characters in the text", "scene")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode(), losses.phrases()


def _attributes(description: Any, known: Attributes, usual: Any = None) -> dict[str, str]:
    """The fields that differ from those of `usual`, or else from their defaults."""
    if description is None:
        return {}
    defaults = dict(defaults_of(description.__class__))
    written = {}
    for name, (path, notation) in known.items():
        field, _, part = path.partition(".")
        value = getattr(description, field)
        if value is None or value == (getattr(usual, field) if usual else defaults[field]):
            continue
        if part:
            value = value[int(part)] if part.isdigit() else getattr(value, part)
        # Of a spring's two forms one is unused, and a motor that is written is on unless it says.
        if value is not None and (value or not path.startswith("spring.damping")):
            written[name] = notation.format(value)
    if written.get("motor") == "1" and (description.motor.speed or description.motor.max_effort):
        del written["motor"]
    return written


def _held(*tables: Attributes) -> set[str]:
    return {path.partition(".")[0] for table in tables for path, _ in table.values()}


def _keys(items: Sequence[Named], wanted: Collection[int | None], prefix: str) -> dict[int, str]:
    """What the wanted items are referred to by: a name that only one has, or else a new id."""
    uses = Counter(item.name for item in items)
    keys = {}
    for index, item in enumerate(items):
        # Without an id, a body named "window" may be taken for the view.
        if index in wanted or item.name == "window":
            key = item.name
            if not key or uses[key] > 1 or key == "window" or _NOT_IN_XML.search(key):
                key = f"{prefix}{index}"
                while key in uses:
                    key += "_"
            keys[index] = key
    return keys


class _Writer:
    def __init__(self, scene: Scene, losses: Losses) -> None:
        self._scene = scene
        self._losses = losses
        ends: dict[bool, set[int | None]] = {False: set(), True: set()}
        for entry in scene.joints:
            ends[isinstance(entry.joint, Gear)] |= {entry.first, entry.second}
        self._actor_keys = _keys(scene.actors, ends[False], "body")
        self._joint_keys = _keys(scene.joints, ends[True], "joint")
        self._world_key = "" if any(actor.name == "ground" for actor in scene.actors) else "ground"

    def world(self) -> Element:
        scene = self._scene
        root = Element("world", {"gravity": VECTOR.format(scene.gravity), "sleep": "1"})
        root.attrib |= _attributes(scene, words.WORLD) | _corners(scene.bounds)
        self._add_names(root, scene, "scene")
        if scene.window is not None:
            SubElement(root, "window", _corners(scene.window))
        for index, actor in enumerate(scene.actors):
            self._add_body(root, actor, self._actor_keys.get(index))
        for index, entry in enumerate(scene.joints):
            self._add_joint(root, entry, self._joint_keys.get(index))
        for label in scene.labels:
            SubElement(root, "label", _attributes(label, words.LABEL))
        parts = ("bounds", "window", "actors", "joints", "labels", "folder", *_NAMED)
        self._losses.beyond({*_held(words.WORLD), *parts}, scene, "scene")
        return root

    def _add_names(self, element: Element, named: Named, noun: str, key: str | None = None) -> None:
        identity = {} if key in (None, named.name) else {"id": str(key)}
        element.attrib = _attributes(named, words.NAMES) | identity | element.attrib
        if any("," in tag or tag != tag.strip() or not tag for tag in named.tags):
            self._losses.add("the commas and outer spaces in the tags", noun)
        for name, value in named.properties.items():
            if kind := property_type(value):
                text = words.PROPERTY_TYPES[kind][1].format(value)
                SubElement(element, "property", {"name": name, kind: text})
            else:
                self._losses.add("a 3D vector among the properties", noun)

    def _add_body(self, root: Element, actor: ActorDef, key: str | None) -> None:
        body = SubElement(root, "body")
        if actor.kind != "dynamic":
            body.set("static" if actor.kind == "static" else "kinematic", "1")
        body.attrib |= _attributes(actor, _BODY) | _attributes(actor.style, words.STYLE)
        for shape in actor.shapes:
            self._add_shape(body, shape)
        for label in actor.labels:
            SubElement(body, "label", _attributes(label, words.LABEL))
        for trigger in actor.triggers:
            SubElement(body, "trigger", _attributes(trigger, words.TRIGGER))
        self._add_names(body, actor, "actor", key)
        self._losses.beyond(_BODY_HELD, actor, "actor")

    def _add_shape(self, body: Element, shape: ShapeDef) -> None:
        tag = _SHAPE_TAGS.get(type(shape.geometry))
        if tag is None:
            self._losses.add(f"a {type(shape.geometry).__name__.lower()} shape", "actor")
            return
        element = SubElement(body, tag)
        element.attrib = (
            _attributes(shape.geometry, words.SHAPES[tag][1])
            | _attributes(shape.material, words.MATERIAL, words.DEFAULT_MATERIAL)
            | _attributes(shape.filter, words.FILTER)
            | _attributes(shape, words.SENSOR)
            | _attributes(shape.style, words.STYLE)
        )
        self._add_names(element, shape, "shape")
        if shape.material.name is not None:
            self._losses.add("the material's name", "shape")
        self._losses.beyond(_SHAPE_HELD, shape, "shape")

    def _add_joint(self, root: Element, entry: JointDef, key: str | None) -> None:
        joint = entry.joint
        tag = _JOINT_TAGS.get(type(joint))
        if tag is None:
            self._losses.add("any", f"{joint.type} joint")
            return
        geared = isinstance(joint, Gear)
        keys, names = (
            (self._joint_keys, words.GEARED) if geared else (self._actor_keys, words.BODIES)
        )
        ends = (self._world_key if e is None else keys[e] for e in (entry.first, entry.second))
        element = SubElement(root, tag, dict(zip(names, ends, strict=True)))
        known = words.JOINTS[tag][1] | words.ANY_JOINT
        element.attrib |= _attributes(joint, known)
        self._add_names(element, entry, "joint", key)
        self._losses.beyond(_held(known), joint, "joint")


_BODY = words.POSE | words.MOTION
_BODY_HELD = {*_held(_BODY), *_NAMED, "kind", "shapes", "style", "labels", "triggers"}
_SHAPE_HELD = {*_NAMED, "geometry", "material", "filter", "sensor", "style"}


def _corners(corners: Sequence[Sequence[float]] | None) -> dict[str, str]:
    return dict(zip(words.CORNERS, map(VECTOR.format, corners or ()), strict=False))
