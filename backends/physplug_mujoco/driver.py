"""The Driver. It keeps the world as physplug describes it, and compiles that after a change."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec.structs import replace

from physplug.plugin import (
    BodySpec,
    BodyState,
    BodyStates,
    ContactForces,
    Driver,
    Floats,
    Ids,
    InvalidValueError,
    JointLoad,
    JointSpec,
    PlanePiece,
    Quaternion,
    ShapeSpec,
    TouchTuple,
    Triple,
    UnsupportedFeatureError,
    Vec3,
    WholeCalls,
    WorldSpec,
)
from physplug_mujoco import joints, settings
from physplug_mujoco.bodies import principal
from physplug_mujoco.contents import MOTION, POSITION, ROTATION, Contents, Joint, Shape
from physplug_mujoco.engine import LARGEST, check
from physplug_mujoco.filters import BITS, bits_needed
from physplug_mujoco.loads import NO_LOAD
from physplug_mujoco.shapes import check_pieces
from physplug_mujoco.simulation import Outcome, Simulation

_LIGHTEST = 1e-30


class MujocoDriver(Driver[Any, Any, Any, Any, Any], WholeCalls, ContactForces[Any]):
    """A call on the state works all out and then only assigns, or finishes when interrupted."""

    def __init__(self, world: WorldSpec[Any], planar: bool = False) -> None:
        stock = world.options.get("stock", False)
        if not isinstance(stock, bool):
            raise InvalidValueError(f"mujoco: stock must be true or false, not {stock!r}.")
        self._options = settings.solver_options(world.options)
        self._contents = Contents(world, planar, stock)
        self._simulation: Simulation | None = None
        """None while the model is out of date."""
        self._outcome: Outcome | None = None
        self._unread = False
        """Whether the last step's states are still to be worked out."""
        self._placed = self._stirred = self._forced = False
        """Whether poses, velocities and forces were set since the last step."""
        self._watched: set[int] = set()
        self._watched_geoms: Any = None
        self._gone: dict[tuple[str, int], None] = {}
        """What was removed since the last step, and the places that bodies were moved from."""

    # The world

    def configure(self, world: WorldSpec[Any]) -> None:
        self._contents.world = world
        if self._simulation:
            self._simulation.configure(world)

    def _ready(self) -> Simulation:
        """With every change in MuJoCo's data. `prepare` would compile for each query too."""
        if self._simulation is None:
            self._read()
            with np.errstate(all="ignore"):
                simulation = Simulation(self._contents, self._options)
            self._placed = self._stirred = True
            self._simulation, self._watched_geoms = simulation, None
        if self._stirred:
            self._simulation.write(self._placed)
            self._placed = self._stirred = False
        return self._simulation

    def step(self, dt: float) -> None:
        contents, simulation = self._contents, self._simulation
        if self._outcome and self._outcome.wrecked is not None:
            return
        if self._stirred or simulation is None:
            if not abs(self._read()).max() < LARGEST:
                contents.states[~(abs(contents.states) < LARGEST)] = np.nan
                return
            simulation = self._ready()
        outcome = simulation.begin(dt, contents.forces if self._forced else None)
        if self._forced:
            contents.forces[:], self._forced = 0, False
        self._outcome, self._unread, self._gone = outcome, True, {}
        self.advanced += dt
        try:
            simulation.run(outcome, self._watched)
        except (KeyboardInterrupt, SystemExit):
            simulation.run(outcome, self._watched)
            raise
        if simulation.states.counts_turns:
            self._read()

    def _read(self) -> Any:
        if self._unread:
            assert self._outcome is not None
            if self._outcome.wrecked is None:
                self._outcome.simulation.states.read()
            else:
                self._contents.states[self._outcome.wrecked] = np.nan
            self._unread = False
        return self._contents.states

    def _change(self) -> None:
        self._read()
        self._simulation = None

    def native(self, kind: str, index: int) -> object:
        if self._outcome:
            self._outcome.finish()
        model = self._ready().model
        if kind == "world":
            return model.data
        if kind == "body":
            return model.data.body(model.body_ids[index]) if index in model.body_ids else None
        link = model.links.get(index)
        if link and link.dofs:
            return model.data.joint(link.dofs[link.main].id)
        if link and link.rope is not None:
            return model.data.tendon(link.rope.id)
        return model.mj.equality(link.equality.id) if link and link.equality else None

    # Bodies

    def add_body(
        self, body: int, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]
    ) -> None:
        numbers = (*state.position, *state.rotation, *state.velocity, *state.angular_velocity)
        check("a position or a speed", numbers)
        _check_body(spec)
        self._change()
        contents = self._contents
        contents.make_room(body)
        contents.states[body] = numbers
        contents.bodies[body], contents.joints_on[body] = spec, {}

    def update_body(self, body: int, spec: BodySpec[Any, Any]) -> None:
        _check_body(spec)
        contents = self._contents
        if spec.kind != contents.bodies[body].kind:
            for shape in contents.shapes.values():
                if shape.body == body:
                    _check_planes(spec, shape.spec)
        self._change()
        contents.bodies[body] = spec
        if spec.kind == "static":
            contents.states[body, MOTION] = 0
        if spec.kind != "dynamic":
            contents.kicks[body] = contents.forces[body] = 0

    def remove_body(self, body: int) -> None:
        self._change()
        contents = self._contents
        contents.states[body] = contents.kicks[body] = contents.forces[body] = 0
        del contents.bodies[body], contents.joints_on[body]
        self._gone["body", body] = None

    def pose(self, body: int) -> Any:
        self._read()
        return self._contents.pose(body)

    def velocity(self, body: int) -> tuple[Triple, Triple]:
        x, y, z, p, q, r = self._read()[body, MOTION].tolist()
        return (x, y, z), (p, q, r)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        states = self._read()
        p, r, v, w = (states[bodies, a:b] for a, b in ((0, 3), (3, 7), (7, 10), (10, 13)))
        return BodyStates(p, r, v, w, np.zeros(len(bodies), np.bool_))

    def set_pose(self, body: int, position: Any, rotation: Any) -> None:
        self.set_poses(np.array([body], np.int32), np.array([position]), np.array([rotation]))

    def set_poses(self, bodies: Ids, positions: Floats, rotations: Floats) -> None:
        try:
            self._place(bodies, positions, rotations)
        except (KeyboardInterrupt, SystemExit):
            self._place(bodies, positions, rotations)
            raise

    def _place(self, bodies: Ids, positions: Floats, rotations: Floats) -> None:
        states, contents = self._read(), self._contents
        self._placed = self._stirred = True
        states[bodies, POSITION], states[bodies, ROTATION] = positions, rotations
        self._gone.update({("place", body): None for body in bodies.tolist()})
        moved = {i: j for body in bodies.tolist() for i, j in contents.joints_on[body].items()}
        contents.count_turns(moved.values())

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        self._read()[body, MOTION] = (*velocity, *angular_velocity)
        self._contents.kicks[body], self._stirred = 0, True

    def set_velocities(self, bodies: Ids, velocities: Floats, angular_velocities: Floats) -> None:
        self._read()[bodies, MOTION] = np.concatenate([velocities, angular_velocities], axis=1)
        self._contents.kicks[bodies], self._stirred = 0, True

    def apply_force(self, body: int, force: Any, torque: Any, wake: bool = True) -> None:
        self._forced = True
        self._contents.forces[body] += (*force, *torque)
        self.forces_taken += 1

    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats, wake: bool) -> None:
        self._forced = True
        np.add.at(self._contents.forces, bodies, np.concatenate([forces, torques], axis=1))

    def apply_impulse(self, body: int, impulse: Any, angular: Any, wake: bool = True) -> None:
        states, spec = self._read(), self._contents.bodies[body]
        spin = Vec3(0.0, 0.0, 0.0)
        with np.errstate(all="ignore"):
            if any(angular):
                rotation = Quaternion(*states[body, ROTATION].tolist())
                moments, axes = principal(spec)
                own = Vec3(*angular).rotated(rotation.inverse()) @ axes
                spin = Vec3(*axes @ np.where(moments > 0, own / moments, 0.0)).rotated(rotation)
            kick = (*Vec3(*impulse) / spec.mass, *spin)
            self._stirred = True
            states[body, MOTION] += kick
            self._contents.kicks[body] += kick

    # Shapes

    def add_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> None:
        contents = self._contents
        check_pieces(spec.pieces)
        _check_planes(contents.bodies[body], spec)
        hints = settings.ShapeHints(spec.hints if contents.stock else ())
        old = [contents.shapes[shape].spec.filter] if shape in contents.shapes else []
        if not contents.filters[spec.filter]:
            kept = contents.filters - Counter(old)
            if bits_needed([*kept, spec.filter]) > BITS:
                raise InvalidValueError(
                    f"mujoco has {BITS} bits for collision filters, and this world needs more. "
                    "Each distinct filter takes one, but negative groups share a few."
                )
        self._change()
        contents.shapes[shape] = Shape(body, spec, hints)
        contents.filters.update([spec.filter])
        contents.filters.subtract(old)

    def update_shape(self, shape: int, spec: ShapeSpec[Any]) -> None:
        self.add_shape(shape, self._contents.shapes[shape].body, spec)

    def remove_shape(self, shape: int) -> None:
        self._change()
        self._contents.filters[self._contents.shapes.pop(shape).spec.filter] -= 1
        self._watched.discard(shape)
        self._gone["shape", shape] = None

    def watch_shape(self, shape: int, watched: bool) -> None:
        (self._watched.add if watched else self._watched.discard)(shape)
        self._watched_geoms = None

    def watched_touches(self) -> Iterable[TouchTuple[Triple]]:
        if not (self._outcome and self._watched):
            return []
        if self._watched_geoms is None:
            shapes = self._outcome.simulation.model.shape_of
            self._watched_geoms = np.isin(shapes, list(self._watched))
        return self._outcome.during(self._watched_geoms)

    def touches(self, body: int | None) -> Iterable[TouchTuple[Triple]]:
        if not self._outcome:
            return []
        found, gone = self._outcome.at_the_end(body), self._gone.keys()
        return [touch for touch, needs in found if gone.isdisjoint(needs)]

    def contact_force(self, body: int) -> Any:
        if not self._outcome or ("body", body) in self._gone:
            return 0.0, 0.0, 0.0
        return tuple(self._outcome.contact_force(body).tolist())

    # Joints

    def add_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        contents = self._contents
        check("an anchor", (*spec.first_anchor, *spec.second_anchor))
        hints = settings.JointHints(spec.hints if contents.stock else ())
        self._change()
        made = Joint(spec, spec.angle, hints, joints.efforts_of(spec))
        if spec.type == "spherical":
            contents.count_turns([made])
        if spec.geared:
            first, second = (contents.coordinate(contents.joints[i]) for i in spec.geared)
            made.total = first + spec.ratio * second
        contents.joints[joint] = made
        contents.joints_on[spec.first][joint] = contents.joints_on[spec.second][joint] = made

    def update_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        contents, simulation = self._contents, self._simulation
        made = contents.joints[joint]
        old, link = made.spec, simulation and simulation.model.links.get(joint)
        if (
            old.drive
            and spec.drive
            and old.drive.max_speed == spec.drive.max_speed
            and replace(old, drive=spec.drive) == spec
        ):
            made.spec = spec
            if simulation and link:
                simulation.profile.drive(link)
            return
        efforts = made.efforts | joints.efforts_of(spec)
        before, after = (joints.structure(each, contents.planar) for each in (old, spec))
        if efforts != made.efforts or before != after:
            hints = settings.JointHints(spec.hints if contents.stock else ())
            self._change()
            if spec.type == "spherical":
                contents.count_turns([made])
            made.spec, made.efforts, made.hints = spec, efforts, hints
            return
        if spec.steering != old.steering:
            self._read()
        made.spec = spec
        if simulation and link:
            simulation.profile.tune(link)

    def remove_joint(self, joint: int) -> None:
        self._change()
        spec = self._contents.joints.pop(joint).spec
        for body in (spec.first, spec.second):
            self._contents.joints_on[body].pop(joint, None)
        self._gone["joint", joint] = None

    def joint_angle(self, joint: int) -> float:
        self._read()
        return self._contents.joints[joint].angle

    def joint_load(self, joint: int) -> JointLoad[Triple, Triple]:
        if not self._outcome or ("joint", joint) in self._gone:
            return NO_LOAD
        return self._outcome.load(joint)


def _check_body(spec: BodySpec[Any, Any]) -> None:
    check("a centre of mass", spec.center)
    if spec.mass:
        moments = [row[i] for i, row in enumerate(spec.inertia) if row[i]]
        if not all(_LIGHTEST < value < 1e30 for value in (spec.mass, *moments)):
            raise InvalidValueError(
                f"mujoco takes masses and moments of inertia from {_LIGHTEST:g} to 1e+30."
            )


def _check_planes(body: BodySpec[Any, Any], shape: ShapeSpec[Any]) -> None:
    if body.kind != "static" and any(isinstance(piece, PlanePiece) for piece in shape.pieces):
        raise UnsupportedFeatureError("mujoco cannot simulate a plane that moves. Use a box.")
