"""Live shapes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

from msgspec.structs import replace

from physplug.api.documentation import documented
from physplug.api.shape import Material, MovableShape, Shape
from physplug.api.types import VectorLike
from physplug.geometry.chunks import Chunks
from physplug.model import checks
from physplug.model.actors import ShapeDef
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import AnyGeometry, Tiles
from physplug.runtime.handles import ENDED, LiveNamed, definition_field, own
from physplug.runtime.materials import LiveMaterial, create_material, named_material
from physplug.runtime.objects import tiles
from physplug.runtime.state.interrupts import REFUSALS
from physplug.runtime.state.journal import whole
from physplug.runtime.state.records import ShapeRecord, shape_spec
from physplug.runtime.state.simulation import Simulation


@documented
class LiveShape(LiveNamed[ShapeRecord], Shape[Any, Any, Any]):
    __slots__ = ("_actor", "_audience", "_cells", "_hooked", "_material", "_watched")

    _NOUN = "shape"
    _actor: Any

    filter = definition_field("filter")
    sensor = definition_field("sensor", "_make_sensor")
    one_way = definition_field("one_way", "_face")
    ignores_one_way = definition_field("ignores_one_way")
    surface_velocity = definition_field("surface_velocity")

    def _adopt(self, record: ShapeRecord) -> None:
        self._record, self._id = record, record.id
        self._material: LiveMaterial | None = None
        self._watched = self._hooked = False
        self._cells: Any = None
        self._audience: Any = None
        """Shapes with equal ones have the same handlers. None until an event needs it."""

    def _link(self, actor: Any, material: LiveMaterial | None) -> None:
        self._actor = actor
        actor._shapes[self] = None
        if actor._mass_sum is not None:
            actor._count_mass(self._record.definition, 1)
        if material is not self._material:
            self._take(material)

    def _take(self, material: LiveMaterial | None) -> None:
        if self._material is not None:
            del self._material._shapes[self]
        self._material = material
        if material is not None:
            material._shapes[self] = None

    @property
    def _ids(self) -> Sequence[int]:
        """Of the driver's shapes that it is made of."""
        chunks = self._record.chunks
        return (self._id,) if chunks is None else [chunk.id for _, chunk in chunks.items()]

    @property
    def actor(self) -> Any:
        if not hasattr(self, "_actor"):
            raise self._destroyed()
        return self._actor

    @property
    def geometry(self) -> AnyGeometry:
        return self._live().definition.geometry

    @property
    def offset(self) -> Any:
        return self._sim.space.widened(self.geometry.offset, "offset")

    @property
    def rotation(self) -> Any:
        return self.geometry.rotation or self._sim.space.identity

    @property
    def description(self) -> ShapeDef:
        return self._live().definition

    @property
    def material(self) -> Material:
        record = self._live()
        material = self._material
        if material is None:
            material = create_material(self._registry, record.definition.material, record.material)
            self._take(material)
        return material

    @material.setter
    @whole
    def material(self, material: Material) -> None:
        shared = own(self._registry, material, LiveMaterial, "material")
        self._change(material=shared._record.definition)
        self._record = replace(self._record, material=shared._record.serial)
        self._take(shared)

    def cell_at(self, world_point: VectorLike) -> tuple[int, int] | None:
        tiles.tiles_of(self)
        point = self._sim.space.vector(world_point, "world_point")
        return tiles.cells_of(self).cell_at(point)

    def _buries(self, point: Any) -> bool:
        return tiles.cells_of(self).holds(point)

    def set_cell(self, column: int, row: int, symbol: str) -> None:
        place = checks.integer(column, "column"), checks.integer(row, "row")
        self.set_cells({place: symbol})

    @whole
    def set_cells(self, cells: Mapping[tuple[int, int], str]) -> None:
        self._editing()
        tiles.set_cells(self, cells)

    def _face(self, one_way: Any) -> None:
        self._change(one_way=facing(self._sim, one_way, self.actor.rotation))

    @whole
    def _make_sensor(self, sensor: bool) -> None:
        """A shape that was given no material takes the default one of its new role."""
        material = self._material
        if material is not None and len(material._shapes) > 1:
            self._change(sensor=sensor, material=material._record.definition)
            return
        self._change(sensor=sensor)
        if material is not None and material._record.definition != self.description.material:
            self._sim.journal.keep_handle(material)
            own_copy = copy(self.description.material)
            material._record = replace(material._record, definition=own_copy)

    @whole
    def _change(self, **changes: Any) -> None:
        sim, actor, record = self._editing(), self._actor, self._record
        old = record.definition
        new = old.replace(**changes)
        spec = shape_spec(sim.space, new)
        sim.requirements.actor(actor._record.definition, [new])
        body = None
        if new.geometry is not old.geometry or new.material.density != old.material.density:
            body = actor._spec_with(actor._record.definition, self, new)
        actor._keep()
        sim.journal.keep_handle(self)
        if spec.sensor != record.spec.sensor:
            self._registry.contacts.roles_changed()
        if record.chunks is not None or type(new.geometry) is Tiles:
            new = tiles.upright(new, sim.settings)
            tiles.rebuild(self, replace(record, definition=new, spec=spec))
            record, body = self._record, None
        elif spec != record.spec:
            sim.driver.update_shape(self._id, spec)
        if body is not None:
            try:
                actor._take_spec(body)
            except REFUSALS:
                sim.driver.update_shape(self._id, record.spec)
                raise
        self._record = replace(record, definition=new, spec=spec)
        self._registry.shapes.note(self._id)
        actor._count_mass(old, -1)
        actor._count_mass(new, 1)
        self._registry.actors_changed()
        self._registry.contacts.refresh(self)

    @whole
    def destroy(self) -> None:
        self._editing()
        actor = self._actor
        spec = actor._spec_with(actor._record.definition, gone=self)
        actor._keep()
        actor._take_spec(spec)
        self._end()

    def _end(self) -> None:
        sim = self._sim
        sim.journal.keep_handle(self)
        if self._record.chunks is None:
            sim.driver.remove_shape(self._id)
        else:
            tiles.remove(self)
        del self._actor._shapes[self]
        self._actor._count_mass(self._record.definition, -1)
        self._registry.contacts.forget(self)
        self._registry.shapes.release(self._id)
        self._registry.shapes.note(self._id)
        self._registry.actors_changed()
        self._take(None)
        self._id = ENDED

    def _title(self) -> str:
        return f"{type(self._record.definition.geometry).__name__.lower()} shape"


