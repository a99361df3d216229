"""The order of a step, and the three ways to ask for steps."""

from collections.abc import Callable, Iterator
from operator import call
from time import perf_counter
from typing import Any

import numpy as np

from physplug.api.events import OutOfBounds
from physplug.api.results import StepReport
from physplug.driver.extensions import ManySteps
from physplug.model import checks
from physplug.model.errors import InvalidValueError, SimulationError, StateError
from physplug.runtime import recovery, vetting
from physplug.runtime.core import Core
from physplug.runtime.events import Hook
from physplug.runtime.objects import joints, zones
from physplug.runtime.state.forces import Push
from physplug.runtime.state.interrupts import REFUSALS, held, raise_dropped

ONE_STEP = StepReport(1, 0.0)

# Python hears of Ctrl-C between native calls, so one lasts about this many seconds.
_NATIVE_CALL = 0.05
# Engines divide by the step, and one shorter than this would move nothing.
_SHORTEST = 1e-9

_Do = Callable[..., object]


def step(world: Any, dt: float | None = None, *, elapsed: float | None = None) -> StepReport:
    """`World.step`. A robot's step takes a few µs, so the usual one is this and one native call."""
    core: Core = world._core
    sim, events, registry, contacts = core.sim, core.events, core.registry, core.contacts
    if elapsed is not None:
        if dt is not None:
            raise InvalidValueError("step takes dt or elapsed, not both.")
        return _step_frame(core, elapsed)
    clock = sim.clock
    if dt is None:
        dt = clock.time_step
    elif type(dt) is not float or not _SHORTEST <= dt <= checks.LARGEST:
        dt = checks.non_negative(dt, "dt")
        if dt < _SHORTEST:
            _begin_call(core)
            registry.forces.added = Push()
            return StepReport(0, 0.0)
    if sim.locked or core.stepping or core.framed or events.recorded:
        _begin_call(core)
    quick, added = sim.quick, registry.forces.added
    if (
        quick is None
        or events.before
        or sim.requirements.due
        or sim.requirements.may_tunnel
        or registry.avatars
        or registry.affectors
        or core.fields.memory
        or added.batches
        or added.gone
        or contacts.hooked
    ):
        advance(core, dt)
        return ONE_STEP
    # From here to the engine's call, Python hears of no interrupt.
    core.collected = core.observed = False
    core.hooks_due = None
    if dt == clock.time_step:
        clock.fixed_steps += 1
    else:
        clock.other_steps += 1
        clock.other_time += dt
    core.stepping = sim.locked = sim.in_engine = True
    try:
        try:
            touched = quick.step(dt, added.singles, contacts.tracking is not None)
        finally:
            sim.locked = sim.in_engine = False
        if (
            touched
            or ((contacts.watched or contacts.pairs) and contacts.tracking is None)
            or registry.breakable
            or sim.settings.bounds
            or registry.zones
            or events.queue
            or events.current
            or events.after
            or contacts.surfaces.error
        ):
            _conclude(core, dt, call)
    except Exception:
        raise
    except BaseException as interrupt:
        _conclude_despite(interrupt, core, dt, call)
        raise
    finally:
        core.stepping = False
    return ONE_STEP


def advance(core: Core, dt: float, framed: bool = False, do: _Do = call) -> None:
    """The stages of a step in order, each behind its own test for work.

    Not a table of predicates, which would cost every step a call for each idle stage.
    `step` has the same tests, so a new stage goes there too.
    An interrupt undoes a step that has not reached the engine, and lets any other finish.
    """
    events, sim, registry = core.events, core.sim, core.registry
    core.stepping = True
    core.moved = core.collected = core.observed = False
    core.hooks_due = None
    try:
        if events.before:
            do(lambda core, _: _call(iter(tuple(core.events.before)), core), core, dt)
        if sim.requirements.due:
            do(vetting.judge_whole, core, dt)
        if sim.requirements.may_tunnel:
            do(vetting.refuse_tunnelling, core, dt)
        added, whole = registry.forces.added, sim.whole
        busy = framed or registry.avatars or registry.affectors or core.fields.memory
        if whole and not (busy or added.batches or added.gone or core.contacts.hooked):
            # The game loop's way, on which an interrupt can tear nothing and so need not be held.
            try:
                if added.singles:
                    do(registry.forces.hand_over, sim.driver, whole)
                do(_step_engine, core, dt)
            except REFUSALS:
                raise
            except BaseException:
                if not core.moved:
                    registry.forces.hand_over(sim.driver, whole)
                    _step_engine(core, dt)
                raise
        else:
            sim.journal.change(_move, core, dt, framed, do)
        _conclude(core, dt, do)
    except Exception:
        raise
    except BaseException as interrupt:
        if core.moved:
            _conclude_despite(interrupt, core, dt, do)
        raise
    finally:
        core.stepping = False


