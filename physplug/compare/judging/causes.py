"""What was acting on an actor just before its paths parted."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from physplug.compare.runs.trial import Trial
from physplug.model.joints import Gear, Prismatic
from physplug.recording.frames import distinct_names
from physplug.recording.tracks import Roster

# A difference takes a while to grow to the tolerance, so its cause may be over by then.
_SECONDS_BACK = 0.5
_NEAR_LIMIT = 0.01


class Cause(NamedTuple):
    """The greatest is the likeliest: what set in last, as all before it was agreed on."""

    began: float
    text: str | None


_NONE = Cause(-math.inf, None)


class Causes:
    """The contacts and joints of one run, by the roster's place of each actor."""

    def __init__(self, run: Trial, roster: Roster) -> None:
        self._run = run
        recording = run.recording
        places, names = roster.places_of(recording), recording.names
        self._joint_names = distinct_names(recording.scene.joints, "joint")
        self._contacts: dict[int, list[tuple[float, float, str]]] = defaultdict(list)
        self._joints: dict[int, list[int]] = defaultdict(list)
        for first, second, start, end in run.touches:
            self._contacts[places[first]].append((start, end, names[second]))
            self._contacts[places[second]].append((start, end, names[first]))
        for index, entry in enumerate(recording.scene.joints):
            for column in (entry.first, entry.second):
                if column is not None and not isinstance(entry.joint, Gear):
                    self._joints[places[column]].append(index)

    def before(self, place: int, time: float) -> Cause:
        return max([_NONE, *self._of_contacts(place, time), *self._of_joints(place, time)])

    def _of_contacts(self, place: int, time: float) -> Iterator[Cause]:
        for start, end, other in self._contacts[place]:
            if start < time and end >= time - _SECONDS_BACK:
                yield Cause(start, f"contact with {other}")

    def _of_joints(self, place: int, time: float) -> Iterator[Cause]:
        recording = self._run.recording
        times = recording.times
        recent = slice(recording.frame_at(time - _SECONDS_BACK), recording.frame_at(time) + 1)
        for index in self._joints[place]:
            alive = recording.joints_alive[recent, index]
            if not alive.any():
                continue
            joint = recording.scene.joints[index].joint
            noun = "joint " if recording.scene.joints[index].name else ""
            name = f"the {joint.type} {noun}{self._joint_names[index]}"
            if not alive[-1]:
                yield Cause(times[recent][alive][-1], f"the end of {name}")
            yield Cause(times[recording.joints_alive[:, index].argmax()], name)
            limits = getattr(joint, "limits", None)
            if limits and getattr(joint, "limits_enabled", True):
                meter = recording.scene.units_per_meter
                near = _NEAR_LIMIT * (meter if isinstance(joint, Prismatic) else 1)
                position = self._run.joint_positions[recent, index]
                reached = (position <= limits[0] + near) | (position >= limits[1] - near)
                if reached.any():
                    yield Cause(times[recent][reached][0] + 1e-9, f"the limit of {name}")
