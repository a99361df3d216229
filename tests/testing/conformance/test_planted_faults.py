"""The suite must catch a driver that is wrong, and judge it by what it declares."""

import dataclasses
import functools

import pytest
from msgspec.structs import replace

import physplug as pp
from physplug import plugin
from physplug.discovery.registry import ready_backend
from physplug.testing import conformance

BUILTIN, _ = ready_backend("builtin")


class Tampered:
    """The built-in driver, with some methods replaced by `fault(real_method, *arguments)`."""

    def __init__(self, driver, faults):
        self.driver, self.faults = driver, faults

    def extension(self, protocol):
        usable = protocol is not plugin.ManySteps and self.driver.extension(protocol)
        return self if usable else None

    def __getattr__(self, name):
        real = getattr(self.driver, name)
        if name in self.faults:
            return lambda *arguments: self.faults[name](real, *arguments)
        return real


def faulty(world=lambda spec: spec, **faults):
    faults.setdefault("configure", lambda real, spec: real(world(spec)))
    return dataclasses.replace(
        BUILTIN,
        name="faulty",
        create_driver=lambda spec, base=BUILTIN: Tampered(base.create_driver(world(spec)), faults),
        differences={},
    )


def altering(kind, changes):
    """A backend that gets `changes(spec)` in each spec of a world, body, shape or joint."""

    def alter(value):
        is_spec = type(value).__name__.lower() == f"{kind}spec"
        return replace(value, **changes(value)) if is_spec else value

    def call(real, *arguments):
        return real(*map(alter, arguments))

    return faulty(alter, **{f"add_{kind}": call, f"update_{kind}": call})


def ignoring(kind, **constants):
    return altering(kind, lambda spec: constants)


def reshaping(change):
    return altering("shape", lambda spec: {"pieces": tuple(map(change, spec.pieces))})


def slackening(kind):
    slack = {"type": "rope", "length": 1e3, "geared": None, "spring": None, "motor": None}
    return altering("joint", lambda spec: slack if spec.type == kind else {})


def shrunk(piece):
    return piece._replace(vertices=tuple(vertex * 0.9 for vertex in piece.vertices))


def motor_reversed(spec):
    return {"motor": spec.motor and spec.motor._replace(speed=-spec.motor.speed)}


def stiffer(spec):
    frequency, ratio, stiffness, damping = spec.spring or (0, 0, 0, 0)
    spring = plugin.SpringSpec(frequency * 1.1, ratio, stiffness * 1.21, damping * 1.1)
    return {"spring": spec.spring and spring}


def fickle_threads():
    gravities = iter(range(10, 99))
    return altering("world", lambda spec: {"gravity": (0, -next(gravities))})


def forgetful():
    def load(real, saved):
        real(saved)
        real.__self__.set_velocity(2, (0.0, 0.0), 0.0)

    return faulty(load=load)


