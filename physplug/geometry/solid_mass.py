"""Mass, centre and inertia tensor in 3D, and the triangles that enclose each piece."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from physplug.geometry.mass_sums import MassSum
from physplug.geometry.polyhedra import Floats, hull_of
from physplug.geometry.solids import (
    ORIGIN,
    BoxPiece,
    CapsulePiece,
    CylinderPiece,
    HullPiece,
    Solid,
    SpherePiece,
    Tensor,
)
from physplug.model import checks
from physplug.model.actors import ActorDef
from physplug.model.errors import InvalidValueError
from physplug.model.vectors import Quaternion, Vec3

NO_INERTIA: Tensor = (ORIGIN, ORIGIN, ORIGIN)

_Mass = tuple[float, Vec3, Tensor]


def matrix_of(rotation: Quaternion) -> Floats:
    return np.array([Vec3(*axis).rotated(rotation) for axis in np.eye(3).tolist()]).T


def mass_of_solids(actor: ActorDef, parts: Sequence[tuple[Solid, float]]) -> _Mass:
    """From pieces and their densities, unless the actor says otherwise."""
    return _as_given(
        actor, _combined(tuple(parts)), lambda: _combined(tuple((p, 1.0) for p, _ in parts))
    )


def sum_of(piece: Solid, density: float) -> MassSum:
    volume, center, spread = _moments(piece)
    turn = matrix_of(piece.rotation)
    center, spread = turn @ center + piece.position, turn @ spread @ turn.T
    return MassSum.of(volume, center.tolist(), spread.ravel().tolist(), density)


def mass_of_sum(actor: ActorDef, total: MassSum) -> _Mass:
    def combined(weighed: bool) -> _Mass:
        if (moments := total.moments(3, weighed)) is None:
            return 0.0, ORIGIN, NO_INERTIA
        spread = np.reshape(moments[2], (3, 3))
        return moments[0], Vec3(*moments[1]), _tensor(np.trace(spread) * np.eye(3) - spread)

    return _as_given(actor, combined(True), lambda: combined(False))


def _as_given(actor: ActorDef, weighed: _Mass, bare: Callable[[], _Mass]) -> _Mass:
    mass, center, inertia = weighed
    if actor.mass is not None:
        if mass == 0:
            mass, center, inertia = bare()
        if mass:
            inertia = _tensor(np.array(inertia) * (actor.mass / mass))
        mass = actor.mass
    if actor.center_of_mass is not None:
        center = checks.vec3(actor.center_of_mass, "center_of_mass")
    if actor.inertia is not None:
        inertia = _given_inertia(actor.inertia)
    return mass or 1.0, center, NO_INERTIA if actor.fixed_rotation else inertia


def _given_inertia(given: float | Sequence[float]) -> Tensor:
    values = np.array(given, np.float64)
    tensor = values.reshape(3, 3) if values.size == 9 else np.eye(3) * values
    moments = np.linalg.eigvalsh(tensor)
    lopsided = np.abs(tensor - tensor.T).max() > 1e-6 * moments[-1]
    if tensor.any() and (moments[0] <= 1e-12 * moments[-1] or lopsided):
        raise InvalidValueError("inertia must be all 0, or symmetric with positive moments.")
    return _tensor(tensor)


def _tensor(matrix: Floats) -> Tensor:
    x, y, z = (Vec3(*row) for row in ((matrix + matrix.T) / 2).tolist())
    return x, y, z


@lru_cache(maxsize=256)
def _combined(parts: tuple[tuple[Solid, float], ...]) -> _Mass:
    placed = []
    for piece, density in parts:
        volume, center, spread = _moments(piece)
        turn = matrix_of(piece.rotation)
        placed.append(
            (volume * density, turn @ center + piece.position, density * turn @ spread @ turn.T)
        )
    mass = sum(part[0] for part in placed)
    if mass == 0:
        return 0.0, ORIGIN, NO_INERTIA
    middle = np.sum([m * c for m, c, _ in placed], axis=0) / mass
    spread = np.sum([s + m * np.outer(c - middle, c - middle) for m, c, s in placed], axis=0)
    return mass, Vec3(*middle.tolist()), _tensor(np.trace(spread) * np.eye(3) - spread)


def _moments(piece: Solid) -> tuple[float, Floats, Floats]:
    """Volume, centre, and the integral of r rᵀ about that centre, before the piece is placed."""
    match piece:
        case SpherePiece(radius=r):
            volume = 4 / 3 * math.pi * r**3
            spread = [volume * r**2 / 5] * 3
        case BoxPiece(half_size=half):
            volume = 8 * math.prod(half)
            spread = [volume * side**2 / 3 for side in half]
        case CylinderPiece(radius=r, half_length=h) | CapsulePiece(radius=r, half_length=h):
            tube = 2 * math.pi * r**2 * h
            caps = 4 / 3 * math.pi * r**3 if isinstance(piece, CapsulePiece) else 0.0
            across = tube * r**2 / 4 + caps * r**2 / 5
            along = tube * h**2 / 3 + caps * (h**2 + 3 * h * r / 4 + r**2 / 5)
            volume, spread = tube + caps, [across, along, across]
        case HullPiece():
            return _enclosed(piece.form.corners)
        case _:
            raise InvalidValueError(
                'A dynamic actor cannot have a plane or an exact mesh. Give the Mesh convex="hull" '
                'or convex="parts", or make the actor static or movable.'
            )
    return volume, np.zeros(3), np.diag(spread)


def _enclosed(corners: Floats) -> tuple[float, Floats, Floats]:
    """Summed over the tetrahedra between each triangle and a point inside."""
    inside = corners.mean(axis=(0, 1))
    corners = corners - inside
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
    volume = float(volumes.sum())
    center = volumes @ sums / (4 * volume)
    squares = np.einsum("nki,nkj->nij", corners, corners) + np.einsum("ni,nj->nij", sums, sums)
    spread = np.einsum("n,nij->ij", volumes, squares) / 20
    return volume, inside + center, spread - volume * np.outer(center, center)


@lru_cache(maxsize=256)
def surface_of(piece: Solid) -> Floats:
    """Outward triangles in the actor's frame. They enclose exactly the piece's volume."""
    match piece:
        case HullPiece():
            corners = piece.form.corners
        case BoxPiece():
            corners = hull_of(
                np.array(list(product((-1.0, 1.0), repeat=3))) * piece.half_size
            ).corners
        case CylinderPiece():
            corners = _lathed([(piece.radius, piece.half_length)])
        case SpherePiece() | CapsulePiece():
            lift = getattr(piece, "half_length", 0.0)
            latitudes = np.linspace(0.0, math.pi / 2, 4, endpoint=False)
            rings = [
                (piece.radius * math.cos(a), lift + piece.radius * math.sin(a)) for a in latitudes
            ]
            corners = _lathed(rings)
        case _:
            return np.empty((0, 3, 3))
    if not isinstance(piece, HullPiece):
        corners = corners * (_moments(piece)[0] / _enclosed(corners)[0]) ** (1 / 3)
    placed: Floats = corners @ matrix_of(piece.rotation).T + piece.position
    return placed


def _lathed(rings: Sequence[tuple[float, float]]) -> Floats:
    angles = np.linspace(0.0, math.tau, 16, endpoint=False)
    points = [
        (r * math.cos(a), s * y, r * math.sin(a)) for r, y in rings for s in (-1, 1) for a in angles
    ]
    return hull_of(np.array(points)).corners
