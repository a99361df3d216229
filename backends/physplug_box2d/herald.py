"""Attaches the listener in mid-step, for Box2D's pass of continuous collision alone.

That pass keeps no impulses, and tells them only to a listener. One that also heard the solver
would make a step five times as slow. Between the two Box2D looks for new pairs and asks its
contact filter, so a body of our own moves in every step beside another that it never touches.
"""

from collections.abc import Generator
from functools import partial
from itertools import cycle
from operator import methodcaller
from typing import Any

from physplug.plugin import CountedTime
from physplug_box2d.contacts import Contacts
from physplug_box2d.engine import b2
from physplug_box2d.records import ORIGIN, VELOCITY, floats_of

_HOME = (0.0, -8192.0)
# Each move is across the last, and so leaves the box that Box2D predicted.
_CORNERS = [(_HOME[0] + x, _HOME[1] + y) for x, y in ((1, 0), (1, 1), (0, 1), (0, 0))]
_USUAL_FILTER = b2.b2ContactFilter()


class _Filter(b2.b2ContactFilter):  # type: ignore[misc]
    # As in `contacts._shielded`, Python enters no function here, where an interrupt could strike.
    ShouldCollide = property(methodcaller("resume"))


def _relay(world: Any, contacts: Contacts, record: Any) -> Generator[Any, None, None]:
    answer = partial(b2._Box2D.b2ContactFilter_ShouldCollide, _USUAL_FILTER)
    while True:
        try:
            while True:
                yield answer
                # Box2D also asks before it solves, while our body is still where it was.
                if (record[ORIGIN], record[ORIGIN + 1]) != contacts.herald_was:
                    contacts.solved = True
                    world.contactListener, world.contactFilter = contacts, _USUAL_FILTER
        except GeneratorExit:
            return
        except BaseException as error:
            contacts.failures.append(error)


class Herald:
    def __init__(self, world: Any, contacts: Contacts) -> None:
        self._world, self._contacts = world, contacts
        walker = world.CreateDynamicBody(position=_HOME, gravityScale=0, allowSleep=False)
        for body, radius in (walker, 0.01), (world.CreateStaticBody(position=_HOME), 2):
            body.CreateCircleFixture(radius=radius, categoryBits=0, maskBits=0)
        self._record, self._corners = floats_of(walker), cycle(_CORNERS)
        self._filter = _Filter()
        self._filter.resume = _relay(world, contacts, self._record).__next__
        self._filter.resume()

    def step(self, dt: float, passes: tuple[int, int], listening: bool, clock: CountedTime) -> None:
        """Step the engine. With `listening`, the listener hears all of it."""
        world, contacts, record = self._world, self._contacts, self._record
        x, y = contacts.herald_was = record[ORIGIN], record[ORIGIN + 1]
        to_x, to_y = next(self._corners)
        record[VELOCITY], record[VELOCITY + 1] = (to_x - x) / dt, (to_y - y) / dt
        contacts.solved = False
        try:
            world.contactFilter = self._filter
            if listening:
                world.contactListener = contacts
            velocity_passes, position_passes = passes
            clock.advanced += dt
            world.Step(dt, velocity_passes, position_passes)
        finally:
            world.contactListener, world.contactFilter = None, _USUAL_FILTER
