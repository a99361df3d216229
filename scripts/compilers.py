"""Build the engine's native tests with several compilers, and check that all give the same bits.

    python scripts/compilers.py [gcc] [clang] [arm]

`arm` is a cross build for 64-bit Arm, which runs the NEON kernels under qemu. On Debian, the three
need `g++ clang g++-aarch64-linux-gnu qemu-user cmake ninja-build`. Each goes to
`build/compiler-NAME`.
"""

import argparse
import shutil
import subprocess
import sys

from environment import ROOT, run, say

_CROSS = (
    "-DCMAKE_SYSTEM_NAME=Linux",
    "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
    "-DCMAKE_EXE_LINKER_FLAGS=-static",
)
_BUILDS: dict[str, tuple[str, tuple[str, ...], tuple[str, ...]]] = {
    # The compiler, CMake's settings, and what runs the program.
    "gcc": ("g++", (), ()),
    "clang": ("clang++", (), ()),
    "arm": ("aarch64-linux-gnu-g++", _CROSS, ("qemu-aarch64",)),
}


def _state_hashes(name: str) -> list[str]:
    compiler, settings, emulator = _BUILDS[name]
    folder = ROOT / "build" / f"compiler-{name}"
    settings += (
        f"-DCMAKE_CXX_COMPILER={compiler}",
        "-DPHYSPLUG_PYTHON=OFF",
        "-DPHYSPLUG_WERROR=ON",
    )
    say(f"Building and testing with {compiler}")
    if run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *settings) or run(
        "cmake", "--build", folder, "--target", "engine_tests"
    ):
        sys.exit(f"The engine could not be built with {compiler}.")
    tests = subprocess.run((*emulator, folder / "engine_tests"), stdout=subprocess.PIPE, text=True)
    print(tests.stdout, end="")
    if tests.returncode:
        sys.exit(f"The tests failed with {compiler}.")
    return [line for line in tests.stdout.splitlines() if line.startswith("state hash")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("builds", nargs="*", help="gcc, clang or arm; by default, all")
    names = parser.parse_args().builds or list(_BUILDS)
    for name in names:
        if name not in _BUILDS:
            parser.error(f"{name!r} is not one of {', '.join(_BUILDS)}")
        compiler, _, emulator = _BUILDS[name]
        for program in ("cmake", "ninja", compiler, *emulator):
            if not shutil.which(program):
                sys.exit(f"The {name} build needs {program}, which is not installed.")
    first, *others = (_state_hashes(name) for name in names)
    if not first or any(hashes != first for hashes in others):
        sys.exit("The builds do not give the same bits.")
    say(f"The tests pass with the same bits on {', '.join(names)}.")


if __name__ == "__main__":
    main()
