"""Write a rigid-body scene once, run it on any physics engine, and see where they disagree."""

import importlib
from typing import TYPE_CHECKING

from physplug.api.actor import Actor, DynamicActor, MovableActor
from physplug.api.affector import ActiveAffector, Affector, Bodies, Zone
from physplug.api.avatar import Avatar
from physplug.api.events import (
    Contact,
    ContactBegin,
    ContactEnd,
    ContactPoint,
    Emitted,
    Event,
    JointBreak,
    OutOfBounds,
    PreContact,
    SensorEnter,
    SensorLeave,
    ZoneEnter,
    ZoneLeave,
)
from physplug.api.handle import Subscription
from physplug.api.joint import Joint
from physplug.api.results import Gap, Nearest, RayHit, RayHits, Snapshot, State, StepReport
from physplug.api.shape import Material, MovableShape, Shape
from physplug.api.system import PhysicsSystem
from physplug.api.world import World, World3D
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import (
    AffectorDef,
    Attraction,
    Buoyancy,
    DirectionalAcceleration,
    Drag,
    PluginAffector,
    SphericalAcceleration,
    ZoneDef,
)
from physplug.model.appearance import Image, Label, Mosaic, Style, Visual
from physplug.model.avatars import AvatarDef
from physplug.model.description import Color
from physplug.model.errors import (
    BackendUnavailableError,
    DestroyedError,
    FileError,
    InvalidValueError,
    NotFoundError,
    PhysplugError,
    PhysplugWarning,
    SimulationError,
    StateError,
    UnsupportedFeatureError,
)
from physplug.model.geometry import (
    Box,
    Capsule,
    Chain,
    Circle,
    Cylinder,
    Hull,
    Mesh,
    Plane,
    Polygon,
    Segment,
    Sphere,
    Tiles,
)
from physplug.model.joints import (
    Distance,
    Drive,
    Exclusion,
    FrictionJoint,
    Gear,
    JointDef,
    Motor,
    MotorJoint,
    Mouse,
    Prismatic,
    Pulley,
    Revolute,
    Rope,
    Spherical,
    Spring,
    Universal,
    Weld,
    Wheel,
)
from physplug.model.keyframes import Keyframe, Pose
from physplug.model.materials import Filter, MaterialDef
from physplug.model.scene import Scene
from physplug.model.tiles import Tile
from physplug.model.triggers import Trigger
from physplug.model.vectors import Quaternion, Vec2, Vec3

# These load on first use, as most bring in numpy, pluggy or the parsers.
if TYPE_CHECKING:
    from physplug.discovery.registry import BackendInfo, backends
    from physplug.formats import load, save
    from physplug.geometry.rescaling import in_pixels
    from physplug.robot import Robot
    from physplug.runtime.snapshots import load_snapshot
    from physplug.runtime.system import system
else:
    _ON_FIRST_USE = {
        "load": "formats",
        "save": "formats",
        "in_pixels": "geometry.rescaling",
        "BackendInfo": "discovery.registry",
        "backends": "discovery.registry",
        "Robot": "robot",
        "load_snapshot": "runtime.snapshots",
        "system": "runtime.system",
    }

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("physplug")
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module 'physplug' has no attribute {name!r}")
        value = globals()[name] = getattr(
            importlib.import_module(f"physplug.{_ON_FIRST_USE[name]}"), name
        )
        return value

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "ActiveAffector",
    "Actor",
    "ActorDef",
    "Affector",
    "AffectorDef",
    "Attraction",
    "Avatar",
    "AvatarDef",
    "BackendInfo",
    "BackendUnavailableError",
    "Bodies",
    "Box",
    "Buoyancy",
    "Capsule",
    "Chain",
    "Circle",
    "Color",
    "Contact",
    "ContactBegin",
    "ContactEnd",
    "ContactPoint",
    "Cylinder",
    "DestroyedError",
    "DirectionalAcceleration",
    "Distance",
    "Drag",
    "Drive",
    "DynamicActor",
    "Emitted",
    "Event",
    "Exclusion",
    "FileError",
    "Filter",
    "FrictionJoint",
    "Gap",
    "Gear",
    "Hull",
    "Image",
    "InvalidValueError",
    "Joint",
    "JointBreak",
    "JointDef",
    "Keyframe",
    "Label",
    "Material",
    "MaterialDef",
    "Mesh",
    "Mosaic",
    "Motor",
    "MotorJoint",
    "Mouse",
    "MovableActor",
    "MovableShape",
    "Nearest",
    "NotFoundError",
    "OutOfBounds",
    "PhysicsSystem",
    "PhysplugError",
    "PhysplugWarning",
    "Plane",
    "PluginAffector",
    "Polygon",
    "Pose",
    "PreContact",
    "Prismatic",
    "Pulley",
    "Quaternion",
    "RayHit",
    "RayHits",
    "Revolute",
    "Robot",
    "Rope",
    "Scene",
    "Segment",
    "SensorEnter",
    "SensorLeave",
    "Shape",
    "ShapeDef",
    "SimulationError",
    "Snapshot",
    "Sphere",
    "Spherical",
    "SphericalAcceleration",
    "Spring",
    "State",
    "StateError",
    "StepReport",
    "Style",
    "Subscription",
    "Tile",
    "Tiles",
    "Trigger",
    "Universal",
    "UnsupportedFeatureError",
    "Vec2",
    "Vec3",
    "Visual",
    "Weld",
    "Wheel",
    "World",
    "World3D",
    "Zone",
    "ZoneDef",
    "ZoneEnter",
    "ZoneLeave",
    "backends",
    "in_pixels",
    "load",
    "load_snapshot",
    "save",
    "system",
]
