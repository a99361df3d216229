"""A multibody, and its coordinates from its bodies' states."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from physplug.plugin import Quaternion, Vec3
from physplug.plugin.emulation.joint_coordinates import X, Y, Z, relative_pose
from physplug_rapier.bodies import Body
from physplug_rapier.engine import STRONGEST, isometry, rapier
from physplug_rapier.joints import AXES, HALF_TURN_ABOUT_Z, Joint, mask
from physplug_rapier.planning import Link

_STILL = Vec3(0.0, 0.0, 0.0)
_STUCK = 1e3
"""Steadies a slide across a mechanism's plane, in 1/s. The more, the less friction is left, so a
2D world, in which nothing pushes that way, has none."""


class Tree:
    """It hangs from a fixed body of its own. A free link has a joint that locks nothing."""

    def __init__(self, links: list[Link], world: Any, planar: bool) -> None:
        self._stuck: list[int] = []
        self._stuck_damping = 0.0 if planar else _STUCK
        self.links, self._root = links, world.add_body(rapier.RigidBody.fixed())
        self._handles, self._starts, self.size = [], [], 0
        for body, parent, joint, axes, across in links:
            body.tree = self
            if across is not None:
                self._stuck.append(self.size + axes.index(across))
            if joint:
                joint.tree, joint.reversed, joint.freed = self, body is joint.first, axes
                joint.dof = self.size + (axes.index(joint.axis) if joint.axis in axes else 0)
                joint.held = across
                shell = joint.shell()
            else:
                shell = rapier.GenericJoint(mask({*range(6)} - {*axes}))
                shell.local_frame2 = isometry(body.spec.center)
                if across is not None:
                    shell.set_limits(AXES[across], 0.0, 0.0)
            above = parent.handle if parent else self._root
            self._handles.append(world.multibody_joints.insert(above, body.handle, shell))
            self._starts.append(self.size)
            self.size += len(axes)
        self.native = world.multibody_joints.multibody(self._handles[0])
        self.native.forward_kinematics(world.rigid_bodies, True)  # drops the root's six freedoms
        self.known: dict[Body, Any] | None = None
        """Its bodies' velocities, once they have been worked out."""
        self.placed = self.stirred = True
        """Whether its bodies' poses, and their velocities, were set since the last step."""

    def attach(self, world: Any) -> None:
        self.native = world.multibody_joints.multibody(self._handles[0])
        for link, handle in zip(self.links, self._handles, strict=True):
            if link.joint:
                link.joint.natives = [world.multibody_joints[handle]]
        self.resist()

    def each_freedom(self, setting: str) -> list[float]:
        return [
            min(getattr(link.joint.spec, setting), STRONGEST) if link.joint else 0.0
            for link in self.links
            for _ in link.axes
        ]

    def frictions(self) -> list[float]:
        """A ball has a brake instead, as its freedoms here are not its second actor's axes."""
        balls = [link.axes[-3:] == (3, 4, 5) for link in self.links for _ in link.axes]
        pairs = zip(balls, self.each_freedom("friction"), strict=True)
        return [0.0 if is_ball else friction for is_ball, friction in pairs]

    def resist(self) -> None:
        damping = self.each_freedom("damping")
        for dof in self._stuck:
            damping[dof] = self._stuck_damping * sum(link.body.spec.mass for link in self.links)
        self.native.set_damping(damping)
        self.native.set_armature(self.each_freedom("armature"))

    def unsettle(self) -> None:
        """Call before a link is moved. From here to the next step, the joints keep the angles."""
        if not self.placed:
            coordinates = self.native.generalized_position()
            for joint in (link.joint for link in self.links if link.joint):
                joint.angle = coordinates[joint.dof] if joint.is_hinge else 0.0
        self.placed = True
        self.stir()

    def stir(self) -> None:
        """Call before a link's velocity is set. Until the next step, the bodies keep those."""
        if not self.stirred:
            for body, (velocity, spin) in self.motions().items():
                if not body.native.is_sleeping:
                    body.native.linvel, body.native.angvel = velocity, spin
        self.stirred = True

    def stop(self) -> None:
        self.native.set_generalized_velocity([0.0] * self.size)
        self.known = None

    def motions(self) -> dict[Body, Any]:
        """From the joints' speeds. What Rapier leaves in a link's body is a sub-step old."""
        if self.known is None:
            asleep = self.links[0].body.native.is_sleeping
            speeds = iter([0.0] * self.size if asleep else self.native.generalized_velocity())
            found: dict[Body | None, Any] = {None: (_STILL, _STILL, _STILL)}
            for body, parent, joint, axes, _ in self.links:
                own = [0.0] * 6
                for axis in axes:
                    own[axis] = next(speeds)
                slide, turn = Vec3(*own[:3]), Vec3(*own[3:])
                center = Vec3(*body.native.center_of_mass.to_tuple())
                if joint:
                    frame, arm = joint.hinged
                    frame = (parent.native.rotation * frame if parent else frame).quaternion
                    if any(turn):
                        turn = turn.rotated(frame)
                    if any(slide):
                        slide = slide.rotated(frame)
                    slide += turn.cross(arm.rotated(body.native.rotation.quaternion))
                velocity, spin, above = found[parent]
                found[body] = velocity + spin.cross(center - above) + slide, spin + turn, center
            self.known = {body: motion[:2] for body, motion in found.items() if body}
        return self.known

    def angle(self, joint: Joint) -> float:
        if self.placed:
            return joint.angle
        return float(self.native.generalized_position()[joint.dof]) if joint.is_hinge else 0.0

    def write(self, world: Any) -> None:
        motions = np.array([np.concatenate(link.body.velocity()) for link in self.links])
        if self.placed:
            self._write_poses(world)
        if self.size:
            self._write_velocities(motions)
        world.wake_up(self.links[0].body.handle)
        self.placed, self.stirred, self.known = False, False, None

    def _write_poses(self, world: Any) -> None:
        """A joint that is apart is closed, and the centre of mass of a free tree stays."""
        wanted = [link.body.native.center_of_mass.to_tuple() for link in self.links]
        now, moves = self.native.generalized_position(), []
        for i, (link, start) in enumerate(zip(self.links, self._starts, strict=True), 1):
            offset, turn, angle = _coordinates(link, wanted[i - 1])
            own = [offset[axis] if axis < 3 else angle for axis in link.axes]
            own = [value - now[start + k] for k, value in enumerate(own)]
            if link.axes[-3:] == (3, 4, 5):
                turn = turn * Quaternion(*self.native.get_link(i).joint_rot.quaternion).inverse()
                turn = Quaternion(*(part if turn.w >= 0 else -part for part in turn))
                own[-3:] = rapier.Rotation3.from_tuple(tuple(turn)).scaled_axis.to_tuple()
            moves += own
        for dof in self._stuck:
            moves[dof] = -now[dof]
        self._move(world, moves)
        tops: dict[Body, int] = {}
        misses: dict[int, list[tuple[float, Vec3]]] = defaultdict(list)
        for i, (body, parent, *_) in enumerate(self.links):
            tops[body] = tops[parent] if parent else i
            miss = Vec3(*wanted[i]) - body.native.center_of_mass.to_tuple()
            misses[tops[body]].append((body.spec.mass, miss))
        moves = [0.0] * self.size
        for top, its in misses.items():
            if not self.links[top].joint:
                masses, parts = zip(*its, strict=True)
                shift, width = (
                    np.average(parts, 0, masses).tolist(),
                    len(self.links[top].axes) // 3 + 1,
                )
                moves[self._starts[top] : self._starts[top] + width] = shift[:width]
        self._move(world, moves)

    def _move(self, world: Any, moves: list[float]) -> None:
        self.native.apply_displacements(moves)
        self.native.forward_kinematics(world.rigid_bodies)
        self.native.update_rigid_bodies(world.rigid_bodies, True)

    def _write_velocities(self, motions: Any) -> None:
        """The nearest that the joints allow. Armature resists impulses, but no set velocity."""
        count = len(self.links)
        jacobians = np.array([self.native.body_jacobian(i + 1) for i in range(count)])
        jacobians[:, :, self._stuck] = 0.0
        inertias, kicks = np.zeros((count, 6, 6)), np.zeros((count, 6))
        for i, (body, *_) in enumerate(self.links):
            moments, own = body.moments()
            rotation = (body.native.rotation * own).quaternion
            axes = np.array([axis.rotated(rotation) for axis in (X, Y, Z)])
            inertias[i, :3, :3] = body.spec.mass * np.eye(3)
            inertias[i, 3:, 3:] = axes.T * moments @ axes
            kicks[i], body.kick = body.kick, 0.0
        weighted = (inertias @ jacobians).reshape(-1, self.size).T
        masses = weighted @ jacobians.reshape(-1, self.size)
        resisted = masses + np.diag(self.each_freedom("armature"))
        speeds = np.linalg.lstsq(masses, weighted @ (motions - kicks).ravel(), rcond=1e-14)[0]
        speeds += np.linalg.lstsq(resisted, weighted @ kicks.ravel(), rcond=1e-14)[0]
        self.native.set_generalized_velocity(speeds.tolist())
        for link, motion in zip(self.links, (jacobians @ speeds).tolist(), strict=True):
            link.body.native.linvel, link.body.native.angvel = tuple(motion[:3]), tuple(motion[3:])

    def couplings(self, gears: list[tuple[Joint, Joint, Joint]]) -> list[dict[str, float]]:
        """Rapier keeps q₁ = coeff q₂ + offset, in its own order. An idle joint is a constant."""
        places = {link.joint: i for i, link in enumerate(self.links, 1)}
        found = []
        for gear, first, second in gears:
            factors = {first: 1.0, second: gear.spec.ratio}
            inside = [joint for joint in factors if joint in places]
            if inside:
                rest = gear.total - sum(
                    f * j.position() for j, f in factors.items() if j not in places
                )
                led, leader = inside[0], inside[-1]
                coupling = {
                    "coeff": -gear.spec.ratio * (len(inside) - 1),
                    "offset": rest / factors[led],
                }
                for end, joint in ((1, leader), (2, led)):
                    coupling |= {
                        f"link{end}": places[joint],
                        f"dof{end}": joint.freed.index(joint.axis),
                        f"axis{end}": joint.axis,
                    }
                found.append(coupling)
        return found


