"""Reads MJCF. Actors, shapes and joints come in MuJoCo's order."""

from typing import Any

import mujoco
import numpy as np

from physplug.formats.faults import at
from physplug.formats.robots.mjcf import couplings
from physplug.formats.robots.mjcf.actuators import actuations_of
from physplug.formats.robots.mjcf.compiling import compiled
from physplug.formats.robots.mjcf.contacts import Contacts
from physplug.formats.robots.mjcf.friction import mixing_of
from physplug.formats.robots.mjcf.geoms import Geoms
from physplug.formats.robots.mjcf.joints import mounts_of
from physplug.formats.robots.mjcf.keyframes import keyframes_of
from physplug.formats.robots.mjcf.survey import place_of, survey
from physplug.formats.robots.mjcf.tendons import cords
from physplug.formats.robots.mjcf.values import (
    disabled,
    enabled,
    frame,
    rotation,
    solver_options,
    vector,
)
from physplug.formats.robots.reading import Reading
from physplug.formats.robots.tree import Z_UP, Mount, Tree, listed, massless
from physplug.geometry.solid_mass import matrix_of
from physplug.model.actors import ActorDef, ActorKind
from physplug.model.joints import Exclusion, Gear, JointDef, Weld
from physplug.model.scene import Scene


def read(content: bytes, reading: Reading) -> Scene[Any]:
    return _Reader(content, reading).scene()


