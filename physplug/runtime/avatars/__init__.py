"""Live avatars. `ground_probe` is what one feels, and `walking` gives its next velocity."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any, cast

from physplug.api.avatar import Avatar
from physplug.api.documentation import documented
from physplug.api.events import Selector
from physplug.api.handle import Subscription
from physplug.api.types import VectorLike
from physplug.model import checks
from physplug.model.avatars import AvatarDef
from physplug.model.errors import InvalidValueError
from physplug.runtime.avatars.ground_probe import Build, GroundProbe, build_of, level
from physplug.runtime.avatars.walking import Gait, Motion, Walker
from physplug.runtime.handles import own, setting
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.state.journal import whole
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.simulation import Simulation

# Per second: how fast it turns round, and how fast what it carries closes in on its hands.
_TURNING, _FETCHING = 5.0, 15.0


@documented
class LiveAvatar(Avatar[Any, Any, Any]):
    __slots__ = ("_actor", "_motion", "user_data")

    max_slope = setting("max_slope", lambda avatar: avatar._settings)
    influence = setting("influence", lambda avatar: avatar._settings)

    def __init__(self, actor: LiveActor) -> None:
        self._actor = actor
        self._motion = Motion()
        self.user_data = None

    @property
    def _sim(self) -> Simulation:
        return self._actor._sim

    def _keep(self) -> None:
        """Before its motion changes."""
        self._sim.journal.keep(self, "_motion")
        self._motion = copy.copy(self._motion)

    @property
    def alive(self) -> bool:
        return self._actor.alive

    @property
    def actor(self) -> Any:
        return self._actor

    @property
    def position(self) -> Any:
        return self._actor.position

    @property
    def velocity(self) -> Any:
        return self._actor.velocity

    def on(
        self, event: type[Any], handler: Callable[[Any], object], other: Selector = None
    ) -> Subscription:
        return self._actor.on(event, handler, other)

    @property
    def _settings(self) -> AvatarDef:
        return self._actor._live().definition.avatar or AvatarDef()

    def _change(self, **changes: Any) -> None:
        self._actor._change(avatar=self._settings.replace(**changes))

    @property
    def step_height(self) -> float:
        return self._step_height(build_of(self._actor, self._up))

    @step_height.setter
    def step_height(self, step_height: float) -> None:
        self._change(step_height=step_height)

    def _step_height(self, build: Build) -> float:
        given = self._settings.step_height
        return build.size / 6 if given is None else given

    @property
    def _up(self) -> Any:
        return -self._actor.world.gravity.normalized()

    @property
    def _height(self) -> float:
        return build_of(self._actor, self._up).size

    @property
    def _max_load(self) -> float:
        given = self._settings.max_load
        return 3 * self._actor.mass if given is None else given

    @property
    def _reach(self) -> float:
        given = self._settings.reach
        return 0.4 * self._height if given is None else given

    def _walker(self) -> Walker:
        probe = GroundProbe(self._actor, self._up, self.max_slope, self.carried)
        gait = Gait(self._step_height(probe.build), self._max_load, self.influence)
        return Walker(self._actor, self._motion, probe, gait)

    @property
    def ground(self) -> LiveActor | None:
        ground, _ = self._walker().support()
        return None if ground is None else ground.actor

    @property
    def on_ground(self) -> bool:
        return self.ground is not None

    @property
    def carried(self) -> Any:
        self._actor._live()
        serial, id_ = self._motion.carried or (None, -1)
        load = self._actor._registry.actors.get(id_)
        held = load and load._record.serial == serial and load.kind == "dynamic" and load.enabled
        return load if held else None

    def move(self, velocity: VectorLike) -> None:
        walk = self._actor._editing().space.vector(velocity, "velocity")
        heading, motion = level(walk, self._up).normalized(), self._motion
        motion.walk, motion.heading = walk, heading if any(heading) else motion.heading

    @whole
    def jump(self, speed: float | None = None) -> bool:
        actor, up = self._actor, self._up
        sim = actor._editing()
        speed = self._settings.jump_speed if speed is None else checks.non_negative(speed, "speed")
        if speed is None:
            speed = math.sqrt(1.2 * actor.world.gravity.length * self._height)
        ground, _ = self._walker().support()
        if ground is None or not actor.enabled:
            return False
        launch = up * (speed + ground.actor.velocity_at(ground.point).dot(up))
        velocity = level(actor.velocity, up) + launch
        self._keep()
        sim.set_velocity(actor._id, velocity, sim.space.still)
        motion = self._motion
        motion.expected, motion.destination = velocity, actor.position
        motion.standing, motion.rising = False, True
        return True

    def take(self, actor: Any = None) -> Any:
        me = self._actor
        me._editing()
        if actor is not None and (
            own(me._registry, actor, LiveActor, "actor").kind != "dynamic" or actor is me
        ):
            raise InvalidValueError(f"An avatar takes another dynamic actor, not {actor._label()}.")
        middle, half_height, half_width = build_of(me, self._up)
        extent = [self._reach + max(abs(u) * half_height, half_width) for u in self._up]
        near: Any = (
            shape.actor
            for shape in me.world.shapes_in_box(middle - extent, middle + extent, ignore=me)
        )
        busy = [
            each
            for avatar in me._registry.avatars.values()
            for each in (avatar._actor, avatar.carried)
        ]
        busy.append(self.ground)  # or it would lift itself by its bootstraps
        able = [
            each
            for each in near
            if each.kind == "dynamic" and each.mass <= self._max_load and each not in busy
            if actor is None or each is actor
        ]
        if not able:
            return actor if actor is not None and actor is self.carried else None
        load = min(able, key=lambda each: (each._center() - middle).length)
        side = level(load._center() - middle, self._up).normalized()
        motion = self._motion
        heading = motion.heading if any(motion.walk) else side
        motion.carried, motion.facing = (load._record.serial, load._id), side
        motion.heading = heading
        return load

    def drop(self) -> Any:
        self._actor._editing()
        load, self._motion.carried = self.carried, None
        return load

    @whole
    def throw(self, velocity: VectorLike) -> Any:
        velocity = self._actor._editing().space.vector(velocity, "velocity")
        self._keep()
        if (load := self.drop()) is not None:
            load.velocity = self._actor.velocity + velocity
        return load

    def destroy(self) -> None:
        self._actor.destroy()

    @whole
    def _set_velocity(self, velocity: Any) -> None:
        actor, sim = self._actor, self._sim
        self._velocity_was_set()
        sim.set_velocity(actor._id, velocity, actor.angular_velocity)

    def _velocity_was_set(self) -> None:
        self._keep()
        self._motion.expected = ()

    def _steer(self, dt: float) -> None:
        if self._actor.enabled:
            self._keep()
            velocity = self._walker().steer(dt)
            if (load := self.carried) is not None:
                self._hold(load, velocity, dt)

    def _hold(self, load: LiveActor, velocity: Any, dt: float) -> None:
        """In front of it; when it turns round, over its head."""
        sim, motion, up = self._actor._sim, self._motion, self._up
        facing = sim.space.widened(motion.facing, "facing")
        turn = sim.space.widened(motion.heading, "heading") - facing
        motion.facing = facing = facing + turn.normalized() * min(turn.length, _TURNING * dt)
        me, it = build_of(self._actor, up), build_of(load, up)
        room = 0.05 * self._height
        overhead = max(1 - facing.dot(facing) ** 2, 0.0) ** 0.25
        hands = me.middle + facing * (me.half_width + it.half_width + room)
        hands += up * max(
            overhead * (me.half_height + it.half_height + room),
            it.half_height + room - me.half_height,
        )
        if (it.middle - me.middle).length > (hands - me.middle).length + self._height + self._reach:
            motion.carried = None  # it is stuck behind something
            return
        fetch = (hands - it.middle) * min(_FETCHING, 1 / dt)
        sim.set_velocity(load._id, velocity + fetch, sim.space.still)
        weight = self._actor.world.gravity * (load.mass * load._record.spec.gravity_scale)
        sim.push(methodcaller("apply_force", load._id, -weight, sim.space.still))

    def __reduce__(self) -> tuple[Any, ...]:
        return _of, (self._actor,)

    def __repr__(self) -> str:
        return repr(self._actor).replace("dynamic actor", "avatar", 1)


def _of(actor: LiveActor) -> LiveAvatar:
    if not hasattr(actor, "_avatar"):
        actor._avatar = LiveAvatar(actor)
    return cast(LiveAvatar, actor._avatar)


def note_set_velocities(registry: Registry, actors: Sequence[LiveActor] | None) -> None:
    ids = registry.avatars if actors is None else [actor._id for actor in actors]
    for avatar in filter(None, map(registry.avatars.get, ids)):
        avatar._velocity_was_set()


def attach_avatar(actor: LiveActor) -> None:
    actor._registry.avatars[actor._id] = _of(actor)
