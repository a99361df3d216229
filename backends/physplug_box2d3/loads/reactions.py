"""The ways in which a joint can push, as rows that start from its last sub-step's load."""

from physplug.plugin import JointLoad, JointSpec
from physplug_box2d3.joints import Joint
from physplug_box2d3.loads.balance import Row
from physplug_box2d3.loads.ledger import Ledger

_SURE = 1e-3
"""The doubt in a direction that the joint only drifts into, or that it was measured in."""
_NEAR = 0.01
_SLIDERS = ("prismatic", "wheel")


class Reaction:
    def __init__(
        self, joint: Joint, spec: JointSpec, load: JointLoad, ledger: Ledger, measured: bool
    ) -> None:
        self._spec, self._load, self._dt = spec, load, ledger.dt
        ends = joint.first, joint.second
        (a, turn_a), (b, turn_b) = map(ledger.midway, ends)
        arms = [
            turn * (complex(*anchor) - complex(*ledger.spec(body).center))
            for body, turn, anchor in zip(
                ends, (turn_a, turn_b), (spec.first_anchor, spec.second_anchor), strict=True
            )
        ]
        gap = b + arms[1] - a - arms[0]
        axis = turn_a * complex(*spec.axis) if spec.type in _SLIDERS else gap / (abs(gap) or 1) or 1
        motions = [ledger.motion(body) for body in ends]
        turn = ledger.dt * sum(max(abs(w0), abs(w1)) for _, w0, _, w1 in motions)
        travel = ledger.dt * sum(max(abs(v0), abs(v1)) for v0, _, v1, _ in motions)
        travel += turn * max(map(abs, arms))
        if spec.type == "prismatic":
            self._stopped = _reaches(spec.limits, (gap / axis).real, travel)
        else:
            self._stopped = spec.type == "revolute" and _reaches(
                spec.limits, joint.last_angle, turn
            )
        along, across, twist = self._holds(abs(gap) + travel > spec.length - _NEAR)

        force, torque = complex(*load.force) / axis, load.torque
        if spec.type == "prismatic":
            force += load.motor_effort
        else:
            torque += load.motor_effort
        changes = [ledger.change(body) for body in ends if ledger.mass(body)]
        reach = max(*map(abs, arms), *(gyration for *_, gyration in changes), 1e-3)
        self.size = abs(force) * ledger.dt + sum(abs(p) + abs(w) / reach for p, w, _ in changes)
        """Of the impulses around it. Its rows' doubts are shares, until the island's is known."""
        doubt = _SURE if measured else 1.0
        levers, blur = (arms[0] + gap, arms[1]), _NEAR + turn
        self.rows = [
            Row(*ends, levers, axis, force.real * ledger.dt, doubt * along, blur),
            Row(*ends, levers, axis * 1j, force.imag * ledger.dt, doubt * across, blur),
            Row(*ends, (0j, 0j), 0j, torque * ledger.dt, doubt * twist * reach**2, 0.0),
        ]

    def _holds(self, taut: bool) -> tuple[float, float, float]:
        """The doubt along its axis, across it, and in its torque."""
        spec, load = self._spec, self._load
        yielding = not spec.motor or abs(load.motor_effort) > 0.999 * spec.motor.max_effort
        held = 1.0 if self._stopped or not yielding else _SURE if spec.motor else 0.0
        spring = 1.0 if spec.spring and (spec.spring.stiffness or spec.spring.damping) else 0.0
        spring = 1.0 if spec.friction or spec.damping else spring
        match spec.type:
            case "revolute":
                return 1.0, 1.0, max(held, spring)
            case "weld":
                return 1.0, 1.0, spring if spec.spring else 1.0
            case "prismatic":
                return max(held, spring, _SURE), 1.0, 1.0
            case "wheel":
                return 1.0, 1.0, held
            case "distance" | "rope" if spec.length < _NEAR:
                return 1.0, 1.0, 0.0
            case "distance":
                return (1.0, _SURE, 0.0) if spring or not spec.spring else (0.0, 0.0, 0.0)
            case "rope":
                return (1.0, _SURE, 0.0) if taut else (0.0, 0.0, 0.0)
        linear = _capped(abs(complex(*load.force)), spec.max_force)
        return linear, linear, _capped(abs(load.torque), spec.max_torque)

    def load(self) -> JointLoad:
        spec = self._spec
        along, across, torque = (row.impulse / self._dt for row in self.rows)
        effort = self._load.motor_effort
        resisted = spec.friction or spec.damping or (spec.spring and spec.type != "wheel")
        if spec.motor and not (self._stopped or resisted):
            effort = along if spec.type == "prismatic" else torque
            effort = min(max(effort, -spec.motor.max_effort), spec.motor.max_effort)
        if spec.type == "prismatic":
            along -= effort
        else:
            torque -= effort
        force = complex(along, across) * self.rows[0].direction
        return JointLoad((force.real, force.imag), torque, effort)


def _reaches(limits: tuple[float, float] | None, position: float, travel: float) -> bool:
    reach = travel + _NEAR
    return limits is not None and not limits[0] + reach < position < limits[1] - reach


def _capped(size: float, most: float) -> float:
    return 0.0 if not most else _SURE if size > 0.999 * most else 1.0
