import subprocess
import sys

import pytest

ENGINES = {
    "pymunk",
    "Box2D",
    "pyb2d3",
    "sapien",
    "physplug_builtin._engine",
    "physplug_ode._shim",
    "physplug_physx._shim",
}
EXTRAS = {"pygame", "PIL", "dask", "distributed", "pyarrow", "scipy", "trimesh", "vhacdx"}


def modules_after(program):
    program += "\nimport sys; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    return set(output.splitlines()[-1].split())


@pytest.mark.parametrize(
    "program",
    [
        "import physplug",
        "from physplug.cli.application import application; application()",
        "from physplug.discovery.registry import declared_backends; assert declared_backends()",
    ],
    ids=["import", "command", "plugins"],
)
def test_no_engine_and_no_extra_is_loaded(program):
    assert modules_after(program) & (ENGINES | EXTRAS) == set()


def test_a_run_loads_only_its_own_engine():
    program = "import physplug as pp; pp.system('builtin').create_world(pp.load('tower')).step()"
    assert modules_after(program) & (ENGINES | EXTRAS) == {"physplug_builtin._engine"}
