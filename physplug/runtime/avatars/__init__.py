"""Live avatars. `ground_probe` is what one feels, and `walking` gives its next velocity."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any, cast

from msgspec.structs import replace

from physplug.api.avatar import Avatar
from physplug.api.documentation import documented
from physplug.api.events import Selector
from physplug.api.handle import Subscription
from physplug.api.types import VectorLike
from physplug.model import checks
from physplug.model.avatars import AvatarDef
from physplug.model.errors import InvalidValueError
from physplug.runtime.avatars import jumping
from physplug.runtime.avatars.ground_probe import GroundProbe, level
from physplug.runtime.avatars.motion import Motion
from physplug.runtime.avatars.stance import Stance, build_of
from physplug.runtime.avatars.striding import plain_support, stride
from physplug.runtime.avatars.walking import Walker
from physplug.runtime.handles import own, setting
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.state.journal import whole
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.simulation import Simulation

# Per second: how fast it turns round, and how fast what it carries closes in on its hands.
_TURNING, _FETCHING = 5.0, 15.0
_INSTANT = 1e-9


@documented
class LiveAvatar(Avatar[Any, Any, Any]):
    __slots__ = ("_actor", "_known_stance", "_motion", "user_data")

    max_slope = setting("max_slope", lambda avatar: avatar._settings)
    influence = setting("influence", lambda avatar: avatar._settings)
    acceleration = setting("acceleration", lambda avatar: avatar._settings)
    air_acceleration = setting("air_acceleration", lambda avatar: avatar._settings)
    grace_time = setting("grace_time", lambda avatar: avatar._settings)
    jump_buffer = setting("jump_buffer", lambda avatar: avatar._settings)
    jump_speed = setting("jump_speed", lambda avatar: avatar._stance())
    step_height = setting("step_height", lambda avatar: avatar._stance())

    def __init__(self, actor: LiveActor) -> None:
        self._actor = actor
        self._motion = Motion()
        self._known_stance: Stance | None = None
        self.user_data = None

    @property
    def _sim(self) -> Simulation:
        return self._actor._sim

    def _keep(self) -> None:
        """Before its motion changes."""
        self._actor._sim.journal.keep(self, "_motion")
        self._motion = replace(self._motion)

    @property
    def alive(self) -> bool:
        return self._actor.alive

    @property
    def actor(self) -> Any:
        return self._actor

    @property
    def position(self) -> Any:
        return self._actor.position

    @position.setter
    def position(self, position: VectorLike) -> None:
        self.actor.position = position

    @property
    def velocity(self) -> Any:
        return self._actor.velocity

    @velocity.setter
    def velocity(self, velocity: VectorLike) -> None:
        self.actor.velocity = velocity

    def on(
        self, event: type[Any], handler: Callable[[Any], object], other: Selector = None
    ) -> Subscription:
        return self._actor.on(event, handler, other)

    @property
    def _settings(self) -> AvatarDef:
        return self._actor._live().definition.avatar or AvatarDef()

    def _change(self, **changes: Any) -> None:
        self._actor._change(avatar=self._settings.replace(**changes))

    def _stance(self, rotation: Any = None) -> Stance:
        actor, stance = self._actor, self._known_stance
        if rotation is None:
            rotation = self._sim.driver.pose(actor._live().id)[1]
        if stance is None or not stance.holds(actor, rotation):
            stance = self._known_stance = Stance(actor)
        return stance

    def _probe(self) -> GroundProbe:
        return GroundProbe(self._actor, self._stance(), self.carried)

    def _walker(self, probe: GroundProbe | None = None) -> Walker:
        return Walker(self._actor, self._motion, probe or self._probe(), self._stance())

    @property
    def ground(self) -> LiveActor | None:
        actor = self._actor
        sim, body = actor._sim, actor._live().id
        if not sim.locked:
            (position, rotation), velocity = sim.driver.pose(body), sim.driver.velocity(body)[0]
            stance = self._stance(rotation)
            plain, under = plain_support(actor, self._motion, stance, position, velocity)
            if plain:
                return under
        ground, _ = self._walker().support()
        return None if ground is None else ground.actor

    @property
    def on_ground(self) -> bool:
        return self.ground is not None

    @property
    def ground_normal(self) -> Any:
        ground, climbing = self._walker().support()
        # The edge of a step may lean any way, and what it is getting onto is ground.
        return ground and (self._stance().up if climbing else ground.normal)

    @property
    def wall_normal(self) -> Any:
        probe = self._probe()
        wall = probe.wall(self._sim.space.widened(self._motion.heading, "heading"))
        if wall is None or (self._motion.standing and probe.is_step(wall, self.step_height)):
            return None
        return wall.normal

    @property
    def on_wall(self) -> bool:
        return self.wall_normal is not None

    @property
    def on_ceiling(self) -> bool:
        return self._probe().ceiling() is not None

    @property
    def carried(self) -> Any:
        self._actor._live()
        serial, id_ = self._motion.carried or (None, -1)
        load = self._actor._registry.actors.get(id_)
        held = load and load._record.serial == serial and load.kind == "dynamic" and load.enabled
        return load if held else None

    def move(self, velocity: VectorLike) -> None:
        walk, motion = self._actor._editing().space.vector(velocity, "velocity"), self._motion
        if walk != motion.walk:
            heading = level(walk, self._stance().up).normalized()
            motion.walk, motion.heading = walk, heading if any(heading) else motion.heading

    @whole
    def jump(self, speed: float | None = None) -> bool:
        self._actor._editing()
        stance = self._stance()
        speed = stance.jump_speed if speed is None else checks.non_negative(speed, "speed")
        if not self._actor.enabled:
            return False
        self._keep()
        if self._jump(speed):
            return True
        wait = stance.settings.jump_buffer
        self._motion.buffered = (wait, speed, 1.0) if wait else None
        return False

    def _jump(self, speed: float) -> bool:
        motion, (ground, _) = self._motion, self._walker().support()
        able = ground is not None or (motion.grace > 0 and not motion.rising)
        if able:
            jumping.launch(self._actor, motion, self._stance(), ground, speed)
        return able

    def cut_jump(self, share: float = 0.5) -> None:
        sim, share = self._actor._editing(), checks.fraction(share, "share")
        if buffered := self._motion.buffered:
            self._motion.buffered = (*buffered[:2], share)
        if self._motion.jumping:
            sim.journal.change(self._cut_jump, share)

    def _cut_jump(self, share: float) -> None:
        self._keep()
        jumping.cut(self._actor, self._motion, self._stance(), share)

    @whole
    def drop_through(self) -> bool:
        self._actor._editing()
        probe = self._probe()
        ground, _ = self._walker(probe).support()
        under = [touch for touch in probe.touches if probe.is_walkable(touch.normal)]
        if ground is None or not all(map(probe.is_one_way, [ground, *under])):
            return False
        self._keep()
        jumping.drop(self._actor, self._motion)
        return True

    def take(self, actor: Any = None) -> Any:
        me = self._actor
        me._editing()
        actor = None if actor is None else own(me._registry, actor, LiveActor, "actor")
        if actor is not None and (actor.kind != "dynamic" or actor is me):
            raise InvalidValueError(f"An avatar takes another dynamic actor, not {actor._label()}.")
        stance = self._stance()
        middle, half_height, half_width = stance.build_at(me.position)
        extent = [stance.reach + max(abs(u) * half_height, half_width) for u in stance.up]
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
            if each.kind == "dynamic" and each.mass <= stance.max_load and each not in busy
            if actor is None or each is actor
        ]
        if not able:
            return actor if actor is not None and actor is self.carried else None
        load = min(able, key=lambda each: (each._center() - middle).length)
        side = level(load._center() - middle, stance.up).normalized()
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
        self._motion.expected, self._motion.buffered, self._motion.jumping = (), None, False

    def _steer(self, dt: float) -> None:
        actor = self._actor
        if not actor._record.spec.enabled:
            return
        self._keep()
        sim, body, motion = actor._sim, actor._id, self._motion
        if motion.buffered:
            wait, speed, share = motion.buffered
            if not self._jump(speed):
                motion.buffered = (wait - dt, speed, share) if wait - dt > -_INSTANT else None
            elif share < 1:
                jumping.cut(actor, motion, self._stance(), share)
        pose, velocities = sim.driver.pose(body), sim.driver.velocity(body)
        stance = self._stance(pose[1])
        if plain_support(actor, motion, stance, pose[0], velocities[0])[0]:
            sim.journal.keep_awake(body, pose, velocities)
            velocity = stride(actor, motion, stance, pose[0], velocities[0], dt)
        else:
            velocity = self._walker().steer(dt)
        if motion.standing:
            motion.grace, motion.jumping = stance.settings.grace_time, False
        if motion.grace:
            motion.grace = motion.grace - dt if motion.grace - dt > _INSTANT else 0.0
        if motion.dropped is not None:
            jumping.go_on_dropping(actor, motion, stance, dt)
        if motion.carried and (load := self.carried) is not None:
            self._hold(load, velocity, dt)

    def _hold(self, load: LiveActor, velocity: Any, dt: float) -> None:
        """In front of it; when it turns round, over its head."""
        sim, motion, stance = self._actor._sim, self._motion, self._stance()
        up = stance.up
        facing = sim.space.widened(motion.facing, "facing")
        turn = sim.space.widened(motion.heading, "heading") - facing
        motion.facing = facing = facing + turn.normalized() * min(turn.length, _TURNING * dt)
        me, it = stance.build_at(self._actor.position), build_of(load, up)
        room = 0.05 * stance.height
        overhead = max(1 - facing.dot(facing) ** 2, 0.0) ** 0.25
        hands = me.middle + facing * (me.half_width + it.half_width + room)
        hands += up * max(
            overhead * (me.half_height + it.half_height + room),
            it.half_height + room - me.half_height,
        )
        if (it.middle - me.middle).length > (
            hands - me.middle
        ).length + stance.height + stance.reach:
            motion.carried = None  # it is stuck behind something
            return
        fetch = (hands - it.middle) * min(_FETCHING, 1 / dt)
        sim.set_velocity(load._id, fetch + velocity, sim.space.still)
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
