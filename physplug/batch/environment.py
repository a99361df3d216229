"""A batch of robots as a Gymnasium vector environment."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from physplug.api.types import ArrayLike
from physplug.batch.batch import Batch, BatchState, JointReadings
from physplug.driver.specs import Flags, Floats
from physplug.model import checks
from physplug.model.errors import InvalidValueError, StateError
from physplug.model.scene import Scene
from physplug.robot import Robot
from physplug.runtime.arrays import numbers
from physplug.runtime.system import system

__all__ = ["RobotEnv"]


class RobotEnv(VectorEnv[Floats, Floats, Any], ABC):
    """Copies of a scene with one robot. A task is a subclass that gives `rewards`.

    An action has a number from -1 to 1 for each driven joint. It spans the drive's effort limits,
    or with `control="positions"` the joint's limits. An episode starts within `noise` of the
    scene's joint positions and speeds, and one that has ended is reset by the next step.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    batch: Batch
    """For all else that a task reads or sets."""
    joints: JointReadings
    """Of the robot's joints, after the last step."""
    root: BatchState | None
    """Of the root of a robot that floats, after the last step, with one column."""
    dt: float
    """The seconds that an action lasts."""

    def __init__(
        self,
        scene: Scene[Any],
        num_envs: int,
        *,
        control: Literal["efforts", "positions"] = "efforts",
        steps_per_action: int = 4,
        max_episode_steps: int = 1000,
        noise: float = 0.005,
        backend: str | None = None,
        threads: int = 1,
    ) -> None:
        checks.choice(control, ("efforts", "positions"), "control")
        self._control, self._noise = control, checks.non_negative(noise, "noise")
        self._repeats = checks.integer(steps_per_action, "steps_per_action", 1)
        self._longest = checks.integer(max_episode_steps, "max_episode_steps", 1)
        self.batch = Batch(scene, num_envs, backend=backend, threads=threads)
        self.num_envs, self.dt = len(self.batch), scene.time_step * self._repeats

        world: Any = system(backend).create_world(scene)
        robot = Robot(world)
        self._joints, self._driven = (
            [list(world.joints).index(joint) for joint in some]
            for some in (robot.joints, robot.driven)
        )
        root = robot.links[0]
        floats = root.kind == "dynamic" and root._id in robot._linkage().floating  # type: ignore[attr-defined]
        self._root = [list(world.actors).index(root)] if floats else None
        free = [i for i in range(len(self._joints)) if i not in robot._linkage().looped]
        self._posed = [self._joints[i] for i in free]
        self._start = robot.positions[free], robot.speeds[free]
        low, high = np.array([_span(joint, control) for joint in robot.driven]).T
        self._middle, self._reach = (high + low) / 2, (high - low) / 2
        self._ages = np.zeros(self.num_envs, int)
        self._ended: Flags | None = None

        self._read()
        self.single_action_space = Box(-1.0, 1.0, self._middle.shape, np.float32)
        self.single_observation_space = Box(
            -np.inf, np.inf, self.observations().shape[1:], np.float64
        )
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def observations(self) -> Floats:
        """By default a floating root's pose and velocities, and joint positions and speeds."""
        root = [part.reshape(self.num_envs, -1) for part in self.root[:4]] if self.root else []
        return np.concatenate((*root, self.joints.positions, self.joints.speeds), axis=1)

    @abstractmethod
    def rewards(self, actions: Floats) -> Floats:
        """For the step that these actions have just driven."""

    def terminations(self) -> Flags:
        """Where the episode is over, as when the robot has fallen. By default nowhere."""
        return np.zeros(self.num_envs, np.bool_)

    def reset_worlds(self, where: Flags) -> None:
        """Start new episodes. Extend it to vary the worlds, as by `batch.set_masses`."""
        noise = self.np_random.uniform(
            -self._noise, self._noise, (2, self.num_envs, len(self._posed))
        )
        positions, speeds = (start + its for start, its in zip(self._start, noise, strict=True))
        self.batch.reset(where, joints=self._posed, positions=positions, speeds=speeds)

    def _read(self) -> None:
        self.joints = self.batch.joints(self._joints)
        self.root = self.batch.state(self._root) if self._root else None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start all episodes anew, or those that `options["reset_mask"]` marks."""
        super().reset(seed=seed)
        where = self.batch._marked((options or {}).get("reset_mask"))
        self.reset_worlds(where)
        self._ages[where] = 0
        self._ended = ~where & (self._ended is None or self._ended)
        self._read()
        return self.observations(), {}

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        """Observations, rewards, terminations, truncations and an empty info."""
        if self._ended is None:
            raise StateError("Call reset before the first step.")
        clipped = numbers(actions, "actions").clip(-1, 1)
        if clipped.shape != self.action_space.shape:
            raise InvalidValueError(
                f"actions must have the shape {self.action_space.shape}, not {clipped.shape}."
            )
        if np.isnan(clipped).any():
            raise InvalidValueError("actions must be numbers, and one is NaN.")
        self.batch.set_drives(self._driven, **{self._control: self._middle + self._reach * clipped})
        self.batch.step(self._repeats)
        going = ~self._ended
        if not going.all():
            self.reset_worlds(self._ended)
        self._ages = (self._ages + 1) * going
        self._read()
        rewards, terminated = self.rewards(clipped) * going, self.terminations() & going
        truncated = self._ages >= self._longest
        self._ended = terminated | truncated
        return self.observations(), rewards, terminated, truncated, {}


def _span(joint: Any, control: str) -> tuple[float, float]:
    drive = joint.drive
    if drive is None:
        raise InvalidValueError("The scene's robot has no joint with a drive.")
    if control == "positions" and not drive.stiffness:
        raise InvalidValueError(
            f"To control positions, the drive of {joint._label()} needs a stiffness."
        )
    span: tuple[float, float] | None = drive.effort_limits if control == "efforts" else joint.limits
    if span is None:
        lacking = "effort_limits on its drive" if control == "efforts" else "limits"
        raise InvalidValueError(f"For an action to span, {joint._label()} needs {lacking}.")
    return span
