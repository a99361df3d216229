"""Whether it matters that a backend lacks a world's mixing rule."""

import math
from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

from physplug.driver.backend import MIXING_FEATURES, Backend
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.materials import MIXING_RULES, Filter, MaterialDef, MixingRule
from physplug.model.scene import Scene


class Member(NamedTuple):
    """An actor with the shapes that it has now."""

    number: int
    actor: ActorDef
    shapes: Iterable[ShapeDef]


class Side(NamedTuple):
    value: float
    member: Member


def rule_for_driver(backend: Backend, settings: Scene[Any], quantity: str) -> MixingRule:
    """The world's rule, or one of the backend's that stands in while no pair can tell."""
    wanted: MixingRule = getattr(settings, f"{quantity}_mixing")
    if MIXING_FEATURES[quantity][wanted] in backend.faithful_features.get(settings.dimensions, ()):
        return wanted
    has = backend.rules(quantity, settings.dimensions) or list(MIXING_FEATURES[quantity])[:1]
    return wanted if wanted in has else has[0]


class DoubtfulRule:
    """A world's rule for friction or restitution, which its backend lacks or approximates."""

    def __init__(self, backend: Backend, settings: Scene[Any], quantity: str) -> None:
        self.quantity = quantity
        self.rule: MixingRule = getattr(settings, f"{quantity}_mixing")
        self.feature = MIXING_FEATURES[quantity][self.rule]
        used = rule_for_driver(backend, settings, quantity)
        exact = MIXING_FEATURES[quantity][used] in backend.faithful_features[settings.dimensions]
        self._used = MIXING_RULES[used] if exact else None
        self._seen: set[float] = set()
        self.suspect = False
        """Whether it matters for any two values that the world has ever had."""

    def _matters(self, a: float, b: float) -> bool:
        # Of an engine's unknown rule, all that is asked is that like values give that value.
        given = self._used(a, b) if self._used else a if a == b else math.nan
        return not math.isclose(given, MIXING_RULES[self.rule](a, b), rel_tol=1e-6)

    def note(self, material: MaterialDef) -> None:
        value = getattr(material, self.quantity)
        if not self.suspect and value not in self._seen:
            self._seen.add(value)
            self.suspect = any(self._matters(value, other) for other in self._seen)

    def telling_pair(self, members: Iterable[Member]) -> tuple[Side, Side] | None:
        """Two shapes that could collide, and would not get the rule's value."""
        # Two actors for each value are enough to find a pair on different ones.
        kinds: dict[tuple[Filter, bool], dict[float, list[Side]]] = {}
        for member in members:
            for shape in member.shapes:
                if not shape.sensor:
                    value = getattr(shape.material, self.quantity)
                    values = kinds.setdefault((shape.filter, member.actor.kind == "dynamic"), {})
                    sides = values.setdefault(value, [])
                    if not sides or (len(sides) == 1 and sides[0].member is not member):
                        sides.append(Side(value, member))
        moving = [(its, values) for (its, dynamic), values in kinds.items() if dynamic]
        for (one, these), ((other, _), those) in product(moving, kinds.items()):
            if one.collides_with(other):
                for a, b in product(these, those):
                    if self._matters(a, b):
                        for first, second in product(these[a], those[b]):
                            if first.member is not second.member:
                                return first, second
        return None
