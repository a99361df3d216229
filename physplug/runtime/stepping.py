"""The order of a step, and the three ways to ask for steps."""

from collections.abc import Callable
from operator import call
from time import perf_counter

import numpy as np

from physplug.api.events import OutOfBounds
from physplug.api.results import StepReport
from physplug.driver.extensions import ManySteps
from physplug.model import checks
from physplug.model.errors import InvalidValueError, SimulationError, StateError
from physplug.runtime.core import Core
from physplug.runtime.events import Hook
from physplug.runtime.objects import joints, zones
from physplug.runtime.state.forces import Push

ONE_STEP = StepReport(1, 0.0)

# Python hears of Ctrl-C between native calls, so one lasts about this many seconds.
_NATIVE_CALL = 0.05


def advance(core: Core, dt: float, framed: bool = False, do: Callable[..., object] = call) -> None:
    """The stages of a step in order, each behind its own test for work.

    Not a table of predicates, which would cost every step a call for each idle stage.
    """
    events, contacts, registry = core.events, core.contacts, core.registry
    core.stepping = True
    try:
        if events.before:
            do(lambda core, _: _call(core.events.before, core.registry.world), core, dt)
        if registry.avatars:
            do(_steer_avatars, core, dt)
        if registry.affectors or core.fields.memory:
            do(lambda core, dt: core.fields.apply(core.registry.columns(), dt), core, dt)
        if framed:
            do(_spend_frame_time, core, dt)
        if registry.forces.added.singles or registry.forces.added.batches:
            do(lambda core, _: core.registry.forces.apply_added(core.sim.driver), core, dt)
        do(_step_engine, core, dt)
        if contacts.watched or contacts.pairs:
            do(lambda core, _: core.contacts.collect(), core, dt)
        if registry.breakable:
            do(lambda core, _: joints.break_overloaded(core.registry), core, dt)
        if core.sim.settings.bounds:
            do(_freeze_strays, core, dt)
        if registry.zones and (events.zones_watched or events.recording):
            do(lambda core, _: zones.report_crossings(core.registry), core, dt)
        if events.queue or contacts.hooked or contacts.hook_error:
            do(_deliver, core, dt)
        if events.after:
            do(lambda core, _: _call(core.events.after, core.registry.world), core, dt)
    finally:
        core.stepping = False


def is_plain(core: Core) -> bool:
    """Whether a step would do nothing but step the engine."""
    due: list[object] = []
    advance(core, 0.0, do=lambda stage, *_: due.append(stage))
    return due == [_step_engine]


def _steer_avatars(core: Core, dt: float) -> None:
    for avatar in core.registry.avatars.values():
        avatar._steer(dt)


def _spend_frame_time(core: Core, dt: float) -> None:
    core.registry.forces.spend(core.sim.driver, dt)
    core.sim.clock.owed -= dt


def _step_engine(core: Core, dt: float) -> None:
    sim = core.sim
    sim.locked = sim.in_engine = True
    try:
        sim.driver.step(dt)
    except SimulationError as error:
        sim.fail(str(error))
    finally:
        sim.locked, sim.in_engine = sim.failed, False
    clock = sim.clock
    if dt == clock.time_step:
        clock.fixed_steps += 1
    else:
        clock.other_steps += 1
        clock.other_time += dt


def _deliver(core: Core, dt: float) -> None:
    contacts = core.contacts
    hook_error, contacts.hook_error = contacts.hook_error, None
    core.events.deliver(contacts.still_stands, contacts.pull_triggers)
    if hook_error is not None:
        raise hook_error


def _call(hooks: list[Hook], world: object) -> None:
    for hook in tuple(hooks):
        if hook in hooks:
            hook.call(world)


def _freeze_strays(core: Core, dt: float) -> None:
    lower, upper = core.sim.settings.bounds or ((), ())
    columns, space = core.registry.columns(), core.sim.space
    positions = core.sim.read(columns.ids).positions
    for row in np.flatnonzero(((positions < lower) | (positions > upper)).any(axis=1)).tolist():
        actor = columns.actors[row]
        core.sim.driver.set_velocity(actor._id, space.zero, space.still)
        actor.enabled = False
        core.events.queue.append(OutOfBounds(actor))


def begin_call(core: Core, framed: bool = False) -> None:
    if core.sim.locked:
        core.sim.refuse_change()
    if core.stepping:
        raise StateError("The world cannot be stepped from its own handlers and hooks.")
    if core.events.recorded:
        core.events.recorded = []
    if core.framed and not framed:
        core.registry.forces.drop_carry()
        core.registry.interpolation.rows = {}
    core.framed = framed


def step_by(core: Core, dt: float) -> StepReport:
    dt = checks.non_negative(dt, "dt")
    begin_call(core)
    # Engines divide by the step, and one this short would move nothing.
    if dt < 1e-9:
        core.registry.forces.added = Push()
        return StepReport(0, 0.0)
    advance(core, dt)
    return ONE_STEP


def step_frame(core: Core, elapsed: float) -> StepReport:
    elapsed = checks.non_negative(elapsed, "elapsed")
    begin_call(core, framed=True)
    duration, dropped = core.sim.clock.admit(elapsed)
    core.registry.forces.bank(duration)
    dt, steps = core.sim.clock.time_step, 0
    # A handler may restore a snapshot, clock and all, which must not make the frame endless.
    most = int(core.sim.clock.owed / dt) + 1
    try:
        while core.sim.clock.step_is_due and steps < most:
            if core.sim.clock.owed < 2 * dt:
                core.registry.interpolation.remember(*core.registry.roster())
            advance(core, dt, framed=True)
            steps += 1
    finally:
        core.registry.forces.carry()
    return StepReport(steps, dropped)


def run(core: Core, seconds: float | None, steps: int | None) -> None:
    dt = core.sim.clock.time_step
    if (seconds is None) == (steps is None):
        raise InvalidValueError("run takes either seconds or steps.")
    if steps is None:
        steps = round(min(checks.non_negative(seconds, "seconds") / dt, 2.0**62))
    left = checks.integer(steps, "steps")
    begin_call(core)
    count = 1
    while left:
        native = core.sim.driver.extension(ManySteps) if left > 1 and is_plain(core) else None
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
    core.sim.read(core.registry.columns().ids)


def _step_natively(core: Core, native: ManySteps, count: int) -> None:
    core.sim.locked = core.sim.in_engine = core.stepping = True
    try:
        # Counted first: a pending Ctrl-C is raised as soon as the call returns.
        core.sim.clock.fixed_steps += count
        native.step_many(core.sim.clock.time_step, count)
    except SimulationError as error:
        core.sim.fail(str(error))
    finally:
        core.sim.locked, core.sim.in_engine, core.stepping = core.sim.failed, False, False
