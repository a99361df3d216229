"""Reads URDF: a tree of links, whose root is fixed unless the caller says that it floats."""

import itertools
import re
from dataclasses import dataclass, field
from typing import Any

from physplug.formats.composing import LOWEST_GROUP
from physplug.formats.faults import Fault, at
from physplug.formats.robots.elements import EXPAND_XACRO, Element, parse, source_of
from physplug.formats.robots.reading import Reading
from physplug.formats.robots.tree import Z_UP, Frame, Mount, Tree, massless, mean_moment
from physplug.formats.robots.urdf import inertia
from physplug.formats.robots.urdf.joints import ON_AXIS, mounts_of, type_of
from physplug.formats.robots.urdf.shapes import Shapes, origin_of
from physplug.formats.robots.urdf.vocabulary import survey
from physplug.model.actors import ActorDef
from physplug.model.errors import suggestion
from physplug.model.joints import Exclusion, Gear, JointDef
from physplug.model.scene import Scene

# PyBullet's, which most who simulate a URDF have tuned their gains for.
_TIME_STEP = 1 / 240
# Of a link that must have some mass, where nothing says how much: a gram, the size of a fingertip.
_TOKEN_MASS, _TOKEN_MOMENT = 1e-3, 1e-7
_FROM_ENVIRONMENT = re.compile(r"\$\(optenv \w++ ?([^()$]*+)\)")


@dataclass(eq=False)
class _Link:
    element: Element
    joint: Element | None = None
    parent: "_Link | None" = None
    children: list["_Link"] = field(default_factory=list)
    actor: ActorDef = field(init=False)
    index: int = field(init=False)
    body: "_Link" = field(init=False)
    """The first of the links that fixed joints make one rigid body with it."""

    @property
    def kind(self) -> str:
        return "root" if self.joint is None else type_of(self.joint)


def read(content: bytes, reading: Reading) -> Scene[Any]:
    source, unexpanded = _FROM_ENVIRONMENT.subn(r"\1", source_of(content))
    if unexpanded:
        reading.warn("", "each $(optenv ...) that xacro would expand is given its default.")
    robot = parse(source)
    survey(robot, reading)
    if not robot.all("link"):
        reading.refuse_what_is_lacking()
        raise Fault("the robot has no <link>.")
    links = _from_the_root(robot)
    _make_actors(links, Shapes(robot, reading), reading)
    mounts = {link: mounts_of(link.joint, reading) if link.joint else [] for link in links}
    gears = _mimics(links, mounts, reading)
    reading.refuse_what_is_lacking()
    _give_mass(links, reading)
    tree = Tree()
    for link in links:
        parent = link.parent.index if link.parent else None
        offset = origin_of(link.joint) if link.joint else Frame()
        with at(link.element.place):
            link.index = tree.add(link.actor, parent, offset, mounts[link])
    ending_at = {joint.second: index for index, joint in enumerate(tree.joints)}
    for follower, leader, ratio in gears:
        ends = ending_at[follower.index], ending_at[leader.index]
        name = f"{mounts[follower][0].name}:mimic"
        tree.joints.append(JointDef(Gear(ratio=ratio, collide=True), *ends, name=name))
    if reading.options.self_collision:
        tree.joints += _exclusions(links)
    return Scene(
        name=robot.attributes.get("name"),
        gravity=(0.0, 0.0, -9.81),
        time_step=_TIME_STEP,
        sleep=False,
        properties=Z_UP,
        actors=tree.actors,
        joints=tree.joints,
    )


def _named(elements: list[Element]) -> dict[str, Element]:
    named: dict[str, Element] = {}
    for element in elements:
        if "${" in (name := element.text("name")):
            raise Fault(EXPAND_XACRO, element.place)
        if (other := named.setdefault(name, element)) is not element:
            raise Fault(f"the <{other.tag}> on line {other.line} has the same name.", element.place)
    return named


def _from_the_root(robot: Element) -> list[_Link]:
    """Depth first, with a link's children in the order of their joints."""
    links = {name: _Link(element) for name, element in _named(robot.all("link")).items()}
    for joint in _named(robot.all("joint")).values():
        ends = [joint.first(end).text("link") for end in ("parent", "child")]
        if ends[0] == "world" and "world" not in links:
            links["world"] = _Link(Element("link", joint.line, {"name": "world"}))
        for name in ends:
            if name not in links:
                raise Fault(f"no link is named {name!r:.60}.{suggestion(name, links)}", joint.place)
        parent, child = (links[name] for name in ends)
        if child.joint is not None:
            cause = f"the link {ends[1]!r} is already the child of the joint on line"
            raise Fault(f"{cause} {child.joint.line}, and URDF has no loops.", joint.place)
        child.joint, child.parent = joint, parent
        parent.children.append(child)
    pending = [link for link in links.values() if link.parent is None]
    if len(pending) > 1:
        cause = f"no joint joins it to the root, {pending[0].element.text('name')!r}."
        raise Fault(cause, pending[1].element.place)
    ordered = []
    while pending:
        ordered.append(link := pending.pop())
        pending += reversed(link.children)
    if len(ordered) < len(links):
        reached = set(ordered)
        stray = next(link for link in links.values() if link not in reached)
        raise Fault("its joints lead round in a circle.", stray.element.place)
    return ordered


