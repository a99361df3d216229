"""Build physplug in `.venv` and run a scene. Any arguments go to the `physplug` command."""

import json
import subprocess
import sys

from environment import PYTHON, prepare, run, say

_COMMAND = (PYTHON, "-m", "physplug")


def main() -> int:
    prepare()
    if sys.argv[1:]:
        return run(*_COMMAND, *sys.argv[1:], folder=None)
    say("$ physplug run tower --seconds 3")
    if status := run(*_COMMAND, "run", "tower", "--seconds", "3", "--backend", "builtin"):
        return status
    listed = json.loads(subprocess.check_output((*_COMMAND, "backends", "--json")))
    if sum(backend["available"] for backend in listed) < 2:
        say("\nWith other engines installed, as scripts/test.py does, this also compares them.")
        return 0
    say("\n$ physplug compare tower --seconds 3")
    status = run(*_COMMAND, "compare", "tower", "--seconds", "3")
    # Engines that disagree are a finding, and no failure of the demonstration.
    return 0 if status == 1 else status


if __name__ == "__main__":
    sys.exit(main())
