"""What is valid in a scene but usually goes wrong. The limits here are in metres."""

import math
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from physplug.checking.overlaps import deep_overlaps
from physplug.checking.slips import SLIPS, called
from physplug.driver.specs import GROUND, JointSpec
from physplug.formats.images import problems_with_images
from physplug.model.actors import ActorDef
from physplug.model.scene import Scene
from physplug.runtime.state.scenes import contents_of, space_of

# Engines are tuned for moving things of 0.1 to 10 m.
_PIXEL_SIZE = 15.0
_PIXEL_GRAVITY = 150.0
# Iterative solvers let a light body give way between heavy ones, and joints show it first.
_JOINTED_MASS_RATIO = 100
_MASS_RATIO = 1000
_STRETCH = 0.05
_MOST_OF_A_KIND = 5


def pitfalls(scene: Scene) -> list[str]:
    """Raises what making a world of the scene would raise on any backend."""
    survey, found = _Survey(scene), []
    finders: list[Callable[[], Iterator[str]]] = [
        survey.pixels,
        survey.overlaps,
        survey.mass_ratios,
        survey.stretched_joints,
        survey.strays,
        survey.missing_images,
        *(partial(slip, scene) for slip in SLIPS),
    ]
    for find in finders:
        some = list(find())
        found += some[:_MOST_OF_A_KIND]
        if len(some) > _MOST_OF_A_KIND:
            found[-1] += f" There are at least {len(some) - _MOST_OF_A_KIND:,} more like it."
    return found


class _Survey:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._space = space = space_of(scene)
        self._contents = contents = contents_of(scene, space)
        self._poses = {GROUND: (space.zero, space.identity)}
        self._masses: dict[int, float] = {}
        for index, (record, state) in enumerate(zip(contents.actors, contents.states, strict=True)):
            self._poses[record.id] = state.position, state.rotation
            if record.spec.kind == "dynamic" and record.spec.enabled:
                self._masses[index] = record.spec.mass
        actors = scene.actors
        self._widths = {i: self._width(actors[i]) for i in self._masses if actors[i].shapes}

    def _width(self, actor: ActorDef) -> float:
        """The narrowest side of the box around an actor's shapes, in its own frame."""
        pieces = (piece for shape in actor.shapes for piece in self._space.pieces(shape.geometry))
        corners = [corner for piece in pieces for corner in self._space.bounds(piece)]
        return float(min(max(axis) - min(axis) for axis in zip(*corners, strict=True)))

    def _actor(self, index: int) -> str:
        return called("actor", index, self._scene.actors[index].name)

    def _metres(self, length: float) -> float:
        return length / self._scene.units_per_meter

    def pixels(self) -> Iterator[str]:
        size = self._metres(statistics.median(self._widths.values() or [0.0]))
        gravity = self._metres(math.hypot(*self._scene.gravity))
        remedy = "Work in metres, or set units_per_meter."
        if size > _PIXEL_SIZE:
            yield f"the sizes look like pixels: a typical actor is {size:.3g} m wide. {remedy}"
        elif gravity > _PIXEL_GRAVITY:
            yield f"the units look like pixels: gravity is {gravity:.3g} m/s². {remedy}"

    def overlaps(self) -> Iterator[str]:
        depths, complete = deep_overlaps(self._scene, self._space, self._widths)
        for (first, second), depth in sorted(depths.items(), key=lambda item: -item[1]):
            yield (
                f"{self._actor(first)} and {self._actor(second)} overlap by "
                f"{self._metres(depth):.2g} m at the start, and will be pushed apart."
            )
        if not complete and not depths:
            yield "too many shapes lie on top of each other to check them all for overlap."

    def mass_ratios(self) -> Iterator[str]:
        # A robot's massless links are meant to be so.
        actors = self._scene.actors
        masses = {i: m for i, m in self._masses.items() if not actors[i].properties.get("massless")}
        by_mass = sorted(masses, key=masses.__getitem__)
        limits = {frozenset(by_mass[:1] + by_mass[-1:]): (_MASS_RATIO, "if they meet")}
        for entry in self._scene.joints:
            holds = entry.joint.type not in ("gear", "exclusion")
            if holds and entry.first in masses and entry.second in masses:
                limits[frozenset((entry.first, entry.second))] = _JOINTED_MASS_RATIO, "at the joint"
        for pair, (limit, where) in limits.items():
            if len(pair) == 2:
                light, heavy = sorted(pair, key=masses.__getitem__)
                if (ratio := masses[heavy] / masses[light]) > limit:
                    yield (
                        f"extreme mass ratio: {self._actor(heavy)} is {ratio:,.0f} times as heavy "
                        f"as {self._actor(light)}, so expect give and jitter {where}."
                    )

    def stretched_joints(self) -> Iterator[str]:
        for index, record in enumerate(self._contents.joints):
            stretch = self._metres(self._stretch(record.spec))
            if stretch > _STRETCH:
                name = called(f"{record.spec.type} joint", index, record.definition.name)
                yield f"{name} is stretched by {stretch:.3g} m at the start, and will snap shut."

    def _stretch(self, joint: JointSpec[Any]) -> Any:
        """How far the joint is from holding."""
        first = self._space.to_world(self._poses[joint.first], joint.first_anchor)
        second = self._space.to_world(self._poses[joint.second], joint.second_anchor)
        gap = second - first
        match joint.type:
            case "gear" | "friction" | "motor" | "mouse" | "exclusion":
                return 0.0
            case "distance":
                return 0.0 if joint.spring else abs(gap.length - joint.length)
            case "rope":
                return gap.length - joint.length
            case "pulley":
                ropes = map(math.dist, (first, second), joint.ground_anchors or ())
                return abs(next(ropes) + joint.ratio * next(ropes) - joint.length)
            case "prismatic" | "wheel":
                axis = joint.axis.rotated(self._poses[joint.first][1])
                rigid = joint.type == "wheel" and joint.spring is None
                lower, upper = (0.0, 0.0) if rigid else joint.limits or (-math.inf, math.inf)
                return (gap - axis * min(max(gap.dot(axis), lower), upper)).length
            case _:
                return gap.length

    def strays(self) -> Iterator[str]:
        bounds = self._scene.bounds
        for index in self._masses if bounds else ():
            spans = zip(*bounds or (), self._scene.actors[index].position, strict=False)
            if any(not lower <= value <= upper for lower, upper, value in spans):
                yield f"{self._actor(index)} starts outside the bounds, and will be frozen."

    def missing_images(self) -> Iterator[str]:
        return problems_with_images(self._scene)
