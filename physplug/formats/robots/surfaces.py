"""Colours and meshes, as both formats need them."""

from collections.abc import Sequence

import numpy as np

from physplug.geometry.meshes.forms import is_flat
from physplug.geometry.polyhedra import Floats
from physplug.model.appearance import Style
from physplug.model.geometry import Hull

THICKNESS = 1e-3
"""What a flat mesh is given, so that it has a hull."""


def style_of(rgba: Sequence[float]) -> Style:
    # Pictures show what is see-through as wires, which suits only what is mostly so.
    parts = rgba[:3] if rgba[3] >= 0.5 else rgba
    return Style(fill="#" + "".join(f"{round(255 * min(max(p, 0), 1)):02x}" for p in parts))


def scaling(factors: Sequence[float]) -> dict[str, float | Sequence[float]]:
    """As the fields of a mesh."""
    x, y, z = factors
    return {"scale": x} if x == y == z > 0 else {"stretch": (x, y, z)}


def thickened(points: Floats) -> Hull | None:
    """A slab, if the points lie in a plane."""
    if not is_flat(points):
        return None
    normal = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][-1]
    lift = normal * THICKNESS / 2
    return Hull(np.concatenate([points + lift, points - lift]).tolist())
