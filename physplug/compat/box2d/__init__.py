"""pybox2d's names on any backend, for programs that were written for it.

Call `install()` before the program imports `Box2D`.
"""

import math
from typing import Any

import physplug as pp
from physplug.compat.box2d import import_hook
from physplug.compat.box2d.assembly import b2_angularSlop
from physplug.compat.box2d.bodies import (
    b2_dynamicBody,
    b2_kinematicBody,
    b2_staticBody,
    b2Body,
    b2BodyDef,
    b2JointEdge,
)
from physplug.compat.box2d.collision.distance import (
    b2Distance,
    b2DistanceInput,
    b2DistanceProxy,
    b2DistanceResult,
    b2Globals,
    b2Sweep,
    b2TestOverlap,
    b2TimeOfImpact,
    b2TOIInput,
    b2TOIOutput,
)
from physplug.compat.box2d.collision.manifolds import (
    b2_addState,
    b2_maxManifoldPoints,
    b2_nullState,
    b2_persistState,
    b2_removeState,
    b2CollideCircles,
    b2CollideEdgeAndCircle,
    b2CollideEdgeAndPolygon,
    b2CollidePolygonAndCircle,
    b2CollidePolygons,
    b2ContactFeature,
    b2ContactID,
    b2GetPointStates,
    b2Manifold,
    b2ManifoldPoint,
    b2WorldManifold,
)
from physplug.compat.box2d.contacts import (
    b2Contact,
    b2ContactEdge,
    b2ContactFilter,
    b2ContactImpulse,
    b2ContactListener,
)
from physplug.compat.box2d.drawing import b2Draw, b2DrawExtended
from physplug.compat.box2d.fixtures import b2Filter, b2Fixture, b2FixtureDef
from physplug.compat.box2d.joint_definitions import (
    b2DistanceJointDef,
    b2FrictionJointDef,
    b2GearJointDef,
    b2JointDef,
    b2MotorJointDef,
    b2MouseJointDef,
    b2PrismaticJointDef,
    b2PulleyJointDef,
    b2RevoluteJointDef,
    b2RopeJointDef,
    b2WeldJointDef,
    b2WheelJointDef,
)
from physplug.compat.box2d.joints import (
    b2DistanceJoint,
    b2FrictionJoint,
    b2GearJoint,
    b2Joint,
    b2MotorJoint,
    b2MouseJoint,
    b2PrismaticJoint,
    b2PulleyJoint,
    b2RevoluteJoint,
    b2RopeJoint,
    b2WeldJoint,
    b2WheelJoint,
)
from physplug.compat.box2d.matrices import b2Color, b2Mat22, b2Mat33, b2Mul22, b2Vec3
from physplug.compat.box2d.motion import b2_maxRotation, b2_maxTranslation
from physplug.compat.box2d.shapes import (
    b2_aabbExtension,
    b2_linearSlop,
    b2_maxPolygonVertices,
    b2_polygonRadius,
    b2AssertException,
    b2ChainShape,
    b2CircleShape,
    b2EdgeShape,
    b2LoopShape,
    b2MassData,
    b2PolygonShape,
    b2Shape,
)
from physplug.compat.box2d.vectors import (
    b2_epsilon,
    b2AABB,
    b2Abs,
    b2Clamp,
    b2Cross,
    b2DistanceSquared,
    b2Dot,
    b2Max,
    b2Min,
    b2Mul,
    b2MulT,
    b2Random,
    b2Rot,
    b2Transform,
    b2Vec2,
)
from physplug.compat.box2d.world import (
    b2BroadPhase,
    b2ContactManager,
    b2DestructionListener,
    b2QueryCallback,
    b2RayCastCallback,
    b2World,
)

__all__ = [
    "b2",
    "b2AABB",
    "b2Abs",
    "b2AssertException",
    "b2Body",
    "b2BodyDef",
    "b2BroadPhase",
    "b2ChainShape",
    "b2CircleShape",
    "b2Clamp",
    "b2CollideCircles",
    "b2CollideEdgeAndCircle",
    "b2CollideEdgeAndPolygon",
    "b2CollidePolygonAndCircle",
    "b2CollidePolygons",
    "b2Color",
    "b2Contact",
    "b2ContactEdge",
    "b2ContactFeature",
    "b2ContactFilter",
    "b2ContactID",
    "b2ContactImpulse",
    "b2ContactListener",
    "b2ContactManager",
    "b2Cross",
    "b2DestructionListener",
    "b2Distance",
    "b2DistanceInput",
    "b2DistanceJoint",
    "b2DistanceJointDef",
    "b2DistanceProxy",
    "b2DistanceResult",
    "b2DistanceSquared",
    "b2Dot",
    "b2Draw",
    "b2DrawExtended",
    "b2EdgeShape",
    "b2Filter",
    "b2Fixture",
    "b2FixtureDef",
    "b2FrictionJoint",
    "b2FrictionJointDef",
    "b2GearJoint",
    "b2GearJointDef",
    "b2GetPointStates",
    "b2Globals",
    "b2Joint",
    "b2JointDef",
    "b2JointEdge",
    "b2LoopShape",
    "b2Manifold",
    "b2ManifoldPoint",
    "b2MassData",
    "b2Mat22",
    "b2Mat33",
    "b2Max",
    "b2Min",
    "b2MotorJoint",
    "b2MotorJointDef",
    "b2MouseJoint",
    "b2MouseJointDef",
    "b2Mul",
    "b2Mul22",
    "b2MulT",
    "b2PolygonShape",
    "b2PrismaticJoint",
    "b2PrismaticJointDef",
    "b2PulleyJoint",
    "b2PulleyJointDef",
    "b2QueryCallback",
    "b2Random",
    "b2RayCastCallback",
    "b2RevoluteJoint",
    "b2RevoluteJointDef",
    "b2RopeJoint",
    "b2RopeJointDef",
    "b2Rot",
    "b2Shape",
    "b2Sweep",
    "b2TOIInput",
    "b2TOIOutput",
    "b2TestOverlap",
    "b2TimeOfImpact",
    "b2Transform",
    "b2Vec2",
    "b2Vec3",
    "b2WeldJoint",
    "b2WeldJointDef",
    "b2WheelJoint",
    "b2WheelJointDef",
    "b2World",
    "b2WorldManifold",
    "b2_aabbExtension",
    "b2_addState",
    "b2_angularSlop",
    "b2_dynamicBody",
    "b2_epsilon",
    "b2_kinematicBody",
    "b2_linearSlop",
    "b2_maxManifoldPoints",
    "b2_maxPolygonVertices",
    "b2_maxRotation",
    "b2_maxTranslation",
    "b2_nullState",
    "b2_persistState",
    "b2_pi",
    "b2_polygonRadius",
    "b2_removeState",
    "b2_staticBody",
    "b2_timeToSleep",
    "b2_velocityThreshold",
    "install",
]

b2_pi = math.pi
b2_velocityThreshold = 1.0
b2_timeToSleep = 0.5

_NAMES = {name: globals()[name] for name in __all__ if name not in ("b2", "install")}
b2 = import_hook.aliases(_NAMES)


def install(backend: str | None = None) -> None:
    """Make `import Box2D` give this layer, whether or not pybox2d is installed.

    New worlds run on `backend`, chosen as `physplug.system` chooses it. To change it, call this
    again. A module that has already imported the real pybox2d keeps it.
    """
    b2World._installed = pp.system(backend)
    import_hook.take_over(_NAMES, b2)


def __getattr__(name: str) -> Any:
    raise import_hook.refuse("Box2D", name)
