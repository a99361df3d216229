"""Joints as figures: the rods, springs, ropes and pivots that explain a motion."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from physplug.geometry.pieces import outline_of
from physplug.model.actors import ActorDef
from physplug.model.joints import JointDef
from physplug.model.scene import Scene
from physplug.render.sketch.parts import Array, Figure, Pin, rotation_matrices
from physplug.render.sketch.poses import padded, pose
from physplug.render.sketch.solids import Detail, shaded_solids


def figures_of_joint(scene: Scene[Any], entry: JointDef, world_row: int) -> Iterator[Figure]:
    joint: Any = entry.joint
    if joint.type in ("gear", "motor", "friction", "exclusion"):
        return
    ends = [None if index is None else scene.actors[index] for index in (entry.first, entry.second)]
    rows = [world_row if index is None else index for index in (entry.first, entry.second)]
    anchors = _local_anchors(joint, ends, scene.dimensions)
    first, second = ((row, anchor.tolist()) for row, anchor in zip(rows, anchors, strict=True))
    pivots: list[Pin] = [first, second]
    match joint.type:
        case "distance" | "rope":
            yield _link(first, second, sprung=getattr(joint, "spring", None) is not None)
        case "pulley":
            left, right = ((world_row, tuple(point)) for point in joint.ground_anchors)
            yield _link(first, left, right, second)
            pivots += [left, right]
        case "mouse":
            yield _link(first if joint.point is None else (world_row, joint.point), second)
        case kind:
            if kind in ("prismatic", "wheel") and scene.dimensions == 2:
                yield _link(first, second)
            for actor, row, anchor in zip(ends, rows, anchors, strict=True):
                if actor is not None and (arm := _arm(scene, actor, anchor)) is not None:
                    yield _link((row, anchor.tolist()), (row, arm.tolist()))
            pivots = [] if kind in ("weld", "prismatic") else [second]
    if scene.dimensions == 2:
        sides = [
            np.ptp(extent_of(scene, actor), axis=0).min()
            for actor in ends
            if actor and actor.shapes
        ]
        radius = float(0.3 * min(sides, default=0.0)) or 0.05 * scene.units_per_meter
        for pivot in pivots:
            # Pinned to both actors as well, so that it goes when either does.
            yield Figure("dot", [pivot, first, second], "background", "joint", radius=radius)


def _link(*pins: Pin, sprung: bool = False) -> Figure:
    return Figure("spring" if sprung else "line", pins, None, "joint", 1.25)


def _local_anchors(joint: Any, ends: Sequence[ActorDef | None], dimensions: int) -> list[Array]:
    if getattr(joint, "local_anchors", None) is not None:
        return [padded(anchor, dimensions) for anchor in joint.local_anchors]
    origins = [(0.0, 0.0) if actor is None else actor.position for actor in ends]
    if hasattr(joint, "anchors"):
        points = joint.anchors or origins
    else:
        points = 2 * [origins[ends[1] is not None] if joint.anchor is None else joint.anchor]
    return [
        _to_local(actor, padded(point, dimensions))
        for actor, point in zip(ends, points, strict=True)
    ]


def _to_local(actor: ActorDef | None, point: Array) -> Array:
    if actor is None:
        return point
    at = pose(actor.position, actor.rotation, len(point))
    if len(point) == 3:
        turn = rotation_matrices(at[3:])
    else:
        cos, sin = np.cos(at[2]), np.sin(at[2])
        turn = np.array([[cos, -sin], [sin, cos]])
    local: Array = (point - at[: len(point)]) @ turn
    return local


def _arm(scene: Scene[Any], actor: ActorDef, anchor: Array) -> Array | None:
    """Where an arm meets a moving actor that is held at a point well outside it."""
    if actor.kind == "static" or not actor.shapes or actor.visuals:
        return None
    lower, upper = extent_of(scene, actor)
    nearest: Array = np.clip(anchor, lower, upper)
    if np.linalg.norm(anchor - nearest) <= 0.25 * (upper - lower).min():
        return None
    if len(anchor) == 2:
        middle: Array = (lower + upper) / 2
        return middle
    # In 3D lines are drawn over the solids, so the arm stops at about the surface.
    radius = (upper - lower).min() / 2
    core = np.clip(anchor, lower + radius, upper - radius)
    end: Array = core + (anchor - core) * radius / np.linalg.norm(anchor - core)
    return end


def extent_of(scene: Scene[Any], actor: ActorDef) -> Array:
    """The corners of the box around an actor's shapes, in its own frame."""
    corners = []
    for shape in actor.shapes:
        if scene.dimensions == 2:
            vertices, radius = outline_of(shape.geometry)
            corners += [np.min(vertices, axis=0) - radius, np.max(vertices, axis=0) + radius]
        else:
            for solid in shaded_solids(shape.geometry, 0, "ground", scene.folder, Detail(sides=8)):
                corners += [solid.vertices.min(axis=0), solid.vertices.max(axis=0)]
    return np.array([np.min(corners, axis=0), np.max(corners, axis=0)])
