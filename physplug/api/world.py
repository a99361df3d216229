"""The world."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeAlias, TypedDict, TypeVar, Unpack, overload

from physplug.api.actor import (
    Actor,
    ActorOptions,
    DynamicActor,
    DynamicOptions,
    MovableActor,
    MovableOptions,
)
from physplug.api.affector import ActiveAffector, Affector, Zone
from physplug.api.avatar import Avatar
from physplug.api.events import Contact, ContactPoint, Event, EventType, Selector
from physplug.api.handle import NameOptions, Subscription
from physplug.api.joint import Joint
from physplug.api.results import Gap, Nearest, RayHit, RayHits, Snapshot, State, StepReport
from physplug.api.shape import Material, Shape
from physplug.api.types import NO_SLOTS, A, ArrayLike, R, RotationLike, V, VectorLike
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import AnyAffector, Region
from physplug.model.avatars import AvatarDef
from physplug.model.geometry import AnyGeometry
from physplug.model.joints import AnyJoint
from physplug.model.materials import ALL_CATEGORIES
from physplug.model.scene import Scene
from physplug.model.vectors import Quaternion, Vec3

ShapeLike: TypeAlias = AnyGeometry | ShapeDef

# Not `type[...]`, for which a type checker wants a class that is not abstract.
_T = TypeVar("_T")
_Kind: TypeAlias = Callable[..., _T]


class QueryOptions(TypedDict, total=False):
    """Which shapes a query sees."""

    mask: int
    """Only shapes of these categories."""
    sensors: bool
    """Whether sensors count. By default they do not."""
    ignore: Actor[Any, Any, Any] | Avatar[Any, Any, Any] | Iterable[Actor[Any, Any, Any]]
    """Actors whose shapes do not count."""


class SearchOptions(TypedDict, total=False):
    """What a search asks for. All that is given must match."""

    name: str
    """Its exact name."""
    tag: str
    """One of its tags."""
    properties: Mapping[str, object]
    """Custom properties that must be equal. A value of None asks only that it is there."""


class World(ABC, Generic[V, R, A]):
    """Actors and joints on one engine. It can be pickled and deep-copied with its handles.

    Units are SI. With `units_per_meter`, read that unit wherever one has a metre in it.
    """

    __slots__ = NO_SLOTS

    substeps: int | None
    """How many parts the engine splits a step into. None leaves it to the backend."""
    iterations: int | None
    """The solver's passes in each part. None leaves it to the backend."""
    restitution_threshold: float
    """In m/s. Slower approaches do not bounce."""
    sleep: bool
    """Whether actors at rest may fall asleep."""
    threads: int
    """An engine that has only one warns of more."""
    time_scale: float
    """Multiplies `elapsed`: 0.5 is slow motion, and 0 a pause."""
    max_elapsed: float
    """The most seconds that one `step(elapsed=...)` catches up on."""
    record_events: bool
    """Whether `events` is kept. It costs time for every contact, so it is off by default."""

    @property
    @abstractmethod
    def gravity(self) -> V:
        """In m/s²."""

    @gravity.setter
    @abstractmethod
    def gravity(self, gravity: VectorLike) -> None: ...

    @property
    @abstractmethod
    def backend(self) -> str:
        """The backend's name."""

    @property
    @abstractmethod
    def dimensions(self) -> int:
        """2 or 3."""

    @property
    @abstractmethod
    def time_step(self) -> float:
        """The fixed timestep, in seconds."""

    @property
    @abstractmethod
    def time(self) -> float:
        """The seconds simulated."""

    @property
    @abstractmethod
    def steps(self) -> int:
        """How many have been taken."""

    @property
    @abstractmethod
    def units_per_meter(self) -> float:
        """How many units of length, such as pixels, make a metre."""

    @property
    @abstractmethod
    def properties(self) -> Mapping[str, Any]:
        """The scene's custom properties."""

    @property
    @abstractmethod
    def native(self) -> Any:
        """The engine's own world, in SI units. Restoring or switching backend may replace it."""

    @abstractmethod
    def supports(self, feature: str) -> bool:
        """Whether the backend has a feature, such as `gear_joint`."""

    # Creating

    @abstractmethod
    def create_material(
        self,
        *,
        density: float = 1.0,
        friction: float = 0.5,
        restitution: float = 0.0,
        name: str | None = None,
    ) -> Material:
        """A material for shapes to share. `density` is in kg/m², or in 3D kg/m³."""

    @abstractmethod
    def create_static_actor(
        self, *shapes: ShapeLike, **options: Unpack[ActorOptions]
    ) -> Actor[V, R, A]:
        """An actor that never moves."""

    @abstractmethod
    def create_movable_actor(
        self, *shapes: ShapeLike, **options: Unpack[MovableOptions]
    ) -> MovableActor[V, R, A]:
        """An actor that keeps the velocity it is given, whatever it meets."""

    @abstractmethod
    def create_dynamic_actor(
        self, *shapes: ShapeLike, **options: Unpack[DynamicOptions]
    ) -> DynamicActor[V, R, A]:
        """An actor that gravity, forces and contacts move."""

    @abstractmethod
    def create_dynamic_actors(
        self,
        *shapes: ShapeLike,
        positions: ArrayLike,
        rotations: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        angular_velocities: ArrayLike | None = None,
        **options: Unpack[DynamicOptions],
    ) -> list[DynamicActor[V, R, A]]:
        """Like actors, one for each row of `positions`."""

    @abstractmethod
    def create_actor(self, description: ActorDef) -> Actor[V, R, A]:
        """An actor as a scene, or another actor's `description`, has it."""

    @abstractmethod
    def add_scene(
        self,
        scene: Scene[V],
        *,
        position: VectorLike | None = None,
        rotation: RotationLike | None = None,
        prefix: str = "",
    ) -> list[Actor[V, R, A]]:
        """Add all that a scene holds, turned by `rotation` and moved to `position`, in m.

        `prefix` goes before every name. The world keeps its own settings. Returns the new actors.
        """

    @abstractmethod
    def create_joint(
        self,
        joint: AnyJoint,
        first: Actor[V, R, A] | Joint[V, R, A] | None,
        second: Actor[V, R, A] | Joint[V, R, A] | None = None,
        **options: Unpack[NameOptions],
    ) -> Joint[V, R, A]:
        """Join two actors. With one, the world is first. A `Gear` takes two joints."""

    @abstractmethod
    def create_zone(
        self,
        *regions: Region,
        position: VectorLike | None = None,
        velocity: VectorLike | None = None,
        follow: Actor[V, R, A] | None = None,
        **options: Unpack[NameOptions],
    ) -> Zone[V, R, A]:
        """Circles, spheres and boxes about `position`, which with `follow` counts from an actor."""

    @abstractmethod
    def add_affector(
        self,
        affector: Affector | AnyAffector,
        *,
        zone: Zone[V, R, A] | None = None,
        mask: int = ALL_CATEGORIES,
    ) -> ActiveAffector[V, R, A]:
        """Act on the dynamic actors in `zone`, or everywhere, that have a category in `mask`."""

    @abstractmethod
    def create_avatar(
        self,
        shape: ShapeLike | None = None,
        settings: AvatarDef | None = None,
        **options: Unpack[DynamicOptions],
    ) -> Avatar[V, R, A]:
        """An avatar and its actor, by default a capsule 1.8 m tall and 0.6 m wide."""

    # Finding. All come in creation order.

    @property
    @abstractmethod
    def actors(self) -> Sequence[Actor[V, R, A]]:
        """Its actors, in creation order."""

    @property
    @abstractmethod
    def joints(self) -> Sequence[Joint[V, R, A]]:
        """Its joints, in creation order."""

    @property
    @abstractmethod
    def zones(self) -> Sequence[Zone[V, R, A]]:
        """Its zones, in creation order."""

    @property
    @abstractmethod
    def affectors(self) -> Sequence[ActiveAffector[V, R, A]]:
        """Its affectors, in the order that they act."""

    @property
    @abstractmethod
    def avatars(self) -> Sequence[Avatar[V, R, A]]:
        """Its avatars, in creation order."""

    @overload
    def actor(
        self, name: str, kind: _Kind[DynamicActor[Any, Any, Any]]
    ) -> DynamicActor[V, R, A]: ...
    @overload
    def actor(
        self, name: str, kind: _Kind[MovableActor[Any, Any, Any]]
    ) -> MovableActor[V, R, A]: ...
    @overload
    def actor(self, name: str, kind: _Kind[Actor[Any, Any, Any]] = ...) -> Actor[V, R, A]: ...
    @abstractmethod
    def actor(self, name: str, kind: Any = Actor) -> Actor[V, R, A]:
        """The one actor of this name. `kind` is checked, and types the result."""

    @abstractmethod
    def actors_named(self, name: str) -> list[Actor[V, R, A]]:
        """All the actors of this name."""

    @abstractmethod
    def shape(self, name: str) -> Shape[V, R, A]:
        """The one shape of this name."""

    @abstractmethod
    def joint(self, name: str) -> Joint[V, R, A]:
        """The one joint of this name."""

    @abstractmethod
    def material(self, name: str) -> Material:
        """The one material of this name."""

    @abstractmethod
    def zone(self, name: str) -> Zone[V, R, A]:
        """The one zone of this name."""

    @abstractmethod
    def avatar(self, name: str) -> Avatar[V, R, A]:
        """The avatar whose actor has this name."""

    @abstractmethod
    def find_actors(self, **wanted: Unpack[SearchOptions]) -> list[Actor[V, R, A]]:
        """The actors of a name, a tag or custom properties."""

    @abstractmethod
    def find_shapes(self, **wanted: Unpack[SearchOptions]) -> list[Shape[V, R, A]]:
        """The shapes of a name, a tag or custom properties."""

    @abstractmethod
    def find_joints(self, **wanted: Unpack[SearchOptions]) -> list[Joint[V, R, A]]:
        """The joints of a name, a tag or custom properties."""

    # Stepping

    @abstractmethod
    def step(self, dt: float | None = None, *, elapsed: float | None = None) -> StepReport:
        """One fixed step, one of `dt` seconds, or the fixed steps that `elapsed` seconds owe."""

    @abstractmethod
    def run(self, *, seconds: float | None = None, steps: int | None = None) -> None:
        """The same as repeated `step()`, and faster. `seconds` is rounded to whole steps."""

    @abstractmethod
    def before_step(self, hook: Callable[[World[V, R, A]], object]) -> Subscription:
        """Call `hook(world)` before each fixed step. A force that it adds acts on that step."""

    @abstractmethod
    def after_step(self, hook: Callable[[World[V, R, A]], object]) -> Subscription:
        """Call `hook(world)` after each fixed step, once its events are delivered."""

    # Events

    @abstractmethod
    def on(
        self,
        event: type[EventType],
        handler: Callable[[EventType], object],
        first: Selector = None,
        second: Selector = None,
    ) -> Subscription:
        """Call `handler` after the step for each such event between `first` and `second`.

        It gets the two in that order, and may create and destroy. A `PreContact` handler is
        called during the step instead, and may only read the world.
        """

    @property
    @abstractmethod
    def events(self) -> Sequence[Event]:
        """Those of the last call of `step` or `run`. Needs `record_events`."""

    @property
    @abstractmethod
    def contacts(self) -> Sequence[Contact[V, R, A]]:
        """All solid contacts after the last step, and the bounces in it."""

    @abstractmethod
    def contact_points(
        self, first: Shape[V, R, A] | Actor[V, R, A], second: Shape[V, R, A] | Actor[V, R, A]
    ) -> list[ContactPoint[V]]:
        """All the points at which two shapes or actors touched when the last step ended."""

    # Arrays

    @property
    @abstractmethod
    def top_speeds(self) -> tuple[float, float]:
        """The greatest speed, in m/s, and angular speed, in rad/s, of any enabled actor."""

    @abstractmethod
    def state(
        self, actors: Sequence[Actor[V, R, A]] | None = None, *, interpolated: bool = False
    ) -> State[V, R, A]:
        """The state of these actors, or of all. `interpolated` poses are for drawing."""

    @abstractmethod
    def set_state(
        self,
        actors: Sequence[Actor[V, R, A]] | None = None,
        *,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        angular_velocities: ArrayLike | None = None,
    ) -> None:
        """Rows as in `state`. Without `actors`, the rows of static actors are passed over."""

    @abstractmethod
    def add_forces(
        self,
        forces: ArrayLike | None = None,
        torques: ArrayLike | None = None,
        *,
        actors: Sequence[Actor[V, R, A]] | None = None,
    ) -> None:
        """Rows as in `state`. Without `actors`, only the rows of dynamic actors count."""

    # Queries

    @abstractmethod
    def ray_cast(
        self, start: VectorLike, end: VectorLike, **options: Unpack[QueryOptions]
    ) -> RayHit[V, R, A] | None:
        """The nearest hit. A ray misses the shapes that it starts in."""

    @abstractmethod
    def ray_cast_all(
        self, start: VectorLike, end: VectorLike, **options: Unpack[QueryOptions]
    ) -> list[RayHit[V, R, A]]:
        """The first hit on each shape, nearest first."""

    @abstractmethod
    def ray_cast_many(
        self, starts: ArrayLike, ends: ArrayLike, **options: Unpack[QueryOptions]
    ) -> RayHits[V, R, A]:
        """`ray_cast` for each row. Either may be one point, for all the rays."""

    @abstractmethod
    def shape_cast(
        self,
        geometry: AnyGeometry,
        start: VectorLike,
        end: VectorLike,
        rotation: RotationLike | None = None,
        **options: Unpack[QueryOptions],
    ) -> RayHit[V, R, A] | None:
        """The first shape that a geometry would run into, on its way from `start` to `end`.

        What it touches at the start is hit, at a fraction of 0, only if it would go further in.
        """

    @abstractmethod
    def nearest(
        self, point: VectorLike, max_distance: float | None = None, **options: Unpack[QueryOptions]
    ) -> Nearest[V, R, A] | None:
        """The shape that is nearest to a point, or None if there is none within `max_distance`."""

    @abstractmethod
    def distance(
        self, first: Shape[V, R, A] | Actor[V, R, A], second: Shape[V, R, A] | Actor[V, R, A]
    ) -> Gap[V]:
        """The gap between two shapes or actors. An actor's sensors count if it has no others."""

    @abstractmethod
    def shapes_at(self, point: VectorLike, **options: Unpack[QueryOptions]) -> list[Shape[V, R, A]]:
        """The shapes that cover a point of the world."""

    @abstractmethod
    def shapes_in_box(
        self, lower: VectorLike, upper: VectorLike, **options: Unpack[QueryOptions]
    ) -> list[Shape[V, R, A]]:
        """The shapes that overlap the upright box between two corners."""

    @abstractmethod
    def shapes_overlapping(
        self,
        geometry: AnyGeometry,
        position: VectorLike | None = None,
        rotation: RotationLike | None = None,
        **options: Unpack[QueryOptions],
    ) -> list[Shape[V, R, A]]:
        """The shapes that a geometry would overlap, if it were placed so in the world."""

    # The world as a whole

    @abstractmethod
    def to_scene(self) -> Scene[V]:
        """The world as it is now, as data."""

    @abstractmethod
    def snapshot(self) -> Snapshot:
        """This moment, for `restore` or `create_world`. Handlers and hooks are no part of it."""

    @abstractmethod
    def restore(self, snapshot: Snapshot) -> None:
        """Go back: what was destroyed since lives again, and what was created since ends."""

    @abstractmethod
    def switch_backend(self, backend: str) -> None:
        """Go on with another engine, keeping every handle and handler."""

    @abstractmethod
    def draw(self, surface: Any, **options: Any) -> Any:
        """Draw onto a pygame surface and return its viewport, as `physplug.render.draw` does."""


World3D: TypeAlias = World[Vec3, Quaternion, Vec3]
"""A `World` with `Vec3` vectors and `Quaternion` rotations."""
AnyWorld: TypeAlias = World[Any, Any, Any]
