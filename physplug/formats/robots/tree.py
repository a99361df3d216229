"""From links that hang on one another to actors and joints.

A link with several joints becomes a chain. Each joint but the last ends at a carrier: a link with
no shape and a negligible mass, whose frame is the real link's before the later joints have moved.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from physplug.geometry.polyhedra import Floats
from physplug.geometry.solids import ORIGIN
from physplug.model.actors import ActorDef
from physplug.model.description import PropertyValue
from physplug.model.joints import JointDef, Prismatic, Revolute, Spherical, Weld, X, Z
from physplug.model.vectors import IDENTITY, Quaternion, Vec3

NEGLIGIBLE = 1e-9
"""The mass of a massless link, as a share of what it moves with."""
DENSITY = 1000.0
"""Water's, which MuJoCo gives a shape that has no other."""
Y_TO_Z = Quaternion.from_axis_angle(X, math.pi / 2)
"""Our capsules and cylinders stand along y, and these formats' along z."""
Z_UP = {"up": Z}
"""A scene's properties, so that it is drawn upright even without gravity."""


class Frame(NamedTuple):
    position: Vec3 = ORIGIN
    rotation: Quaternion = IDENTITY

    def point(self, point: Sequence[float]) -> Vec3:
        return self.position + Vec3(*point).rotated(self.rotation)

    def inner(self, other: Frame) -> Frame:
        return Frame(self.point(other.position), self.rotation * other.rotation)

    def inverse(self) -> Frame:
        back = self.rotation.inverse()
        return Frame(-self.position.rotated(back), back)

    def placing(self, field: str = "offset") -> dict[str, Any]:
        """As the fields of a geometry or an actor, without those that are the default."""
        fields = {field: (self.position, ORIGIN), "rotation": (self.rotation, IDENTITY)}
        return {name: value for name, (value, usual) in fields.items() if value != usual}


class Mount(NamedTuple):
    """One of the joints by which a link hangs, in the link's own frame."""

    name: str | None
    joint: Revolute | Prismatic | Spherical | Weld
    """Its settings, with no frames yet."""
    axis: Vec3 = Z
    anchor: Vec3 = ORIGIN
    zero: float = 0.0
    """The joint's position where the link is as its file places it."""
    start: float = 0.0
    """How far from there it starts."""
    properties: Mapping[str, PropertyValue] = {}

    def motion(self) -> Frame:
        if not self.start:
            return Frame()
        if isinstance(self.joint, Prismatic):
            return Frame(self.axis * self.start)
        turn = Quaternion.from_axis_angle(self.axis, self.start)
        return Frame(self.anchor - self.anchor.rotated(turn), turn)

    def placed(self, offset: Frame) -> Any:
        """The joint, for a link that lies at `offset` in its parent's frame."""
        fields: dict[str, Any] = {"reference_rotation": offset.rotation}
        on_parent = self.anchor
        if not isinstance(self.joint, Weld):
            fields["local_axis"] = self.axis.rotated(offset.rotation)
        if isinstance(self.joint, Prismatic):
            on_parent -= self.axis * self.zero
        elif self.zero:
            fields["reference_angle"] = -self.zero
        return self.joint.replace(local_anchors=(offset.point(on_parent), self.anchor), **fields)


class Tree:
    def __init__(self) -> None:
        self.actors: list[ActorDef] = []
        self.joints: list[JointDef] = []
        self.frames: dict[int | None, Frame] = {None: Frame()}
        """Each actor's in the world."""

    def add(
        self, link: ActorDef, parent: int | None, offset: Frame, mounts: Sequence[Mount] = ()
    ) -> int:
        """Hang a link on an actor, or on the world. With no mounts it is only placed there."""
        if not mounts:
            return self._put(link, self.frames[parent].inner(offset))
        for place, mount in enumerate(mounts, 1):
            actor = link if place == len(mounts) else _carrier(link, mount.name or str(place))
            child = self._put(actor, self.frames[parent].inner(offset).inner(mount.motion()))
            names: Any = {"name": mount.name, "properties": mount.properties}
            self.joints.append(JointDef(mount.placed(offset), parent, child, **names))
            parent, offset = child, Frame()
        return child

    def _put(self, actor: ActorDef, frame: Frame) -> int:
        self.frames[len(self.actors)] = frame
        self.actors.append(actor.replace(position=frame.position, rotation=frame.rotation))
        return len(self.actors) - 1


def massless(link: ActorDef, mass: float, moment: float) -> ActorDef:
    """The link with a mass and a moment that are nothing beside these, as engines need some."""
    return link.replace(
        mass=NEGLIGIBLE * mass,
        center_of_mass=ORIGIN,
        inertia=(NEGLIGIBLE * moment,) * 3,
        properties={**link.properties, "massless": True},
    )


def listed(tensor: Floats) -> list[float]:
    """An inertia as an actor takes it: the three moments, if those say all."""
    diagonal = np.diag(tensor)
    plain = np.abs(tensor - np.diag(diagonal)).max() <= 1e-14 * diagonal.max()
    parts: list[float] = (diagonal if plain else (tensor + tensor.T).ravel() / 2).tolist()
    return parts


def mean_moment(link: ActorDef) -> float:
    inertia: Any = link.inertia
    return float(sum(inertia[::4] if len(inertia) == 9 else inertia)) / 3


def _carrier(link: ActorDef, joint: str) -> ActorDef:
    bare = ActorDef(name=f"{link.name}:{joint}", properties={"carrier": True})
    share = 1 / NEGLIGIBLE if link.properties.get("massless") else 1.0
    return massless(bare, share * (link.mass or 1.0), share * mean_moment(link))
