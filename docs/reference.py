"""Writes reference.md from the signatures and docstrings in the source.

python docs/reference.py
"""

import ast
import importlib
import inspect
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# API reference

<!-- reference.py writes this page. -->

What is listed here is public, and later releases keep it. So are `physplug.compat.box2d`, and what
[Writing a backend](writing-a-backend.md) shows of `physplug.plugin`. All else is private.

`V` is a vector, `R` a rotation and `A` an angular velocity or a torque: in 2D `Vec2`, `float` and
`float`, and in 3D `Vec3`, `Quaternion` and `Vec3`. Any sequence of numbers goes in as a vector.
`World3D` is the type of a 3D `World`. Units are SI: in a world with `units_per_meter`, read that
unit for each metre, except in densities.
Geometry, types of joint, built-in affectors and the parts of a `Scene` are frozen descriptions.
Their fields are their keywords, and `replace(**changes)` gives a changed copy.
"""
# The names of `physplug` itself, by the modules that define them.
TOPICS = {
    "Starting": "runtime.system discovery.registry formats.loading formats.saving "
    "geometry.rescaling runtime.snapshots api.system",
    "Worlds": "api.world api.results",
    "Actors, shapes and materials": "api.handle api.actor api.shape api.avatar",
    "Geometry": "model.geometry model.tiles model.vectors",
    "Joints": "api.joint model.joints robot.robot",
    "Affectors and zones": "api.affector model.affectors",
    "Events": "api.events",
    "Scenes": "model.scene model.actors model.materials model.avatars model.triggers "
    "model.appearance model.keyframes model.description",
    "Errors": "model.errors",
}
PACKAGES = (
    "batch batch.environment checking compare formats render sweep testing testing.conformance"
)
Function = ast.FunctionDef


@cache
def definitions(module: str) -> dict[str, ast.stmt]:
    """By name. Of overloads, the last is the implementation."""
    body = ast.parse(inspect.getsource(importlib.import_module(module))).body
    return {node.name: node for node in body if isinstance(node, ast.ClassDef | Function)}


def code(node: ast.AST) -> str:
    text = re.sub(r"\[(V, R, A|Any, Any, Any|Any)\]", "", ast.unparse(node))
    text = re.sub(r"Annotated\[(.*), [A-Z_]\w*(\(.*\))?\]", r"\1", text)
    text = re.sub(r"\b(Length|Speed|Mass|Force|Torque|Angle)\b", "float", text)
    text = re.sub(r"\b((Own|Held)?Point|Velocity|(Local)?Axis)\b", "Vector", text)
    text = re.sub(r" = field\(.*\)$", "", text).replace("ZERO", "0")
    return re.sub(r"Unpack\[(\w+)\]", r"\1", text).replace("_Kind[", "type[")


def signature(node: Function) -> str:
    parameters = re.sub(r"^(self|cls)(, |$)", "", code(node.args)).replace("=", " = ")
    return f"({parameters})" + (f" -> {code(node.returns)}" if node.returns else "")


def prose(text: str | None) -> str:
    paragraphs = inspect.cleandoc(text or "").split("\n\n")
    return "\n\n".join(" ".join(p.split()) for p in paragraphs if ">>>" not in p)


def own_members(kind: type) -> Iterator[tuple[str, str, str]]:
    """Each one's name, how it is written, and its docstring."""
    body = definitions(kind.__module__)[kind.__name__].body
    for node, following in pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign):
            said = isinstance(following, ast.Expr) and ast.literal_eval(following.value)
            yield node.target.id, f"`{code(node)}`", prose(said or "")
        elif isinstance(node, Function):
            decorators, said = " ".join(map(code, node.decorator_list)), ast.get_docstring(node)
            if "property" in decorators:
                fixed = "" if getattr(getattr(kind, node.name), "fset", None) else " *read-only*"
                yield node.name, f"`{node.name}: {code(node.returns)}`{fixed}", prose(said)
            elif not re.search("setter|overload", decorators):
                name = kind.__name__ if node.name == "__init__" else node.name
                yield name, f"`{name}{signature(node)}`", prose(said)


def ours(kind: type) -> bool:
    return kind.__module__.startswith("physplug.")


def bases_of(kind: type) -> list[type]:
    # Before Python 3.12 a TypedDict keeps no record of its bases, so the source is asked.
    names = [
        code(base).partition("[")[0] for base in definitions(kind.__module__)[kind.__name__].bases
    ]
    scope = vars(importlib.import_module(kind.__module__))
    return [scope[name] for name in names if name in scope and ours(scope[name])]


def lineage(kind: type, listed: list[type]) -> tuple[list[type], list[type]]:
    """Its nearest bases that have entries, and it with the bases whose members it must show."""
    named, shown = [], [kind]
    for base in bases_of(kind):
        above, hidden = ([base], []) if base in listed else lineage(base, listed)
        named, shown = named + above, shown + hidden
    return named, shown


def entry(thing: object, listed: list[type]) -> str:
    node = definitions(thing.__module__)[thing.__name__]
    parts = [f"### {thing.__name__}"]
    if isinstance(node, Function):
        parts += [f"`{node.name}{signature(node)}`", prose(ast.get_docstring(node))]
    else:
        named, shown = lineage(thing, listed)
        parts.append(prose(ast.get_docstring(node)))
        parts += [f"Extends [{base.__name__}](#{base.__name__.lower()})." for base in named]
        members: dict[str, str] = {}
        for name, line, said in (member for kind in shown for member in own_members(kind)):
            if not name.startswith("_") and name != "replace":
                members.setdefault(name, f"- {line}" + (said and f"<br>{' '.join(said.split())}"))
        parts.append("\n".join(members.values()))
    return "".join(f"\n{part}\n" for part in parts if part)


def exported(package: str) -> list[object]:
    module = importlib.import_module(package)
    things = (getattr(module, name) for name in module.__all__)
    return [each for each in things if isinstance(each, type) or inspect.isfunction(each)]


def sections() -> dict[str, list[object]]:
    left, found = exported("physplug"), {}
    for topic, modules in TOPICS.items():
        found[topic] = [
            thing
            for module in modules.split()
            for name in definitions(f"physplug.{module}")
            if (thing := getattr(importlib.import_module(f"physplug.{module}"), name)) in left
            or name.endswith(("Options", "Handle"))
        ]
    if homeless := [each for each in left if not any(each in some for some in found.values())]:
        raise LookupError(f"TOPICS lacks the modules of {homeless}.")
    for package in PACKAGES.split():
        name = f"physplug.{package}"
        found[name] = [each for each in exported(name) if each not in left]
    return found


def page() -> str:
    found = sections()
    listed = [thing for things in found.values() for thing in things]
    return INTRODUCTION + "".join(
        f"\n## {title}\n" + "".join(entry(thing, listed) for thing in things)
        for title, things in found.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
