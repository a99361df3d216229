"""Live materials."""

from __future__ import annotations

from copy import copy
from typing import Any

from msgspec.structs import replace

from physplug.api.documentation import documented
from physplug.api.shape import Material
from physplug.model.materials import DEFAULT_MATERIAL, SENSOR_MATERIAL, MaterialDef
from physplug.runtime.handles import LiveHandle, definition_field, own
from physplug.runtime.state.interrupts import REFUSALS
from physplug.runtime.state.journal import whole
from physplug.runtime.state.records import MaterialRecord, label
from physplug.runtime.state.registry import Registry

MATERIAL_FIELDS = ("density", "friction", "restitution")


@documented
class LiveMaterial(LiveHandle[MaterialRecord], Material):
    __slots__ = ("_shapes",)

    _NOUN = "material"

    density = definition_field("density")
    friction = definition_field("friction")
    restitution = definition_field("restitution")

    def _adopt(self, record: MaterialRecord) -> None:
        super()._adopt(record)
        self._shapes: dict[Any, None] = {}

    @property
    def name(self) -> str | None:
        return self._record.definition.name

    @whole
    def _change(self, **changes: float) -> None:
        sim = self._editing()
        old = self._record.definition
        new = old.replace(**changes)
        sim.journal.keep_handle(self)
        changed = []
        try:
            for shape in self._shapes:
                shape._change(material=new)
                changed.append(shape)
        except REFUSALS:
            for shape in changed:
                shape._change(material=old)
            raise
        self._record = replace(self._record, definition=new)

    def _label(self) -> str:
        return label("material", self.name)

    def __repr__(self) -> str:
        return repr(self._record.definition).replace("MaterialDef", "Material", 1)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.alive:
            return super().__reduce__()
        return _in_copy, (self._registry.world, self._record.serial, self._record.definition)


def _in_copy(world: Any, serial: int, definition: MaterialDef) -> LiveMaterial:
    # One that no shape has may have been collected from the copy already.
    registry: Registry = world._registry
    return registry.materials.get(serial) or create_material(registry, definition, serial)


def create_material(
    registry: Registry, definition: MaterialDef, serial: int | None = None
) -> LiveMaterial:
    serial = registry.next_serial() if serial is None else serial
    # A copy, as a shape tells by identity that it was given no material.
    definition = copy(definition)
    material = LiveMaterial(registry, MaterialRecord(serial, 0, definition))
    if registry.sim.journal.open:
        material._newborn()
    registry.materials[serial] = material
    if definition.name is not None:
        registry.named_materials.setdefault(definition.name, []).append(material)
    return material


def named_material(registry: Registry, definition: MaterialDef) -> LiveMaterial:
    """The live material that all equal descriptions with a name share."""
    namesakes = registry.named_materials.get(str(definition.name), ())
    same = (m for m in namesakes if m._record.definition == definition)
    return next(same, None) or create_material(registry, definition)


def chosen_material(
    registry: Registry, options: dict[str, Any]
) -> tuple[MaterialDef, LiveMaterial | None]:
    """Take the material out of a call's options: its values, and its handle if it is shared."""
    given = options.pop("material", None)
    shared = None
    if given is None or isinstance(given, MaterialDef):
        definition = given or DEFAULT_MATERIAL
        if definition is DEFAULT_MATERIAL and options.get("sensor"):
            definition = SENSOR_MATERIAL
    else:
        shared = own(registry, given, LiveMaterial, "material")
        definition = shared._record.definition
    if options.keys().isdisjoint(MATERIAL_FIELDS):
        return definition, shared
    changed = MaterialDef(
        density=options.pop("density", definition.density),
        friction=options.pop("friction", definition.friction),
        restitution=options.pop("restitution", definition.restitution),
    )
    return changed, None
