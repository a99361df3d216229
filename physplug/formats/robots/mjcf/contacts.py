"""Which geoms collide.

MuJoCo lets two collide when either's `contype` meets the other's `conaffinity`, or a <pair> names
them. Ours need both ways to meet, so geoms that behave alike get a layer, and a mask of the layers
that they collide with.
"""

import itertools
from collections import defaultdict
from typing import Any, NamedTuple

from physplug.formats.faults import Fault
from physplug.formats.robots.mjcf.friction import frictions_of
from physplug.formats.robots.mjcf.survey import place_of
from physplug.formats.robots.mjcf.values import disabled
from physplug.formats.robots.reading import Reading
from physplug.model.limits import MAX_COPIES
from physplug.model.materials import ALL_CATEGORIES, DEFAULT_FILTER, Filter

_LAYERS = ALL_CATEGORIES.bit_length()


class _Kind(NamedTuple):
    contype: int
    conaffinity: int
    partners: frozenset[int] = frozenset()

    def meets(self, other: "_Kind") -> bool:
        return bool(self.contype & other.conaffinity or other.contype & self.conaffinity)


# With the same layers in every file, so that models can share a world. The first is our default.
_USUAL = (_Kind(1, 1), _Kind(1, 0), _Kind(0, 1))


class Contacts:
    def __init__(self, model: Any, reading: Reading) -> None:
        self._model, self._reading = model, reading
        self._pairs = list(zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), strict=True))
        self._kinds = self._kinds_of_geoms()
        self.filters = self._filters()
        """Of each geom that can collide."""
        self.frictions = frictions_of(model, self.filters, reading)
        self._geoms: dict[int, list[int]] = defaultdict(list)
        for geom in self.filters:
            self._geoms[int(model.geom_bodyid[geom])].append(geom)

    def _kinds_of_geoms(self) -> dict[int, _Kind]:
        model = self._model
        if disabled(model, "CONTACT", "CONSTRAINT"):
            return {}
        kinds = list(map(_Kind, model.geom_contype.tolist(), model.geom_conaffinity.tolist()))
        partners = defaultdict(set)
        for one, other in self._pairs:
            if not kinds[one].meets(kinds[other]):
                partners[one].add(other)
                partners[other].add(one)
        kinds = [kind._replace(partners=frozenset(partners[i])) for i, kind in enumerate(kinds)]
        return {geom: kind for geom, kind in enumerate(kinds) if any(kind)}

    def _filters(self) -> dict[int, Filter]:
        samples = dict.fromkeys(_USUAL, -1) | {kind: geom for geom, kind in self._kinds.items()}

        def collide(one: _Kind, other: _Kind) -> bool:
            return one.meets(other) or samples[other] in one.partners

        behaviours: dict[tuple[bool, ...], _Kind] = {}
        like = {}
        for kind in samples:
            like[kind] = behaviours.setdefault(tuple(collide(kind, k) for k in samples), kind)
            if len(behaviours) > _LAYERS:
                raise Fault(
                    f"its geoms need more than the {_LAYERS} collision layers that we have."
                )
        # From the top, as a program's own layers count from the bottom.
        layers = {kind: 1 << (-i % _LAYERS) for i, kind in enumerate(behaviours.values())}
        # Any other layer stands for an ordinary geom.
        ordinary = ALL_CATEGORIES - sum(layers.values()) + 1
        filters = {
            kind: Filter(
                category=layer,
                mask=sum(
                    ordinary if bit == 1 else bit
                    for other, bit in layers.items()
                    if collide(kind, other)
                ),
            )
            for kind, layer in layers.items()
        } | {_USUAL[0]: DEFAULT_FILTER}
        return {geom: filters[like[kind]] for geom, kind in self._kinds.items()}

    def kept_apart(self) -> set[tuple[int, int]]:
        """The pairs of bodies, lower first, that MuJoCo keeps apart whatever their geoms."""
        model = self._model
        welds = model.body_weldid.tolist()
        members = defaultdict(list)
        for body in self._geoms:
            members[welds[body]].append(body)
        pairs = {divmod(signature, 1 << 16) for signature in model.exclude_signature.tolist()}
        for weld, bodies in members.items():
            if weld == 0:
                continue
            above = welds[model.body_parentid[weld]]
            # What hangs on the world, or on a body fixed to it, does collide with that.
            parents = (
                members.get(above, []) if above and not disabled(model, "FILTERPARENT") else []
            )
            if len(pairs) + len(bodies) * (len(bodies) // 2 + len(parents)) > MAX_COPIES:
                raise Fault(f"it needs more than the limit of {MAX_COPIES:,} exclusions.")
            pairs.update(itertools.combinations(bodies, 2), itertools.product(parents, bodies))
        return self._but_for_named_pairs({(min(pair), max(pair)) for pair in pairs})

    def could_touch(self, bodies: tuple[int, int]) -> bool:
        one, other = ({self.filters[geom] for geom in self._geoms.get(b, ())} for b in bodies)
        return any(a.collides_with(b) for a in one for b in other)

    def _but_for_named_pairs(self, apart: set[tuple[int, int]]) -> set[tuple[int, int]]:
        """A <pair> overrides an exclusion for its two geoms, which we can only do for bodies."""
        named = {frozenset(pair) for pair in self._pairs}
        for index, pair in enumerate(self._pairs if self.filters else ()):
            first, second = sorted(int(self._model.geom_bodyid[geom]) for geom in pair)
            if (first, second) not in apart:
                continue
            if all(
                frozenset((a, b)) in named or not self.filters[a].collides_with(self.filters[b])
                for a, b in itertools.product(self._geoms[first], self._geoms[second])
            ):
                apart.remove((first, second))
            else:
                what = "only some geoms of two bodies collide"
                self._reading.lack("contact_pairs", place_of(self._model, "pair", index), what)
        return apart
