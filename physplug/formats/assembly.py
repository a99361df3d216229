"""Groups, repeats and references by name: what readers make, and its expansion into flat lists."""

from __future__ import annotations

import enum
import itertools
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from physplug.formats.faults import Fault, at, located
from physplug.formats.grid import Grid, solids_of
from physplug.geometry.placement import Placement, as_quaternion, with_gears_corrected
from physplug.geometry.space import Space
from physplug.model.actors import ActorDef
from physplug.model.appearance import Image, Label
from physplug.model.description import Vector
from physplug.model.errors import InvalidValueError, suggestion
from physplug.model.geometry import Box
from physplug.model.joints import Gear, JointDef, Mouse
from physplug.model.limits import MAX_COPIES, MAX_NESTING
from physplug.model.scene import Scene
from physplug.model.vectors import ZERO, Quaternion


class Unnamed(enum.Enum):
    AT_ANCHOR = enum.auto()


class Relative(NamedTuple):
    """An index counted from the end of the list so far, whose last item is at -1."""

    offset: int


# A name, an index, or None for the world.
Reference: TypeAlias = str | int | Relative | Unnamed | None


class JointPlan(NamedTuple):
    """A joint whose ends are not yet indices."""

    place: str
    joint: Any
    first: Reference
    second: Reference
    names: Mapping[str, Any]
    """The other fields of its JointDef."""
    named_anchors: Sequence[str | None] = ()
    """For each anchor, the actor whose origin takes its place."""


class ImagePlan(NamedTuple):
    place: str
    image: Image
    actor: Reference


class Alias(NamedTuple):
    """A further name for the actor, or the joint, before it."""

    name: str
    of_joint: bool = False


class Repeat(NamedTuple):
    """Copy `i` is moved by `i * offset`, turned by `i * rotation` and scaled by `scale**i`."""

    copies: int
    offset: Vector = ZERO
    rotation: Any = 0.0
    scale: float = 1.0


@dataclass
class Group:
    place: str
    members: Sequence[Member]
    position: Vector = ZERO
    rotation: Any = 0.0
    scale: float = 1.0
    mirrored: bool = False
    repeats: Sequence[Repeat] = ()
    instance: bool = False
    """Whether its members are written in another file, which may be placed any number of times."""
    size: int = field(init=False)
    written: int = field(init=False)
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        copies = math.prod(repeat.copies for repeat in self.repeats)
        # A copy of nothing still takes time.
        sizes = [max(size_of(member), 1) for member in self.members]
        self.size = copies * max(sum(sizes), 1)
        self.written = (
            0
            if self.instance
            else min(
                self.size,
                sum(
                    member.written if type(member) is Group else size
                    for member, size in zip(self.members, sizes, strict=True)
                ),
            )
        )
        self.depth = max((m.depth + 1 for m in self.members if type(m) is Group), default=0)
        refuse_nesting(self.depth)
        refuse_copies(self.size - self.written)


Member: TypeAlias = ActorDef | JointPlan | ImagePlan | Label | Alias | Group


def refuse_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise Fault(f"groups are nested beyond the limit of {MAX_NESTING} levels.")


def refuse_copies(count: int) -> None:
    if count > MAX_COPIES:
        amount = f"{count:,}" if count < 10**18 else "countless"
        raise Fault(f"this makes {amount} copies of objects, beyond the limit of {MAX_COPIES:,}.")


def size_of(member: Member) -> int:
    if isinstance(member, ActorDef):
        size = 1 + len(member.labels) + len(member.triggers)
        for geometry in [s.geometry for s in member.shapes] + [v.geometry for v in member.visuals]:
            parts = (getattr(geometry, field, ()) for field in ("vertices", "triangles"))
            size += 1 + sum(map(len, parts)) // 16
        return size
    return member.size if isinstance(member, Group) else 1


