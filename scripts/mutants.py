"""Proves the conformance suite: a driver that ignores any one method or field fails some case.

    python scripts/mutants.py [PATTERN ...]

Each mutant is a real driver behind a wrapper, in 2D and in 3D. A first pass notes which cases give
each field a value or call each method. A mutant runs only those, the likeliest first, up to its
first failure. The exit status is 1 if any survives.
"""

import dataclasses
import inspect
import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import Any, get_args

import numpy as np
from msgspec import NODEFAULT, structs

import physplug as pp
from physplug import plugin
from physplug.discovery.registry import ready_backend
from physplug.driver import specs
from physplug.testing import conformance

PIECES = (plugin.Convex, plugin.Path, *get_args(plugin.Solid))
RECORDS = [
    *(kind for kind in vars(specs).values() if getattr(kind, "__module__", "") == specs.__name__),
    *(plugin.Filter, *PIECES),
]

# Those that give what the Driver itself cannot.
EXTENSIONS = (plugin.PreContact, plugin.ContactPoints, plugin.ContactForces, plugin.CountedTwist)
METHODS = {
    name: method
    for kind in (plugin.Driver, *EXTENSIONS)
    for name, method in vars(kind).items()
    if not name.startswith("_")
}

FREE = {
    "WorldSpec.threads": "it must not change the result",
    "WorldSpec.time_step": "it is a hint, and each step is told its own length",
    "WorldSpec.options": "no law covers an engine's own settings",
    "JointSpec.breakable": "it is a hint that the load will be read",
    "JointSpec.hints": "only the backend that they name knows them",
    "ShapeSpec.hints": "only the backend that they name knows them",
    "SpherePiece.rotation": "a ball is the same at any",
}
"""What a right driver may ignore, and why."""

ONLY_IN = {
    2: ("Convex.*", "Path.*", "Surface.speed", "JointSpec.correction", "*.surface_velocity"),
    3: ("*Piece.*", "*.frames", "*.swing_limit", "*.second_limits", "*.steering", "*.joint_twist"),
}

# The first gets some cases right without being asked, as for a bullet or more iterations.
ENGINES: dict[str, dict[str, str]] = {"builtin": {}, "box2d": {}, "ode": {"stepper": "iterative"}}

# A spring comes in two forms, of which a driver reads one.
TWINS = {"frequency": "stiffness", "damping_ratio": "damping"}
TWINS |= {second: first for first, second in TWINS.items()}


def zeroed(value: Any) -> Any:
    if isinstance(value, tuple):
        return (
            tuple(map(zeroed, value)) if type(value) is tuple else type(value)(*map(zeroed, value))
        )
    return np.zeros_like(value) if isinstance(value, np.ndarray) else type(value)()


def unturned(rotation: Any) -> Any:
    return pp.Quaternion(0.0, 0.0, 0.0, 1.0) if isinstance(rotation, tuple) else 0.0


def unit_inertia(body: Any) -> Any:
    if not np.any(body.inertia):
        return body.inertia
    return tuple(map(tuple, np.eye(3).tolist())) if isinstance(body.inertia, tuple) else 1.0


