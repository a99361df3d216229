"""Every public name explains itself: on hover, which reads the source, and in `help`."""

import ast
import importlib
import inspect
import pydoc
import runpy
import textwrap
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest

import physplug as pp

MODULES = runpy.run_path(str(Path(__file__).parents[1] / "promises/surface.py"))["MODULES"]


def docstrings_in(source):
    """By name, as an editor finds them: in a definition, or under an assignment."""
    found = {}
    for node, following in pairwise([*source.body, None]):
        if isinstance(node, ast.If):
            found |= docstrings_in(node)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = found.get(node.name) or ast.get_docstring(node)
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            said = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            found[ast.unparse(target)] = said and following.value.value
    return {name: text for name, text in found.items() if not name.startswith("_")}


@cache
def members_of(kind):
    return docstrings_in(ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0])


def lineage(kind):
    """With its bases of ours. Before Python 3.12 a TypedDict's are only in its source."""
    node = ast.parse(inspect.getsource(kind)).body[0]
    scope = vars(inspect.getmodule(kind))
    bases = [scope.get(ast.unparse(base).partition("[")[0]) for base in node.bases]
    return [kind, *(each for base in bases if is_ours(base) for each in lineage(base))]


def is_ours(thing):
    return inspect.isclass(thing) and thing.__module__.startswith("physplug")


def definition_of(module, name):
    """Its module and its docstring, following imports."""
    source = ast.parse(inspect.getsource(module))
    if name in (own := docstrings_in(source)):
        return module.__name__, own[name]
    for node in ast.walk(source):
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            return definition_of(importlib.import_module(node.module), name)
    return module.__name__, None


def undocumented(module, names):
    for name in names:
        home, text = definition_of(module, name)
        if not text:
            yield f"{home}:{name}"
        if is_ours(thing := getattr(module, name)) and isinstance(thing, type):
            kinds = lineage(thing)
            for kind in kinds:
                for member in members_of(kind):
                    if not any(members_of(each).get(member) for each in kinds):
                        yield f"{kind.__module__}:{kind.__name__}.{member}"


def option_tables():
    for part in ("actor", "shape", "handle", "system", "world"):
        module = importlib.import_module(f"physplug.api.{part}")
        yield module, [name for name in vars(module) if name.endswith("Options")]


def test_every_public_name_has_a_docstring():
    public = [(module, module.__all__) for module in map(importlib.import_module, MODULES)]
    missing = {name for each in (*public, *option_tables()) for name in undocumented(*each)}
    assert sorted(missing) == []


def test_a_name_without_one_is_noticed(tmp_path, monkeypatch):
    (tmp_path / "physplug_planted.py").write_text(
        'class Lamp:\n    """Lit."""\n    watts: float\n    volts: float\n    """Said."""\n'
        "    def dim(self): ...\n"
        "def switch(): ...\n"
        "LIMIT = 3\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("physplug_planted")
    found = [name.partition(":")[2] for name in undocumented(module, ["Lamp", "switch", "LIMIT"])]
    assert found == ["Lamp.watts", "Lamp.dim", "switch", "LIMIT"]


def live_objects():
    system = pp.system("builtin")
    world = system.create_world()
    ball, floor = (
        world.create_dynamic_actor(pp.Circle(1)),
        world.create_static_actor(pp.Box((1, 1))),
    )
    return {
        pp.PhysicsSystem: system,
        pp.World: world,
        pp.Actor: floor,
        pp.MovableActor: world.create_movable_actor(),
        pp.DynamicActor: ball,
        pp.Shape: floor.shapes[0],
        pp.MovableShape: ball.shapes[0],
        pp.Material: ball.shapes[0].material,
        pp.Joint: world.create_joint(pp.Revolute(), ball),
        pp.Avatar: world.create_avatar(),
        pp.Zone: world.create_zone(pp.Circle(1)),
        pp.ActiveAffector: world.add_affector(pp.Drag()),
        pp.Snapshot: world.snapshot(),
    }


@pytest.mark.parametrize("kind", live_objects(), ids=lambda kind: kind.__name__)
def test_help_on_a_live_object_shows_them(kind):
    page = pydoc.plain(pydoc.render_doc(live_objects()[kind]))
    shown = " ".join(page.replace("|", " ").split())
    said = {n: text for base in lineage(kind)[::-1] for n, text in members_of(base).items() if text}
    assert len(said) >= 3
    for name, text in {"the class": kind.__doc__, **said}.items():
        assert " ".join(text.replace("|", " ").split()) in shown, name


def test_help_shows_the_documented_parameters():
    assert "restitution" in inspect.signature(live_objects()[pp.World].create_material).parameters
