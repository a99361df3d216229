"""How long physplug takes to start, beside `import numpy`, each in a new process.

    python benchmarks/startup.py [--rounds 30]

The exit status is 1 if a ratio is over its limit.
"""

import argparse
import statistics
import subprocess
import sys
import time

PEER = "import numpy"
PROGRAMS = {
    PEER: (["-c", PEER], 1.0),
    "import physplug": (["-c", "import physplug"], 1.5),
    "physplug --help": (["-m", "physplug", "--help"], 3.0),
}


def seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    # With -I, no variable can keep Python from using its compiled files.
    subprocess.run([sys.executable, "-I", *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=30)
    rounds = [
        {name: seconds(arguments) for name, (arguments, _) in PROGRAMS.items()}
        for _ in range(parser.parse_args().rounds)
    ]
    within = True
    for name, (_, limit) in PROGRAMS.items():
        median = statistics.median(each[name] for each in rounds)
        ratio = statistics.median(each[name] / each[PEER] for each in rounds)
        within &= ratio <= limit
        print(f"{name:16} {median * 1e3:5.0f} ms  {ratio:.2f}×")
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
