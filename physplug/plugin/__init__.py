"""All that a backend imports from physplug, and the marker for any plugin's hooks.

`physplug.plugin.emulation` has the stand-ins that several backends share.
"""

from physplug.discovery.hooks import hookimpl
from physplug.driver.backend import (
    DRIVER_VERSION,
    FEATURES,
    NATIVE,
    Backend,
    Support,
    approximate,
    emulated,
    unsupported,
)
from physplug.driver.contract import AnyDriver, Driver, Driver3D, TouchTuple, Triple
from physplug.driver.extensions import (
    CountedTime,
    CountedTwist,
    ExactSnapshots,
    ManySteps,
    PreContact,
    RayCasts,
    SpatialIndex,
    WholeCalls,
)
from physplug.driver.groups import WorldGroup, WorldGroups
from physplug.driver.specs import (
    GROUND,
    BodySpec,
    BodyState,
    BodyStates,
    Floats,
    Ids,
    JointLoad,
    JointSpec,
    MotorSpec,
    ShapeSpec,
    SpringSpec,
    Surface,
    Touch,
    WorldSpec,
)
from physplug.geometry.pieces import Convex, Path, Piece
from physplug.geometry.solids import (
    BoxPiece,
    CapsulePiece,
    CylinderPiece,
    HullPiece,
    MeshPiece,
    PlanePiece,
    Solid,
    SpherePiece,
    Tensor,
)
from physplug.model.actors import ActorKind
from physplug.model.errors import InvalidValueError, SimulationError, StateError, warn
from physplug.model.materials import Filter
from physplug.model.vectors import Quaternion, Vec2, Vec3, wrap_angle

__all__ = [
    "DRIVER_VERSION",
    "FEATURES",
    "GROUND",
    "NATIVE",
    "ActorKind",
    "AnyDriver",
    "Backend",
    "BodySpec",
    "BodyState",
    "BodyStates",
    "BoxPiece",
    "CapsulePiece",
    "Convex",
    "CountedTime",
    "CountedTwist",
    "CylinderPiece",
    "Driver",
    "Driver3D",
    "ExactSnapshots",
    "Filter",
    "Floats",
    "HullPiece",
    "Ids",
    "InvalidValueError",
    "JointLoad",
    "JointSpec",
    "ManySteps",
    "MeshPiece",
    "MotorSpec",
    "Path",
    "Piece",
    "PlanePiece",
    "PreContact",
    "Quaternion",
    "RayCasts",
    "ShapeSpec",
    "SimulationError",
    "Solid",
    "SpatialIndex",
    "SpherePiece",
    "SpringSpec",
    "StateError",
    "Support",
    "Surface",
    "Tensor",
    "Touch",
    "TouchTuple",
    "Triple",
    "Vec2",
    "Vec3",
    "WholeCalls",
    "WorldGroup",
    "WorldGroups",
    "WorldSpec",
    "approximate",
    "emulated",
    "hookimpl",
    "unsupported",
    "warn",
    "wrap_angle",
]