JOINTS = [name for name in plugin.FEATURES if name.endswith("_joint") and BUILTIN.supports(name)]
BROKEN_FEATURES = {
    "polygons": reshaping(shrunk),
    "capsules": reshaping(lambda piece: piece._replace(radius=piece.radius * 1.2)),
    "chains": reshaping(lambda p: p._replace(closed=False) if isinstance(p, plugin.Path) else p),
    "sensors": ignoring("shape", sensor=False),
    "sensors_see_all": faulty(touches=lambda real, body: []),
    "one_way": ignoring("shape", one_way=None),
    "conveyors": ignoring("shape", surface_velocity=None),
    "contact_points": faulty(contact_points=lambda real, *shapes: real(*shapes)[:1]),
    "filters": altering("shape", lambda spec: {"filter": replace(spec.filter, group=0)}),
    "friction_mixing": altering("shape", lambda spec: {"friction": spec.friction**2}),
    "restitution_mixing": altering("shape", lambda spec: {"restitution": spec.restitution * 0.9}),
    **{
        feature: ignoring("world", friction_mixing="geometric_mean", restitution_mixing="maximum")
        for feature in plugin.FEATURES
        if feature.endswith(("_friction", "_restitution")) and not feature.startswith("joint")
    },
    "damping": altering("body", lambda spec: {"linear_damping": spec.linear_damping * 1.017}),
    "gravity_scale": ignoring("body", gravity_scale=1.0),
    "sleep": ignoring("body", can_sleep=False),
    "continuous_collision": ignoring("world", continuous=False),
    # In a small world the engine stops any fast body, so ignoring the flag breaks nothing.
    "bullets": ignoring("world", continuous=False),
    "contact_events": faulty(watched_touches=lambda real: [(*t[:5], 0.0, t[6]) for t in real()]),
    "pre_contact": faulty(hook_shape=lambda real, *_: None),
    "joint_limits": ignoring("joint", limits=None),
    "joint_motors": altering("joint", motor_reversed),
    "joint_springs": altering("joint", stiffer),
    "joint_loads": faulty(
        joint_load=lambda real, joint: plugin.JointLoad((0, 0), *real(joint)[1:])
    ),
    "jointed_collision": ignoring("joint", collide=False),
    "threads": fickle_threads(),
    "exact_snapshots": forgetful(),
    **{name: slackening(name.removesuffix("_joint")) for name in JOINTS},
    "exclusion_joint": ignoring("joint", collide=True),
}
WRONG_MEANINGS = {
    "sliding_distance": altering("shape", lambda spec: {"friction": spec.friction**2}),
    "restitution_threshold": ignoring("world", restitution_threshold=2.0),
    "off_centre_spin": ignoring("body", center=(0.0, 0.0)),
    "rolling": altering("body", lambda spec: {"inertia": spec.inertia * 1.2}),
    "forces": faulty(step=lambda real, dt: (real(dt / 2), real(dt / 2))),
    "fast_spin": ignoring("body", angular_damping=0.05),
    "motor_speed": faulty(joint_angle=lambda real, joint: plugin.wrap_angle(real(joint))),
    "hinge_changed": faulty(update_joint=lambda real, *_: None),
    "material_changed": faulty(update_shape=lambda real, *_: None),
    "disabled": ignoring("body", enabled=True),
    "jointed_actors_pass": ignoring("joint", collide=True),
}


def lowering(kind):
    """Each solid of one kind is 5 cm from where it should be."""

    def lower(piece):
        wrong = type(piece).__name__ == kind
        return replace(piece, position=piece.position - (0, 0.05, 0)) if wrong else piece

    return reshaping(lower)


def welding(kind):
    rigid = {"type": "weld", "limits": None, "motor": None, "spring": None}
    return altering("joint", lambda spec: rigid if spec.type == kind else {})


BROKEN_IN_3D = {
    "cylinders": lowering("CylinderPiece"),
    "hulls": lowering("HullPiece"),
    "planes": lowering("PlanePiece"),
    "meshes": lowering("MeshPiece"),
    "spherical_joint": welding("spherical"),
    "universal_joint": welding("universal"),
}


def judge(backend, name):
    [result] = conformance.run(backend, [c for c in conformance.cases(name) if c.name == name])
    return result


def declaring(backend, **supports):
    return dataclasses.replace(backend, features={2: {**backend.features[2], **supports}})


def test_driver_without_a_fault_passes_through_the_same_wrapper():
    selection = conformance.cases(*WRONG_MEANINGS, "exact_snapshot", dimensions=2)
    assert {result.status for result in conformance.run(faulty(), selection)} == {"passed"}


def test_every_feature_has_a_case_and_every_need_is_a_feature():
    assert {need for case in conformance.cases() for need in case.needs} == set(plugin.FEATURES)


@pytest.mark.parametrize("feature", BROKEN_FEATURES)
def test_declared_feature_that_does_not_work_fails_by_a_reading(feature):
    backend, selection = BROKEN_FEATURES[feature], conformance.cases(feature, dimensions=2)
    results = (conformance.run(backend, [case])[0] for case in selection)
    assert any(result.status == "failed" and result.error for result in results)


@pytest.mark.parametrize(
    "feature", [pytest.param(f, marks=pytest.mark.requires(f)) for f in BROKEN_IN_3D]
)
def test_3d_feature_that_does_not_work_fails_by_a_reading(backend3d, feature):
    base, _ = ready_backend(backend3d)
    create = functools.partial(BROKEN_IN_3D[feature].create_driver, base=base)
    # Were it declared approximate, that would excuse the fault.
    features = {**base.features, 3: {**base.features[3], feature: plugin.NATIVE}}
    backend = dataclasses.replace(base, create_driver=create, features=features)
    results = (conformance.run(backend, [case])[0] for case in conformance.cases(feature))
    assert any(result.status == "failed" and result.error for result in results)


