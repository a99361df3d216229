"""The live world. It only delegates."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from physplug.api.actor import Actor, DynamicActor, MovableActor
from physplug.api.documentation import documented
from physplug.api.events import Event, Selector
from physplug.api.handle import Subscription
from physplug.api.results import Snapshot
from physplug.api.types import ArrayLike, VectorLike
from physplug.api.world import AnyWorld
from physplug.discovery.registry import ready_backend
from physplug.discovery.renderer import renderer
from physplug.driver.backend import FEATURES, Backend
from physplug.model import checks
from physplug.model.actors import ActorDef
from physplug.model.avatars import AvatarDef
from physplug.model.errors import InvalidValueError, StateError
from physplug.model.geometry import Capsule
from physplug.model.joints import AnyJoint
from physplug.model.materials import ALL_CATEGORIES, MaterialDef
from physplug.model.scene import Scene
from physplug.runtime import (
    additions,
    arrays,
    avatars,
    creation,
    loading,
    materials,
    pickling,
    recovery,
    snapshots,
    stepping,
)
from physplug.runtime.affectors import active
from physplug.runtime.core import Core
from physplug.runtime.events import Hook
from physplug.runtime.handles import setting
from physplug.runtime.objects import joints, lookup, zones
from physplug.runtime.state import drivers, scenes
from physplug.runtime.state.journal import whole
from physplug.runtime.state.requirements import Requirements

MAX_THREADS = 256


_settings = attrgetter("_sim.settings")


def _clock_setting(name: str, check: Callable[[Any, str], float]) -> Any:
    def write(world: LiveWorld, value: Any) -> None:
        setattr(world._sim.clock, name, check(value, name))

    return property(attrgetter(f"_sim.clock.{name}"), write)


@documented
class LiveWorld(AnyWorld):
    __slots__ = ("__weakref__", "_core", "_queries", "_registry", "_sim")

    substeps = setting("substeps", _settings, "_configure")
    iterations = setting("iterations", _settings, "_configure")
    sleep = setting("sleep", _settings, "_configure")
    time_scale = _clock_setting("time_scale", checks.non_negative)
    max_elapsed = _clock_setting("max_elapsed", checks.positive)

    def __init__(
        self,
        backend: Backend,
        settings: Scene[Any],
        threads: int,
        requirements: Requirements | None = None,
    ) -> None:
        """Without a driver, until something is installed."""
        threads = checks.integer(threads, "threads", 1, MAX_THREADS)
        core = self._core = Core(self, backend, settings, threads, requirements)
        self._sim, self._registry, self._queries = core.sim, core.registry, core.queries
        core.sim.journal.undo = partial(recovery.undo, core)

    @whole
    def _configure(self, threads: int | None = None, **changes: Any) -> None:
        sim = self._sim
        sim.require_unlocked()
        settings, threads = sim.settings.replace(**changes), threads or sim.threads
        spec = drivers.world_spec(sim.backend, settings, threads)
        sim.journal.keep(sim, "settings")
        sim.journal.keep(sim, "threads")
        if changes.keys() != {"gravity"}:
            recovery.keep_all(self._core)  # a driver may move everything to a new engine
        sim.driver.configure(spec)
        sim.settings, sim.threads = settings, threads

    @property
    def gravity(self) -> Any:
        return self._sim.settings.gravity

    @gravity.setter
    @whole
    def gravity(self, gravity: VectorLike) -> None:
        gravity = self._sim.space.vector(gravity, "gravity")
        if gravity != self.gravity:
            self._configure(gravity=gravity)
            for actor in self._registry.columns().actors:
                if actor.sleeping:
                    self._sim.write(self._sim.driver.set_sleeping, actor._id, False)

    @property
    def restitution_threshold(self) -> float:
        return drivers.restitution_threshold(self._sim.settings)

    @restitution_threshold.setter
    def restitution_threshold(self, threshold: float) -> None:
        self._configure(restitution_threshold=threshold)

    @property
    def threads(self) -> int:
        return self._sim.threads

    @threads.setter
    def threads(self, threads: int) -> None:
        self._configure(threads=checks.integer(threads, "threads", 1, MAX_THREADS))

    @property
    def record_events(self) -> bool:
        return self._core.events.recording

    @record_events.setter
    @whole
    def record_events(self, record: bool) -> None:
        core = self._core
        core.sim.require_unlocked()
        if record:
            core.sim.requirements.feature("contact_events")
        core.sim.journal.keep(core.events, "recording")
        core.events.recording = bool(record)
        core.contacts.refresh(None)

    @property
    def backend(self) -> str:
        return self._sim.backend.name

    @property
    def dimensions(self) -> int:
        return self._sim.space.dimensions

    @property
    def time_step(self) -> float:
        return self._sim.clock.time_step

    @property
    def time(self) -> float:
        return self._sim.clock.time

    @property
    def steps(self) -> int:
        return self._sim.clock.steps

    @property
    def units_per_meter(self) -> float:
        return self._sim.space.units_per_meter

    @property
    def properties(self) -> Mapping[str, Any]:
        return MappingProxyType(dict(self._sim.settings.properties))

    @property
    def native(self) -> Any:
        return self._sim.driver.native("world", 0)

    def supports(self, feature: str) -> bool:
        checks.choice(feature, list(FEATURES), "feature")
        return self._sim.backend.supports(feature, self.dimensions)

    @whole
    def create_material(self, **values: Any) -> Any:
        return materials.create_material(self._registry, MaterialDef().replace(**values))

    @whole
    def _create(self, kind: Any, shapes: Any, options: dict[str, Any], **fixed: Any) -> Any:
        blueprint = creation.blueprint_from_call(self._registry, kind, shapes, options, **fixed)
        return creation.build(self._registry, blueprint)

    def create_static_actor(self, *shapes: Any, **options: Any) -> Any:
        actor = self._core.spawner.spawn("static", shapes, options)
        return actor or self._create("static", shapes, options)

    def create_movable_actor(self, *shapes: Any, **options: Any) -> Any:
        actor = self._core.spawner.spawn("movable", shapes, options)
        return actor or self._create("movable", shapes, options)

    def create_dynamic_actor(self, *shapes: Any, **options: Any) -> Any:
        actor = self._core.spawner.spawn("dynamic", shapes, options)
        return actor or self._create("dynamic", shapes, options)

    @whole
    def create_dynamic_actors(
        self,
        *shapes: Any,
        positions: ArrayLike,
        rotations: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        angular_velocities: ArrayLike | None = None,
        **options: Any,
    ) -> list[Any]:
        blueprint = creation.blueprint_from_call(self._registry, "dynamic", shapes, options)
        columns = (positions, rotations, velocities, angular_velocities)
        states = arrays.start_states(self._sim.space, blueprint.state, columns)
        return creation.build_many(self._registry, blueprint, states)

    @whole
    def create_actor(self, description: ActorDef) -> Any:
        return creation.build(self._registry, creation.blueprint_of(self._registry, description))

    @whole
    def add_scene(
        self, scene: Scene[Any], *, position: Any = None, rotation: Any = None, prefix: str = ""
    ) -> list[Any]:
        return additions.add_scene(self._core, scene, position, rotation, prefix)

    @whole
    def create_joint(self, joint: AnyJoint, first: Any, second: Any = None, **options: Any) -> Any:
        return joints.create_joint(self._registry, joint, first, second, options)

    @whole
    def create_zone(
        self,
        *regions: Any,
        position: VectorLike | None = None,
        velocity: VectorLike | None = None,
        follow: Any = None,
        **options: Any,
    ) -> Any:
        return zones.create_zone(
            self._registry, regions, follow, options, position=position, velocity=velocity
        )

    @whole
    def add_affector(self, affector: Any, *, zone: Any = None, mask: int = ALL_CATEGORIES) -> Any:
        return active.add_affector(self._registry, affector, zone, mask)

    def create_avatar(
        self, shape: Any = None, settings: AvatarDef | None = None, **options: Any
    ) -> Any:
        for name in options.keys() & AvatarDef.__struct_fields__:
            raise InvalidValueError(f"{name} is a setting: pass settings=AvatarDef({name}=...).")
        shape = shape or Capsule(0.3 * self.units_per_meter, 1.8 * self.units_per_meter)
        return self._create("dynamic", [shape], options, avatar=settings or AvatarDef())._avatar

    @property
    def actors(self) -> Sequence[Any]:
        return self._registry.roster()[0]

    @property
    def joints(self) -> Sequence[Any]:
        return tuple(self._registry.joints.values())

    @property
    def zones(self) -> Sequence[Any]:
        return tuple(self._registry.zones.values())

    @property
    def affectors(self) -> Sequence[Any]:
        return tuple(self._registry.affectors.values())

    @property
    def avatars(self) -> Sequence[Any]:
        return tuple(self._registry.avatars.values())

    def actor(self, name: str, kind: Any = Actor) -> Any:
        if kind not in (Actor, MovableActor, DynamicActor):
            raise InvalidValueError(
                f"kind must be Actor, MovableActor or DynamicActor, not {kind!r}."
            )
        actor = lookup.only_one(self._registry.actors, name, "actor")
        if not isinstance(actor, kind):
            raise InvalidValueError(f"The actor {name!r} is {actor.kind}, so no {kind.__name__}.")
        return actor

    def actors_named(self, name: str) -> list[Any]:
        return self.find_actors(name=name)

    def shape(self, name: str) -> Any:
        return lookup.only_one(self._registry.shapes, name, "shape")

    def joint(self, name: str) -> Any:
        return lookup.only_one(self._registry.joints, name, "joint")

    def material(self, name: str) -> Any:
        named = self._registry.named_materials
        found = named.get(name, ()) if isinstance(name, str) else ()
        return lookup.the_one(found, (each[0] for each in named.values()), name, "material")

    def zone(self, name: str) -> Any:
        return lookup.only_one(self._registry.zones, name, "zone")

    def avatar(self, name: str) -> Any:
        avatars = self._registry.avatars
        found = [each for each in lookup.named(self._registry.actors, name) if each._id in avatars]
        actors = (each._actor for each in avatars.values())
        return lookup.the_one(found, actors, name, "avatar")._avatar

    def find_actors(self, **wanted: Any) -> list[Any]:
        return lookup.matching(self._registry.actors, wanted)

    def find_shapes(self, **wanted: Any) -> list[Any]:
        return lookup.matching(self._registry.shapes, wanted)

    def find_joints(self, **wanted: Any) -> list[Any]:
        return lookup.matching(self._registry.joints, wanted)

    step = stepping.step

    def run(self, *, seconds: float | None = None, steps: int | None = None) -> None:
        stepping.run(self._core, seconds, steps)

    def before_step(self, hook: Callable[[Any], object]) -> Subscription:
        return Hook(hook, self._core.events.before)

    def after_step(self, hook: Callable[[Any], object]) -> Subscription:
        return Hook(hook, self._core.events.after)

    def on(
        self,
        event: type[Any],
        handler: Callable[[Any], object],
        first: Selector = None,
        second: Selector = None,
    ) -> Subscription:
        return self._core.events.subscribe(event, handler, first, second)

    @property
    def events(self) -> Sequence[Event]:
        if not self.record_events:
            raise StateError(
                "Events are kept only on request: set world.record_events = True before stepping."
            )
        return tuple(self._core.events.recorded)

    @property
    def contacts(self) -> Sequence[Any]:
        return self._core.contacts.present(None)

    def contact_points(self, first: Any, second: Any) -> list[Any]:
        return self._core.contacts.points(first, second)

    @property
    def top_speeds(self) -> tuple[float, float]:
        speeds = self._sim.driver.top_speeds()
        if speeds is not None and speeds[0] + speeds[1] < checks.LARGEST:
            return speeds
        return arrays.top_speeds(self._registry)

    def state(self, actors: Sequence[Any] | None = None, *, interpolated: bool = False) -> Any:
        return arrays.read_state(self._registry, actors, interpolated)

    @whole
    def set_state(
        self,
        actors: Sequence[Any] | None = None,
        *,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        angular_velocities: ArrayLike | None = None,
    ) -> None:
        arrays.write_state(
            self._registry, actors, (positions, rotations, velocities, angular_velocities)
        )
        if velocities is not None:
            avatars.note_set_velocities(self._registry, actors)

    def add_forces(
        self,
        forces: ArrayLike | None = None,
        torques: ArrayLike | None = None,
        *,
        actors: Sequence[Any] | None = None,
    ) -> None:
        arrays.add_forces(self._registry, actors, forces, torques)

    def ray_cast(
        self, start: VectorLike, end: VectorLike, *, mask: int = ALL_CATEGORIES, **options: Any
    ) -> Any:
        return self._queries.ray(start, end, mask, options)

    def ray_cast_all(self, start: VectorLike, end: VectorLike, **options: Any) -> list[Any]:
        return self._queries.ray_hits(start, end, options)

    def ray_cast_many(self, starts: ArrayLike, ends: ArrayLike, **options: Any) -> Any:
        return self._queries.rays(starts, ends, options)

    def shape_cast(
        self,
        geometry: Any,
        start: VectorLike,
        end: VectorLike,
        rotation: Any = None,
        **options: Any,
    ) -> Any:
        return self._queries.cast(geometry, start, end, rotation, options)

    def nearest(self, point: VectorLike, max_distance: float | None = None, **options: Any) -> Any:
        return self._queries.nearest(point, max_distance, options)

    def distance(self, first: Any, second: Any) -> Any:
        return self._queries.distance(first, second)

    def shapes_at(self, point: VectorLike, **options: Any) -> list[Any]:
        return self._queries.at(point, options)

    def shapes_in_box(self, lower: VectorLike, upper: VectorLike, **options: Any) -> list[Any]:
        return self._queries.in_box(lower, upper, options)

    def shapes_overlapping(
        self, geometry: Any, position: Any = None, rotation: Any = None, **options: Any
    ) -> list[Any]:
        return self._queries.overlapping(geometry, position, rotation, options)

    def to_scene(self) -> Scene[Any]:
        contents = snapshots.contents_now(self._core)
        snapshots.warn_of_own_affectors(snapshots.classes_of(contents).values())
        return scenes.scene_of(contents, self._sim.space, self.time)

    def snapshot(self) -> Snapshot:
        return snapshots.WorldSnapshot.of(self._core)

    def restore(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, snapshots.WorldSnapshot):
            raise InvalidValueError(f"restore takes a Snapshot, not {snapshot!r:.60}.")
        loading.restore(self._core, snapshot)

    def switch_backend(self, backend: str) -> None:
        if backend != self.backend:
            loading.switch_backend(self._core, ready_backend(backend)[0])

    def draw(self, surface: Any, **options: Any) -> Any:
        return renderer().draw(self, surface, **options)

    def _repr_html_(self) -> str:
        return renderer().notebook_html(self)

    def __repr__(self) -> str:
        counts = f"{len(self._registry.actors)} actors, {len(self._registry.joints)} joints"
        return f"<{self.dimensions}D world on {self.backend}: {counts}, at {self.time:g} s>"

    def __reduce__(self) -> tuple[Any, ...]:
        packed = snapshots.WorldSnapshot.of(self._core).packed()
        return _unpickled, (packed, self.threads), pickling.attachments(self._core)

    def __setstate__(self, attachments: dict[str, Any]) -> None:
        pickling.attach(self._core, attachments)

    def __copy__(self) -> LiveWorld:
        raise InvalidValueError("A world has no shallow copy; use copy.deepcopy.")


def _unpickled(packed: bytes, threads: int) -> LiveWorld:
    snapshot = snapshots.unpacked(packed)
    world = LiveWorld(ready_backend(snapshot.backend)[0], snapshot.contents.settings, threads)
    loading.restore(world._core, snapshot, awaiting_affectors=True)
    return world
