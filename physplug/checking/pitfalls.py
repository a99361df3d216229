"""What is valid in a scene but usually goes wrong. Lengths here are in metres."""

import os
import statistics
from collections.abc import Iterator, Sequence
from typing import Any

from physplug.checking.overlaps import deep_overlaps, extent
from physplug.formats.anchors import world_anchors
from physplug.formats.placement import Placement
from physplug.model.description import Named
from physplug.model.joints import JointDef
from physplug.model.mass import mass_of
from physplug.model.scene import Scene

# Engines are tuned for moving things of 0.1 to 10 m.
_PIXEL_SIZE = 15.0
_PIXEL_GRAVITY = 150.0
# Iterative solvers let a light body give way between heavy ones, and joints show it first.
_JOINTED_MASS_RATIO = 100
_MASS_RATIO = 1000
_STRETCH = 0.05
_MOST_OF_A_KIND = 5


def pitfalls(scene: Scene) -> list[str]:
    found = []
    for find in (_pixels, _overlaps, _mass_ratios, _stretched_joints, _outside, _missing_images):
        some = list(find(scene))
        found += some[:_MOST_OF_A_KIND]
        if len(some) > _MOST_OF_A_KIND:
            found[-1] += f" There are at least {len(some) - _MOST_OF_A_KIND:,} more like it."
    return found


def _called(items: Sequence[Named], index: int, noun: str = "actor") -> str:
    return f"{noun} {index}" + (f" ({items[index].name!r})" if items[index].name else "")


def _dynamic(scene: Scene) -> list[int]:
    return [i for i, actor in enumerate(scene.actors) if actor.kind == "dynamic" and actor.enabled]


def _pixels(scene: Scene) -> Iterator[str]:
    sizes = [extent(scene, scene.actors[i]) for i in _dynamic(scene) if scene.actors[i].shapes]
    size = statistics.median(sizes or [0.0]) / scene.units_per_meter
    gravity = sum(part**2 for part in scene.gravity) ** 0.5 / scene.units_per_meter
    remedy = "Work in metres, or set units_per_meter."
    if size > _PIXEL_SIZE:
        yield f"the sizes look like pixels: a typical dynamic actor is {size:.3g} m wide. {remedy}"
    elif gravity > _PIXEL_GRAVITY:
        yield f"the units look like pixels: gravity is {gravity:.3g} m/s². {remedy}"


def _overlaps(scene: Scene) -> Iterator[str]:
    depths, complete = deep_overlaps(scene)
    for pair, depth in sorted(depths.items(), key=lambda item: -item[1]):
        first, second = (_called(scene.actors, index) for index in pair)
        yield (
            f"{first} and {second} overlap by {depth / scene.units_per_meter:.3g} m at the start, "
            "and each engine will push them apart in its own way."
        )
    if not complete and not depths:
        yield "too many shapes lie on top of each other to check them all for overlap."


def _mass_ratios(scene: Scene) -> Iterator[str]:
    masses = {
        i: mass_of(scene.actors[i], units_per_meter=scene.units_per_meter).mass
        for i in _dynamic(scene)
    }
    if not masses:
        return
    by_mass = sorted(masses, key=masses.__getitem__)
    limits = {tuple(sorted((by_mass[0], by_mass[-1]))): (_MASS_RATIO, "if they meet")}
    for entry in scene.joints:
        if entry.joint.type != "gear" and entry.first in masses and entry.second in masses:
            limits[tuple(sorted((entry.first, entry.second)))] = (
                _JOINTED_MASS_RATIO,
                "at their joint",
            )
    for pair, (limit, where) in limits.items():
        light, heavy = sorted(pair, key=masses.__getitem__)
        if masses[heavy] > limit * masses[light]:
            yield (
                f"extreme mass ratio: {_called(scene.actors, heavy)} is "
                f"{masses[heavy] / masses[light]:,.0f} times as heavy as "
                f"{_called(scene.actors, light)}, so expect give and jitter {where}."
            )


def _stretched_joints(scene: Scene) -> Iterator[str]:
    for index, entry in enumerate(scene.joints):
        stretch = _stretch(scene, entry) / scene.units_per_meter
        if stretch > _STRETCH:
            name = _called(scene.joints, index, f"{entry.joint.type} joint")
            yield f"{name} is stretched by {stretch:.3g} m at the start, and will snap together."


def _stretch(scene: Scene, entry: JointDef) -> Any:
    """How far the joint is from holding."""
    joint: Any = entry.joint
    if joint.type in ("gear", "friction", "motor", "mouse"):
        return 0.0
    first, second = world_anchors(scene, entry)
    gap = second - first
    match joint.type:
        case "distance":
            rigid = joint.length is not None and joint.spring is None
            return abs(gap.length - joint.length) if rigid else 0.0
        case "rope":
            return 0.0 if joint.length is None else gap.length - joint.length
        case "pulley":
            ends = zip((first, second), joint.ground_anchors, (1, joint.ratio), strict=True)
            rope = sum((point - ground).length * share for point, ground, share in ends)
            return 0.0 if joint.length is None else abs(rope - joint.length)
        case "prismatic" | "wheel":
            frame = Placement.of(scene, entry.first if joint.local_axis else None)
            usual = (1, 0) if joint.type == "prismatic" else (0, 1)
            axis = frame.direction(joint.local_axis or joint.axis or usual).normalized()
            travel = gap.dot(axis)
            if joint.type == "prismatic" and joint.limits and joint.limits_enabled:
                travel = min(max(travel, joint.limits[0]), joint.limits[1])
            return (gap - axis * travel).length
        case _:
            return gap.length


def _outside(scene: Scene) -> Iterator[str]:
    for index in _dynamic(scene) if scene.bounds else ():
        spans = zip(*scene.bounds or (), scene.actors[index].position, strict=False)
        if any(not lower <= value <= upper for lower, upper, value in spans):
            yield f"{_called(scene.actors, index)} starts outside the bounds, and will be frozen."


def _missing_images(scene: Scene) -> Iterator[str]:
    files = sorted({image.file for image in scene.images})
    missing = [f for f in files if not os.path.isfile(os.path.join(scene.folder or "", f))]
    if missing:
        more = f" and {len(missing) - 1:,} more" * (len(missing) > 1)
        yield f"no file was found for the image {missing[0]!r}{more}."
