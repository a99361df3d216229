"""`physplug backends`."""

import json
from typing import Annotated

import typer


def command(
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of objects.")] = False,
) -> None:
    """List the engines: each one's version, or why it is missing and how to get it."""
    from physplug.discovery.listing import backend_data, backend_table
    from physplug.discovery.registry import backends

    found = backends()
    print(json.dumps([backend_data(each) for each in found]) if as_json else backend_table(found))
