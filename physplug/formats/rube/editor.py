"""Reads the editor's own `.rube` files, and those that they place as objects."""

import os
import re
from pathlib import Path
from typing import Any

from physplug.formats import text
from physplug.formats.access import Access, not_admitted, note_input
from physplug.formats.assembly import (
    Assembly,
    Group,
    ImagePlan,
    JointPlan,
    Member,
    Relative,
    refuse_copies,
    refuse_nesting,
)
from physplug.formats.faults import Fault, Remarks, at, shown
from physplug.formats.rube import joints, records, values
from physplug.formats.rube.export import placed_items
from physplug.formats.rube.fixtures import as_fixtures
from physplug.formats.rube.values import NAME_KEYS, Keys, Record, flag, integer, number, vector
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.description import Vector
from physplug.model.errors import InvalidValueError
from physplug.model.file_names import path_of
from physplug.model.geometry import AnyGeometry, Chain, Circle
from physplug.model.joints import Mouse
from physplug.model.scene import Scene

_ROOT_KEYS = Keys("metaworld collisionbitplanes customPropertyDefs activeScript")
_WORLD_KEYS = Keys(
    records.WORLD_KEYS, "metabody metajoint metaimage metaobject metasampler exportOptions"
)
_FIXTURE_KEYS = Keys(records.FIXTURE_KEYS, "shapes vertices")
_SHAPE_KEYS = Keys("type radius")
_OBJECT_KEYS = Keys(NAME_KEYS, "id file position angle scale flip")


def recognizes(data: Any) -> bool:
    return isinstance(data, dict) and any(key.lower() == "metaworld" for key in data)


def read(data: Record, file: Path, remarks: Remarks) -> Scene:
    reader = _EditorFile(
        data, (Path(os.path.realpath(file)),), {}, Access(file.parent), remarks, ""
    )
    with at("metaworld"):
        world = records.world(reader.world, "metaworld", remarks)
    parts = Assembly(reader.group(), world)
    return world.replace(
        actors=parts.actors,
        joints=parts.joints,
        images=parts.images,
        category_names=records.plane_names(reader.root) or world.category_names,
    )


