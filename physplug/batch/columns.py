"""From the names and indices that choose a batch's columns, to the driver's ids."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from physplug.driver.specs import Ids
from physplug.model import checks
from physplug.model.errors import InvalidValueError, NotFoundError, suggestion
from physplug.robot.linkage import followers
from physplug.runtime.state.tables import Table

Choice: TypeAlias = Sequence[str | int] | None

_REMEMBERED_CHOICES = 256


class _Columns:
    noun: str
    needs: Mapping[str, tuple[Callable[[Any], object], str]]
    """What a call can ask of each spec, and the complaint about one that lacks it."""

    def __init__(self, handles: Table[Any]) -> None:
        self._handles = handles
        self._known: dict[tuple[object, ...], Ids] = {}

    def ids(self, choice: Choice, need: str | None = None) -> Ids:
        """A control loop makes the same choice at every step, so the answer is kept."""
        keys = None if choice is None else checks.sequence(choice, f"{self.noun}s")
        for key in keys or ():
            if isinstance(key, bool) or not isinstance(key, str | int | np.integer):
                raise InvalidValueError(
                    f"Choose {self.noun}s by name or index, not by {key!r:.60}."
                )
        ids = self._known.get((need, keys))
        if ids is None:
            if len(self._known) == _REMEMBERED_CHOICES:
                self._known.clear()
            ids = self._known[need, keys] = np.array(self._resolve(keys, need), np.int32)
        return ids

    def label(self, id_: int) -> str:
        return str(self._handles[int(id_)]._label())

    def _resolve(self, keys: Sequence[str | int] | None, need: str | None) -> list[int]:
        fits, complaint = self.needs[need] if need else (bool, "")
        if keys is None:
            return [id_ for id_, handle in self._handles.items() if fits(handle._record.spec)]
        in_order = list(self._handles)
        ids = [
            self._named(key) if isinstance(key, str) else self._at(key, in_order) for key in keys
        ]
        for id_ in ids:
            if not fits(self._handles[id_]._record.spec):
                raise InvalidValueError(f"In the scene, {self.label(id_)} {complaint}.")
        return ids

    def _at(self, index: int, in_order: Sequence[int]) -> int:
        if not 0 <= index < len(in_order):
            raise NotFoundError(f"There is no {self.noun} {index}: the scene has {len(in_order)}.")
        return in_order[index]

    def _named(self, name: str) -> int:
        found: list[int] = [handle._id for handle in self._handles.having("name", name)]
        if not found:
            names = {handle.name for handle in self._handles.values() if handle.name}
            raise NotFoundError(f"There is no {self.noun} {name!r}.{suggestion(name, names)}")
        if len(found) > 1:
            raise InvalidValueError(
                f"{len(found)} {self.noun}s are named {name!r}. Choose them by index."
            )
        return found[0]


class ActorColumns(_Columns):
    noun = "actor"
    needs = {
        "moving": (lambda spec: spec.kind != "static", "is static, so it cannot be moved"),
        "dynamic": (lambda spec: spec.kind == "dynamic", "is not dynamic, so it takes no force"),
    }


class JointColumns(_Columns):
    noun = "joint"
    needs = {
        "motorised": (lambda spec: spec.motor is not None, "has no motor"),
        "coordinate": (lambda spec: "drive" in spec.settings, "is not revolute or prismatic"),
        "driven": (lambda spec: spec.drive is not None, "has no drive"),
        "sprung": (
            lambda spec: "target" in spec.settings and spec.spring is not None,
            "has no spring with a target",
        ),
    }

    def __init__(self, joints: Table[Any]) -> None:
        super().__init__(joints)
        self._mimics = followers({id_: joint._record.spec for id_, joint in joints.items()})
        self.turning = np.zeros(max(joints, default=0) + 1, np.bool_)
        for id_, joint in joints.items():
            self.turning[id_] = joint.description._traits.position == "angle"

    def _resolve(self, keys: Sequence[str | int] | None, need: str | None) -> list[int]:
        ids = super()._resolve(keys, need)
        if keys is None and need in ("coordinate", "driven"):
            return [id_ for id_ in ids if id_ not in self._mimics]
        return ids
