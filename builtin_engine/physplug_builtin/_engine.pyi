from collections.abc import Callable, Sequence
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from physplug.plugin import Finder, Shortcuts, TouchTracker

_PieceFields = TypeVar("_PieceFields")
_JointFields = TypeVar("_JointFields")

_Vec: TypeAlias = tuple[float, ...]
# A rotation, spin, torque or inertia: a number in 2D, and a tuple in 3D
_Angular: TypeAlias = Any
_Ids: TypeAlias = NDArray[np.int32]
_Floats: TypeAlias = NDArray[np.float64]
_Touch: TypeAlias = tuple[int, int, _Vec, _Vec, float, float, float]
_Verdict: TypeAlias = tuple[bool, float | None, float | None, float]

# kind, mass, centre, inertia, linear and angular damping, gravity scale, bullet, can sleep, enabled
_Body: TypeAlias = tuple[int, float, _Vec, _Angular, float, float, float, bool, bool, bool]
# vertices, radius, is a path, is closed
_Outline: TypeAlias = tuple[Sequence[_Vec], float, bool, bool]
# type, position, rotation, radius, half length, and a hull's or a mesh's geometry
_Solid: TypeAlias = tuple[int, _Vec, _Vec, float, float, Hull | None, Mesh | None]
# friction, restitution, category, mask, group, sensor, ignores one way, one way, velocity
_Surface: TypeAlias = tuple[float, float, int, int, int, bool, bool, _Vec, _Vec]
# lower, upper, motor speed, max effort, stiffness, damping, target, correction
_Drive: TypeAlias = tuple[float, float, float, float, float, float, float, float]
# kind, two bodies, two anchors, axis, present angle, collide, holds, linear and angular drive
_Joint: TypeAlias = tuple[int, int, int, _Vec, _Vec, _Vec, float, bool, bool, _Drive, _Drive]
# kind, two bodies, two anchors, two frames, present angle, steering, collide, holds, four drives
_SpatialJoint: TypeAlias = tuple[
    int, int, int, _Vec, _Vec, _Vec, _Vec, float, float, bool, bool, Sequence[_Drive]
]
# ratio, a pulley's length and two ground anchors, a gear's two joints
_Coupling: TypeAlias = tuple[float, float, _Vec, _Vec, int, int]
# armature, damping, friction, and the fields of a DriveSpec
_Servo: TypeAlias = tuple[float, ...]

version: str

def instruction_sets() -> list[str]: ...

class _Finder(Finder, TouchTracker, Protocol): ...

