"""The `physplug` command: its sub-commands, and how errors become exit statuses."""

import importlib
import io
import os
import sys
import warnings
from typing import Annotated, Any, NoReturn

import typer

import physplug
from physplug.model import errors

_COMMANDS = (
    *("run", "compare", "view", "render", "check", "convert"),
    *("sweep", "backends", "conformance", "bench"),
)
_STATUSES = (
    (errors.SimulationError, 1),
    (errors.BackendUnavailableError, 3),
    (errors.UnsupportedFeatureError, 3),
    (errors.PhysplugError, 2),
)
_INTERRUPTED, _CLOSED_PIPE = 130, 141


def _show_version(asked: bool) -> None:
    if asked:
        print(f"physplug {vars(physplug)['__getattr__']('__version__')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Run a rigid-body scene on any physics engine, and see where the engines disagree."""


def application() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_options)
    for name in _COMMANDS:
        if os.path.exists(os.path.join(os.path.dirname(__file__), f"{name}.py")):
            app.command(name)(importlib.import_module(f"physplug.cli.{name}").command)
    return app


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _leave(status: int, message: str | None = None) -> NoReturn:
    if message:
        print(message, file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try the flush again at exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def main() -> None:
    warnings.showwarning = _show_warning
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            application()(prog_name="physplug")
        except SystemExit:
            sys.stdout.flush()
            raise
    except errors.PhysplugError as error:
        _leave(next(status for kind, status in _STATUSES if isinstance(error, kind)), str(error))
    except KeyboardInterrupt:
        _leave(_INTERRUPTED)
    except BrokenPipeError:
        _leave(_CLOSED_PIPE)
    except OSError as error:
        _leave(2, f"{error.filename or 'The output'}: {error.strerror or error}.")
    except MemoryError:
        _leave(1, "There is not enough memory.")
