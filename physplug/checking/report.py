"""All that is found about one file."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from physplug.checking.pitfalls import pitfalls
from physplug.discovery.registry import backends
from physplug.formats.access import admitting
from physplug.formats.loading import load_and_list
from physplug.formats.robots.options import reading_robots
from physplug.model.errors import (
    FileError,
    InvalidValueError,
    PhysplugError,
    PhysplugWarning,
    UnsupportedFeatureError,
)
from physplug.model.file_names import Folders
from physplug.model.scene import Scene
from physplug.runtime.state.requirements import refusals
from physplug.runtime.system import system


@dataclass(frozen=True, kw_only=True)
class Report:
    """What `check` found in one file."""

    file: str
    """The path, as it was given."""
    error: str | None = None
    """Why the file cannot be read."""
    summary: str = ""
    """What the scene holds, in a line."""
    warnings: Sequence[str] = ()
    """What is valid, but likely to go wrong."""
    backends: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each backend, why it cannot run the scene. There is no reason when it can."""
    skipped: Sequence[str] = ()
    """What the file has and the scene leaves out, such as a robot's cameras."""

    @property
    def runnable(self) -> bool:
        """Whether any backend can run it."""
        return not all(self.backends.values())

    def lines(self) -> Iterator[str]:
        """The report as `physplug check` prints it."""
        yield f"{self.file}: {self.summary}"
        able = [name for name, reasons in self.backends.items() if not reasons]
        yield f"  runs on: {', '.join(able) or 'no backend'}"
        for name, reasons in self.backends.items():
            yield from (f"  not on {name}: {reason}" for reason in reasons)
        yield from (f"  warning: {warning}" for warning in self.warnings)
        yield from (f"  skipped: {what}" for what in self.skipped)


def check(
    path: str | os.PathLike[str],
    *,
    allow: Folders = (),
    floating: bool = False,
    self_collision: bool = False,
    waive: str | Iterable[str] = (),
    packages: Folders = (),
) -> Report:
    """Read a scene and look it over, without stepping it. The options are as for `load`."""
    name = os.fspath(path)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PhysplugWarning)
        try:
            with admitting(allow), reading_robots(floating, self_collision, waive, packages):
                scene, skipped = load_and_list(os.fsdecode(path))
            found = pitfalls(scene)
        except FileError as error:
            return Report(file=name, error=str(error))
        except PhysplugError as error:
            return Report(file=name, error=f"{name}: {error}")
    remarks = [str(w.message) for w in caught if issubclass(w.category, PhysplugWarning)]
    reasons = {}
    for backend in backends():
        if backend.available:
            reasons[backend.name] = [
                *refusals(scene, backend.name),
                *_bad_options(scene, backend.name),
            ]
        else:
            remedy = f" To get it: {backend.install}" if backend.install else ""
            reasons[backend.name] = [f"{backend.problem}.{remedy}"]
    return Report(
        file=name,
        summary=_summary(scene),
        warnings=[remark.removeprefix(f"{name}: ") for remark in remarks] + found,
        backends=reasons,
        skipped=skipped,
    )


def _bad_options(scene: Scene, backend: str) -> list[str]:
    """An engine judges its options when it starts, so an empty world is made with them."""
    if not scene.backend_options.get(backend):
        return []
    empty: Scene = Scene(gravity=scene.gravity, backend_options=scene.backend_options)
    try:
        with warnings.catch_warnings(action="ignore"):
            system(backend).create_world(empty)
    except InvalidValueError as error:
        return [str(error)]
    except UnsupportedFeatureError:
        pass  # `refusals` has said so
    return []


def _summary(scene: Scene) -> str:
    counts = {
        "actor": len(scene.actors),
        "shape": sum(len(actor.shapes) for actor in scene.actors),
        "joint": len(scene.joints),
    }
    parts = (f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    return f"valid, {scene.dimensions}D, {', '.join(parts)}"
