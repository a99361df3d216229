import subprocess
import sys
import textwrap

import pytest

import physplug as pp
from physplug.compat import box2d

HIDE_PYBOX2D = """
import sys

class Absent:
    def find_spec(self, name, path=None, target=None):
        if name == "Box2D":
            raise ModuleNotFoundError("No module named 'Box2D'", name=name)

sys.meta_path.insert(0, Absent())
"""


def python(*programs):
    code = "\n".join(map(textwrap.dedent, programs))
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_nothing_is_replaced_until_install_and_the_backend_then_runs_the_real_engine(real):
    printed = python("""
        import sys, physplug.compat.box2d as compat, physplug as pp
        print("Box2D" in sys.modules)
        compat.install("box2d")
        import Box2D
        Box2D.b2World().Step(0.1, 8, 3)
        print(type(pp.system("box2d").create_world().native).__module__)
        print(sys.modules["Box2D"].b2World is compat.b2World)
    """)
    assert printed == ["False", "Box2D.Box2D", "True"]


def test_without_pybox2d_the_layer_imports_and_the_backend_reports_it_missing():
    program = """
        import physplug.compat.box2d as compat, physplug as pp
        compat.install("builtin")
        from Box2D.b2 import world, pi, dynamicBody, AABB
        from Box2D import *
        print(world is b2World)
        try:
            pp.system("box2d")
        except pp.BackendUnavailableError:
            print("missing")
    """
    assert python(HIDE_PYBOX2D, program) == ["True", "missing"]


def test_every_name_and_alias_is_one_of_pybox2ds(real, install):
    ours = install("builtin")
    assert set(ours.__all__) <= set(dir(real))
    assert set(ours.b2.__all__) <= set(dir(real.b2))


def test_a_missing_name_says_so(install):
    b2 = install("builtin")
    with pytest.raises(ImportError, match=r"stand-in for pybox2d lacks Box2D\.b2TreeNode"):
        from Box2D import b2TreeNode  # noqa: F401
    with pytest.raises(AttributeError, match=r"lacks Box2D\.b2\.jacobian"):
        b2.b2.jacobian  # noqa: B018
    with pytest.raises(pp.PhysplugError, match=r"lacks b2World\.Dump"):
        b2.b2World().Dump()
    assert not hasattr(b2, "b2Profile")


def test_an_unknown_backend_is_refused_and_replaces_nothing():
    before = sys.modules.get("Box2D")
    with pytest.raises(pp.PhysplugError, match="nope"):
        box2d.install("nope")
    assert sys.modules.get("Box2D") is before
