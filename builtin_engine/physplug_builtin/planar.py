"""The Driver of the 2D engine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from physplug.plugin import Boundary, JointSpec, Path, Piece, WorldSpec
from physplug_builtin._engine import World2
from physplug_builtin.driver import EngineDriver
from physplug_builtin.joints import coupling_fields, parts

if TYPE_CHECKING:
    from physplug_builtin._engine import _Coupling, _Joint, _Outline


def _outline_fields(piece: Piece) -> _Outline:
    if isinstance(piece, Path):
        exact = piece.exact if isinstance(piece, Boundary) else ()
        return exact or piece.vertices, piece.radius, True, piece.closed
    return piece.vertices, piece.radius, False, False


def _joint_fields(spec: JointSpec) -> tuple[_Joint, _Coupling | None]:
    kind, linear, angular = parts(spec)
    ends = spec.first, spec.second, spec.first_anchor, spec.second_anchor
    holds = spec.type != "exclusion"
    joint = (kind.value, *ends, spec.axis, spec.angle, spec.collide, holds, linear, angular)
    return joint, coupling_fields(spec)


class PlanarDriver(EngineDriver):
    _piece_fields = staticmethod(_outline_fields)
    _joint_fields = staticmethod(_joint_fields)
    _row_shapes = (2,), (), (2,), ()

    def __init__(self, world: WorldSpec) -> None:
        super().__init__(World2(), world)