class Names:
    """Turns references into indices. A repeated name is the last so far, or else the next."""

    def __init__(self, noun: str, names: Sequence[str | None]) -> None:
        self._noun = noun
        self._count = len(names)
        self._indices: dict[str, list[int]] = defaultdict(list)
        for index, name in enumerate(names):
            if name is not None:
                self._indices[name].append(index)

    def alias(self, name: str, index: int) -> None:
        indices = self._indices[name]
        indices.insert(bisect_left(indices, index), index)

    def __contains__(self, name: str) -> bool:
        return name in self._indices

    def index(self, reference: Reference, so_far: int | None = None) -> int | None:
        so_far = self._count if so_far is None else so_far
        if isinstance(reference, str):
            if reference not in self._indices:
                near = suggestion(reference, itertools.islice(self._indices, 10_000))
                raise Fault(f"no {self._noun} is named {reference!r}.{near}")
            indices = self._indices[reference]
            return indices[max(bisect_left(indices, so_far) - 1, 0)]
        if isinstance(reference, Relative):
            if not 0 <= so_far + reference.offset < self._count:
                raise Fault(f"no {self._noun} is at {reference.offset}, with {so_far} so far.")
            return so_far + reference.offset
        if isinstance(reference, Unnamed):
            raise Fault(f"it must name each {self._noun} that it joins.")
        if reference is not None and reference >= self._count:
            raise Fault(f"there is no {self._noun} {reference}, as the scene has {self._count}.")
        return reference


class _Pending(NamedTuple):
    plan: Any
    placement: Placement
    actors_so_far: int


class Assembly:
    """The flat lists that a group expands to, in a scene with the settings of `world`.

    Each of `world_names` means the world, unless an actor has that name.
    """

    def __init__(self, root: Group, world: Scene, world_names: Sequence[str] = ()) -> None:
        self.actors: list[ActorDef] = []
        self.labels: list[Label] = []
        self._world = world
        self._world_names = world_names
        self._joints: list[_Pending] = []
        self._images: list[_Pending] = []
        self._aliases: list[tuple[Alias, int]] = []
        self._expand(root, Placement.identity(world.dimensions))
        joints = [self._joint(pending, i) for i, pending in enumerate(self._joints)]
        self.joints = with_gears_corrected(
            joints, lambda end: self._joints[end].placement.gain(joints[end].joint)
        )
        self.images = [self._image(pending) for pending in self._images]

    @cached_property
    def actor_names(self) -> Names:
        return self._names("actor", [actor.name for actor in self.actors])

    @cached_property
    def _joint_names(self) -> Names:
        return self._names("joint", [pending.plan.names.get("name") for pending in self._joints])

    @cached_property
    def _space(self) -> Space:
        from physplug.geometry.planar import PlanarSpace
        from physplug.geometry.spatial import SpatialSpace

        kind = PlanarSpace if self._world.dimensions == 2 else SpatialSpace
        return kind(self._world.units_per_meter, self._world.folder)

    @cached_property
    def _grid(self) -> Grid:
        return Grid(list(solids_of(self.actors, self._space)))

    def _actors_at(self, point: Vector) -> set[int]:
        space = self._space
        # A small box, as an anchor that is typed on an edge is on the actor, rounding or not.
        (speck,) = space.pieces(Box((1e-5,) * space.dimensions))
        speck = space.placed(speck, point, space.identity)
        near = self._grid.meeting(space.bounds(speck))
        return {solid.actor for solid in near if space.overlap(solid.piece, speck)}

    def _names(self, noun: str, given: Sequence[str | None]) -> Names:
        names = Names(noun, given)
        for alias, index in self._aliases:
            if alias.of_joint == (noun == "joint"):
                names.alias(alias.name, index)
        return names

    def _expand(self, group: Group, outer: Placement) -> None:
        try:
            for placement in _copies(group, outer):
                self._add(group.members, placement)
        except InvalidValueError as error:
            raise located(error, group.place) from None
        except OverflowError:
            raise Fault("the scale grows beyond any number.", group.place) from None

    def _add(self, members: Sequence[Member], placement: Placement) -> None:
        still = placement.is_identity
        for member in members:
            match member:
                case ActorDef():
                    self.actors.append(member if still else placement.placed(member))
                case Group():
                    self._expand(member, placement)
                case JointPlan():
                    self._joints.append(_Pending(member, placement, len(self.actors)))
                case ImagePlan():
                    self._images.append(_Pending(member, placement, len(self.actors)))
                case Label():
                    self.labels.append(member if still else placement.placed(member))
                case Alias():
                    named = self._joints if member.of_joint else self.actors
                    self._aliases.append((member, len(named) - 1))

    def _actor(self, reference: Reference, so_far: int) -> int | None:
        if reference in self._world_names and str(reference) not in self.actor_names:
            return None
        return self.actor_names.index(reference, so_far)

    def _joint(self, pending: _Pending, index: int) -> JointDef:
        plan, placement, so_far = pending
        with at(plan.place):
            if isinstance(plan.joint, Gear):
                geared = (self._joint_names.index(end, index) for end in (plan.first, plan.second))
                return JointDef(plan.joint, *geared, **plan.names)
            origins = [
                None if name is None else self._origin(name, so_far) for name in plan.named_anchors
            ]
            entry = JointDef(plan.joint, *self._ends(pending, origins), **plan.names)
            if not placement.is_identity:
                entry = placement.placed(entry)
            if any(origins):
                anchors = [o or a for o, a in zip(origins, _anchors(entry.joint), strict=True)]
                moved = {"anchor": anchors[0]} if len(anchors) == 1 else {"anchors": anchors}
                entry = entry.replace(joint=entry.joint.replace(**moved))
            return entry

    def _origin(self, name: str, so_far: int) -> Vector:
        index = self._actor(name, so_far)
        return ZERO if index is None else self.actors[index].position

    def _ends(self, pending: _Pending, origins: Sequence[Vector | None]) -> list[int | None]:
        plan, placement, so_far = pending
        wanted = (plan.first, plan.second)
        ends = [None if end is Unnamed.AT_ANCHOR else self._actor(end, so_far) for end in wanted]
        sought = [side for side in (1, 0) if wanted[side] is Unnamed.AT_ANCHOR]
        if not sought:
            return ends
        anchors = _anchors(plan.joint)
        if not anchors:
            raise Fault("the joint needs its actors, or an anchor at which to find them.")
        for side in sought[:1] if isinstance(plan.joint, Mouse) else sought:
            which = min(side, len(anchors) - 1)
            point = (origins and origins[which]) or placement.point(anchors[which])
            if plan.named_anchors and plan.named_anchors[which] is not None:
                named = self._actor(plan.named_anchors[which], so_far)
                if named not in ends:
                    ends[side] = named
                    continue
            # The latest so far, and failing that the next.
            found = [i for i in self._actors_at(point) if i not in ends]
            ends[side] = min(found, key=lambda i: (i >= so_far, abs(i - so_far)), default=None)
        if ends == [None, None]:
            where = ", ".join(f"{part:g}" for part in point)
            raise Fault(f"no actor lies at the anchor ({where}).")
        return ends

    def _image(self, pending: _Pending) -> Image:
        plan, placement, so_far = pending
        with at(plan.place):
            image: Image = plan.image.replace(actor=self._actor(plan.actor, so_far))
            return image if placement.is_identity else placement.placed(image)