def _conclude_despite(interrupt: BaseException, core: Core, dt: float, do: _Do) -> None:
    try:
        if not core.sim.failed:
            _conclude(core, dt, do)
    except Exception as error:
        raise interrupt from error


def _move(core: Core, dt: float, framed: bool, do: _Do) -> None:
    registry, sim = core.registry, core.sim
    sim.counter.advanced, sim.pushes = 0.0, []
    try:
        if registry.avatars:
            do(_steer_avatars, core, dt)
        if registry.affectors or core.fields.memory:
            do(lambda core, dt: core.fields.apply(core.registry.columns(), dt), core, dt)
        if framed:
            do(_spend_frame_time, core, dt)
        if registry.forces.added.singles or registry.forces.added.batches:
            do(registry.forces.apply_added, sim)
        if not sim.whole:
            sim.journal.touch()
        do(_step_engine, core, dt)
    except REFUSALS:
        raise
    except BaseException:
        if sim.counter.advanced and not core.moved:
            sim.counter.rewind()
        if sim.counter.advanced or core.moved:
            sim.journal.forget()
            if not core.moved:
                _step_the_rest(core, dt)
        raise


def _conclude(core: Core, dt: float, do: _Do) -> None:
    """The stages after the engine's. Run again, each goes on where it stopped."""
    events, contacts, registry = core.events, core.contacts, core.registry
    if not core.observed:
        if (contacts.watched or contacts.pairs or contacts.tracked) and not core.collected:
            do(core.sim.ask, contacts.collect)
            core.collected = True
        if registry.breakable:
            do(joints.break_overloaded, registry)
        if core.sim.settings.bounds:
            do(_freeze_strays, core, dt)
        if registry.zones and (events.zones_watched or events.recording):
            do(zones.report_crossings, registry)
        core.observed = True
    if events.queue or events.current or contacts.hooked or contacts.surfaces.error:
        do(_deliver, core, dt)
    if events.after:
        do(_call_after_hooks, core, dt)


def is_plain(core: Core) -> bool:
    """Whether a step would do nothing but step the engine."""
    due: list[object] = []
    advance(core, 0.0, do=lambda stage, *_: due.append(stage))
    return due == [_step_engine]


def _steer_avatars(core: Core, dt: float) -> None:
    for avatar in core.registry.avatars.values():
        avatar._steer(dt)


def _spend_frame_time(core: Core, dt: float) -> None:
    core.registry.forces.spend(core.sim, dt)
    core.sim.journal.keep(core.sim.clock, "owed")
    core.sim.clock.owed -= dt


def _step_engine(core: Core, dt: float, rest: float | None = None) -> None:
    """Take a step, or only the `rest` of one, and count it at once."""
    sim = core.sim
    sim.locked = sim.in_engine = True
    sim.counter.advanced, moved = 0.0, False
    try:
        if rest != 0:
            sim.driver.step(rest or dt)
        if not sim.whole:
            raise_dropped()
        moved = True
    except SimulationError as error:
        sim.counter.advanced = 0.0
        sim.fail(str(error))
    finally:
        sim.locked, sim.in_engine = sim.failed, False
        if moved or (sim.whole and sim.counter.advanced):
            core.moved, clock = True, sim.clock
            if dt == clock.time_step:
                clock.fixed_steps += 1
            else:
                clock.other_steps += 1
                clock.other_time += dt


