"""Make random API calls and mutate files, on every installed backend, one seed after another.

    .venv/bin/python scripts/fuzz.py [--minutes 60] [--seed 1]

It stops at the first seed that fails, and says how to run that one again.
"""

import argparse
import itertools
import os
import subprocess
import sys
import time

from environment import ROOT, say

_TESTS = ("tests/safety/test_random_calls.py", "tests/safety/test_mutated_files.py")
_SEQUENCES = 25


def main() -> int:
    parser = argparse.ArgumentParser(description="Make random API calls and mutate files.")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    options = parser.parse_args()
    start = time.monotonic()
    for seed in itertools.count(options.seed):
        variables = {"PHYSPLUG_FUZZ": str(_SEQUENCES), "PHYSPLUG_FUZZ_SEED": str(seed)}
        command = (sys.executable, "-m", "pytest", "-q", "-x", *_TESTS)
        if subprocess.call(command, cwd=ROOT, env=os.environ | variables):
            say(f"Seed {seed} failed. To run it again: scripts/fuzz.py --seed {seed} --minutes 0")
            return 1
        minutes = (time.monotonic() - start) / 60
        say(f"Seed {seed} passed, after {minutes:.1f} minutes.")
        if minutes >= options.minutes:
            break
    return 0


if __name__ == "__main__":
    sys.exit(main())