# What a driver that never read a field might have in its place. Else it is the default, or zero.
INSTEAD: dict[str, Callable[[Any], Any]] = {
    "WorldSpec.substeps": lambda _: None,
    "WorldSpec.iterations": lambda _: None,
    "WorldSpec.restitution_threshold": lambda _: 1.0,
    "WorldSpec.sleep": lambda _: True,
    "BodySpec.kind": lambda body: "dynamic" if body.mass else "static",
    "BodySpec.mass": lambda body: body.mass and 1.0,
    "BodySpec.inertia": unit_inertia,
    "BodyState.rotation": lambda state: unturned(state.rotation),
    "BodyStates.rotations": lambda states: np.array(
        [unturned(tuple(row) if row.ndim else row) for row in states.rotations]
    ),
    "ShapeSpec.pieces": lambda _: (),
    "ShapeSpec.friction": lambda _: 0.5,
    "ShapeSpec.filter": lambda _: plugin.Filter(),
    "MotorSpec.max_effort": lambda _: 1e9,
    "DriveSpec.min_effort": lambda _: -math.inf,
    "DriveSpec.max_effort": lambda _: math.inf,
    "DriveSpec.max_speed": lambda _: math.inf,
    "JointSpec.type": lambda joint: "weld" if joint.type == "revolute" else joint.type,
    "JointSpec.axis": lambda joint: (1.0, 0.0, 0.0)[: len(joint.axis)],
    "JointSpec.frames": lambda joint: joint.frames and (unturned(()),) * 2,
    "Surface.enabled": lambda _: True,
    "Surface.friction": lambda _: None,
    "Surface.restitution": lambda _: None,
    "Touch.first": lambda touch: touch.second,
    "Touch.second": lambda touch: touch.first,
    "Convex.vertices": lambda piece: piece.vertices[:3],
    "Convex.radius": lambda piece: piece.radius if len(piece.vertices) < 3 else 0.0,
    "Path.vertices": lambda piece: piece.vertices[:3],
    "*Piece.rotation": lambda piece: unturned(piece.rotation),
    "*Piece.radius": lambda _: 0.5,
    "*Piece.half_length": lambda _: 0.5,
    "*Piece.half_size": lambda _: pp.Vec3(0.5, 0.5, 0.5),
    "*Piece.form": lambda piece: piece.form.scaled(0.5),
}

# What a method that does not ask its engine answers. The others do nothing, or answer in zeros.
ANSWERS: dict[str, Callable[[Any], Any]] = {
    "pose": lambda pose: (zeroed(pose[0]), unturned(pose[1])),
    "read_bodies": lambda states: zeroed(states)._replace(rotations=states.rotations),
    "native": lambda _: None,
    "extension": lambda _: None,
}


def defaults(kind: Any) -> dict[str, Any]:
    if hasattr(kind, "_fields"):
        return {name: kind._field_defaults.get(name, NODEFAULT) for name in kind._fields}
    given = zip(kind.__struct_fields__[::-1], kind.__struct_defaults__[::-1], strict=False)
    return dict.fromkeys(kind.__struct_fields__, NODEFAULT) | dict(given)


@cache
def stand_ins(kind: Any) -> dict[str, Callable[[Any], Any]]:
    """For each field of a record, what is in its place if it is ignored."""

    def usual(name: str, default: Any, record: Any) -> Any:
        return zeroed(getattr(record, name)) if default is NODEFAULT else default

    return {
        name: next(
            (its for key, its in INSTEAD.items() if fnmatchcase(f"{kind.__name__}.{name}", key)),
            partial(usual, name, default),
        )
        for name, default in defaults(kind).items()
        if f"{kind.__name__}.{name}" not in FREE
    }


def mutants(dimensions: int) -> Iterator[str]:
    kinds: Any = filter(inspect.isclass, RECORDS)
    fields = [f"{kind.__name__}.{field}" for kind in kinds for field in stand_ins(kind)]
    for name in (*(f"Driver.{method}" for method in METHODS), *fields):
        if not any(fnmatchcase(name, other) for other in ONLY_IN[5 - dimensions]):
            yield name


