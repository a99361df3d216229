"""What collides with what."""

from itertools import product
from typing import Any

import physplug as pp
from physplug.testing.conformance.case import EXACT, case
from physplug.testing.conformance.rig import Body, Rig


def _pair(rig: Rig, first: Any = None, second: Any = None) -> tuple[Body, Body]:
    """A ball, and one that is about to hit it."""
    rig.start_weightless()
    target = rig.dynamic(rig.ball(), filter=first or pp.Filter())
    shot = rig.dynamic(
        rig.ball(), position=(-1.5, 0), velocity=(3, 0), filter=second or pp.Filter()
    )
    return target, shot


def _collide(rig: Rig, pair: tuple[Body, Body]) -> bool:
    rig.run(0.5)
    return bool(pair[0].velocity.x > 0.5)


@case(EXACT, "filters")
def categories(rig: Rig) -> None:
    """Two shapes collide when each one's category, of 16 bits, meets the other's mask."""
    for first, second, expected in (
        (pp.Filter(category=2, mask=4), pp.Filter(category=4, mask=2), True),
        (pp.Filter(category=2, mask=4), pp.Filter(category=4, mask=1), False),
        (pp.Filter(category=2, mask=1), pp.Filter(category=4, mask=2), False),
        (pp.Filter(category=0x8000, mask=6), pp.Filter(category=3, mask=0x8000), True),
        (pp.Filter(category=0), pp.Filter(), False),
    ):
        verb = "meets" if expected else "misses"
        what = f"{first.category:#x}/{first.mask:#x} {verb} {second.category:#x}/{second.mask:#x}"
        rig.confirm(what, _collide(rig, _pair(rig, first, second)) == expected)


@case(EXACT, "filters")
def groups(rig: Rig) -> None:
    """A shared positive group always collides, and a shared negative one never."""
    for first, second, mask, expected in (
        (3, 3, 0, True),
        (-3, -3, 0xFFFF, False),
        (-3, -4, 0xFFFF, True),
        (3, 4, 0, False),
        (3, -3, 0xFFFF, True),
    ):
        pair = _pair(rig, pp.Filter(group=first, mask=mask), pp.Filter(group=second, mask=mask))
        what = (
            f"groups {first} and {second} with masks of {mask:#x} {'meet' if expected else 'miss'}"
        )
        rig.confirm(what, _collide(rig, pair) == expected)


@case(EXACT, "polygons filters")
def filter_changed(rig: Rig) -> None:
    """A changed filter holds at once for a contact that exists, even one asleep."""
    rig.start(sleep=rig.system.supports("sleep", rig.dimensions))
    floor = rig.floor()
    ball = rig.dynamic(rig.ball(), position=(0, 0.5))
    rig.run(1.5)
    rig.confirm("the ball rests at first", ball.position.y > 0.4)
    floor.shapes[0].filter = pp.Filter(mask=2)
    rig.run(1)
    rig.confirm("the ball then falls", ball.position.y < -4)


@case(EXACT, "rope_joint")
def jointed_actors_pass(rig: Rig) -> None:
    """Jointed actors do not collide, until the joint is destroyed."""
    pair = _pair(rig)
    rig.join(pp.Rope, *pair, length=10)
    rig.confirm("they pass through each other", not _collide(rig, pair))
    pair = _pair(rig)
    rope = rig.join(pp.Rope, *pair, length=10)
    rig.run(0.15)
    rope.destroy()
    rig.confirm("they collide without the joint", _collide(rig, pair))


@case(EXACT, "rope_joint jointed_collision")
def jointed_actors_collide(rig: Rig) -> None:
    """Jointed actors collide if the joint says so."""
    pair = _pair(rig)
    rig.join(pp.Rope, *pair, length=10, collide=True)
    rig.confirm("they collide", _collide(rig, pair))


@case(EXACT, "filters")
def filter_by_shape(rig: Rig) -> None:
    """Each shape of an actor, static or dynamic, has its own filter."""
    filters = (pp.Filter(), pp.Filter(category=2), pp.Filter(mask=1), pp.Filter(group=-1))
    _solid_by_shape(
        rig, [{"filter": each} for each in filters], pp.Filter(category=4, mask=1, group=-1)
    )


@case(EXACT, "sensors")
def sensor_by_shape(rig: Rig) -> None:
    """An actor, static or dynamic, may have both solid shapes and sensors."""
    _solid_by_shape(rig, [{}, {"sensor": True}], pp.Filter())


def _solid_by_shape(rig: Rig, options: list[dict[str, Any]], of_shots: pp.Filter) -> None:
    """Only the shape with the first options stops a ball, whether it is added first or last."""
    for kind, order in product((rig.static, rig.dynamic), (1, -1)):
        rig.start_weightless()
        actor, shots = kind(), []
        for i, its in list(enumerate(options))[::order]:
            actor.create_shape(rig.ball(offset=(0, 3 * i)), density=100, **its)
            place = {"position": (-1.5, 3 * i), "velocity": (3, 0)}
            shots.append(rig.dynamic(rig.ball(), filter=of_shots, **place))
        rig.run(0.5)
        stopped = [shot.velocity.x < 1 for shot in shots[::order]]
        rig.confirm(f"one shape of a {actor.kind} actor is solid", stopped[0] and sum(stopped) == 1)
