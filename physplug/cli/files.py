"""The options that say which files a command may read and replace."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

Allow = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FOLDER",
        help="Let the scene name files in this folder, outside its project. May be repeated.",
    ),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace even an input, or a file of another format.")
]


@contextmanager
def guarding(
    allow: list[Path] | None,
    output: Path | None = None,
    force: bool = False,
    kind: str | None = None,
    *,
    any_kind: bool = False,
) -> Iterator[None]:
    """`kind` is that of the output, where its extension does not tell."""
    from physplug.formats.access import admitting
    from physplug.formats.overwriting import refuse_other_kind

    outputs = [] if output is None or force else [output]
    for each in () if any_kind else outputs:
        refuse_other_kind(each, kind or each.suffix.lower())
    with admitting(allow or (), outputs=outputs):
        yield
