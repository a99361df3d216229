"""The gear joint.

Box2D's gear copies what it needs from two joints, so it is given short-lived ones. It then
outlasts changes to the real two, and can be steered round its two faults. It reads each body's
place in the island unchecked, though an island does not reach past a static body. And where one
body has two roles, it keeps only one of the two impulses.
"""

from typing import Any, NamedTuple

from physplug.plugin import JointLoad, JointSpec, UnsupportedFeatureError, Vec2
from physplug_box2d.bodies import Body
from physplug_box2d.engine import LARGEST, b2
from physplug_box2d.joint_parts import Link, Part
from physplug_box2d.joints import Joint, create_part

_ANGLE = Part("revolute", {}, {})
_CONSTANT = Part("prismatic", {"localAxisA": (0.0, 0.0)}, {})


class _Term(NamedTuple):
    """A weight times the angle or travel of `body` on `base`. The gear holds a sum of two."""

    weight: float
    base: Body
    body: Body
    part: Part

    def is_angle(self) -> bool:
        return self.part.kind == "revolute"


def _term(weight: float, link: Link) -> _Term:
    """With a static body as the base, if there is one."""
    spec, first, second, reference = link
    anchors, axis = (spec.first_anchor, spec.second_anchor), Vec2(*spec.axis)
    if second.spec.kind == "static":
        weight, first, second = -weight, second, first
        anchors, axis = (anchors[1], anchors[0]), axis.rotated(-reference)
    if spec.type == "revolute":
        return _Term(weight, first, second, _ANGLE)
    fields = zip(("localAnchorA", "localAnchorB", "localAxisA"), (*anchors, axis), strict=True)
    return _Term(weight, first, second, Part("prismatic", {k: tuple(v) for k, v in fields}, {}))


def _untangled(first: _Term, second: _Term) -> tuple[_Term, _Term]:
    for one, other in (first, second), (second, first):
        if one.body.spec.kind == "static":
            body = one.base if one.body is other.base else one.body
            return other, _Term(1.0, other.base, body, _CONSTANT)
    for one, other in (first, second), (second, first):
        carried = other.base is one.body and other.body is not one.base
        if carried and one.is_angle() and other.is_angle():
            # A planet on its carrier: measure both from the carrier's base.
            return other._replace(base=one.base), one._replace(weight=one.weight - other.weight)
    return first, second


class Gear(Joint):
    def __init__(self, spec: JointSpec, first: Joint, second: Joint) -> None:
        super().__init__(spec, first.link.second, second.link.second)
        self._geared = (first, second)
        self.bodies = (*first.bodies, *second.bodies)

    def _terms(self) -> tuple[_Term, _Term]:
        first, second = self._geared
        return _untangled(_term(1.0, first.link), _term(self.link.spec.ratio, second.link))

    def _plan(self) -> list[Part]:
        bodies = self.bodies
        if not all(body.spec.enabled for body in bodies) or not any(b.dynamic for b in bodies):
            return []
        first, second = self._terms()
        if first.body is second.body:
            raise UnsupportedFeatureError(
                "box2d cannot simulate a gear whose two joints hold one actor to static ones."
            )
        return [Part("gear", {"static": [body.spec.kind == "static" for body in bodies]}, {})]

    def _make(self, world: Any, part: Part) -> Any:
        first, second = terms = self._terms()
        copied = [create_part(world, term.part, term.base, term.body, True) for term in terms]
        definition = b2.b2GearJointDef()
        definition.joint1, definition.joint2 = copied
        definition.bodyA, definition.bodyB = first.body.native, second.body.native
        definition.ratio = second.weight / first.weight or 1 / LARGEST
        own_pair = {first.body, second.body} == {self.link.first, self.link.second}
        definition.collideConnected = self.link.spec.collide or not own_pair
        gear = world.CreateJoint(definition)
        for joint in copied:
            world.DestroyJoint(joint)
        return gear

    def load(self, inverse_dt: float) -> JointLoad:
        """Box2D's reaction is that on the first term's body, from which the second's follows."""
        force, torque, _ = super().load(inverse_dt)
        term = self._terms()[0]
        size = (
            torque
            if term.is_angle()
            else _turned(term.base, term.part.fixed["localAxisA"]).dot(force)
        )
        size *= self.link.spec.ratio / (term.weight or 1 / LARGEST)
        spec, first, second, _ = self._geared[1].link
        if spec.type == "revolute":
            return JointLoad((0.0, 0.0), size, 0.0)
        push = _turned(first, spec.axis) * size
        return JointLoad(push, _turned(second, spec.second_anchor).cross(push), 0.0)


def _turned(body: Body, local: tuple[float, float]) -> Vec2:
    return Vec2(*body.native.GetWorldVector(tuple(local)))
