"""The same 2D scene in other units of length, so that it moves as before.

Masses and times stay. Lengths, speeds and forces scale with the unit, and torques and inertias
with its square. Turning y over also reverses every angle.
"""

from typing import Any

from physplug.geometry.placement import Placement, with_gears_corrected
from physplug.model import checks
from physplug.model.affectors import Buoyancy, PluginAffector
from physplug.model.description import Vector
from physplug.model.errors import InvalidValueError, warn
from physplug.model.geometry import Chain, Polygon
from physplug.model.scene import Scene
from physplug.model.units import Unit
from physplug.model.vectors import ZERO, Vec2


def in_pixels(scene: Scene[Any], pixels_per_meter: float, origin: Vector = ZERO) -> Scene[Vec2]:
    """A 2D scene as a screen has it: in pixels with y down, and its origin at the pixel `origin`.

    It moves as before. Custom properties and the parameters of plugins are left as they are.
    """
    if checks.instance(scene, Scene, "scene").dimensions != 2:
        raise InvalidValueError("in_pixels takes a 2D scene, and this one is 3D.")
    fall = scene.gravity[1]
    down_already = fall > 0 or (fall == 0 and scene.units_per_meter != 1)
    unit = checks.positive(pixels_per_meter, "pixels_per_meter")
    return rescaled(scene, unit, checks.vec2(origin, "origin"), flip=not down_already)


class _Rescaling(Placement):
    """Every length scales, wherever it occurs, and it is y that a mirror negates."""

    _WOUND = (Polygon, Chain)
    _MIRROR_OF_TILES = "y_up"

    def direction(self, vector: Vector) -> Vec2:
        x, y = checks.vec2(vector, "In a 2D scene, a vector")
        return Vec2(x, self._signed(y))

    def _factor(self, unit: Unit) -> float:
        return self.scale**unit.length

    _finished = Placement._replaced


def rescaled(
    scene: Scene[Any], units_per_meter: float, origin: Vec2 = ZERO, flip: bool = False
) -> Scene[Any]:
    change = _Rescaling(origin, 0.0, units_per_meter / scene.units_per_meter, flip)
    scene = change.placed(scene)
    affectors = list(scene.affectors)
    for index, entry in enumerate(affectors):
        match entry.affector:
            case PluginAffector(name=name):
                warn(f"The parameters of the affector {name!r} keep their units.")
            case Buoyancy(level=float(level)) as fluid:
                level -= Vec2(*scene.gravity).normalized().dot(origin)
                affectors[index] = entry.replace(affector=fluid.replace(level=level))
    joints = with_gears_corrected(scene.joints, lambda end: change.gain(scene.joints[end].joint))
    return scene.replace(units_per_meter=units_per_meter, joints=joints, affectors=affectors)
