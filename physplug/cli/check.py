"""physplug check"""

from typing import Annotated

import typer

from physplug.cli.files import Allow


def command(
    scenes: Annotated[
        list[str], typer.Argument(metavar="SCENE", help="Files, or names of shipped scenes.")
    ],
    strict: Annotated[bool, typer.Option("--strict", help="Let a warning fail the check.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list of reports.")] = False,
    allow: Allow = None,
) -> None:
    """Validate scenes, say which backends can run them, and warn of what usually goes wrong."""
    import dataclasses
    import json

    from physplug.checking import check

    reports = []
    for scene in scenes:
        reports.append(report := check(scene, allow=allow or ()))
        if report.error:
            typer.echo(report.error, err=True)
        elif not as_json:
            typer.echo("\n".join(report.lines()))
    if as_json:
        typer.echo(json.dumps([dataclasses.asdict(report) for report in reports]))
    if any(report.error for report in reports):
        raise typer.Exit(2)
    if any(not report.runnable or (strict and report.warnings) for report in reports):
        raise typer.Exit(1)
