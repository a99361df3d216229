"""Starting a driver, and filling it with a world's contents."""

from typing import Any

from msgspec.structs import replace

from physplug.driver.backend import Backend
from physplug.driver.contract import AnyDriver
from physplug.driver.prepared import with_preparation
from physplug.driver.scaled import ScaledDriver, ScaledPlanarDriver, scaled
from physplug.driver.specs import GROUND, BodyState, WorldSpec
from physplug.geometry.space import Space
from physplug.model.errors import InvalidValueError, suggestion, warn
from physplug.model.scene import Scene
from physplug.runtime.state.interrupts import held, let_through
from physplug.runtime.state.joint_specs import ground_end
from physplug.runtime.state.mixing import rule_for_driver
from physplug.runtime.state.records import Contents, label
from physplug.runtime.state.tiling import driver_shapes


def restitution_threshold(settings: Scene[Any]) -> float:
    given = settings.restitution_threshold
    return settings.units_per_meter if given is None else given


def world_spec(backend: Backend, settings: Scene[Any], threads: int) -> WorldSpec[Any]:
    engine, _, profile = backend.name.partition(":")
    options = settings.backend_options.get(engine, {})
    if profile:
        options = {**options, profile: True}
    for name in options:
        if name not in backend.options:
            raise InvalidValueError(
                f"{backend.name} has no option {name!r}.{suggestion(name, backend.options)} "
                f"Its options are: {', '.join(backend.options) or 'none'}."
            )
    if threads > 1 and not backend.supports("threads", settings.dimensions):
        warn(f"{backend.name} runs on one thread, so threads={threads} has no effect.")
        threads = 1
    return WorldSpec(
        gravity=settings.gravity,
        time_step=settings.time_step,
        substeps=settings.substeps,
        iterations=settings.iterations,
        restitution_threshold=restitution_threshold(settings),
        sleep=bool(settings.sleep),
        continuous=bool(settings.continuous),
        skin=settings.skin,
        threads=threads,
        options=options,
        friction_mixing=rule_for_driver(backend, settings, "friction"),
        restitution_mixing=rule_for_driver(backend, settings, "restitution"),
    )


def empty_driver(backend: Backend, settings: Scene[Any], space: Space, threads: int) -> AnyDriver:
    spec = world_spec(backend, settings, threads)
    if settings.units_per_meter == 1:
        return with_preparation(backend.create_driver(spec))
    in_meters = backend.create_driver(scaled(spec, 1 / space.units_per_meter))
    kind = ScaledPlanarDriver if space.dimensions == 2 else ScaledDriver
    return kind(with_preparation(in_meters), space)


def filled_driver(backend: Backend, contents: Contents, space: Space, threads: int) -> AnyDriver:
    return held(_filled, backend, contents, space, threads)


def _filled(backend: Backend, contents: Contents, space: Space, threads: int) -> AnyDriver:
    driver = empty_driver(backend, contents.settings, space, threads)
    pose, ground = ground_end(space)
    driver.add_body(GROUND, ground, BodyState(*pose, space.zero, space.still))
    record: Any = None
    try:
        for record, state in zip(contents.actors, contents.states, strict=True):
            if state.sleeping and not contents.settings.sleep:
                state = state._replace(sleeping=False)
            let_through()
            driver.add_body(record.id, record.spec, state)
        for record in contents.shapes:
            let_through()
            for id_, spec in driver_shapes(record):
                driver.add_shape(id_, record.actor, spec)
        for record in sorted(contents.joints, key=lambda joint: joint.spec.type == "gear"):
            let_through()
            driver.add_joint(record.id, replace(record.spec, angle=contents.angles[record.id]))
    except InvalidValueError as error:
        what = type(record).__name__.removesuffix("Record").lower()
        index = getattr(contents, f"{what}s").index(record)
        raise InvalidValueError(
            f"In {label(what, record.definition.name, index)}: {error}"
        ) from None
    driver.prepare()
    return driver
