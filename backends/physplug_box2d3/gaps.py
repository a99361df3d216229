"""The gap between two convex outlines, as the binding cannot list a body's contacts."""

from collections.abc import Iterator
from typing import NamedTuple

from physplug_box2d3.shapes import Outline

_LEVEL = 0.005
"""Corners this near to the foremost one are on the same face."""


class Gap(NamedTuple):
    separation: float
    normal: complex
    """From the first to the second."""
    ends: tuple[complex, complex]
    """Of the stretch along which they face each other."""


def gap_between(first: Outline, second: Outline) -> Gap:
    a, b = first.corners, second.corners

    def clearance(normal: complex) -> float:
        back = normal.conjugate()
        return min([(q * back).real for q in b]) - max([(p * back).real for p in a])

    # Cores that overlap part best along a face's normal. Others may along a line between corners.
    normal = max([*_normals(a), *(-n for n in _normals(b))], key=clearance, default=1j)
    if clearance(normal) >= 0 or len(a) + len(b) == 2:
        link = min([q - p for p in a for q in b], key=abs)
        normal = max(normal, link / abs(link) if link else normal, key=clearance)

    # From here the normal is the real axis.
    left, right = ([corner / normal for corner in corners] for corners in (a, b))
    front, back = max(p.real for p in left), min(q.real for q in right)
    faces = (
        [p.imag for p in left if not p.real < front - _LEVEL],
        [q.imag for q in right if not q.real > back + _LEVEL],
    )
    low, high = max(map(min, faces)), min(map(max, faces))
    if low > high:  # a corner on a face that is a little tilted
        low = high = min(faces, key=len)[0]
    front, back = front + first.radius, back - second.radius
    middle = (front + back) / 2
    return Gap(
        back - front, normal, (complex(middle, low) * normal, complex(middle, high) * normal)
    )


def _normals(corners: tuple[complex, ...]) -> Iterator[complex]:
    for start, end in zip(corners, (*corners[1:], corners[0]), strict=True):
        if length := abs(end - start):
            yield (end - start) / length * -1j