@pytest.mark.parametrize("name", WRONG_MEANINGS)
def test_wrong_meaning_fails_its_case(name):
    result = judge(WRONG_MEANINGS[name], name)
    assert result.status == "failed"
    assert result.error > result.case.tolerance


def test_engine_that_moves_nothing_passes_only_the_cases_about_keeping_still():
    frozen = faulty(step=lambda real, dt: None)
    results = conformance.run(frozen, conformance.cases(dimensions=2))
    assert {result.case.name for result in results if result.ok} <= {
        *("slope_holds", "stack", "mass_ratio", "weld", "loaded_chain", "tethered_link"),
        "queries",
        *("mass_from_shapes", "repeatability", "threads", "exact_snapshot", "native_objects"),
    }


@pytest.mark.slow
def test_each_case_runs_on_a_backend_that_declares_only_what_it_needs():
    for case in (each for each in conformance.cases() if each.dimensions in BUILTIN.features):
        features = {case.dimensions: dict.fromkeys(case.needs, plugin.NATIVE)}
        if all(BUILTIN.supports(need, case.dimensions) for need in case.needs):
            [result] = conformance.run(dataclasses.replace(BUILTIN, features=features), [case])
            assert result.error is not None, (case.name, result.note)


def test_undeclared_feature_is_skipped_and_an_approximate_one_measured():
    backend = BROKEN_FEATURES["damping"]
    skipped = judge(declaring(backend, damping=plugin.unsupported("no")), "damping")
    assert (skipped.status, skipped.note) == ("skipped", "needs damping")
    rough = judge(declaring(backend, damping=plugin.approximate("1 - c dt", 0.04)), "damping")
    assert (rough.status, rough.note) == ("approximate", "1 - c dt")
    assert rough.error == pytest.approx(1 - 2.718282**-0.034, abs=0.005)


@pytest.mark.parametrize(
    ("bound", "remark"), [(0.02, "beyond the bound"), (None, "without a bound")]
)
def test_approximation_holds_only_to_its_bound(bound, remark):
    backend = declaring(BROKEN_FEATURES["damping"], damping=plugin.approximate("how", bound))
    result = judge(backend, "damping")
    assert result.status == "failed"
    assert remark in result.note


@pytest.mark.parametrize(
    ("feature", "name", "allowed", "status"),
    [
        ("damping", "damping", 0.04, "differs"),
        ("damping", "damping", 0.02, "failed"),
        ("damping", "damping", float("inf"), "failed"),
        ("filters", "groups", float("inf"), "failed"),
    ],
)
def test_documented_difference_holds_only_to_its_size(feature, name, allowed, status):
    backend = dataclasses.replace(BROKEN_FEATURES[feature], differences={name: (allowed, "why")})
    assert judge(backend, name).status == status


def test_difference_in_no_case_is_refused():
    with pytest.raises(pp.InvalidValueError, match="Did you mean 'stack'"):
        conformance.run(dataclasses.replace(BUILTIN, differences={"stak": (1, "why")}))


def test_exception_fails_the_case_even_if_approximate():
    backend = declaring(faulty(step=lambda real, dt: 1 / 0), damping=plugin.approximate("how"))
    result = judge(backend, "damping")
    assert (result.status, result.error) == ("failed", None)
    assert "ZeroDivisionError" in result.note


def test_settings_reach_every_world_unless_a_case_has_its_own():
    seen = set()

    def noting(world):
        seen.add((world.substeps, *world.options.items()))
        return BUILTIN.create_driver(world)

    backend = dataclasses.replace(BUILTIN, create_driver=noting)
    selection = conformance.cases("free_fall", "substeps", "exact_snapshot")
    results = conformance.run(backend, selection, {"substeps": 7, "direct_joints": 3})
    assert seen == {(7, ("direct_joints", 3)), (40, ("direct_joints", 3))}
    assert {result.backend for result in results} == {"builtin:substeps=7:direct_joints=3"}