@documented
class LiveMovableShape(LiveShape, MovableShape[Any, Any, Any]):
    __slots__ = ()

    geometry = definition_field("geometry")

    def _place(self, field: str, value: Any) -> None:
        self.geometry = self.geometry.replace(**{field: value})

    offset: Any = vars(LiveShape)["offset"].setter(lambda self, to: self._place("offset", to))
    rotation: Any = vars(LiveShape)["rotation"].setter(lambda self, to: self._place("rotation", to))


def facing(sim: Simulation, one_way: Any, rotation: Any) -> Any:
    """`one_way` as a description has it. True is against gravity, for an actor so turned."""
    if one_way is not True:
        return None if one_way is False else one_way
    if not any(sim.settings.gravity):
        raise InvalidValueError(
            "one_way=True faces against gravity, and this world has none. "
            "Give the way that the solid side faces, such as (0, 1)."
        )
    up = (sim.space.zero - sim.settings.gravity).normalized()
    return (
        up.rotated(sim.space.inverse(sim.space.rotation(rotation, "rotation"))) if rotation else up
    )


SHAPE_CLASSES = {"static": LiveShape, "movable": LiveMovableShape, "dynamic": LiveMovableShape}
"""By the actor's kind."""


def add_shape(
    actor: Any, definition: ShapeDef, spec: Any, material: LiveMaterial | None
) -> LiveShape:
    """Give an actor a shape that has been checked. Its mass is the caller's concern."""
    sim, registry = actor._sim, actor._registry
    id_, chunks = registry.shapes.next_id(), None
    if type(definition.geometry) is Tiles:
        definition, chunks = tiles.upright(definition, sim.settings), Chunks()
    else:
        sim.driver.add_shape(id_, actor._id, spec)
    shape = enter_shape(actor, id_, definition, spec, material, chunks)
    registry.actors_changed()
    if chunks is not None:
        tiles.add(shape)
        registry.contacts.refresh_shape(shape)
    return shape


def enter_shape(
    actor: Any,
    id_: int,
    definition: ShapeDef,
    spec: Any,
    material: LiveMaterial | None,
    chunks: Chunks | None = None,
) -> LiveShape:
    """The handle for a shape that the driver has just been given, under `next_id()`."""
    registry = actor._registry
    if material is None and definition.material.name is not None:
        material = named_material(registry, definition.material)
    serial = registry.serials
    registry.serials = serial + 1
    of_material = serial if material is None else material._record.serial
    record = ShapeRecord(serial, id_, definition, spec, actor._id, of_material, chunks)
    shape = SHAPE_CLASSES[actor._record.spec.kind](registry, record)
    if registry.sim.journal.open:
        shape._newborn()
    shape._link(actor, material)
    registry.shapes.admit(shape)
    if registry.shapes.changed is not None:
        registry.shapes.note(id_)
    if chunks is None:
        registry.contacts.admit(shape)
    return shape
