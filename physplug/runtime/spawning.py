"""The quick making of actors, on a driver that has a `FastLane`.

A call's options are checked once and kept as a recipe, and its shapes with them as a mould.
See `objects/discarding.py` for Ctrl-C.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from numbers import Number
from types import NoneType
from typing import Any, cast

from msgspec import Struct

from physplug.driver.scaled import scaled, scaled_shape
from physplug.driver.specs import BodySpec, ShapeSpec
from physplug.model.actors import ActorDef, ActorKind, ShapeDef
from physplug.model.description import Description
from physplug.model.geometry import Circle, Geometry, Mesh, Tiles
from physplug.runtime.creation import definition_from_call
from physplug.runtime.handles import ENDED
from physplug.runtime.materials import LiveMaterial
from physplug.runtime.objects.actors import ACTOR_CLASSES
from physplug.runtime.objects.discarding import scrap
from physplug.runtime.objects.shapes import enter_shape, facing
from physplug.runtime.state.interrupts import REFUSALS
from physplug.runtime.state.records import ActorRecord, body_spec, shape_spec
from physplug.runtime.state.registry import Registry

_MOST_KEPT = 512
_ANY_GEOMETRY = Circle(1)
# A live material changes, but is filed by its description of the moment.
_UNCHANGING = (float, int, str, tuple, frozenset, NoneType, Description, LiveMaterial, Number)


class _Recipe(Struct):
    """What a call's options mean, whatever its shapes."""

    actor: ActorDef
    shape: ShapeDef
    """For each bare geometry."""
    shares: bool
    """Whether those take the call's live material."""
    given: object
    """Here and in a mould, it keeps alive what the key names by `id`."""


class _Mould(Struct):
    spec: BodySpec[Any, Any]
    shapes: list[ShapeDef]
    parts: list[tuple[ShapeDef, ShapeSpec[Any], bool]]
    """Each shape with its spec, and whether it takes the call's live material."""
    native: object
    given: object


@lru_cache(maxsize=8)
def _shelf_for(lane: Hashable, dimensions: int, units_per_meter: float) -> dict[Any, Any]:
    """Recipes and moulds. Worlds share them, as a program that makes many fills them alike."""
    return {}


class Spawner:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._sim = registry, registry.sim

    def take_driver(self) -> None:
        space, lane = self._sim.space, cast(Hashable, type(self._sim.lane))
        self._shelf = _shelf_for(lane, space.dimensions, space.units_per_meter)

    def spawn(self, kind: ActorKind, given: Any, options: dict[str, Any]) -> Any:
        """None leaves it to the usual way, which also says what is wrong with the arguments."""
        sim, registry = self._sim, self._registry
        quick, space = sim.quick, sim.space
        if quick is None or sim.locked or sim.journal.open:
            return None
        options = options.copy()
        position, rotation = options.pop("position", space.zero), space.identity
        velocity, spin = space.zero, space.still
        name, user_data = options.pop("name", None), options.pop("user_data", None)
        try:
            if "rotation" in options:
                rotation = space.rotation(options.pop("rotation"), "rotation")
            if kind != "static":
                velocity = options.pop("velocity", velocity)
                if "angular_velocity" in options:
                    spin = space.angular(options.pop("angular_velocity"), "angular_velocity")
            if "one_way" in options:
                options["one_way"] = facing(sim, options["one_way"], rotation)
            recipe = self._recipe(kind, options)
            mould = None if recipe is None else self._mould(recipe, given)
        except REFUSALS:
            return None
        if recipe is None or mould is None or not (name is None or type(name) is str):
            return None
        definition = recipe.actor if name is None else recipe.actor._with("name", name)
        sim.requirements.actor(definition, mould.shapes)

        body, ids = registry.actors.next_id(), registry.shapes.next_ids(len(mould.shapes))
        actor = ACTOR_CLASSES[kind](
            registry, ActorRecord(registry.serials, body, definition, mould.spec)
        )
        actor.user_data = user_data
        try:
            try:
                quick.spawn(mould.native, body, ids, position, rotation, velocity, spin)
            except (TypeError, *REFUSALS):
                quick.discard(body)
                return None
            registry.serials += 1
            registry.actors.admit(actor)
            if kind != "static":
                registry.movers[actor] = None
            registry.actors_changed()
            ids.reverse()
            for part, spec, shares in mould.parts:
                enter_shape(actor, ids.pop(), part, spec, options["material"] if shares else None)
        except BaseException:
            scrap(registry, body, actor)
            raise
        return actor

    def _recipe(self, kind: ActorKind, options: dict[str, Any]) -> _Recipe | None:
        key: Any = (kind, *options.items())
        material = options.get("material")
        if type(material) is LiveMaterial:
            if material._registry is not self._registry or material._id == ENDED:
                return None
            material = material._record.definition
            key = (kind, *{**options, "material": id(material)}.items())
        elif material is not None:
            key += (id(material),)  # one that was not given is told by its identity
        try:
            recipe: _Recipe | None = self._shelf.get(key)
        except TypeError:  # such as for a list of tags, which may change
            recipe = key = None
        if recipe is None:
            others = [value for value in options.values() if not isinstance(value, _UNCHANGING)]
            if any(isinstance(value, Iterator) for value in others):
                return None  # it can be read only once, and the usual way may yet need it
            actor, [shared] = definition_from_call(
                self._registry, kind, (_ANY_GEOMETRY,), options.copy()
            )
            if actor.sleeping:
                return None
            recipe = _Recipe(actor._with("shapes", ()), actor.shapes[0], bool(shared), material)
            if key is not None and not others:
                self._keep(key, recipe)
        return recipe

    def _mould(self, recipe: _Recipe, given: Any) -> _Mould | None:
        if len(given) == 1 and type(given[0]) in (list, tuple):
            given = tuple(given[0])
        # A ShapeDef has no hash.
        key = id(recipe), tuple(map(id, given)) if given and type(given[0]) is ShapeDef else given
        try:
            mould: _Mould | None = self._shelf.get(key)
        except TypeError:
            return self._new_mould(recipe, given)
        if mould is None and (mould := self._new_mould(recipe, given)):
            self._keep(key, mould)
        return mould

    def _new_mould(self, recipe: _Recipe, given: Sequence[Any]) -> _Mould | None:
        space, lane = self._sim.space, self._sim.lane
        factor, shapes, parts, in_meters = 1 / space.units_per_meter, [], [], []
        for shape in given:
            if is_bare := isinstance(shape, Geometry):
                shape = recipe.shape._with("geometry", shape)
            # A mesh's file may change, and tiles are many shapes to a driver.
            if type(shape) is not ShapeDef or type(shape.geometry) in (Mesh, Tiles):
                return None
            spec = shape_spec(space, shape)
            shapes.append(shape)
            parts.append((shape, spec, is_bare and recipe.shares))
            in_meters.append(spec if factor == 1 else scaled_shape(spec, factor, space))
        body = body_spec(space, recipe.actor, shapes)
        assert lane is not None
        native = lane.mould(body if factor == 1 else scaled(body, factor), in_meters)
        return _Mould(body, shapes, parts, native, (recipe, given))

    def _keep(self, key: Any, made: object) -> None:
        if len(self._shelf) >= _MOST_KEPT:
            self._shelf.clear()
        self._shelf[key] = made
