"""Live actors. A change of kind swaps the handle's class, so it has just the methods that apply."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from physplug.api.actor import Actor, DynamicActor, MovableActor
from physplug.api.documentation import documented
from physplug.api.events import Contact
from physplug.api.shape import ShapeOptions
from physplug.api.types import RotationLike, VectorLike
from physplug.api.world import AnyWorld
from physplug.driver.specs import BodySpec, BodyState
from physplug.geometry.mass_sums import MassSum
from physplug.model.actors import ActorDef, ActorKind, ShapeDef
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import AnyGeometry, Tiles
from physplug.runtime.handles import (
    ENDED,
    LiveNamed,
    as_actor,
    definition_field,
    known_options,
    own,
)
from physplug.runtime.materials import chosen_material
from physplug.runtime.objects.discarding import discarded, scrap_shape
from physplug.runtime.objects.shapes import SHAPE_CLASSES, LiveShape, add_shape, enter_shape, facing
from physplug.runtime.state.interrupts import REFUSALS
from physplug.runtime.state.journal import whole
from physplug.runtime.state.records import (
    FEW_SHAPES,
    ActorRecord,
    body_spec,
    label,
    mass_sum,
    shape_spec,
)
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.scenes import actor_now


@documented
class LiveActor(LiveNamed[ActorRecord], Actor[Any, Any, Any]):
    __slots__ = ("_avatar", "_joints", "_mass_sum", "_shapes")

    _NOUN = "actor"
    _avatar: Any

    enabled = definition_field("enabled")

    def _adopt(self, record: ActorRecord) -> None:
        self._record, self._id = record, record.id
        self._shapes: dict[LiveShape, None] = {}
        self._mass_sum: MassSum | None = None
        self._joints: dict[Any, None] = {}
        if type(self) is not ACTOR_CLASSES[record.spec.kind]:
            self.__class__ = ACTOR_CLASSES[record.spec.kind]

    @property
    def world(self) -> AnyWorld:
        return self._registry.world

    @property
    def kind(self) -> ActorKind:
        return self._record.spec.kind

    @property
    def position(self) -> Any:
        if self._id == ENDED:
            raise self._destroyed()
        sim = self._sim
        if sim.quick is not None:
            return sim.quick.position(self._id) or sim.blew_up(self)
        return sim.space.sane_vector(sim.driver.pose(self._id)[0]) or sim.blew_up(self)

    @property
    def rotation(self) -> Any:
        if self._id == ENDED:
            raise self._destroyed()
        sim = self._sim
        if sim.quick is not None:
            rotation = sim.quick.rotation(self._id)
        else:
            rotation = sim.space.sane_rotation(sim.driver.pose(self._id)[1])
        return sim.blew_up(self) if rotation is None else rotation

    @property
    def velocity(self) -> Any:
        if self._id == ENDED:
            raise self._destroyed()
        sim = self._sim
        if sim.quick is not None:
            return sim.quick.velocity(self._id) or sim.blew_up(self)
        return sim.space.sane_vector(sim.driver.velocity(self._id)[0]) or sim.blew_up(self)

    @property
    def angular_velocity(self) -> Any:
        if self._id == ENDED:
            raise self._destroyed()
        sim = self._sim
        if sim.quick is not None:
            spin = sim.quick.angular_velocity(self._id)
        else:
            spin = sim.space.sane_angular(sim.driver.velocity(self._id)[1])
        return sim.blew_up(self) if spin is None else spin

    def _pose(self) -> tuple[Any, Any]:
        sim = self._sim
        if sim.quick is not None:
            return self.position, self.rotation
        position, rotation = sim.driver.pose(self._live().id)
        pose = sim.space.sane_vector(position), sim.space.sane_rotation(rotation)
        return sim.blew_up(self) if pose[0] is None or pose[1] is None else pose

    def _center(self) -> Any:
        return self._sim.space.to_world(self._pose(), self._record.spec.center)

    @property
    def interpolated_pose(self) -> tuple[Any, Any]:
        return self._registry.interpolation.pose(self, *self._pose())

    @property
    def mass(self) -> float:
        return self._live().spec.mass

    @property
    def sleeping(self) -> bool:
        if self._id == ENDED:
            raise self._destroyed()
        return bool(self._sim.driver.is_sleeping(self._id))

    @property
    def shapes(self) -> Sequence[Any]:
        self._live()
        return tuple(self._shapes)

    @property
    def joints(self) -> Sequence[Any]:
        self._live()
        return tuple(self._joints)

    @property
    def contacts(self) -> Sequence[Contact[Any, Any, Any]]:
        self._live()
        return self._registry.contacts.present(self)

    @property
    def touching(self) -> Sequence[LiveActor]:
        self._live()
        return self._registry.contacts.touching(self)

    @property
    def description(self) -> ActorDef:
        state = BodyState(*self._pose(), self.velocity, self.angular_velocity, self.sleeping)
        return actor_now(self._record.definition, self._shape_definitions(), state)

    @property
    def native(self) -> Any:
        return self._sim.driver.native("body", self._live().id)

    def _shape_definitions(self) -> list[ShapeDef]:
        return [shape._record.definition for shape in self._shapes]

    def _spec_with(
        self, definition: ActorDef, gone: LiveShape | None = None, new: ShapeDef | None = None
    ) -> BodySpec[Any, Any]:
        """What it would be with this definition, and with a shape removed, added or replaced."""
        space = self._sim.space
        if definition.kind != "dynamic":
            return body_spec(space, definition, ())
        if len(self._shapes) - (gone is not None) + (new is not None) <= FEW_SHAPES:
            shapes = [new if each is gone else each._record.definition for each in self._shapes]
            shapes.append(new if gone is None else None)
            return body_spec(space, definition, [each for each in shapes if each is not None])
        total = self._mass_sum or mass_sum(space, self._shape_definitions())
        if self.kind == "dynamic":
            self._mass_sum = total
        if gone is not None:
            total = total.plus(space.mass_sum(gone._record.definition), -1)
        if new is not None:
            total = total.plus(space.mass_sum(new))
        return body_spec(space, definition, total)

    def _count_mass(self, shape: ShapeDef, sign: int) -> None:
        if self._mass_sum is not None:
            self._mass_sum = self._mass_sum.plus(self._sim.space.mass_sum(shape), sign)

    def _keep(self) -> None:
        """Before the driver changes its body or its shapes."""
        self._sim.journal.keep_body(self._sim.driver, self._id)
        self._sim.journal.keep_handle(self)

    def create_shape(self, geometry: AnyGeometry | ShapeDef, **options: Any) -> Any:
        sim = self._editing()
        definition = geometry if isinstance(geometry, ShapeDef) else ShapeDef(geometry)
        user_data = shared = None
        if options:
            known_options(options, ShapeOptions.__optional_keys__, "create_shape")
            options.setdefault("material", definition.material)
            user_data = options.pop("user_data", None)
            if "one_way" in options:
                options["one_way"] = facing(sim, options["one_way"], self.rotation)
            material, shared = chosen_material(self._registry, options)
            definition = definition.replace(material=material, **options)
        spec = shape_spec(sim.space, definition)
        sim.requirements.actor(self._record.definition, (definition,))
        is_scenery = self._record.spec.kind != "dynamic" and type(definition.geometry) is not Tiles
        if is_scenery and sim.quick is not None and not sim.journal.open:
            id_ = self._registry.shapes.next_id()
            try:
                sim.driver.add_shape(id_, self._id, spec)
                self._registry.actors_changed()
                shape = enter_shape(self, id_, definition, spec, shared)
            except REFUSALS:
                raise
            except BaseException:
                scrap_shape(self, id_)
                raise
        else:
            shape = self._add_shape(definition, spec, shared)
        shape.user_data = user_data
        return shape

    @whole
    def _add_shape(self, definition: ShapeDef, spec: Any, shared: Any) -> LiveShape:
        body = self._spec_with(self._record.definition, new=definition)
        self._keep()
        shape = add_shape(self, definition, spec, shared)
        try:
            self._take_spec(body)
        except REFUSALS:
            shape._end()
            raise
        return shape

    def to_world(self, local_point: VectorLike) -> Any:
        space = self._sim.space
        return space.to_world(self._pose(), space.vector(local_point, "local_point"))

    def to_local(self, world_point: VectorLike) -> Any:
        space = self._sim.space
        return space.to_local(self._pose(), space.vector(world_point, "world_point"))

    def velocity_at(self, world_point: VectorLike) -> Any:
        space = self._sim.space
        arm = space.vector(world_point, "world_point") - self._center()
        return self.velocity + space.spin(self.angular_velocity, arm)

    @whole
    def change_kind(self, kind: ActorKind) -> Any:
        self._change(kind=kind)
        self.__class__ = ACTOR_CLASSES[kind]
        for shape in self._shapes:
            shape.__class__ = SHAPE_CLASSES[kind]
        return self

    @whole
    def _change(self, **changes: Any) -> None:
        sim = self._editing()
        definition = self._record.definition.replace(**changes)
        sim.requirements.actor(definition, ())
        spec = self._spec_with(definition)
        self._keep()
        self._take_spec(spec)
        self._record = replace(self._record, definition=definition)

    def _take_spec(self, spec: BodySpec[Any, Any]) -> None:
        sim, old = self._sim, self._record.spec
        if spec is old or spec == old:
            return
        sim.driver.update_body(self._id, spec)
        self._record = replace(self._record, spec=spec)
        self._registry.actors_changed()
        if spec.kind != old.kind:
            self._mass_sum = None
            self._registry.note_kind(self)
            for shape in self._shapes:
                for id_ in shape._ids:
                    self._registry.shapes.note(id_)
        if spec.kind != "dynamic" or not spec.enabled:
            self._registry.forces.forget(self._id, sim.journal)
        if (spec.mass, spec.center, spec.inertia) != (old.mass, old.center, old.inertia):
            for joint in self._joints:
                joint._masses_changed()

    def destroy(self) -> None:
        if not discarded(self):
            self._destroy()

    @whole
    def _destroy(self) -> None:
        sim = self._editing()
        self._keep()
        if self._registry.zones:
            for zone in self._registry.zones.having("follow", self._id):
                zone.follow = None
        # Newest first, which is at the head of most engines' lists.
        for joint in list(reversed(self._joints)):
            if joint.alive:
                joint.destroy()
        for shape in list(reversed(self._shapes)):
            shape._end()
        sim.driver.remove_body(self._id)
        self._registry.forces.forget(self._id, sim.journal)
        self._registry.movers.pop(self, None)
        self._registry.avatars.pop(self._id, None)
        self._registry.actors.release(self._id)
        self._registry.actors_changed()
        self._id = ENDED

    def _label(self) -> str:
        named = self.name or not self.alive
        return label(
            "actor", self.name, None if named else list(self._registry.actors).index(self._id)
        )

    def _title(self) -> str:
        return f"{self.kind} actor"


@documented
class LiveMovableActor(LiveActor, MovableActor[Any, Any, Any]):
    __slots__ = ()

    def _teleport(self, position: Any, rotation: Any) -> None:
        sim = self._editing()
        self._registry.interpolation.rows.pop(self, None)
        sim.teleports += 1
        sim.write(sim.driver.set_pose, self._id, position, rotation)

    def _set_position(self, position: VectorLike) -> None:
        self._teleport(self._sim.space.vector(position, "position"), self.rotation)

    def _set_rotation(self, rotation: RotationLike) -> None:
        space = self._sim.space
        self._teleport(self.position, space.rotation(rotation, "rotation"))

    def _set_velocity(self, velocity: VectorLike) -> None:
        sim, body = self._sim, self._id
        if sim.quick is not None and not (
            body == ENDED or sim.locked or sim.journal.open or body in self._registry.avatars
        ):
            try:
                sim.quick.set_velocity(body, velocity)
                return
            except TypeError:
                pass  # the checks below say why
        self._editing()
        velocity = sim.space.vector(velocity, "velocity")
        if self._id in self._registry.avatars:
            self._avatar._set_velocity(velocity)
        else:
            sim.set_velocity(self._id, velocity, self.angular_velocity)

    def _set_angular_velocity(self, angular_velocity: RotationLike) -> None:
        sim = self._editing()
        spin = sim.space.angular(angular_velocity, "angular_velocity")
        sim.set_velocity(self._id, self.velocity, spin)

    # The getters are reused as they are, since a call through super() would slow every read.
    position: Any = vars(LiveActor)["position"].setter(_set_position)
    rotation: Any = vars(LiveActor)["rotation"].setter(_set_rotation)
    velocity: Any = vars(LiveActor)["velocity"].setter(_set_velocity)
    angular_velocity: Any = vars(LiveActor)["angular_velocity"].setter(_set_angular_velocity)


@documented
class LiveDynamicActor(LiveMovableActor, DynamicActor[Any, Any, Any]):
    __slots__ = ()

    can_sleep = definition_field("can_sleep")
    linear_damping = definition_field("linear_damping")
    angular_damping = definition_field("angular_damping")
    gravity_scale = definition_field("gravity_scale")
    fixed_rotation = definition_field("fixed_rotation", "_fix_rotation")
    bullet = definition_field("bullet")

    @whole
    def _fix_rotation(self, fixed_rotation: bool) -> None:
        self._change(fixed_rotation=fixed_rotation)
        if fixed_rotation:
            self.angular_velocity = self._sim.space.still

    def _set_mass(self, mass: float) -> None:
        given = self._live().definition
        inertia: Any = given.inertia
        if inertia is not None:
            ratio = (given.replace(mass=mass).mass or self.mass) / self.mass
            inertia = (
                inertia * ratio if isinstance(inertia, float) else [i * ratio for i in inertia]
            )
        self._change(mass=mass, inertia=inertia)

    def _set_sleeping(self, sleeping: bool) -> None:
        sim = self._editing()
        if sleeping:
            sim.requirements.feature("sleep", label("actor", self.name))
            if not (sim.settings.sleep and self.can_sleep):
                raise InvalidValueError(f"Sleep is turned off for {self._label()} or its world.")
        if self.enabled:
            sim.write(sim.driver.set_sleeping, self._id, bool(sleeping))

    mass: Any = vars(LiveActor)["mass"].setter(_set_mass)
    sleeping: Any = vars(LiveActor)["sleeping"].setter(_set_sleeping)

    @property
    def center_of_mass(self) -> Any:
        return self._live().spec.center

    @property
    def inertia(self) -> Any:
        return self._live().spec.inertia

    def set_mass(
        self,
        mass: float | None = None,
        center_of_mass: VectorLike | None = None,
        inertia: float | Sequence[float] | None = None,
    ) -> None:
        self._change(mass=mass, center_of_mass=center_of_mass, inertia=inertia)

    def _moment(self, push: Any, point: VectorLike) -> Any:
        sim = self._sim
        space, pose = sim.space, sim.driver.pose(self._id)
        moment = space.moment(pose, self._record.spec.center, space.vector(point, "point"), push)
        return sim.blew_up(self) if moment is None else moment

    def add_force(self, force: VectorLike, point: VectorLike | None = None) -> None:
        sim = self._sim
        if sim.locked or self._id == ENDED:
            self._editing()
        force = sim.space.vector(force, "force")
        torque = sim.space.still if point is None else self._moment(force, point)
        if self._record.spec.enabled:
            self._registry.forces.added.singles.append((self._id, force, torque))

    def add_torque(self, torque: RotationLike) -> None:
        sim = self._editing()
        torque = sim.space.angular(torque, "torque")
        if self._record.spec.enabled:
            self._registry.forces.added.singles.append((self._id, sim.space.zero, torque))

    def add_impulse(self, impulse: VectorLike, point: VectorLike | None = None) -> None:
        sim = self._sim
        if sim.quick is not None and not (self._id == ENDED or sim.locked or sim.journal.open):
            try:
                if self._record.spec.enabled:
                    sim.quick.add_impulse(self._id, impulse, point)
                    return
            except TypeError:
                pass  # the checks below say why
        self._editing()
        impulse = sim.space.vector(impulse, "impulse")
        angular = sim.space.still if point is None else self._moment(impulse, point)
        if self._record.spec.enabled:
            sim.apply_impulse(self._id, impulse, angular)

    def add_angular_impulse(self, impulse: RotationLike) -> None:
        sim = self._editing()
        impulse = sim.space.angular(impulse, "impulse")
        if self._record.spec.enabled:
            sim.apply_impulse(self._id, sim.space.zero, impulse)


ACTOR_CLASSES: dict[str, type[LiveActor]] = {
    "static": LiveActor,
    "movable": LiveMovableActor,
    "dynamic": LiveDynamicActor,
}
ACTOR_TYPES = frozenset(ACTOR_CLASSES.values())
"""A look in here is quicker than `isinstance` with an abstract class."""


def shapes_of(registry: Registry, given: Any, what: str) -> list[LiveShape]:
    """An argument that is a shape, or an actor for all of its own."""
    if isinstance(given, LiveShape):
        return [own(registry, given, LiveShape, what)]
    if not isinstance(as_actor(given), LiveActor):
        raise InvalidValueError(f"{what} must be a shape or an actor, not {given!r:.60}.")
    return list(own(registry, given, LiveActor, what)._shapes)


class _WrongKind(InvalidValueError, AttributeError):
    """Also an AttributeError, so that `hasattr` tells the kinds apart."""


def _explain_refusals(name: str, needed: str) -> None:
    """Python's own message would name only a class of ours. `__getattr__` would slow all reads."""

    def refuse(actor: LiveActor, *value: object) -> None:
        raise _WrongKind(
            f"{'Setting ' * len(value)}{name} needs a {needed} actor, and {actor._label()} is "
            f"{actor.kind}. change_kind({needed!r}) makes it one."
        )

    getter = vars(LiveActor).get(name) or property(refuse, doc=f"Needs a {needed} actor.")
    setattr(LiveActor, name, property(getter.fget, refuse, doc=getter.__doc__))


for _kind in ("movable", "dynamic"):
    for _name in vars(ACTOR_CLASSES[_kind]):
        if not _name.startswith("_"):
            _explain_refusals(_name, _kind)
