"""Equality constraints: gears between joints, and joints that close loops."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import mujoco

from physplug.formats.robots.mjcf.survey import place_of
from physplug.formats.robots.mjcf.tendons import terms_of
from physplug.formats.robots.mjcf.values import SOLIMP, SOLREF, disabled, frame, hints, vector
from physplug.formats.robots.reading import Reading
from physplug.formats.robots.tree import Frame
from physplug.model.joints import JointDef, Spherical, Weld

_Type = mujoco.mjtEq


class Coupling(NamedTuple):
    """`follower = ratio * leader + offset`, of joints' positions. With no leader it is locked."""

    follower: int
    leader: int | None
    ratio: float
    offset: float
    equality: int


def active_equalities(model: Any, reading: Reading) -> list[int]:
    active = []
    for index in range(model.neq):
        place, kind = place_of(model, "equality", index), _Type(model.eq_type[index])
        if not model.eq_active0[index] or disabled(model, "EQUALITY", "CONSTRAINT"):
            reading.skip(place, "an equality that is not active")
        elif kind == _Type.mjEQ_TENDON:
            if _holds_two_joints(model, index):
                active.append(index)
            else:
                reading.lack("tendons", place, "it couples tendons")
        elif kind not in (_Type.mjEQ_CONNECT, _Type.mjEQ_WELD, _Type.mjEQ_JOINT):
            reading.lack("deformables", place, "it holds a soft body")
        elif (
            kind == _Type.mjEQ_JOINT
            and model.eq_obj2id[index] >= 0
            and model.eq_data[index, 2:5].any()
        ):
            reading.lack("equalities", place, "its polynomial is not a line")
        else:
            active.append(index)
    return active


def _holds_two_joints(model: Any, equality: int) -> bool:
    return model.eq_obj2id[equality] < 0 and len(terms_of(model, model.eq_obj1id[equality])) == 2


def couplings_of(model: Any, equalities: Sequence[int]) -> list[Coupling]:
    couplings = []
    for index in equalities:
        if model.eq_type[index] == _Type.mjEQ_TENDON:
            (leader, a), (follower, b) = terms_of(model, model.eq_obj1id[index])
            length = a * _zero(model, leader) + b * _zero(model, follower) + model.eq_data[index, 0]
            couplings.append(Coupling(follower, leader, -a / b, float(length / b), index))
        elif model.eq_type[index] == _Type.mjEQ_JOINT:
            follower, leader = int(model.eq_obj1id[index]), int(model.eq_obj2id[index])
            constant, ratio = model.eq_data[index, :2].tolist()
            # MuJoCo's polynomial is in how far each is from its start.
            offset = constant + _zero(model, follower)
            if leader < 0 or ratio == 0:
                couplings.append(Coupling(follower, None, 0.0, offset, index))
            else:
                offset -= ratio * _zero(model, leader)
                couplings.append(Coupling(follower, leader, ratio, offset, index))
    return couplings


def starts_of(model: Any, couplings: Sequence[Coupling]) -> dict[int, float]:
    """Where followers start, as a gear keeps what it finds."""
    starts: dict[int, float] = {}
    for _ in couplings:
        before = dict(starts)
        for follower, leader, ratio, offset, _index in couplings:
            led = 0.0 if leader is None else starts.get(leader, _zero(model, leader))
            starts[follower] = ratio * led + offset
        if starts == before:
            break
    return starts


def _zero(model: Any, joint: int) -> float:
    return float(model.qpos0[model.jnt_qposadr[joint]])


def names_of(model: Any, equality: int) -> dict[str, Any]:
    soft = hints(
        solref=(model.eq_solref[equality], SOLREF), solimp=(model.eq_solimp[equality], SOLIMP)
    )
    name = model.equality(equality).name or None
    return {"name": name, "properties": {**soft, "mujoco:equality": True}}


def closures(
    model: Any, equalities: Sequence[int], actors: Mapping[int, int | None], reading: Reading
) -> Iterator[JointDef]:
    """`actors` has each body's index in the scene."""
    for index in equalities:
        if (kind := _Type(model.eq_type[index])) in (_Type.mjEQ_JOINT, _Type.mjEQ_TENDON):
            continue
        ends, data = (model.eq_obj1id[index], model.eq_obj2id[index]), model.eq_data[index]
        if model.eq_objtype[index] == mujoco.mjtObj.mjOBJ_SITE:
            one, other = (frame(model.site_pos[end], model.site_quat[end]) for end in ends)
            ends = (model.site_bodyid[ends[0]], model.site_bodyid[ends[1]])
        elif kind == _Type.mjEQ_CONNECT:
            one, other = Frame(vector(data[:3])), Frame(vector(data[3:6]))
        else:
            one, other = frame(data[3:6], data[6:10]), Frame(vector(data[:3]))
        first, second = (actors[int(end)] for end in ends)
        if first == second:
            reading.skip(place_of(model, "equality", index), "an equality within one body")
            continue
        anchors = one.position, other.position
        joint: Spherical | Weld = Spherical(local_anchors=anchors, collide=True)
        # A weld that puts no weight on its angle is a ball joint.
        if kind == _Type.mjEQ_WELD and data[10] != 0:
            rest = one.rotation * other.rotation.inverse()
            joint = Weld(local_anchors=anchors, reference_rotation=rest, collide=True)
        yield JointDef(joint, first, second, **names_of(model, index))