class _EditorFile:
    """`trail` is the files that lead here, and `groups` those read so far, each just once."""

    def __init__(
        self,
        data: Record,
        trail: tuple[Path, ...],
        groups: dict[Path, Group],
        access: Access,
        remarks: Remarks,
        prefix: str,
    ) -> None:
        self._trail = trail
        self._groups = groups
        self._access = access
        self._remarks = remarks
        self._place = f"{prefix}metaworld"
        self._actors: list[ActorDef] = []
        self._body_ids: dict[int, int] = {}
        self._joint_ids: dict[int, int] = {}
        self._joints_read = 0
        self.root = _ROOT_KEYS.checked(data, prefix.rstrip(": "), remarks)
        with at("metaworld"):
            self.world = _WORLD_KEYS.checked(self.root["metaworld"], self._place, remarks)

    def group(self) -> Group:
        with at("metaworld"):
            self._body_ids = _indices_by_id(self.world, "metabody")
            self._joint_ids = _indices_by_id(self.world, "metajoint")
            self._actors = placed_items(self.world, "metabody", self._place, self._actor)
            if self.world.get("metasampler"):
                self._remarks.add(f"{self._place}.metasampler", "ignored the samplers.")
            members: list[Member] = [
                *self._actors,
                *placed_items(self.world, "metajoint", self._place, self._joint),
                *placed_items(self.world, "metaimage", self._place, self._image),
                *placed_items(self.world, "metaobject", self._place, self._object),
            ]
            return Group(self._place, members)

    def _actor(self, given: Any, place: str) -> ActorDef:
        record = records.BODY_KEYS.checked(given, place, self._remarks)
        fixtures = placed_items(record, "fixture", place, self._fixture)
        shapes = [shape for fixture in fixtures for shape in fixture]
        return records.actor(record, shapes, place, self._remarks)

    def _fixture(self, given: Any, place: str) -> list[ShapeDef]:
        record = _FIXTURE_KEYS.checked(given, place, self._remarks)
        vertices = values.points(record, "vertices")
        # Each of its shapes is made from all its vertices.
        refuse_copies((len(values.items(record, "shapes", values.table)) - 1) * len(vertices))
        made = placed_items(
            record, "shapes", place, lambda shape, where: self._geometries(shape, vertices, where)
        )
        if not made:
            self._remarks.add(place, "ignored a fixture that has no shapes.")
        return records.shapes(record, [g for some in made for g in some], place, self._remarks)

    def _geometries(
        self, given: Any, vertices: tuple[Vector, ...], place: str
    ) -> list[AnyGeometry]:
        shape = _SHAPE_KEYS.checked(given, place, self._remarks)
        kind, radius = values.string(shape, "type").strip().lower(), number(shape, "radius")
        if kind not in ("polygon", "circle", "line", "loop"):
            raise Fault(f"expected polygon, circle, line or loop, not {shown(kind)}.", "type")
        if not vertices:
            raise Fault("the fixture has no vertices.")
        if kind == "circle" or (radius and len(vertices) == 1):
            return [Circle(radius, offset=vertex) for vertex in vertices]
        if kind == "polygon":
            return as_fixtures(records.polygon(vertices, radius, place, self._remarks))
        return as_fixtures(Chain(vertices, kind == "loop" and len(vertices) > 2, radius))

    def _joint(self, given: Any, place: str) -> JointPlan:
        record = joints.JOINT_KEYS.checked(given, place, self._remarks)
        names = values.names(record, place, self._remarks)
        so_far, self._joints_read = self._joints_read, self._joints_read + 1
        if joints.joint_type(record) == "gear":
            one, two = (_by_id(record, f"joint{n}", self._joint_ids, "joint") for n in "12")
            gear = joints.joint(record, None)
            return JointPlan(place, gear, Relative(one - so_far), Relative(two - so_far), names)
        second = self._body(record, "bodyB")
        joint = joints.joint(record, self._actors[second.offset])
        first = None if isinstance(joint, Mouse) else self._body(record, "bodyA")
        return JointPlan(place, joint, first, second, names)

    def _image(self, given: Any, place: str) -> ImagePlan:
        record = records.IMAGE_KEYS.checked(given, place, self._remarks)
        image = records.image(record, place, self._remarks)
        folder, home = self._trail[-1].parent, self._trail[0].parent
        if folder != home and image.file:
            image = image.replace(
                file=path_of(image.file, os.path.relpath(folder, home)).as_posix()
            )
        body = integer(record, "body", -1)
        on_body = body > 0 or body in self._body_ids
        return ImagePlan(place, image, self._body(record, "body") if on_body else None)

    def _body(self, record: Record, key: str) -> Relative:
        return Relative(_by_id(record, key, self._body_ids, "body") - len(self._actors))

    def _object(self, given: Any, place: str) -> Group:
        record = _OBJECT_KEYS.checked(given, place, self._remarks)
        scale = number(record, "scale", 1.0)
        if scale <= 0:
            raise Fault(f"it must be more than 0, not {scale:g}.", "scale")
        name = values.string(record, "file")
        try:
            instance = self._instance(name)
        except (Fault, InvalidValueError) as error:
            raise Fault(f"{name}: {error}", "file") from None
        return Group(
            place,
            instance.members,
            position=vector(record, "position"),
            rotation=number(record, "angle"),
            scale=scale,
            mirrored=flag(record, "flip"),
            instance=True,
        )

    def _instance(self, name: str) -> Group:
        # Two leading slashes name another machine on Windows.
        if re.match(r"[a-zA-Z][\w+.-]+://|[/\\]{2}", name):
            raise Fault("an object is read from a local file, never from a URL.")
        folder = str(self._trail[-1].parent)
        file = path_of(name, folder)
        if not self._access.admits(file):
            raise Fault(not_admitted(name, folder))
        note_input(file)
        if not os.path.isfile(file):
            raise Fault("there is no such file.")
        file = Path(os.path.realpath(file))
        if file in self._trail:
            raise Fault("the file includes itself.")
        refuse_nesting(len(self._trail))
        if file not in self._groups:
            data = text.parse_json(text.decode(text.read_bytes(file)))
            if not recognizes(data):
                raise Fault("it is not a R.U.B.E editor file.")
            trail = (*self._trail, file)
            reader = _EditorFile(
                data, trail, self._groups, self._access, self._remarks, f"{name}: "
            )
            self._groups[file] = reader.group()
        return self._groups[file]


def _indices_by_id(world: Record, key: str) -> dict[int, int]:
    ids = values.items(world, key, lambda item: integer(_lowered(values.table(item)), "id"))
    indices = {each: index for index, each in enumerate(ids)}
    for index, each in enumerate(ids):
        if each and indices[each] != index:
            raise Fault(f"its id {each} is also that of {key}[{indices[each]}].", f"{key}[{index}]")
    return indices


def _lowered(record: Record) -> Record:
    return record if "id" in record else {key.lower(): value for key, value in record.items()}


def _by_id(record: Record, key: str, indices: dict[int, int], noun: str) -> int:
    wanted = integer(record, key)
    if wanted not in indices:
        raise Fault(f"no {noun} has the id {wanted}.", key)
    return indices[wanted]
