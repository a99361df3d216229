"""Actuators as drives.

With `length = gear q`, an actuator's force is `gain ctrl + b0 + b1 length + b2 length'`, and its
joint gets `gear` times that. So the drive's stiffness is `-gear² b1` and its damping `-gear² b2`.
The control sets its position if it has stiffness, its speed if only damping, and else its effort.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import mujoco

from physplug.formats.faults import at
from physplug.formats.robots.mjcf.couplings import Coupling
from physplug.formats.robots.mjcf.survey import place_of
from physplug.formats.robots.mjcf.tendons import terms_of
from physplug.formats.robots.mjcf.values import disabled
from physplug.formats.robots.reading import Reading
from physplug.model.description import PropertyValue
from physplug.model.joints import Drive

_Range = tuple[float, float]


@dataclass
class Actuation:
    """What a joint's actuators give it."""

    drive: Drive | None = None
    properties: dict[str, PropertyValue] = field(default_factory=dict)
    armature: float = 0.0
    damping: float = 0.0
    controls: list[int] = field(default_factory=list)
    """Each one's place among the model's controls."""


@dataclass
class _Law:
    """One actuator, as `drive[control] = scale * ctrl`."""

    index: int
    gear: float
    control: str
    scale: float
    fields: dict[str, float]
    efforts: _Range | None


def actuations_of(
    model: Any, couplings: Sequence[Coupling], reading: Reading
) -> Mapping[int, Actuation]:
    laws: dict[int, list[_Law]] = {}
    for index in range(model.nactuator):
        place = place_of(model, "actuator", index)
        group = model.actuator_group[index]
        if disabled(model, "ACTUATION") or (
            0 <= group < 31 and model.opt.disableactuator >> group & 1
        ):
            reading.skip(place, "an actuator that the file disables")
        elif lacking := _lacking(model, index):
            reading.lack(lacking[0], place, lacking[1])
        elif (target := _target(model, index, couplings, reading)) is not None:
            if _lags(model, index):
                reading.lack("actuators", place, "it lags behind its control")
            joint, gear, offset = target
            law, others = _law(model, index, gear, offset), laws.setdefault(joint, [])
            if others and not _add_up(others, law):
                reading.lack("actuators", place, "it shares a joint with another")
            else:
                others.append(law)
    actuations = {}
    for joint in range(model.njnt):
        if laws.get(joint):
            with at(place_of(model, "joint", joint)):
                actuations[joint] = _actuation(model, joint, laws[joint])
    return actuations


def _lacking(model: Any, index: int) -> tuple[str, str] | None:
    dynamics = mujoco.mjtDyn(model.actuator_dyntype[index]).name.removeprefix("mjDYN_")
    gain = mujoco.mjtGain(model.actuator_gaintype[index]).name.removeprefix("mjGAIN_")
    bias = mujoco.mjtBias(model.actuator_biastype[index]).name.removeprefix("mjBIAS_")
    if "MUSCLE" in (dynamics, gain, bias):
        return "muscles", "it is a muscle"
    if model.actuator_plugin[index] >= 0:
        return "plugins", "it is a plugin"
    if model.actuator_trntype[index] == mujoco.mjtTrn.mjTRN_BODY:
        return "adhesion", "it makes a body stick"
    for what, kind, known in (
        ("dyntype", dynamics, ("NONE", "FILTER", "FILTEREXACT")),
        ("gaintype", gain, ("FIXED",)),
        ("biastype", bias, ("NONE", "AFFINE")),
    ):
        if kind not in known:
            return "actuators", f"its {what} is {kind.lower()}"
    if bias == "AFFINE" and model.actuator_biasprm[index, 1:3].max() > 0:
        return "actuators", "its stiffness or damping is negative"
    return None


def _lags(model: Any, index: int) -> bool:
    """By a filter or a delay. Without that it settles at the same force."""
    filtered = model.actuator_dyntype[index] != mujoco.mjtDyn.mjDYN_NONE
    return bool(filtered or model.actuator_delay[index])


def _target(
    model: Any, index: int, couplings: Sequence[Coupling], reading: Reading
) -> tuple[int, float, float] | None:
    """The joint, and how its position gives the actuator's length: `gear * q + offset`."""
    place, target = place_of(model, "actuator", index), int(model.actuator_trnid[index, 0])
    gear = float(model.actuator_gear[model.actuator_outadr[index], 0])
    kind = mujoco.mjtTrn(model.actuator_trntype[index]).name.removeprefix("mjTRN_").lower()
    if kind == "tendon":
        if (found := _through_tendon(model, target, couplings)) is None:
            reading.lack("tendons", place, "it pulls a tendon")
            return None
        if model.tendon_actfrclimited[target]:
            reading.lack("tendons", place, "its tendon limits its force")
        target, gear, offset = found[0], gear * found[1], gear * found[2]
    elif kind not in ("joint", "jointinparent"):
        reading.lack("actuators", place, f"it acts on a {kind}")
        return None
    elif model.jnt_type[target] in (mujoco.mjtJoint.mjJNT_FREE, mujoco.mjtJoint.mjJNT_BALL):
        reading.lack("actuators", place, "it acts on a ball joint or a free one")
        return None
    else:
        offset = 0.0
    if gear == 0:
        reading.skip(place, "an actuator whose gear is 0")
    return (target, gear, offset) if gear else None


