"""The quick making of a plain actor that is like an earlier one but for its place and velocity.

Its descriptions were checked for the first, and are shared. See `objects/discarding.py` for Ctrl-C.
"""

from typing import Any, NamedTuple

from msgspec.structs import replace

from physplug.driver.scaled import scaled
from physplug.model.geometry import Geometry, Mesh, Tiles
from physplug.runtime.objects.actors import ACTOR_CLASSES
from physplug.runtime.objects.discarding import scrap
from physplug.runtime.objects.shapes import shape_class
from physplug.runtime.state.interrupts import REFUSALS
from physplug.runtime.state.records import ActorRecord, ShapeRecord
from physplug.runtime.state.registry import Registry

_VARYING = frozenset(("position", "rotation", "velocity", "user_data"))
# These mean the same whatever the world is like, and set nothing that changes as it runs.
_SHARED = frozenset(
    (
        *("name", "tags", "density", "friction", "restitution", "filter", "sensor", "style"),
        *("mass", "linear_damping", "angular_damping", "gravity_scale"),
        *("fixed_rotation", "bullet", "can_sleep"),
    )
)
_MOST_MOULDS = 256


class _Mould(NamedTuple):
    actor: ActorRecord
    shape: ShapeRecord
    native: object


class Spawner:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._sim = registry, registry.sim
        self._moulds: dict[tuple[Any, ...], _Mould] = {}
        self._seen: set[tuple[Any, ...]] = set()
        """What has been made once. Only a second one is worth a mould."""

    def take_driver(self) -> None:
        self._moulds = {}

    @staticmethod
    def _key(kind: str, shapes: Any, options: dict[str, Any]) -> tuple[Any, ...]:
        return kind, shapes, *[each for each in options.items() if each[0] not in _VARYING]

    def note(self, actor: Any, shapes: Any, options: dict[str, Any]) -> None:
        """This actor was made in the usual way, from these arguments."""
        lane, space = self._sim.lane, self._sim.space
        if lane is None or len(shapes) != 1 or not options.keys() - _VARYING <= _SHARED:
            return
        if not isinstance(shapes[0], Geometry) or isinstance(shapes[0], Mesh | Tiles):
            return
        key = self._key(actor.kind, shapes, options)
        try:
            is_new = key not in self._seen
        except TypeError:  # such as for a list of tags, which may change
            return
        if len(self._seen) >= _MOST_MOULDS:
            self._seen, self._moulds = set(), {}
        self._seen.add(key)
        if is_new:
            return
        [shape] = actor._shapes
        body, spec, factor = actor._record.spec, shape._record.spec, 1 / space.units_per_meter
        if factor != 1:
            pieces = tuple([space.scaled(piece, factor) for piece in spec.pieces])
            body, spec = scaled(body, factor), replace(spec, pieces=pieces)
        self._moulds[key] = _Mould(actor._record, shape._record, lane.mould(body, spec))

    def spawn(self, kind: str, shapes: Any, options: dict[str, Any]) -> Any:
        """None leaves it to the usual way, which also says what is wrong with the arguments."""
        sim, registry = self._sim, self._registry
        if sim.quick is None or sim.locked or sim.journal.open:
            return None
        try:
            mould = self._moulds.get(self._key(kind, shapes, options))
        except TypeError:
            return None
        if mould is None or (kind == "static" and "velocity" in options):
            return None
        space, (like, part, native) = sim.space, mould
        position, velocity = (
            options.get("position", space.zero),
            options.get("velocity", space.zero),
        )
        rotation, serial = space.identity, registry.serials
        if "rotation" in options:
            try:
                rotation = space.rotation(options["rotation"], "rotation")
            except REFUSALS:
                return None
        body, id_ = registry.actors.next_id(), registry.shapes.next_id()
        actor = ACTOR_CLASSES[kind](registry, ActorRecord(serial, body, like.definition, like.spec))
        record = ShapeRecord(serial + 1, id_, part.definition, part.spec, body, serial + 1)
        shape = shape_class(kind)(registry, record)
        actor.user_data, actor._shapes, shape._actor = (
            options.get("user_data"),
            {shape: None},
            actor,
        )
        try:
            try:
                sim.quick.spawn(native, body, id_, position, rotation, velocity)
            except TypeError:
                return None
            registry.serials += 2
            registry.actors.admit(actor)
            registry.shapes.admit(shape)
            registry.shapes.note(id_)
            registry.note_kind(actor)
            registry.actors_changed()
            registry.contacts.refresh_shape(shape)
            sim.requirements.changed()
        except BaseException:
            scrap(registry, body, id_, actor, shape)
            raise
        return actor
