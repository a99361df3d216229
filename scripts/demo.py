"""Build physplug in `.venv`, and show engines disagreeing. Any arguments go to `physplug`."""

import sys

from environment import PYTHON, ROOT, installs_from_wheel, prepare, run, say

_COMMAND = (PYTHON, "-m", "physplug")
_REPORT = ROOT / "build" / "demo.html"
# As Chipmunk ships, where physplug's own defaults for it are finer.
_STOCK_PYMUNK = "pymunk:substeps=1:iterations=10"


def main() -> int:
    prepare()
    if sys.argv[1:]:
        return run(*_COMMAND, *sys.argv[1:], folder=None)
    columns = ["builtin"]
    for backend in ("pymunk", "box2d"):
        say(f"Installing {backend}")
        if installs_from_wheel(backend):
            columns.append(backend)
        else:
            say(f"{backend} has no wheel for this Python here, so it is left out.")
    if len(columns) == 1:
        say("There is no second engine to compare with.")
        return 3
    if "box2d" not in columns:
        columns.append(_STOCK_PYMUNK)
    _REPORT.parent.mkdir(exist_ok=True)
    _REPORT.unlink(missing_ok=True)
    arguments = ("compare", "bridge", "--seconds", "2", "--backends", ",".join(columns))
    say(f"\n$ physplug {' '.join(arguments)} --html {_REPORT.relative_to(ROOT)}")
    status = run(*_COMMAND, *arguments, "--html", _REPORT)
    if not _REPORT.exists():
        return status
    say(f"\nTo watch the runs side by side, open {_REPORT.as_uri()}")
    # Engines that disagree are a finding, and no failure of the demonstration.
    return 0 if status == 1 else status


if __name__ == "__main__":
    sys.exit(main())
