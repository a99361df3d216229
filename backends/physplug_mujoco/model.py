"""The world, compiled."""

from typing import Any

import numpy as np

from physplug.plugin import GROUND, InvalidValueError, spanning_tree
from physplug_mujoco.bodies import Bodies
from physplug_mujoco.contents import Contents
from physplug_mujoco.engine import indices, mj
from physplug_mujoco.joints import Link, rank
from physplug_mujoco.shapes import Geoms

_FRICTION_MIXING = {
    "maximum": mj.mjtFricMix.mjFRICMIX_MAX,
    "minimum": mj.mjtFricMix.mjFRICMIX_MIN,
    "geometric_mean": mj.mjtFricMix.mjFRICMIX_GEOMETRIC,
    "product": mj.mjtFricMix.mjFRICMIX_GEOMETRIC,
}
# Exclusions take the place of the first, and the second would hide a blow-up.
_OFF = int(mj.mjtDisableBit.mjDSBL_FILTERPARENT) | int(mj.mjtDisableBit.mjDSBL_AUTORESET)


class Model:
    """`data` is what MuJoCo steps. `view` is for working out poses, so that `data` keeps the
    forces of the last step."""

    def __init__(self, contents: Contents, options: dict[str, Any]) -> None:
        self.spec = spec = mj.MjSpec()
        spec.compiler.degree = spec.compiler.usethread = False
        for name, value in options.items():
            setattr(spec.option, name, value)
        spec.option.disableflags |= _OFF
        spec.option.enableflags &= ~int(mj.mjtEnableBit.mjENBL_SLEEP)
        spec.option.fricmix = _FRICTION_MIXING[contents.world.friction_mixing]
        bodies = Bodies(spec, contents)
        self.links: dict[int, Link] = {}
        self.roots: list[int] = []
        """Those that move."""
        self._add_tree(contents, bodies)
        bodies.weigh()
        made = self._add_shapes(contents, bodies)
        # Only address space, until contacts fill it.
        spec.memory = min(2**19 + 2**18 * (len(made) + len(self.links)), 2**31)
        try:
            self.mj = model = spec.compile()
        except ValueError as error:
            cause = str(error).removeprefix("Error: ").partition("\n")[0]
            raise InvalidValueError(f"MuJoCo cannot compile this world: {cause}.") from None
        self.data, self.view = mj.MjData(model), mj.MjData(model)
        for body, mass, moments in bodies.unusual:
            model.body_mass[body.id], model.body_inertia[body.id] = mass, moments
        if bodies.unusual:
            mj.mj_setConst(model, self.view)
        if bodies.has_immovable:
            model.opt.tolerance *= 1e-8  # it is relative to the mean inertia
        self._mend_weights()
        self.gears = [link for link in self.links.values() if link.geared]

        self.body_ids = {body: its.id for body, its in bodies.made.items()}
        moving = [(b, its) for b, its in bodies.made.items() if contents.bodies[b].kind != "static"]
        self.reals = len(moving)
        self.ours = indices(body for body, _ in moving + bodies.doubles)
        self.theirs = indices(its.id for _, its in moving + bodies.doubles)
        """The ids of each body that moves, and after the first `reals` of each double."""
        made.sort(key=lambda each: each[1].id)
        self.shape_of = indices(shape for shape, _, _ in made)
        self.skins = np.array([skin for _, _, skin in made])
        self.shapes = {shape: contents.shapes[shape] for shape, _, _ in made}

    def _add_tree(self, contents: Contents, bodies: Bodies) -> None:
        joints = {
            i: joint for i, joint in contents.joints.items() if joint.spec.type != "exclusion"
        }
        ranks = {id(joint.spec): rank(joint) for joint in joints.values()}
        specs = {i: joint.spec for i, joint in joints.items()}
        tree = spanning_tree(contents.bodies, specs, lambda spec: ranks[id(spec)])
        for root in tree.roots:
            if root != GROUND and contents.bodies[root].enabled:
                bodies.add_root(root)
                self.roots += [root] * (contents.bodies[root].kind != "static")
        for joint, parent, child, _ in tree.branches:
            self.links[joint] = Link(joints[joint], bodies)
            self.links[joint].add_branch(parent, child)
        for joint in sorted(tree.closures, key=lambda joint: specs[joint].type == "gear"):
            self.links[joint] = Link(joints[joint], bodies)
            self.links[joint].add_closure(self.links)

    def _add_shapes(self, contents: Contents, bodies: Bodies) -> list[tuple[int, Any, float]]:
        geoms = Geoms(self.spec, contents)
        made = [
            (i, *geom)
            for i, shape in contents.shapes.items()
            if shape.body in bodies.made
            for geom in geoms.add(bodies.made[shape.body], bodies.origin(shape.body), shape)
        ]
        solid = {shape.body for shape in contents.shapes.values() if shape.body in bodies.made}
        specs = (joint.spec for joint in contents.joints.values() if not joint.spec.collide)
        self.excluded = {(min(s.first, s.second), max(s.first, s.second)) for s in specs}
        for first, second in sorted(self.excluded):
            if first in solid and second in solid:
                self.spec.add_exclude(bodyname1=f"body {first}", bodyname2=f"body {second}")
        geoms.add_pairs(self.excluded)
        return made

    def _mend_weights(self) -> None:
        """A constraint's softness goes by its inverse mass where all coordinates are 0. These
        have none there that means anything."""
        model = self.mj
        for link in self.links.values():
            if link.gimbal is not None:
                dofs = model.jnt_dofadr[[dof.id for dof in link.dofs]]
                model.dof_invweight0[dofs] = model.dof_invweight0[dofs[1]]
            for tendon, column in ((link.rope, 0), (link.cone, 1)):
                if tendon is not None:
                    start, count = model.tendon_adr[tendon.id], model.tendon_num[tendon.id]
                    ends = model.site_bodyid[model.wrap_objid[[start, start + count - 1]]]
                    model.tendon_invweight0[tendon.id] = model.body_invweight0[ends, column].sum()