def _make_actors(links: list[_Link], shapes: Shapes, reading: Reading) -> None:
    root = links[0]
    # A root that all else floats on is the world, whatever the caller says.
    floats = reading.options.floating and {link.kind for link in root.children} != {"floating"}
    # What hangs together is one robot, and its links pass through each other.
    groups, unused = {root: LOWEST_GROUP}, itertools.count(LOWEST_GROUP + 1)
    for link in links:
        link.body = link.parent.body if link.parent and link.kind == "fixed" else link
        if link.parent:
            groups[link] = next(unused) if link.kind == "floating" else groups[link.parent]
        static = link.body is root and not floats
        group = 0 if reading.options.self_collision else groups[link]
        actor = ActorDef(
            name=link.element.text("name"),
            kind="static" if static else "dynamic",
            shapes=shapes.colliding(link.element, group, static=static),
            visuals=shapes.visuals(link.element),
        )
        link.actor = inertia.as_written(actor, link.element, reading)


def _give_mass(links: list[_Link], reading: Reading) -> None:
    """A link with none is weightless, as long as what its joint moves has some."""
    heaviest: dict[_Link, ActorDef | None] = dict.fromkeys(links)

    def offer(link: _Link, actor: ActorDef | None) -> None:
        best = heaviest[link]
        if actor is not None and (actor.mass or 0) > ((best and best.mass) or 0):
            heaviest[link] = actor

    bodies: dict[_Link, list[_Link]] = {}
    for link in links:
        bodies.setdefault(link.body, []).append(link)
    for first, members in reversed(bodies.items()):
        if first.actor.kind == "static":
            continue
        if not any(link.actor.mass for link in members):
            _weigh(members, heaviest[first] is not None, reading)
        for link in members:
            offer(first, link.actor)
        like: Any = heaviest[first]
        for link in members:
            if not link.actor.mass:
                link.actor = massless(link.actor, like.mass, mean_moment(like))
        if first.parent and first.kind != "floating":
            offer(first.parent.body, like)


def _weigh(body: list[_Link], carries_mass: bool, reading: Reading) -> None:
    """For a rigid body with no mass at all."""
    for link in body:
        said_none = carries_mass and link.element.all("inertial")
        if not said_none and (actor := inertia.weighed(link.actor, str(reading.folder))):
            link.actor = actor
            remark = "it moves and has no mass, so its collision shapes weigh as much as water."
            reading.warn(link.element.place, remark)
    if not carries_mass and not any(link.actor.mass for link in body):
        body[0].actor = body[0].actor.replace(mass=_TOKEN_MASS, inertia=(_TOKEN_MOMENT,) * 3)
        reading.warn(body[0].element.place, "it moves and has no mass or shape, so it weighs 1 g.")


def _mimics(
    links: list[_Link], mounts: dict[_Link, list[Mount]], reading: Reading
) -> list[tuple[_Link, _Link, float]]:
    """Each follower, its leader and their gear's ratio. A follower starts where it is led to."""
    by_joint = {link.joint.text("name"): link for link in links if link.joint}
    rules: dict[_Link, tuple[_Link, float, float]] = {}
    for link in links:
        if link.joint is None or not link.joint.all("mimic"):
            continue
        mimic = link.joint.first("mimic")
        if link.kind not in ON_AXIS:
            reading.skip(link.joint.place, f"the <mimic> of a {link.kind} joint")
            continue
        if (name := mimic.text("joint")) not in by_joint:
            raise Fault(f"no joint is named {name!r:.60}.{suggestion(name, by_joint)}", mimic.place)
        if (leader := by_joint[name]).kind not in (*ON_AXIS, "fixed"):
            raise Fault(f"a {leader.kind} joint has no position to mimic.", mimic.place)
        rules[link] = leader, mimic.number("multiplier", 1.0), mimic.number("offset", 0.0)
    starts: dict[_Link, float] = {}
    gears = []
    for link, (leader, multiplier, _) in rules.items():
        place, chain = (link.joint or link.element).place, {link: None}
        while (last := rules[next(reversed(chain))][0]) in rules and last not in starts:
            if last in chain:
                raise Fault("its <mimic> leads round in a circle.", place)
            chain[last] = None
        for each in reversed(chain):
            starts[each] = rules[each][1] * starts.get(rules[each][0], 0.0) + rules[each][2]
        mount = mounts[link][0]._replace(start=starts[link])
        with at(place):
            if multiplier == 0 or leader.kind == "fixed":
                mount = mount._replace(joint=mount.joint.replace(limits=(mount.start,) * 2))
            else:
                gears.append((link, leader, -multiplier))
        mounts[link] = [mount]
    return gears


def _exclusions(links: list[_Link]) -> list[JointDef]:
    """A rigid body does not collide with itself, or with the one that it hangs on."""
    solid: dict[_Link, list[_Link]] = {}
    found = []
    for link in links:
        if not link.actor.shapes:
            continue
        near, above = [*solid.setdefault(link.body, [])], link.body
        # A shapeless body between two joints only makes them one joint.
        while above.parent and above.kind != "floating":
            above = above.parent.body
            if solid.get(above):
                near += solid[above]
                break
        solid[link.body].append(link)
        found += [
            JointDef(Exclusion(), other.index, link.index)
            for other in near
            if link.actor.kind == "dynamic" and (other is not link.parent or link.kind == "planar")
        ]
    return found
