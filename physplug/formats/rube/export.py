"""Reads the JSON that R.U.B.E exports for games."""

from collections.abc import Callable
from typing import Any, TypeVar

from physplug.formats.faults import Fault, Remarks, located, one_of
from physplug.formats.rube import joints, records, values
from physplug.formats.rube.values import Keys, Record, flag, integer, number, vector
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.appearance import Image
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import AnyGeometry, Chain, Circle, Segment
from physplug.model.joints import Gear, JointDef, Mouse
from physplug.model.scene import Scene

T = TypeVar("T")

_SHAPE_KEYS = {
    "polygon": Keys("vertices"),
    "circle": Keys("center radius"),
    "chain": Keys("vertices hasPrevVertex hasNextVertex prevVertex nextVertex"),
    "edge": Keys("vertex0 vertex1 vertex2 vertex3 hasVertex0 hasVertex3"),
    "loop": Keys("vertices"),
}
_ROOT_KEYS = Keys(records.WORLD_KEYS, "body joint image object")
_FIXTURE_KEYS = Keys(records.FIXTURE_KEYS, *_SHAPE_KEYS)
_SIGNS = {"body", "allowsleep", "autoclearforces", "stepspersecond", "velocityiterations"}


def recognizes(data: Record) -> bool:
    return any(key.lower() in _SIGNS for key in data) or isinstance(data.get("gravity"), dict)


def read(data: Record, remarks: Remarks) -> Scene:
    return _Export(remarks).scene(_ROOT_KEYS.checked(data, "", remarks))


def placed_items(
    record: Record, key: str, outer: str, read_item: Callable[[Any, str], T]
) -> list[T]:
    """Read a list, telling `read_item` each item's whole place for its remarks."""
    prefix, count = f"{outer}.{key}" if outer else key, iter(range(2**62))
    return values.items(record, key, lambda item: read_item(item, f"{prefix}[{next(count)}]"))


class _Export:
    def __init__(self, remarks: Remarks) -> None:
        self._remarks = remarks
        self._actors: list[ActorDef] = []
        self._joint_count = 0
        self._world_body: int | None = None

    def scene(self, root: Record) -> Scene:
        world = records.world(root, "", self._remarks)
        self._actors = placed_items(root, "body", "", self._actor)
        if self._actors and flag(root["body"][-1], records.WORLD_BODY_KEY):
            self._actors.pop()
            self._world_body = len(self._actors)
        self._joint_count = len(values.items(root, "joint", values.table))
        if root.get("object"):
            self._remarks.add("object", "ignored the list of instances; their bodies were read.")
        return world.replace(
            actors=self._actors,
            joints=placed_items(root, "joint", "", self._joint),
            images=placed_items(root, "image", "", self._image),
        )

    def _actor(self, given: Any, place: str) -> ActorDef:
        record = records.BODY_KEYS.checked(given, place, self._remarks)
        shapes = placed_items(record, "fixture", place, self._shape)
        return records.actor(record, shapes, place, self._remarks)

    def _shape(self, given: Any, place: str) -> ShapeDef:
        record = _FIXTURE_KEYS.checked(given, place, self._remarks)
        for kind, keys in _SHAPE_KEYS.items():
            if (shape := record.get(kind)) is not None:
                try:
                    shape = keys.checked(shape, f"{place}.{kind}", self._remarks)
                    geometry = self._geometry(kind, shape, place)
                except (Fault, InvalidValueError) as error:
                    raise located(error, kind) from None
                return records.shapes(record, (geometry,), place, self._remarks)[0]
        raise Fault(f"the fixture has no {one_of(_SHAPE_KEYS)}.")

    def _geometry(self, kind: str, shape: Record, place: str) -> AnyGeometry:
        if kind == "circle":
            return Circle(number(shape, "radius"), offset=vector(shape, "center"))
        if kind == "edge":
            return Segment(vector(shape, "vertex1"), vector(shape, "vertex2"))
        vertices = values.points(shape, "vertices")
        if kind == "polygon":
            return records.polygon(vertices, 0.0, place, self._remarks)
        meets = len(vertices) > 3 and vertices[0] == vertices[-1]
        # Ghost vertices that lead elsewhere only smooth the way onto another chain.
        closed = kind == "loop" or (
            flag(shape, "hasNextVertex", "nextVertex" in shape)
            and flag(shape, "hasPrevVertex", "prevVertex" in shape)
            and (meets or vector(shape, "nextVertex") in vertices[:2])
        )
        return Chain(vertices[:-1] if closed and meets else vertices, closed)

    def _joint(self, given: Any, place: str) -> JointDef:
        record = joints.JOINT_KEYS.checked(given, place, self._remarks)
        first: int | None
        second: int | None
        if joints.joint_type(record) == "gear":
            first, second = (_index(record, f"joint{n}", self._joint_count, "joints") for n in "12")
            joint = joints.joint(record, None)
        else:
            second = self._body(record, "bodyB")
            joint = joints.joint(record, None if second is None else self._actors[second])
            first = None if isinstance(joint, Mouse | Gear) else self._body(record, "bodyA")
        return JointDef(joint, first, second, **values.names(record, place, self._remarks))

    def _image(self, given: Any, place: str) -> Image:
        record = records.IMAGE_KEYS.checked(given, place, self._remarks)
        body = None if integer(record, "body", -1) < 0 else self._body(record, "body")
        return records.image(record, place, self._remarks).replace(actor=body)

    def _body(self, record: Record, key: str) -> int | None:
        if integer(record, key) == self._world_body:
            return None
        return _index(record, key, len(self._actors), "bodies")


def _index(record: Record, key: str, count: int, plural: str) -> int:
    index = integer(record, key)
    if not 0 <= index < count:
        raise Fault(f"it is {index}, but the file has {count} {plural}.", key)
    return index