def _anchors(joint: Any) -> Sequence[Vector]:
    if getattr(joint, "anchor", None) is not None:
        return [joint.anchor]
    return getattr(joint, "anchors", None) or ()


def _copies(group: Group, outer: Placement) -> Iterator[Placement]:
    if any(repeat.copies == 0 for repeat in group.repeats):
        return
    still = Placement.identity(len(outer.origin))
    offsets = [still.direction(repeat.offset) for repeat in group.repeats]
    start = still.point(group.position)
    for counts in itertools.product(*(range(repeat.copies) for repeat in group.repeats)):
        position, rotation, scale = start, group.rotation, group.scale
        for i, repeat, offset in zip(counts, group.repeats, offsets, strict=True):
            position += offset * i
            scale *= repeat.scale**i
            if repeat.rotation:
                rotation = _turned(rotation, repeat.rotation, i, len(start))
        placement = outer.inner(position, rotation, scale, group.mirrored)
        if not (1e-9 <= placement.scale <= 1e9 and math.isfinite(placement.origin.length)):
            raise Fault(f"the scale comes to {placement.scale:g}, which is unusable.", group.place)
        yield placement


def _turned(rotation: Any, step: Any, times: int, dimensions: int) -> Any:
    if dimensions == 2:
        return rotation + step * times
    *axis, w = as_quaternion(step)
    angle = 2 * math.atan2(math.hypot(*axis), w)
    return Quaternion.from_axis_angle(axis, angle * times) * as_quaternion(rotation)
