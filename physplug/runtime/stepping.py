"""The order of a step, and the three ways to ask for steps."""

from time import perf_counter

import numpy as np

from physplug.api.events import JointBreak, OutOfBounds
from physplug.api.results import StepReport
from physplug.model import checks
from physplug.model.description import Vector
from physplug.model.errors import InvalidValueError, SimulationError, StateError
from physplug.runtime import zones
from physplug.runtime.columns import columns_of
from physplug.runtime.core import Core
from physplug.runtime.events import Hook
from physplug.runtime.extensions import ManySteps
from physplug.runtime.forces import Push
from physplug.runtime.interpolation import remember_poses

ONE_STEP = StepReport(1, 0.0)

# Python hears of Ctrl-C between native calls, so one lasts about this many seconds.
_NATIVE_CALL = 0.05


def advance(core: Core, dt: float, framed: bool = False) -> None:
    """One step. Each part costs one test unless it is in use."""
    events, contacts = core.events, core.contacts
    core.stepping = True
    try:
        if events.before:
            _call(core, events.before)
        if core.avatars:
            for avatar in core.avatars.values():
                avatar._steer(dt)
        if core.affectors or core.fields.memory:
            core.fields.apply(dt)
        if framed:
            core.forces.spend(core.driver, dt)
            core.clock.owed -= dt
        if core.forces.added.singles or core.forces.added.batches:
            core.forces.apply_added(core.driver)

        core.locked = core.in_engine = True
        try:
            core.driver.step(dt)
        except SimulationError as error:
            core.fail(str(error))
        finally:
            core.locked, core.in_engine = core.failed, False
        clock = core.clock
        if dt == clock.time_step:
            clock.fixed_steps += 1
        else:
            clock.other_steps += 1
            clock.other_time += dt

        if contacts.watched or contacts.pairs:
            contacts.collect()
        if core.breakable:
            _break_joints(core)
        if core.settings.bounds:
            _freeze_strays(core, *core.settings.bounds)
        if core.zones and (events.zones_watched or events.recording):
            zones.report_crossings(core)

        hook_error, contacts.hook_error = contacts.hook_error, None
        if events.queue:
            events.deliver()
        if hook_error is not None:
            raise hook_error
        if events.after:
            _call(core, events.after)
    finally:
        core.stepping = False


def is_plain(core: Core) -> bool:
    """Whether `advance` would do nothing but step the engine."""
    events = core.events
    return not (
        events.before
        or events.after
        or events.queue
        or core.avatars
        or core.affectors
        or core.fields.memory
        or core.contacts.watched
        or core.contacts.hooked
        or core.contacts.pairs
        or core.breakable
        or core.settings.bounds
        or core.zones
        or core.forces.added.singles
        or core.forces.added.batches
    )


def _call(core: Core, hooks: list[Hook]) -> None:
    for hook in tuple(hooks):
        if hook in hooks:
            hook.call(core.world)


def _break_joints(core: Core) -> None:
    for joint in sorted(core.breakable.values(), key=lambda joint: joint._record.serial):
        if joint.alive:
            limits, (force, torque, _) = joint.description, joint._load()
            if abs(force) > (limits.break_force or np.inf) or abs(torque) > (
                limits.break_torque or np.inf
            ):
                core.events.queue.append(
                    JointBreak(joint, joint.first, joint.second, force, torque)
                )
                joint.destroy()


def _freeze_strays(core: Core, lower: Vector, upper: Vector) -> None:
    columns, space = columns_of(core), core.space
    positions = core.read(columns.ids).positions
    for row in np.flatnonzero(((positions < lower) | (positions > upper)).any(axis=1)).tolist():
        actor = columns.actors[row]
        core.driver.set_velocity(actor._id, space.zero, space.still)
        actor.enabled = False
        core.events.queue.append(OutOfBounds(actor))


def begin_call(core: Core, framed: bool = False) -> None:
    if core.locked:
        core.refuse_change()
    if core.stepping:
        raise StateError("The world cannot be stepped from its own handlers and hooks.")
    if core.events.recorded:
        core.events.recorded = []
    if core.framed and not framed:
        core.forces.drop_carry()
        core.before_last_step = None
    core.framed = framed


def step_by(core: Core, dt: float) -> StepReport:
    dt = checks.non_negative(dt, "dt")
    begin_call(core)
    # Engines divide by the step, and one this short would move nothing.
    if dt < 1e-9:
        core.forces.added = Push()
        return StepReport(0, 0.0)
    advance(core, dt)
    return ONE_STEP


def step_frame(core: Core, elapsed: float) -> StepReport:
    elapsed = checks.non_negative(elapsed, "elapsed")
    begin_call(core, framed=True)
    duration, dropped = core.clock.admit(elapsed)
    core.forces.bank(duration)
    dt, steps = core.clock.time_step, 0
    # A handler may restore a snapshot, clock and all, which must not make the frame endless.
    most = int(core.clock.owed / dt) + 1
    try:
        while core.clock.step_is_due and steps < most:
            if core.clock.owed < 2 * dt:
                remember_poses(core)
            advance(core, dt, framed=True)
            steps += 1
    finally:
        core.forces.carry()
    return StepReport(steps, dropped)


def run(core: Core, seconds: float | None, steps: int | None) -> None:
    dt = core.clock.time_step
    if (seconds is None) == (steps is None):
        raise InvalidValueError("run takes either seconds or steps.")
    if steps is None:
        steps = round(min(checks.non_negative(seconds, "seconds") / dt, 2.0**62))
    left = checks.integer(steps, "steps")
    begin_call(core)
    count = 1
    while left:
        native = core.driver.extension(ManySteps) if left > 1 and is_plain(core) else None
        if native is None:
            advance(core, dt)
            left -= 1
            continue
        count, started = min(count, left), perf_counter()
        _step_natively(core, native, count)
        left -= count
        count = max(
            1, min(4 * count, int(count * _NATIVE_CALL / (perf_counter() - started + 1e-9)))
        )
    core.read(columns_of(core).ids)


def _step_natively(core: Core, native: ManySteps, count: int) -> None:
    core.locked = core.in_engine = core.stepping = True
    try:
        # Counted first: a pending Ctrl-C is raised as soon as the call returns.
        core.clock.fixed_steps += count
        native.step_many(core.clock.time_step, count)
    except SimulationError as error:
        core.fail(str(error))
    finally:
        core.locked, core.in_engine, core.stepping = core.failed, False, False