class _World(Generic[_PieceFields, _JointFields]):
    def configure(
        self,
        gravity: _Vec,
        substeps: int,
        iterations: int,
        restitution_threshold: float,
        skin: float,
        direct_joints: int,
        sleep: bool,
        continuous: bool,
        friction_mixing: int,
        restitution_mixing: int,
        threads: int,
        instruction_set: int,
        /,
    ) -> None: ...
    def step(
        self,
        dt: float,
        count: int,
        hook: Callable[[int, int, _Vec, _Vec], _Verdict | None] | None,
        units: Shortcuts | None = None,
    ) -> None: ...
    def save(self) -> bytes: ...
    def load(self, saved: bytes, /) -> None: ...
    def add_body(
        self,
        body: int,
        fields: _Body,
        position: _Vec,
        rotation: _Angular,
        velocity: _Vec,
        spin: _Angular,
        asleep: bool,
        /,
    ) -> None: ...
    def update_body(self, body: int, fields: _Body, /) -> None: ...
    def remove_body(self, body: int, /) -> None: ...
    def pose(self, body: int, /) -> tuple[_Vec, _Angular]: ...
    def set_pose(self, body: int, position: _Vec, rotation: _Angular, /) -> None: ...
    def velocity(self, body: int, /) -> tuple[_Vec, _Angular]: ...
    def set_velocity(self, body: int, velocity: _Vec, spin: _Angular, /) -> None: ...
    def top_speeds(self) -> tuple[float, float]: ...
    def is_sleeping(self, body: int, /) -> bool: ...
    def set_sleeping(self, body: int, sleeping: bool, /) -> None: ...
    def apply_force(self, body: int, force: _Vec, torque: _Angular, wake: bool, /) -> None: ...
    def apply_impulse(self, body: int, impulse: _Vec, angular: _Angular, wake: bool, /) -> None: ...
    def read_bodies(
        self,
        bodies: _Ids,
        positions: _Floats,
        rotations: _Floats,
        velocities: _Floats,
        spins: _Floats,
        sleeping: NDArray[np.bool_],
    ) -> None: ...
    def set_poses(self, bodies: _Ids, positions: _Floats, rotations: _Floats, /) -> None: ...
    def set_velocities(self, bodies: _Ids, velocities: _Floats, spins: _Floats, /) -> None: ...
    def apply_forces(
        self, bodies: _Ids, forces: _Floats, torques: _Floats, wake: bool, /
    ) -> None: ...
    def apply_impulses(
        self, bodies: _Ids, impulses: _Floats, angular: _Floats, wake: bool, /
    ) -> None: ...
    def add_shape(
        self, shape: int, body: int, outlines: Sequence[_PieceFields], surface: _Surface, /
    ) -> None: ...
    def update_shape(
        self, shape: int, outlines: Sequence[_PieceFields], surface: _Surface, /
    ) -> None: ...
    def remove_shape(self, shape: int, /) -> None: ...
    def watch_shape(self, shape: int, watched: bool, /) -> None: ...
    def hook_shape(self, shape: int, hooked: bool, /) -> None: ...
    def watched_touches(self) -> list[_Touch]: ...
    def touches(self, body: int | None) -> list[_Touch]: ...
    def contact_points(self, a: int, b: int, /) -> list[tuple[_Vec, _Vec, float, float]]: ...
    def finder(self, units_per_meter: float, vector: type[_Vec], /) -> _Finder: ...
    def shortcuts(self, units_per_meter: float, vector: type[_Vec], /) -> Shortcuts: ...
    def mould(
        self, body: _Body, outlines: Sequence[_PieceFields], surface: _Surface, /
    ) -> object: ...
    def probe(self, outlines: Sequence[_PieceFields], /) -> object | None: ...
    def add_joint(
        self, joint: int, fields: _JointFields, coupling: _Coupling | None, servo: _Servo | None
    ) -> None: ...
    def update_joint(
        self, joint: int, fields: _JointFields, coupling: _Coupling | None, servo: _Servo | None
    ) -> None: ...
    def remove_joint(self, joint: int, /) -> None: ...
    def joint_angle(self, joint: int, /) -> float: ...
    def joint_load(self, joint: int, /) -> tuple[_Vec, _Angular, float]: ...

class World2(_World[_Outline, _Joint]): ...
class World3(_World[_Solid, _SpatialJoint]): ...

class Hull:
    def __init__(
        self, vertices: _Floats, faces: Sequence[Sequence[int]], normals: _Floats, /
    ) -> None: ...

class Mesh:
    def __init__(self, vertices: _Floats, triangles: _Ids, /) -> None: ...

class Batch2:
    def __init__(self, world: World2, count: int, threads: int, /) -> None: ...
    def step(self, dt: float, count: int, /) -> None: ...
    def reset(self, worlds: NDArray[np.bool_], /) -> None: ...
    def read_bodies(
        self,
        bodies: _Ids,
        positions: _Floats,
        angles: _Floats,
        velocities: _Floats,
        spins: _Floats,
        sleeping: NDArray[np.bool_],
    ) -> None: ...
    def write_bodies(
        self,
        worlds: NDArray[np.bool_],
        bodies: _Ids,
        positions: _Floats | None,
        angles: _Floats | None,
        velocities: _Floats | None,
        spins: _Floats | None,
    ) -> None: ...
    def apply_forces(self, bodies: _Ids, forces: _Floats, torques: _Floats, /) -> None: ...
    def touching(self, bodies: _Ids, touching: NDArray[np.bool_]) -> None: ...
    def read_joints(
        self,
        joints: _Ids,
        turning: NDArray[np.bool_],
        positions: _Floats,
        speeds: _Floats,
        efforts: _Floats,
    ) -> None: ...
    def drive_joints(
        self,
        joints: _Ids,
        speeds: _Floats | None,
        max_efforts: _Floats | None,
        targets: _Floats | None,
    ) -> None: ...
    def cast_rays(self, starts: _Floats, ends: _Floats, mask: int, fractions: _Floats) -> None: ...