class _Reader:
    def __init__(self, content: bytes, reading: Reading) -> None:
        self._reading = reading
        self._compiled = compiled(content, reading)
        self._model = model = self._compiled.model
        survey(model, reading)
        self._contacts = Contacts(model, reading)
        self._geoms = Geoms(self._compiled, self._contacts, reading)
        self._equalities = couplings.active_equalities(model, reading)
        self._couplings = couplings.couplings_of(model, self._equalities)
        self._actuations = actuations_of(model, self._couplings, reading)
        self._starts = couplings.starts_of(model, self._couplings)
        self._tree = Tree()
        # The scene's index for each of MuJoCo's.
        self._actors: dict[int, int | None] = {0: None}
        self._joints: dict[int, int] = {}

    def scene(self) -> Scene[Any]:
        model, tree = self._model, self._tree
        apart = self._contacts.kept_apart()
        world = self._actor(0)
        scenery = (
            tree.add(world, None, tree.frames[None]) if world.shapes or world.visuals else None
        )
        for body in range(1, model.nbody):
            with at(place_of(model, "body", body)):
                self._add_body(body, apart)
        self._add_gears()
        tree.joints += couplings.closures(model, self._equalities, self._actors, self._reading)
        tree.joints += cords(model, self._actors, self._reading)
        tree.joints += [
            JointDef(Exclusion(), *(self._actors[body] if body else scenery for body in bodies))
            for bodies in sorted(apart)
            if self._contacts.could_touch(bodies) and model.body_weldid[list(bodies)].any()
        ]
        self._reading.refuse_what_is_lacking()
        gravity = vector(model.opt.gravity * (not disabled(model, "GRAVITY")) + 0.0)
        options = solver_options(model)
        return Scene(
            name=model.names.partition(b"\0")[0].decode(errors="replace"),
            gravity=gravity,
            time_step=model.opt.timestep,
            sleep=enabled(model, "SLEEP"),
            friction_mixing=mixing_of(model),
            backend_options={"mujoco": options} if options else {},
            properties=Z_UP,
            actors=tree.actors,
            joints=tree.joints,
            keyframes=keyframes_of(self._compiled, self._actuations, self._joints),
        )

    def _add_body(self, body: int, apart: set[tuple[int, int]]) -> None:
        """A joint that keeps the body from its parent is taken out of `apart`."""
        model, tree, actor = self._model, self._tree, self._actor(body)
        parent, first = int(model.body_parentid[body]), model.body_jntadr[body]
        mounts: list[Mount] = []
        for joint in range(first, first + model.body_jntnum[body]):
            if own := self._mounts(joint):
                mounts += own
                self._joints[joint] = len(tree.joints) + len(mounts) - 1
        if actor.kind == "dynamic" and not model.body_jntnum[body]:
            mounts = [Mount(None, Weld())]
        if len(mounts) == 1 and parent:
            collide = (parent, body) not in apart and self._contacts.could_touch((parent, body))
            mounts = [mounts[0]._replace(joint=mounts[0].joint.replace(collide=collide))]
            apart.discard((parent, body))
        elif mounts and not parent:
            # An engine may take the world's shapes for those of what a joint to the world is on.
            mounts[0] = mounts[0]._replace(joint=mounts[0].joint.replace(collide=True))
        for place, mount in enumerate(mounts, 1):
            if place < len(mounts) or actor.properties.get("massless"):
                marked = {**mount.properties, "mujoco:massless": True}
                mounts[place - 1] = mount._replace(properties=marked)
        offset = frame(model.body_pos[body], model.body_quat[body])
        self._actors[body] = tree.add(actor, self._actors[parent], offset, mounts)

    def _mounts(self, joint: int) -> list[Mount]:
        mounts = mounts_of(self._compiled, joint, self._actuations.get(joint), self._reading)
        if joint not in self._starts:
            return mounts
        (mount,), start = mounts, self._starts[joint]
        if any(each.follower == joint and each.leader is None for each in self._couplings):
            mount = mount._replace(joint=mount.joint.replace(limits=(start, start)))
        return [mount._replace(start=start - mount.zero)]

    def _add_gears(self) -> None:
        for follower, leader, ratio, _, equality in self._couplings:
            if leader is None:
                continue
            ends, gear = (follower, leader), Gear(ratio=-ratio, collide=True)
            # A `Robot` leaves out a gear's first joint, so that must not be the one that is driven.
            if follower in self._actuations and leader not in self._actuations:
                ends, gear = (leader, follower), gear.replace(ratio=-1 / ratio)
            names = couplings.names_of(self._model, equality)
            self._tree.joints.append(JointDef(gear, *(self._joints[end] for end in ends), **names))

    def _actor(self, body: int) -> ActorDef:
        model = self._model
        kind: ActorKind = "dynamic" if model.body_weldid[body] else "static"
        if model.body_mocapid[body] >= 0:
            kind = "movable"
        elif model.body_mocapid[model.body_rootid[body]] >= 0:
            kind = "dynamic"
        shapes, visuals = self._geoms.of_body(body, dynamic=kind == "dynamic")
        actor = ActorDef(
            name=self._compiled.body_names[body],
            kind=kind,
            shapes=shapes,
            visuals=visuals,
            gravity_scale=1 - model.body_gravcomp[body],
        )
        if enabled(model, "SLEEP") and (tree := model.body_treeid[body]) >= 0:
            policy = mujoco.mjtSleepPolicy(model.tree_sleep_policy[tree]).name
            actor = actor.replace(sleeping="INIT" in policy, can_sleep="NEVER" not in policy)
        mass, moments = model.body_mass[body], model.body_inertia[body]
        if mass > 0:
            axes = matrix_of(rotation(model.body_iquat[body]))
            # A welded body may be a point mass, where all zeros would stop it from turning.
            moments = np.maximum(moments, max(1e-9 * moments.max(), 1e-12 * mass))
            tensor = listed(axes @ np.diag(moments) @ axes.T)
            return actor.replace(mass=mass, center_of_mass=model.body_ipos[body], inertia=tensor)
        if kind != "dynamic":
            return actor
        welded = np.flatnonzero(model.body_weldid == model.body_weldid[body])
        like = welded[model.body_mass[welded].argmax()]
        if not model.body_mass[like]:
            return massless(actor, 1.0, 0.01)
        return massless(actor, model.body_mass[like], model.body_inertia[like].mean() or 0.01)