def _through_tendon(
    model: Any, tendon: int, couplings: Sequence[Coupling]
) -> tuple[int, float, float] | None:
    """A gripper's fingers are often geared together, and a tendon over both is then on one."""
    if not (terms := terms_of(model, tendon)):
        return None
    first = terms[0][0]
    lines = {first: (1.0, 0.0)}  # each joint's position, as a line in the first's
    for _ in couplings:
        for follower, leader, ratio, offset, _index in couplings:
            if leader in lines and follower not in lines:
                lines[follower] = ratio * lines[leader][0], ratio * lines[leader][1] + offset
            elif follower in lines and leader is not None and leader not in lines:
                lines[leader] = lines[follower][0] / ratio, (lines[follower][1] - offset) / ratio
    if any(joint not in lines for joint, _ in terms):
        return None
    slope, offset = (sum(factor * lines[joint][part] for joint, factor in terms) for part in (0, 1))
    return first, slope, offset


def _law(model: Any, index: int, gear: float, offset: float) -> _Law:
    affine = model.actuator_biastype[index] == mujoco.mjtBias.mjBIAS_AFFINE
    constant, on_length, on_speed = (
        model.actuator_biasprm[index, :3].tolist() if affine else [0.0] * 3
    )
    fields = {
        "effort": gear * (constant + on_length * offset),
        "stiffness": abs(gear**2 * on_length),
        "damping": abs(gear**2 * on_speed),
    }
    control = "position" if on_length else "speed" if on_speed else "effort"
    scale = gear * float(model.actuator_gainprm[index, 0])
    scale /= fields["stiffness"] or fields["damping"] or 1.0
    efforts = None
    if model.actuator_forcelimited[index]:
        efforts = _scaled(model.actuator_forcerange[index], gear)
    return _Law(index, gear, control, scale, fields, efforts)


def _add_up(others: Sequence[_Law], law: _Law) -> bool:
    """Whether one drive can be the sum of them, as of a position and a velocity actuator."""
    first, *more = others
    return not (more or first.control == law.control or first.efforts or law.efforts)


def _actuation(model: Any, joint: int, laws: Sequence[_Law]) -> Actuation:
    made = Actuation()
    fields = {key: sum(law.fields[key] for law in laws) for key in laws[0].fields}
    ranges = [law.efforts for law in laws if law.efforts]
    for ending, law in zip(("", "_2"), laws, strict=False):
        address = int(model.actuator_ctrladr[law.index])
        # The drive's damping is that of both, and only the velocity actuator's pulls to a speed.
        share = law.fields["damping"] / fields["damping"] if law.control == "speed" else 1.0
        scale = law.scale * share
        properties: dict[str, PropertyValue] = {
            "actuator": model.actuator(law.index).name or f"actuator{law.index}",
            "actuator_order": address,
            "gear": law.gear,
            "control": law.control,
            "control_scale": scale,
        }
        if law.control == "effort" and fields["effort"]:
            properties["control_offset"] = fields["effort"]
        if model.actuator_ctrllimited[address] and not disabled(model, "CLAMPCTRL"):
            lower, upper = properties["control_range"] = model.actuator_ctrlrange[address].tolist()
            if len(laws) == 1 and law.control == "effort":
                lowest, highest = _scaled((lower, upper), scale)
                ranges.append((lowest + fields["effort"], highest + fields["effort"]))
            fields[law.control] = fields.get(law.control, 0.0) + scale * min(max(0.0, lower), upper)
        made.properties |= {key + ending: value for key, value in properties.items()}
        made.armature += law.gear**2 * float(model.actuator_armature[law.index])
        made.damping += law.gear**2 * float(model.actuator_damping[law.index])
        made.controls.append(address)
    if model.jnt_actfrclimited[joint]:
        ranges.append(_scaled(model.jnt_actfrcrange[joint], 1.0))
    limits = (max(low for low, _ in ranges), min(high for _, high in ranges)) if ranges else None
    settings: Any = {key: value + 0.0 for key, value in fields.items()}
    made.drive = Drive(effort_limits=limits, **settings)
    return made


def _scaled(ends: Any, factor: float) -> _Range:
    lower, upper = sorted(float(end) * factor for end in ends)
    return lower, upper
