"""Between each body's pose and velocity, and MuJoCo's joint coordinates."""

from typing import Any

import numpy as np

from physplug.plugin import Floats
from physplug_mujoco.contents import MOTION, POSITION, ROTATION, Contents
from physplug_mujoco.engine import cross, indices, mj, rotated
from physplug_mujoco.joints import is_ball
from physplug_mujoco.model import Model

_TO_XYZW, _TO_WXYZ = [1, 2, 3, 0], [3, 0, 1, 2]


class States:
    def __init__(self, model: Model, contents: Contents) -> None:
        self._model, self._contents = model, contents
        m, ours = model.mj, model.ours
        specs = [contents.bodies[body] for body in ours.tolist()]
        self._centers = np.array([spec.center for spec in specs]).reshape(-1, 3)
        self._tops = m.body_rootid[model.theirs]
        self._dynamic = np.flatnonzero([spec.mass for spec in specs[: model.reals]])
        self._masses, self._moments = m.body_mass[model.theirs, None], m.body_inertia[model.theirs]
        self._children = np.flatnonzero(m.body_parentid)[::-1].tolist()

        self._roots = indices(model.roots)
        roots = indices(model.body_ids[root] for root in model.roots)
        width = 3 if contents.planar else 7
        self._root_bodies = roots
        self._root_places = m.jnt_qposadr[m.body_jntadr[roots]][:, None] + np.arange(width)
        centers = [contents.bodies[root].center for root in model.roots]
        self._root_origins = np.array(centers).reshape(-1, 3) - m.body_ipos[roots]
        movable = np.array([not contents.bodies[root].mass for root in model.roots], np.bool_)
        self._free = ~movable
        self.steered = (m.body_dofadr[roots[movable], None] + np.arange(min(width, 6))).ravel()
        """The degrees of freedom of movable bodies."""
        self.steering = np.zeros(len(self.steered))
        """Their speeds, which nothing may change."""

        self._linked = [link for link in model.links.values() if link.dofs]
        self._starts = [m.jnt_qposadr[link.dofs[:: link.sign][0].id] for link in self._linked]
        self._angles = [
            (link.joint, int(m.jnt_qposadr[link.dofs[link.main].id]))
            for link in self._linked
            if link.joint.spec.type != "prismatic" and not is_ball(link)
        ]
        hung = (link for link in model.links.values() if link.child is not None)
        fixed = (
            link.joint for link in hung if not link.dofs or link.joint.spec.type == "prismatic"
        )
        self._unturned = list(fixed)
        self._pinned = [
            link.joint
            for link in model.links.values()
            if link.child is None and link.joint.spec.type in ("revolute", "weld")
        ]
        self.counts_turns = bool(self._pinned)
        """Whether a hinge has no coordinate, so that its angle must be read at every step."""

    def look(self) -> Any:
        """The view, with its bodies' poses and velocities at the present coordinates."""
        m, data, view = self._model.mj, self._model.data, self._model.view
        view.qpos[:], view.qvel[:] = data.qpos, data.qvel
        mj.mj_kinematics(m, view)
        mj.mj_comPos(m, view)
        mj.mj_comVel(m, view)
        return view

    def _arms(self) -> Any:
        """From where MuJoCo takes its spatial vectors to each centre of mass."""
        view = self._model.view
        return view.xipos[self._model.theirs] - view.subtree_com[self._tops]

    def motions(self) -> Any:
        """In the view."""
        spatial = self._model.view.cvel[self._model.theirs]
        spins = spatial[:, :3]
        return np.concatenate([spatial[:, 3:] + cross(spins, self._arms()), spins], axis=1)

    def momenta(self, motions: Floats) -> Any:
        """Linear, and angular about the centre of mass."""
        axes = self._model.view.ximat[self._model.theirs].reshape(-1, 3, 3)
        own = (motions[:, None, 3:] @ axes)[:, 0] * self._moments
        return np.concatenate([motions[:, :3] * self._masses, (axes @ own[:, :, None])[..., 0]], 1)

    def read(self) -> None:
        model, contents = self._model, self._contents
        view, reals = self.look(), model.reals
        ours, theirs = model.ours[:reals], model.theirs[:reals]
        offsets = view.xmat[theirs].reshape(-1, 3, 3) @ self._centers[:reals, :, None]
        contents.states[ours, POSITION] = view.xipos[theirs] - offsets[..., 0]
        contents.states[ours, ROTATION] = view.xquat[theirs].take(_TO_XYZW, 1)
        contents.states[ours[self._dynamic], MOTION] = self.motions()[self._dynamic]
        coordinates = view.qpos.tolist()
        for joint, place in self._angles:
            joint.angle = coordinates[place]
        for joint in self._unturned:
            joint.angle = 0.0
        contents.count_turns(self._pinned)

    def write_poses(self) -> None:
        """A joint that is apart is closed, and the centre of mass of a free tree stays."""
        model, states, positions = self._model, self._contents.states, self._model.data.qpos
        turns = states[self._roots, ROTATION]
        places = states[self._roots, POSITION] + rotated(self._root_origins, turns)
        if self._contents.planar:
            angles = 2 * np.arctan2(turns[:, 2:3], turns[:, 3:])
            positions[self._root_places] = np.concatenate([places[:, :2], angles], axis=1)
        else:
            positions[self._root_places] = np.concatenate([places, turns.take(_TO_WXYZ, 1)], axis=1)
        for link, start in zip(self._linked, self._starts, strict=True):
            values = link.coordinates(self._contents)
            positions[start : start + len(values)] = values
        if self._children and self._free.any():
            own = states[model.ours]
            wanted = own[:, POSITION] + rotated(self._centers, own[:, ROTATION])
            misses = wanted - self.look().xipos[model.theirs]
            moments = np.zeros((model.mj.nbody, 3))
            np.add.at(moments, self._tops, misses * self._masses)
            free, width = self._root_bodies[self._free], 2 if self._contents.planar else 3
            shifts = moments[free] / model.mj.body_subtreemass[free, None]
            positions[self._root_places[self._free, :width]] += shifts[:, :width]

    def write_velocities(self) -> Any:
        """The nearest that the joints allow: M q̇ = Σ Jᵀ m v, and the armature's own momentum.

        Returns the impulse that each body's joint gave for it, as MuJoCo's wrench at the origin.
        """
        model, contents = self._model, self._contents
        m, data = model.mj, model.data
        if not model.reals:
            return None
        view = self.look()
        wanted = contents.states[model.ours, MOTION]
        arms = self._arms()
        momentum = np.einsum("ij,ij->i", view.cdof, self._carried(wanted, arms)[m.dof_bodyid])
        if m.dof_armature.any():
            momentum += m.dof_armature * self._rates(wanted - contents.kicks[model.ours], arms)
        mj.mj_makeM(m, view)
        mj.mj_factorM(m, view)
        if m.nv:
            mj.mj_solveM(m, view, data.qvel[None], momentum[None])
        self.steering = data.qvel[self.steered]
        if not model.links:
            return None
        self.look()
        return self._carried(self.motions() - wanted, view.xipos[model.theirs])

    def _carried(self, motions: Floats, arms: Floats) -> Any:
        """For each of MuJoCo's bodies, the spatial momentum of it and all that hangs from it."""
        m, own = self._model.mj, self.momenta(motions)
        sums = np.zeros((m.nbody, 6))
        angular = own[:, 3:] + cross(arms, own[:, :3])
        sums[self._model.theirs] = np.concatenate([angular, own[:, :3]], axis=1)
        parents = m.body_parentid.tolist()
        for child in self._children:
            sums[parents[child]] += sums[child]
        return sums

    def _rates(self, motions: Floats, arms: Floats) -> Any:
        """How fast each degree of freedom moves, if the bodies have these motions."""
        m, axes = self._model.mj, self._model.view.cdof
        spatial = np.zeros((m.nbody, 6))
        linear = motions[:, :3] - cross(motions[:, 3:], arms)
        spatial[self._model.theirs] = np.concatenate([motions[:, 3:], linear], axis=1)
        parts = axes * (spatial[m.dof_bodyid] - spatial[m.body_parentid[m.dof_bodyid]])
        rates = np.where(axes[:, :3].any(axis=1), parts[:, :3].sum(1), parts[:, 3:].sum(1))
        for link in self._linked:
            if link.gimbal is not None:
                rates[m.jnt_dofadr[[link.dofs[0].id, link.dofs[2].id]]] /= 2
        return rates
