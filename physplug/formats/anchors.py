"""Where a scene's joints hold their actors."""

from typing import Any

from physplug.formats.placement import Placement
from physplug.model.joints import JointDef
from physplug.model.scene import Scene


def world_anchors(scene: Scene, entry: JointDef) -> tuple[Any, Any]:
    """The point on each actor, in world coordinates at the start."""
    joint: Any = entry.joint
    world, first, second = (Placement.of(scene, end) for end in (None, entry.first, entry.second))
    if getattr(joint, "local_anchors", None) is not None:
        return first.point(joint.local_anchors[0]), second.point(joint.local_anchors[1])
    if hasattr(joint, "anchors"):
        points = joint.anchors or (first.origin, second.origin)
    else:
        points = [getattr(joint, "anchor", None) or second.origin] * 2
    return world.point(points[0]), world.point(points[1])
