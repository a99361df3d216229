"""The few tendons that are one of our joints. Any other that acts is lacking."""

from collections.abc import Iterator, Mapping
from typing import Any

import mujoco

from physplug.formats.robots.mjcf.survey import place_of
from physplug.formats.robots.mjcf.values import disabled, vector
from physplug.formats.robots.reading import Reading
from physplug.model.joints import Distance, JointDef, Rope, Spring

_LACKING = {
    "stiffnesspoly": "its stiffness is a polynomial",
    "dampingpoly": "its damping is a polynomial",
    "springyield": "its spring yields",
    "frictionloss": "it has friction",
    "armature": "it has inertia",
}


def _path(model: Any, tendon: int, kind: Any) -> list[tuple[int, float]] | None:
    """What it runs over, each with its factor, if all are of this kind."""
    wraps = range(start := model.tendon_adr[tendon], start + model.tendon_num[tendon])
    if any(model.wrap_type[wrap] != kind for wrap in wraps):
        return None
    return [(int(model.wrap_objid[wrap]), float(model.wrap_prm[wrap])) for wrap in wraps]


def terms_of(model: Any, tendon: int) -> list[tuple[int, float]]:
    """A fixed tendon's joints, and what each counts for in its length. Another has none."""
    return [term for term in _path(model, tendon, mujoco.mjtWrap.mjWRAP_JOINT) or () if term[1]]


def cords(model: Any, actors: Mapping[int, int | None], reading: Reading) -> Iterator[JointDef]:
    """Straight from one site to another, a tendon's limit is a rope and its spring a spring."""
    pulled = model.actuator_trnid[model.actuator_trntype == mujoco.mjtTrn.mjTRN_TENDON, 0]
    held = model.eq_type == mujoco.mjtEq.mjEQ_TENDON
    used = {*pulled.tolist(), *model.eq_obj1id[held].tolist(), *model.eq_obj2id[held].tolist()}
    for tendon in range(model.ntendon):
        place, name = place_of(model, "tendon", tendon), model.tendon(tendon).name or None
        for array, what in _LACKING.items():
            if getattr(model, f"tendon_{array}")[tendon].any():
                reading.lack("tendons", place, what)
        limited = model.tendon_limited[tendon] and not disabled(model, "LIMIT", "CONSTRAINT")
        stiffness = model.tendon_stiffness[tendon] * (not disabled(model, "SPRING"))
        damping = model.tendon_damping[tendon] * (not disabled(model, "DAMPER"))
        if not (limited or stiffness or damping):
            if tendon not in used:
                reading.skip(place, "a tendon that only measures")
            continue
        sites = [site for site, _ in _path(model, tendon, mujoco.mjtWrap.mjWRAP_SITE) or ()]
        ends = [actors[int(model.site_bodyid[site])] for site in sites]
        shortest, longest = model.tendon_range[tendon]
        slack, taut = model.tendon_lengthspring[tendon]
        plain = not (limited and shortest > 0) and not (stiffness and slack != taut)
        if len(sites) != 2 or ends[0] == ends[1] or not plain:
            reading.lack("tendons", place, "it has limits" if limited else "it is a spring")
            continue
        anchors = vector(model.site_pos[sites[0]]), vector(model.site_pos[sites[1]])
        if limited:
            rope = Rope(local_anchors=anchors, length=longest, collide=True)
            yield JointDef(rope, *ends, name=name)
        if stiffness or damping:
            spring = Spring(stiffness=stiffness, damping=damping)
            coil = Distance(local_anchors=anchors, length=slack, spring=spring, collide=True)
            yield JointDef(coil, *ends, name=name and name + ":spring" * bool(limited))
