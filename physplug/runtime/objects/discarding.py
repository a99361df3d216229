"""The quick end of a plain actor, such as a shot: one shape, and nothing that refers to it.

Holding Ctrl-C off and keeping a journal would cost more than all the rest. So neither is done here
or in `spawning`, and `scrap` clears up after an interrupt at any point of either.
"""

from typing import Any

from physplug.runtime.handles import ENDED
from physplug.runtime.state.interrupts import finished
from physplug.runtime.state.registry import Registry


def discarded(actor: Any) -> bool:
    """Destroy it, if it is that plain."""
    sim, registry, body = actor._sim, actor._registry, actor._id
    if sim.quick is None or sim.locked or sim.journal.open or body == ENDED:
        return False
    if len(actor._shapes) != 1 or actor._joints or registry.zones or body in registry.avatars:
        return False
    [shape] = actor._shapes
    if shape._material is not None or shape._record.chunks is not None:
        return False
    id_ = shape._id
    try:
        sim.quick.discard(body)
        registry.forces.forget(body, None)
        registry.contacts.forget(shape)
        registry.shapes.release(id_)
        registry.shapes.note(id_)
        registry.actors.release(body)
        registry.movers.pop(actor, None)
        registry.actors_changed()
        actor._id, shape._id, actor._shapes = ENDED, ENDED, {}
    except BaseException:
        scrap(registry, body, id_, actor, shape)
        raise
    return True


def scrap(registry: Registry, body: int, id_: int, *handles: Any) -> None:
    """Leave no trace of a body and its shape, however much of them there is."""

    def clear_up() -> None:
        if registry.sim.quick is not None:
            registry.sim.quick.discard(body)
        registry.forces.forget(body, None)
        for handle in handles:
            handle._id = ENDED
            registry.movers.pop(handle, None)
        for table, gone in ((registry.actors, body), (registry.shapes, id_)):
            table.pop(gone, None)
            table.mend()
        registry.shapes.note(id_)
        registry.actors_changed()
        registry.contacts.rewatch(flags_unknown=True)

    finished(clear_up)
