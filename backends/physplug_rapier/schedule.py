"""How a step is divided, and the bodies and joints that need work around Rapier's own."""

import math
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from physplug.plugin import InvalidValueError, WorldSpec
from physplug_rapier.bodies import Body
from physplug_rapier.engine import LARGEST
from physplug_rapier.joints import Joint
from physplug_rapier.trees import Tree

_RATE, _SOLVER_SUBSTEPS, _MOST_SUBSTEPS = 240, 2, 64
_PASSES, _PASSES_WITH_JOINTS, _PASSES_FOR_SERVOS = 1, 4, 32
"""A multibody's motors start from nothing in each sub-step, so with few passes an arm sags."""
_NO_SPEED_CAP = float(np.finfo(np.float32).max)


def solver_substeps(settings: WorldSpec[Any]) -> int:
    # In a longer part, a ball that rolls reads as if it were sinking.
    parts = settings.options.get("solver_substeps", 1 if settings.substeps else _SOLVER_SUBSTEPS)
    if type(parts) is not int or not 0 < parts <= _MOST_SUBSTEPS:
        raise InvalidValueError(
            f"rapier: solver_substeps must be a whole number from 1 to {_MOST_SUBSTEPS}, "
            f"not {parts!r}."
        )
    return parts


class Schedule:
    """For steps of `dt` seconds. It is made anew when what it lists may have changed."""

    def __init__(
        self, dt: float, settings: WorldSpec[Any], bodies: Iterable[Body], joints: Collection[Joint]
    ) -> None:
        self._settings = settings
        self.count = settings.substeps or max(1, math.ceil(min(dt * _RATE - 1e-6, _MOST_SUBSTEPS)))
        self.h = min(max(dt / self.count, 1e-30), LARGEST)
        held = any(joint.spec.type != "exclusion" for joint in joints)
        self._passes = settings.iterations or (_PASSES_WITH_JOINTS if held else _PASSES)
        self._damped = [b for b in bodies if b.spec.linear_damping or b.spec.angular_damping]
        self.dragged = [body for body in self._damped if body.tree]
        acting = [joint for joint in joints if joint.natives]
        self._aimed = [joint for joint in acting if joint.is_aimed]
        self._turned = [joint for joint in acting if joint.needs_turning]
        self.followed = [joint for joint in acting if joint.turns and not joint.tree]
        driven = [j for j in acting if settings.sleep and (j.spec.drive or j.spec.motor)]
        self.driven = list({joint.tree or joint: joint for joint in driven}.values())
        self.towed = [j for j in acting if "movable" in (j.first.spec.kind, j.second.spec.kind)]

    def apply(self, world: Any, trees: Iterable[Tree]) -> None:
        settings, parameters = self._settings, world.integration_parameters
        world.gravity, parameters.dt = tuple(settings.gravity), self.h
        parameters.num_solver_iterations = solver_substeps(settings)
        parameters.num_internal_pgs_iterations = self._passes
        parameters.max_ccd_substeps = int(settings.continuous)
        parameters.normalized_max_linear_velocity = _NO_SPEED_CAP
        parameters.warmstart_joints = True
        parameters.contact_clustering = False  # which rocks a box that slides over a mesh
        for body in self._damped:
            body.damp(self.h)
        for tree in trees:
            servos = sum(bool(link.joint and link.joint.is_servo) for link in tree.links)
            needs_more = servos > 1 and not settings.iterations
            more = _PASSES_FOR_SERVOS - self._passes if needs_more else 0
            if tree.links[0].body.native.additional_pgs_iterations != more:
                for link in tree.links:
                    link.body.native.additional_pgs_iterations = more

    def aim(self, h: float) -> None:
        """Before a sub-step, set the motors, limits and frames that depend on the state."""
        coordinates: dict[Any, tuple[list[float], list[float]]] = {}
        for joint in self._aimed:
            if joint.second.native.is_sleeping and joint.first.native.is_sleeping:
                continue
            if tree := joint.tree:
                if tree not in coordinates:
                    native = tree.native
                    coordinates[tree] = native.generalized_position(), native.generalized_velocity()
                positions, speeds = coordinates[tree]
                joint.aim(positions[joint.dof], speeds[joint.dof], h)
            else:
                joint.aim(joint.position(), joint.rate(), h)
        for joint in self._turned:
            joint.turn()
