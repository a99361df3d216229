"""The quick end of an actor that nothing refers to, such as a shot.

Holding Ctrl-C off and keeping a journal would cost more than all the rest. So neither is done here,
in `spawning` or for a further shape of scenery, and `scrap` clears up after an interrupt.
"""

from contextlib import suppress
from typing import Any

from physplug.model.errors import InvalidValueError
from physplug.runtime.handles import ENDED
from physplug.runtime.state.interrupts import finished
from physplug.runtime.state.registry import Registry


def discarded(actor: Any) -> bool:
    """Destroy it, unless that takes the usual way."""
    sim, registry, body = actor._sim, actor._registry, actor._id
    if sim.quick is None or sim.locked or sim.journal.open or body == ENDED:
        return False
    shapes = registry.shapes
    if actor._joints or body in registry.avatars:
        return False
    if shapes.tiled and not shapes.tiled.keys().isdisjoint(actor._shapes.keys()):
        return False
    if registry.zones and registry.zones.having("follow", body):
        return False
    try:
        sim.quick.discard(body)
        registry.forces.forget(body, None)
        for shape in actor._shapes:
            registry.contacts.forget(shape)
            shapes.release(shape._id)
            if shapes.changed is not None:
                shapes.note(shape._id)
            if shape._material is not None:
                shape._take(None)
            shape._id = ENDED
        registry.actors.release(body)
        registry.movers.pop(actor, None)
        registry.actors_changed()
        actor._id, actor._shapes = ENDED, {}
    except BaseException:
        scrap(registry, body, actor)
        raise
    return True


def scrap(registry: Registry, body: int, actor: Any) -> None:
    """Leave no trace of an actor and its shapes, however much of them there is."""

    def clear_up() -> None:
        if registry.sim.quick is not None:
            registry.sim.quick.discard(body)
        registry.forces.forget(body, None)
        registry.movers.pop(actor, None)
        registry.actors.pop(body, None)
        registry.actors.mend()
        actor._id = ENDED
        _forget(actor, list(actor._shapes))

    finished(clear_up)


def scrap_shape(actor: Any, id_: int) -> None:
    """The same for a new shape of an actor whose mass it does not change."""

    def clear_up() -> None:
        with suppress(InvalidValueError):  # it never got there
            actor._sim.driver.remove_shape(id_)
        _forget(actor, [shape for shape in actor._shapes if shape._record.id == id_])

    finished(clear_up)


def _forget(actor: Any, shapes: list[Any]) -> None:
    registry: Registry = actor._registry
    for shape in shapes:
        if shape._material is not None:
            shape._material._shapes.pop(shape, None)
        registry.shapes.pop(shape._record.id, None)
        registry.shapes.note(shape._record.id)
        shape._id, shape._material = ENDED, None
        del actor._shapes[shape]
    registry.shapes.mend()
    registry.actors_changed()
    registry.contacts.rewatch(flags_unknown=True)