def _coordinates(link: Link, center: Any) -> tuple[Any, Quaternion, float]:
    """The link's offset, rotation and angle in its joint."""
    body, joint = link.body, link.joint
    if joint is None:
        turn = Quaternion(*body.pose()[1])
        return center, turn, 2 * np.arctan2(turn.z, turn.w)
    offset, turn = relative_pose(joint.spec, joint.first.pose(), joint.second.pose())
    if joint.reversed:
        turn = HALF_TURN_ABOUT_Z.inverse() * turn.inverse() * HALF_TURN_ABOUT_Z
    return offset, turn, joint.angle


def completed(world: Any, trees: list[Tree], joints: Mapping[int, Joint]) -> Any:
    """The world, with dry friction and gears. The binding takes those only from a snapshot."""
    gears = [
        (joint, joints[joint.spec.geared[0]], joints[joint.spec.geared[1]])
        for joint in joints.values()
        if joint.spec.geared and joint.acts
    ]
    extras = [(tree, tree.frictions(), tree.couplings(gears)) for tree in trees]
    if not any(any(frictions) or couplings for _, frictions, couplings in extras):
        return world
    snapshot = json.loads(world.snapshot_json())
    slots = next(part for part in snapshot["payload"] if "multibodies" in part)["multibodies"]
    for tree, frictions, couplings in extras:
        place = world.multibody_joints.rigid_body_link(tree.links[0].body.handle).multibody.index
        multibody = slots["items"][place]["Occupied"]["value"]
        multibody["frictions"][0], multibody["couplings"] = frictions, couplings
    return rapier.PhysicsWorld.restore_json(json.dumps(snapshot))
