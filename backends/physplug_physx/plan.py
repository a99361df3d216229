"""What each sub-step must see to. It holds until a body, a shape or a joint changes."""

from collections.abc import Collection

from physplug.plugin import Vec3
from physplug_physx.bodies import Body
from physplug_physx.engine import ZERO
from physplug_physx.joints import Joint
from physplug_physx.motion import Rows


class Plan:
    def __init__(
        self,
        rows: Rows,
        members: Collection[Body],
        links: Collection[Joint],
        gravity: Vec3,
        scene_gravity: Vec3,
    ) -> None:
        self.rows = rows
        live = [body for body in members if body.live]
        self.movable = [body for body in members if body.actor and body.spec.kind == "movable"]
        self.haunted = [body for body in live if body.ghost]
        self.created_asleep = [body for body in live if body.starts_asleep]
        self.motored = any(joint.spec.motor for joint in links)
        self.aimed = [joint for joint in links if joint.aimed]
        self.counted = [joint for joint in links if joint.counted]
        # A scene's gravity is fixed, so each body gets what that lacks as a force.
        self.weights = [
            (body, (gravity * body.spec.gravity_scale - scene_gravity) * body.spec.mass, ZERO)
            for body in live
            if body.spec.gravity_scale and (body.spec.gravity_scale, gravity) != (1, scene_gravity)
        ]
