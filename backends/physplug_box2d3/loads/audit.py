"""The loads of the last step, worked out island by island when they are first asked for.

Box2D keeps a joint's load for the last sub-step only, and a contact's as a sum that counts some of
it twice. These estimates are then made to agree with how the bodies' momenta changed.
"""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from physplug.plugin import JointLoad
from physplug_box2d3.bodies import Body
from physplug_box2d3.gaps import Gap
from physplug_box2d3.joints import Joint
from physplug_box2d3.loads.balance import Row, balance
from physplug_box2d3.loads.impulses import Drawing, Estimate
from physplug_box2d3.loads.ledger import Hit, Key, Ledger, key_of
from physplug_box2d3.loads.reactions import Reaction
from physplug_box2d3.shapes import Part

_BEARING = 1e-3
"""A sleeping pair that is farther apart bears nothing."""
_LEAST_SPEED = 0.01
_EXACT, _ROUGH = 0.01, 0.3
_SAME_WAY = math.cos(0.05)

Neighbours = Callable[[Body], Iterable[tuple[Part, Part, Gap]]]


class Push(NamedTuple):
    """What one contact gave."""

    first: Part
    second: Part
    speed: float
    points: list[tuple[complex, Row]]

    @property
    def impulse(self) -> float:
        return abs(self._total())

    @property
    def normal(self) -> complex:
        total = self._total()
        return total / abs(total) if total else self.points[0][1].direction

    def shares(self) -> list[tuple[complex, float]]:
        """Each point, with its part of `impulse`."""
        normal = self.normal
        return [(point, (row.direction / normal).real * row.impulse) for point, row in self.points]

    def _total(self) -> complex:
        return sum((row.direction * row.impulse for _, row in self.points), 0j)


