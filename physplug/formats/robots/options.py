"""What a caller may say about how robots are read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from physplug.formats.access import admitting, real_folders
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.file_names import Folders

WAIVABLE = (
    *("actuators", "adhesion", "ball_limits", "contact_pairs", "deformables", "equalities"),
    *("fluid", "geometry", "muscles", "nonlinear_joints", "plugins", "surface_velocity", "tendons"),
)
"""What changes a robot's motion, and physplug lacks."""


class Options(NamedTuple):
    floating: bool = False
    self_collision: bool = False
    waived: frozenset[str] = frozenset()
    packages: tuple[Path, ...] = ()


_options: ContextVar[Options] = ContextVar("options", default=Options())  # noqa: B039


def current() -> Options:
    return _options.get()


@contextmanager
def reading_robots(
    floating: bool = False,
    self_collision: bool = False,
    waive: str | Iterable[str] = (),
    packages: Folders = (),
    *,
    included: bool = False,
) -> Iterator[None]:
    """These hold for what is loaded in the block, with those of any block around it.

    How a file is mounted says nothing of one that it has `included`.
    """
    waived = checks.tags(waive)
    for name in waived:
        checks.choice(name, (*WAIVABLE, "all"), "waive")
    folders = real_folders(packages, "packages")
    for folder in folders:
        if not os.path.isdir(folder):
            raise InvalidValueError(f"packages: {str(folder)!r} is not a folder.")
    outer = current()
    token = _options.set(
        Options(
            bool(floating or (outer.floating and not included)),
            bool(self_collision or (outer.self_collision and not included)),
            outer.waived.union(WAIVABLE if "all" in waived else waived),
            (*folders, *outer.packages),
        )
    )
    try:
        with admitting(folders):
            yield
    finally:
        _options.reset(token)
