"""The shim declares PhysX's binary interface itself. These hold that against SAPIEN's own files."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import physplug_physx

SHIM = Path(physplug_physx.__file__).with_name("shim")


@pytest.mark.skipif(
    not (SHIM.exists() and shutil.which("c++")), reason="compiles the shim's header"
)
def test_every_slot_offset_and_constant_is_as_in_physx_s_headers(system, tmp_path):
    from physplug_physx.engine import sapien

    headers = Path(sapien.__file__).parent / "include/physx/include"
    flags = ["-std=c++20", "-w", "-fno-access-control", "-DNDEBUG", "-DPX_PHYSX_STATIC_LIB"]
    source, program = Path(__file__).with_name("layout.cpp"), tmp_path / "layout"
    command = ["c++", *flags, "-isystem", headers, "-I", SHIM, source, "-o", program]
    subprocess.run(command, check=True, timeout=300)
    rows = [row.split("\t") for row in subprocess.check_output(program, text=True).splitlines()]
    assert [row for row in rows if row[1] != row[2]] == []
    declared = (SHIM / "physx.hpp").read_text().count("constexpr Method<")
    assert sum(name.endswith(".slot") for name, _, _ in rows) == declared


def test_another_version_of_sapien_is_refused_before_any_call_into_it(system):
    code = (
        "import warnings; warnings.simplefilter('ignore')\n"
        "import sapien, physplug as pp\n"
        "sapien.__version__ = '3.0.4'\n"
        "pp.system('physx')\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "this is SAPIEN 3.0.4" in done.stderr
    assert "physplug[physx]" in done.stderr