class Audit:
    def __init__(self, ledger: Ledger, neighbours: Neighbours) -> None:
        self.ledger, self._neighbours = ledger, neighbours
        self._done: set[Body] = set()
        self._pushes: dict[Key, Push] = {}
        self._reactions: dict[Joint, Reaction] = {}

    @cached_property
    def _hits(self) -> dict[Body, dict[Key, list[Hit]]]:
        by_body: dict[Body, dict[Key, list[Hit]]] = {}
        for hit in self.ledger.hits():
            for part in hit[:2] if abs(hit.normal) > 0.5 else ():
                by_body.setdefault(part.shape.body, {}).setdefault(key_of(*hit[:2]), []).append(hit)
        return by_body

    @cached_property
    def _drawing(self) -> Drawing:
        return Drawing(self.ledger)

    @cached_property
    def _former_joints(self) -> dict[Body, list[Joint]]:
        by_body: dict[Body, list[Joint]] = {}
        for joint in self.ledger.joints:
            for body in joint.first, joint.second:
                by_body.setdefault(body, []).append(joint)
        return by_body

    def hits_on(self, body: Body) -> Iterable[Hit]:
        return [hits[0] for hits in self._hits.get(body, {}).values()]

    def slept(self, body: Body) -> bool:
        still = not any(self.ledger.motion(body))
        return still and (not self.ledger.mass(body) or body not in self._hits)

    def push(self, a: Part, b: Part) -> Push | None:
        self._settle(a.shape.body, b.shape.body)
        return self._pushes.get(key_of(a, b))

    def load(self, joint: Joint) -> JointLoad | None:
        self._settle(joint.first, joint.second)
        return self._reactions[joint].load() if joint in self._reactions else None

    def _settle(self, *bodies: Body) -> None:
        ledger = self.ledger
        pending = list(bodies)
        rows: list[Row] = []
        changes, known = {}, len(self._reactions)
        while pending:
            body = pending.pop()
            if body not in self._done and ledger.mass(body):
                self._done.add(body)
                if not math.isfinite(sum(map(abs, ledger.motion(body)))):
                    continue
                changes[body], found = ledger.change(body), self._rows_on(body)
                rows += found
                pending += [row.first if row.second is body else row.second for row in found]
        if reactions := list(
            islice(reversed(self._reactions.values()), len(self._reactions) - known)
        ):
            # A joint passes on whatever strikes its island, though its own bodies may not move.
            blows = (row.doubt for row in rows if row.pushes_only)
            size = max(1e-12, *blows, *(reaction.size for reaction in reactions))
            for row in (row for reaction in reactions for row in reaction.rows):
                row.doubt *= size
        if rows:
            with np.errstate(all="ignore"):
                balance(rows, changes)

    def _rows_on(self, body: Body) -> list[Row]:
        """Those that no other body has brought yet."""
        ledger, rows = self.ledger, []
        for key, hits in self._hits.get(body, {}).items():
            if key not in self._pushes:
                rows += self._of_hits(hits)
        if self.slept(body):
            for a, b, gap in self._neighbours(body):
                known = key_of(a, b) in self._pushes or b.shape.body in self._done
                if gap.separation < _BEARING and not known and self.slept(b.shape.body):
                    rows += self._at_rest(a, b, gap)
        for joint in (*body.joints, *self._former_joints.get(body, ())):
            if joint not in self._reactions and not joint.coupled:
                then = ledger.joints[joint] if joint in ledger.joints else joint.as_it_stands()
                if then and joint.first.spec.enabled and joint.second.spec.enabled:
                    spec, load = then[0], ledger.means.get(joint, then[1])
                    reaction = Reaction(joint, spec, load, ledger, joint in ledger.means)
                    self._reactions[joint] = reaction
                    rows += reaction.rows
        return rows

    def _of_hits(self, hits: list[Hit]) -> list[Row]:
        last, fastest = hits[-1], max(hits, key=lambda hit: hit.speed)
        push = Push(last.first, last.second, fastest.speed, [])
        self._pushes[key_of(*last[:2])] = push
        rows = []
        if drawn := last.piece == self.ledger.pieces - 1:
            blur = _EXACT if self.ledger.pieces == 1 else _ROUGH
            for estimate in self._drawing.of(last):
                rows += self._rows_at(push, last, estimate, blur, 1.0)
        if not drawn or (fastest is not last and fastest.speed > 10 * _LEAST_SPEED):
            rows += self._rows_at(push, fastest, Estimate(fastest.point, 0.0, 0j), _ROUGH, 1.0)
        # A pair that rolls about each other within the step pushes in other directions too.
        for hit in hits:
            if all((hit.normal / row.direction).real < _SAME_WAY for _, row in push.points):
                rows += self._rows_at(push, hit, Estimate(hit.point, 0.0, 0j), _ROUGH, 1.0)
        return rows

    def _at_rest(self, a: Part, b: Part, gap: Gap) -> list[Row]:
        """Box2D shows nothing of sleepers. They bear their weight with the least friction."""
        push = self._pushes[key_of(a, b)] = Push(a, b, 0.0, [])
        hits = [Hit(a, b, end, gap.normal, 0.0, 0) for end in dict.fromkeys(gap.ends)]
        return [
            row
            for hit in hits
            for row in self._rows_at(push, hit, Estimate(hit.point, 0.0, 0j), _EXACT, 0.01)
        ]

    def _rows_at(
        self, push: Push, hit: Hit, estimate: Estimate, blur: float, friction_share: float
    ) -> list[Row]:
        ledger, (point, impulse, friction) = self.ledger, estimate
        one, other = hit.first.shape, hit.second.shape
        ends = one.body, other.body
        arms = point - ledger.center(ends[0], hit.piece), point - ledger.center(ends[1], hit.piece)
        lighter = min(mass for mass in map(ledger.mass, ends) if mass)
        doubt = impulse + lighter * max(hit.speed, _LEAST_SPEED)
        rows = [Row(*ends, arms, hit.normal, impulse, doubt, blur, pushes_only=True)]
        push.points.append((point, rows[0]))
        if grip := min(math.sqrt(one.spec.friction * other.spec.friction), 1.0):
            tangent, doubt = hit.normal * 1j, doubt * grip * friction_share
            rows.append(Row(*ends, arms, tangent, (friction / tangent).real, doubt, blur))
        return rows
