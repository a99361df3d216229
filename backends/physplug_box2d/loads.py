"""Joints' loads over a step. Box2D keeps the impulse of the last sub-step that solved a joint."""

from collections.abc import Mapping

from physplug.plugin import JointLoad
from physplug.plugin.emulation.mean_loads import mean_loads
from physplug_box2d.engine import bounded
from physplug_box2d.joints import Joint


class Loads:
    def __init__(self, joints: Mapping[int, Joint]) -> None:
        self._joints = joints
        self._means: dict[int, JointLoad] = {}
        self._substeps: list[dict[int, JointLoad]] = []
        self._slept: dict[int, tuple[JointLoad, JointLoad]] = {}
        """The impulse that each fell asleep with, and the load that it stood for."""

    def keep_sleepers(self, last_dt: float) -> None:
        """Call it before a step that has several sub-steps, or one of a new length."""
        for index, joint in self._joints.items():
            if index not in self._slept and not joint.awake:
                self._slept[index] = joint.load(1.0), joint.load(bounded(1 / last_dt))

    def begin_step(self) -> None:
        self._substeps = []

    def after_substep(self, dt: float) -> None:
        known = self._substeps[-1] if self._substeps else {}
        active = (i for i, joint in self._joints.items() if i in known or joint.awake)
        self._substeps.append({index: self._last(index, dt) for index in active})

    def end_step(self) -> None:
        if self._substeps:
            # Until it wakes, a joint bears what it bore asleep.
            woken = {i: self._slept[i][1] for i in self._substeps[-1] if i in self._slept}
            self._means = mean_loads(woken | loads for loads in self._substeps)
        elif self._means:
            self._means = {}
        if self._slept:
            self._slept = {
                index: kept
                for index, kept in self._slept.items()
                if not self._joints[index].awake or self._is_unsolved(index)
            }

    def _is_unsolved(self, index: int) -> bool:
        """A new pair wakes its bodies after the solver has passed them by."""
        return index in self._slept and self._joints[index].load(1.0) == self._slept[index][0]

    def _last(self, index: int, dt: float) -> JointLoad:
        if self._is_unsolved(index):
            return self._slept[index][1]
        return self._joints[index].load(bounded(1 / dt))

    def of(self, index: int, dt: float) -> JointLoad:
        return self._means.get(index) or self._last(index, dt)

    def forget(self, index: int) -> None:
        self._means.pop(index, None)
        self._slept.pop(index, None)
