"""What each built-in affector does to the bodies."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from physplug.api.affector import Affector
from physplug.discovery.registry import plugin_affectors
from physplug.geometry.space import Space
from physplug.model import affectors as kinds
from physplug.model.errors import InvalidValueError, suggestion
from physplug.runtime.affectors.buoyancy import Fluid
from physplug.runtime.affectors.field import BodyRows
from physplug.runtime.state.columns import squares

Apply = Callable[[BodyRows], object]


def _directional(acceleration: Any, bodies: BodyRows) -> None:
    rows = np.broadcast_to(acceleration, (len(bodies), len(acceleration)))
    bodies.field.add("held", bodies.rows, rows)


def _spherical(origin: Any, acceleration: float, bodies: BodyRows) -> None:
    arms = bodies.positions - origin
    arms *= (acceleration / np.sqrt(squares(arms) + 1e-24))[:, None]
    bodies.field.add("kicks", bodies.rows, arms)


def _attraction(origin: Any, law: kinds.Attraction, bodies: BodyRows) -> None:
    arms = bodies.positions - origin
    # Nearer than one step's fall, a point mass would fling a body away at any speed.
    core = max(law.radius, (abs(law.strength) * bodies.dt**2) ** (1 / 3), 1e-12)
    square = np.maximum(squares(arms), core**2)
    arms *= (-law.strength / (square * np.sqrt(square)))[:, None]
    bodies.field.add("kicks", bodies.rows, arms)


def _drag(wind: Any, law: kinds.Drag, bodies: BodyRows) -> None:
    slip = np.subtract(wind, bodies.velocities)
    resistance: Any = law.linear + (law.quadratic and law.quadratic * np.sqrt(squares(slip)))
    # It can stop a body within a step, but never turn it round.
    slip *= np.minimum(resistance / bodies.masses, 1 / bodies.dt)[:, None]
    bodies.field.add("held", bodies.rows, slip)


def _from_plugin(source: kinds.PluginAffector) -> Affector:
    known = plugin_affectors()
    if source.name not in known:
        raise InvalidValueError(
            f"No installed plugin has the affector {source.name!r}.{suggestion(source.name, known)}"
        )
    try:
        affector: Affector = known[source.name](**source.parameters)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"The affector {source.name!r} was refused: {error}.") from error
    return affector


def applier(space: Space, source: object) -> Apply:
    """The function that applies an affector, once it has been checked against the space."""
    match source:
        case kinds.DirectionalAcceleration():
            return partial(
                _directional, np.array(space.vector(source.acceleration, "acceleration"))
            )
        case kinds.SphericalAcceleration():
            return partial(_spherical, space.vector(source.origin, "origin"), source.acceleration)
        case kinds.Attraction():
            return partial(_attraction, space.vector(source.origin, "origin"), source)
        case kinds.Drag():
            return partial(_drag, space.widened(source.wind, "wind"), source)
        case kinds.Buoyancy():
            return Fluid(space, source)
        case kinds.PluginAffector():
            return applier(space, _from_plugin(source))
        case Affector() if not isinstance(source, type):
            return source.apply
        case _:
            raise InvalidValueError(
                f"An affector is a built-in one or has a method apply(bodies), not {source!r:.60}."
            )