class Mutation:
    """Ignores one thing. With none, it notes in `felt` each that would have made a difference."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.felt: set[str] = set()

    def through(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind is tuple and value and type(value[0]) in PIECES:
            return tuple(map(self.through, value))
        if kind not in RECORDS:
            return value
        changes = {field: self.through(getattr(value, field)) for field in stand_ins(kind)}
        for field, instead in stand_ins(kind).items():
            name = f"{kind.__name__}.{field}"
            if name == self.name:
                changes[field] = instead(value)
                if kind is plugin.SpringSpec:
                    changes[TWINS[field]] = 0.0
            elif self.name is None and name not in self.felt:
                other, own = instead(value), getattr(value, field)
                if np.any(other != own):
                    self.felt.add(name)
        return (
            value._replace(**changes)
            if kind.__base__ is tuple
            else structs.replace(value, **changes)
        )


class MutantDriver:
    """Like an engine that compiles a model, it takes new settings only in `prepare`."""

    def __init__(self, backend: plugin.Backend, mutation: Mutation, world: Any) -> None:
        self._driver, self._mutation = backend.create_driver(mutation.through(world)), mutation
        self._settings: list[Any] = []

    def _configure(self, world: Any) -> None:
        self._settings.append(world)

    def _prepare(self) -> None:
        while self._settings:
            self._driver.configure(self._settings.pop(0))
        self._driver.prepare()

    def _extension(self, protocol: Any) -> Any:
        # The others would go round the methods that are mutated.
        passed: Any = *EXTENSIONS, plugin.ExactSnapshots
        return self if protocol in passed and self._driver.extension(protocol) else None

    def _set_pre_contact(self, hook: Any) -> None:
        driver: Any = self._driver
        driver.set_pre_contact(hook and (lambda *pair: self._mutation.through(hook(*pair))))

    def _touches(self, body: int | None) -> list[Any]:
        return [self._mutation.through(plugin.Touch(*t)) for t in self._driver.touches(body)]

    def _watched_touches(self) -> list[Any]:
        return [self._mutation.through(plugin.Touch(*t)) for t in self._driver.watched_touches()]

    def __getattr__(self, name: str) -> Any:
        own, mutation = f"_{name}" in vars(MutantDriver), self._mutation
        real = getattr(self, f"_{name}") if own else getattr(self._driver, name)
        mutation.felt.add(f"Driver.{name}")

        def call(*arguments: Any) -> Any:
            return mutation.through(real(*map(mutation.through, arguments)))

        def ignore(*arguments: Any) -> Any:
            if METHODS[name].__annotations__["return"] in (None, "None"):
                return None
            return ANSWERS.get(name, zeroed)(real(*arguments))

        return ignore if mutation.name == f"Driver.{name}" else call


def run(backend: str, mutation: Mutation, case: conformance.Case) -> conformance.Result:
    real = ready_backend(backend)[0]
    create: Any = partial(MutantDriver, real, mutation)
    return conformance.run(
        dataclasses.replace(real, create_driver=create), [case], ENGINES[backend]
    )[0]


def candidates(dimensions: int) -> dict[str, list[conformance.Case]]:
    """For each mutant the cases that would feel it, the quickest first."""
    found = defaultdict(list)
    seconds = {}
    for case in conformance.cases(dimensions=dimensions):
        mutation, started = Mutation(), time.process_time()
        result = run("builtin", mutation, case)
        seconds[case] = time.process_time() - started
        if not result.ok:
            sys.exit(f"{case.name} fails without a mutation: {result.note}")
        for name in mutation.felt:
            found[name].append(case)
    return defaultdict(list, {n: sorted(its, key=seconds.__getitem__) for n, its in found.items()})


def killer(name: str, cases: list[conformance.Case], dimensions: int) -> str | None:
    """A wrong reading is better proof than an exception, which a malformed spec may raise."""
    words = set(name.partition(".")[2].split("_"))
    cases = sorted(cases, key=lambda case: words.isdisjoint(case.name.split("_")))
    raised = None
    for backend in engines(dimensions):
        for case in cases:
            result = run(backend, Mutation(name), case)
            if result.ok or not (backend == "builtin" or run(backend, Mutation(), case).ok):
                continue
            where = case.name if backend == "builtin" else f"{case.name} on {backend}"
            if result.error is not None:
                return where
            if name.startswith("Driver."):
                return f"{where}, which raises"
            raised = raised or f"{where}, which raises"
        if raised:
            return raised
    return None


def engines(dimensions: int) -> Iterator[str]:
    for backend in ENGINES:
        try:
            if dimensions in ready_backend(backend)[0].features:
                yield backend
        except pp.BackendUnavailableError:
            continue


def main(patterns: list[str]) -> int:
    count, survivors = 0, []
    for dimensions in (2, 3):
        felt = candidates(dimensions)
        for name in mutants(dimensions):
            if not patterns or any(fnmatchcase(name, pattern) for pattern in patterns):
                found = killer(name, felt[name], dimensions)
                print(f"{dimensions}D {name:32} {found or 'SURVIVES'}", flush=True)
                count += 1
                survivors += [] if found else [f"{name} in {dimensions}D"]
    for name, why in FREE.items():
        print(f"   {name:32} may be ignored: {why}")
    print(f"{count} mutants, {len(survivors)} survive. {', '.join(survivors)}".strip())
    return bool(survivors or not count)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