def _step_the_rest(core: Core, dt: float) -> None:
    """The driver was interrupted among its sub-steps, so a new one takes those that are left."""
    sim = core.sim
    rest = dt - sim.counter.advanced
    recovery.undo(core)
    if sim.failed:
        return
    if rest > 1e-6 * dt:
        for apply in sim.pushes:
            apply(sim.driver)
        _step_engine(core, dt, rest)
    else:
        _step_engine(core, dt, 0.0)
        core.collected = True  # the new driver knows of no contacts yet


def _deliver(core: Core, dt: float) -> None:
    contacts = core.contacts
    try:
        core.events.deliver(
            contacts.withdraw, contacts.pull_triggers if contacts.has_triggers else None
        )
    except Exception:
        if contacts.surfaces.error is None:
            raise
    error, contacts.surfaces.error = contacts.surfaces.error, None
    if error is not None:
        raise error


def _call_after_hooks(core: Core, dt: float) -> None:
    core.hooks_due = core.hooks_due or iter(tuple(core.events.after))
    _call(core.hooks_due, core)


def _call(hooks: Iterator[Hook], core: Core) -> None:
    for hook in hooks:
        if hook.call is not None:
            hook.call(core.registry.world)


def _freeze_strays(core: Core, dt: float) -> None:
    lower, upper = core.sim.settings.bounds or ((), ())
    columns = core.registry.columns()
    positions = core.sim.read(columns.ids).positions
    for row in np.flatnonzero(((positions < lower) | (positions > upper)).any(axis=1)).tolist():
        core.sim.journal.change(_freeze, core, columns.actors[row])


def _freeze(core: Core, actor: Any) -> None:
    sim = core.sim
    sim.set_velocity(actor._id, sim.space.zero, sim.space.still)
    actor.enabled = False
    sim.journal.keep_length(core.events.queue)
    core.events.queue.append(OutOfBounds(actor))


def _begin_call(core: Core, framed: bool = False) -> None:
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


def _step_frame(core: Core, elapsed: float) -> StepReport:
    elapsed = checks.non_negative(elapsed, "elapsed")
    _begin_call(core, framed=True)
    duration, dropped = core.sim.clock.share_out(elapsed)
    dt, steps, nothing = core.sim.clock.time_step, 0, Push()
    core.registry.forces.bank(core.sim.clock, duration)
    try:
        # A handler may restore a snapshot, clock and all, which must not make the frame endless.
        most = int(core.sim.clock.owed / dt) + 1
        while core.sim.clock.step_is_due and steps < most:
            if core.sim.clock.owed < 2 * dt:
                columns = core.registry.columns()
                core.registry.interpolation.remember(columns.actors, columns.ids)
            advance(core, dt, framed=True)
            steps += 1
    finally:
        forces = core.registry.forces
        forces.added, forces.carried = nothing, forces.added
    return StepReport(steps, dropped)


def run(core: Core, seconds: float | None, steps: int | None) -> None:
    dt = core.sim.clock.time_step
    if (seconds is None) == (steps is None):
        raise InvalidValueError("run takes either seconds or steps.")
    if steps is None:
        steps = round(min(checks.non_negative(seconds, "seconds") / dt, 2.0**62))
    left = checks.integer(steps, "steps")
    _begin_call(core)
    count = 1
    while left:
        native = core.sim.driver.extension(ManySteps) if left > 1 else None
        if native is None or not is_plain(core):
            advance(core, dt)
            left -= 1
            continue
        count, started = min(count, left), perf_counter()
        held(_step_natively, core, native, count)
        left -= count
        count = max(
            1, min(4 * count, int(count * _NATIVE_CALL / (perf_counter() - started + 1e-9)))
        )
    core.sim.read(core.registry.columns().ids)


def _step_natively(core: Core, native: ManySteps, count: int) -> None:
    sim, dt = core.sim, core.sim.clock.time_step
    sim.locked = sim.in_engine = core.stepping = True
    sim.counter.advanced, taken = 0.0, False
    try:
        native.step_many(dt, count)
        taken = True
    except SimulationError as error:
        sim.fail(str(error))
    finally:
        sim.locked, sim.in_engine, core.stepping = sim.failed, False, False
        if taken or sim.counter.advanced:
            sim.clock.fixed_steps += count
