"""Corrects estimated impulses x by the least that makes them sum to each body's change of momentum.

With J x the momentum that they give, e what is missing, and W the doubt in each,

    x += W Jᵀ (J W Jᵀ + R)⁻¹ e.

R is the doubt in the sums themselves: next to none for linear momentum, and for angular momentum
what the lever arms may be off by. Nothing here moves a body.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from physplug.plugin import Floats
from physplug_box2d3.bodies import Body

_LINEAR_DOUBT = 1e-7
_MOST_FOR_A_MATRIX = 150
_MOST_PASSES, _TOLERANCE = 500, 1e-4
_MOST_ROUNDS = 4


@dataclass(slots=True, eq=False)
class Row:
    """An impulse on the second body along `direction`, or with none an angular impulse."""

    first: Body
    second: Body
    arms: tuple[complex, complex]
    direction: complex
    impulse: float
    doubt: float
    blur: float
    """The share by which the arms may be off."""
    pushes_only: bool = False


def balance(rows: list[Row], changes: Mapping[Body, tuple[complex, float, float]]) -> None:
    """`changes` has each dynamic body's linear and angular gain, and its radius of gyration."""
    places = {body: place for place, body in enumerate(changes)}
    size = 3 * len(places)
    ends = np.array([[places.get(r.first, -1), places.get(r.second, -1)] for r in rows])
    arms, directions = np.array([r.arms for r in rows]), np.array([[r.direction] for r in rows])
    impulses, doubts, blurs = np.array([(r.impulse, r.doubt, r.blur) for r in rows]).T
    one_sided = np.array([row.pushes_only for row in rows])
    gains = np.array([(p.real, p.imag, *rest) for p, *rest in changes.values()])

    signs = np.where(ends < 0, 0.0, [-1.0, 1.0])
    gyrations = gains[ends, 3]
    turns = signs * (gyrations > 0)
    levers = np.where(directions, (arms.conj() * directions).imag, 1.0)
    entries = np.hstack([signs * directions.real, signs * directions.imag, turns * levers])
    columns = np.hstack([3 * np.maximum(ends, 0) + axis for axis in range(3)])
    linear = np.abs(signs * directions) * _LINEAR_DOUBT
    blurs = np.where(directions, (np.abs(arms) + gyrations) * blurs[:, None], _LINEAR_DOUBT**0.5)
    angular = np.abs(turns) * blurs**2

    def summed(terms: Floats, by_row: Floats) -> Floats:
        weights = (terms * by_row[:, None]).ravel()
        return np.bincount(columns.ravel(), weights, size).astype(np.float64, copy=False)

    own_doubt = summed(np.hstack([linear, linear, angular]), doubts)
    own_doubt[own_doubt == 0] = 1.0
    for _ in range(_MOST_ROUNDS):
        missing = gains[:, :3].ravel() - summed(entries, impulses)
        if size <= _MOST_FOR_A_MATRIX:
            cells = size * columns[:, :, None] + columns[:, None, :]
            products = (entries * doubts[:, None])[:, :, None] * entries[:, None, :]
            matrix = np.bincount(cells.ravel(), products.ravel(), size * size).reshape(size, size)
            answer = np.linalg.solve(matrix + np.diag(own_doubt), missing)
        else:
            answer = _conjugate_gradients(
                lambda y: summed(entries, doubts * (entries * y[columns]).sum(1)) + own_doubt * y,
                summed(entries**2, doubts) + own_doubt,
                missing,
                _TOLERANCE**2 * float(np.median(doubts)),
            )
        impulses += doubts * (entries * answer[columns]).sum(axis=1)
        pulling = one_sided & (impulses < 0)
        slight = not (impulses < -_TOLERANCE * doubts)[pulling].any()
        impulses[pulling] = doubts[pulling] = 0.0
        if slight:
            break
    for row, impulse in zip(rows, impulses.tolist(), strict=True):
        row.impulse = impulse


def _conjugate_gradients(
    times: Callable[[Floats], Floats], diagonal: Floats, target: Floats, enough: float
) -> Floats:
    answer, residual = np.zeros(len(target)), target.copy()
    direction = residual / diagonal
    error = residual @ direction
    for _ in range(_MOST_PASSES):
        if not error > enough:
            break
        image = times(direction)
        length = error / (direction @ image)
        answer += length * direction
        residual -= length * image
        scaled = residual / diagonal
        last, error = error, residual @ scaled
        direction = scaled + direction * (error / last)
    return answer
