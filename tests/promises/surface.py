"""What the manual shows of the API and the flags, as data. Run this file to record additions.

Each entry maps a name to its parameters as a signature writes them, or to facts about it.
"""

import importlib
import inspect
import json
import pkgutil
import re
import sys
import typing
from pathlib import Path

import typer

from physplug.cli.application import application

RECORD = Path(__file__).with_name("public-api.json")
DOCS = Path(__file__).parents[2] / "docs"
MODULES = [
    "physplug",
    *(f"physplug.{name}" for name in ("batch", "checking", "compare", "formats", "plugin")),
    *(f"physplug.{name}" for name in ("render", "sweep", "testing", "testing.conformance")),
]
PROTOCOL_METHODS = {"__call__", "__enter__", "__getitem__", "__iter__", "__len__"}
ABSTRACT = " must define"


def _default(parameter):
    if parameter.default is parameter.empty:
        return parameter.name
    plain = parameter.default is None or isinstance(parameter.default, int | float | str | tuple)
    return f"{parameter.name}={parameter.default!r}" if plain else f"{parameter.name}=..."


def _keywords(function, parameter):
    """The keys of `**options: Unpack[...]` are parameters too."""
    hint = parameter.annotation
    if isinstance(hint, str) and hint.startswith("Unpack["):
        hint = eval(hint, inspect.unwrap(function).__globals__)
    if typing.get_origin(hint) is typing.Unpack:
        return [f"{key}=..." for key in typing.get_args(hint)[0].__annotations__]
    return ["**"]


def _parameters(function):
    by_position, by_name = [], []
    for parameter in inspect.signature(function).parameters.values():
        match parameter.kind:
            case parameter.VAR_POSITIONAL:
                by_position.append("*args")
            case parameter.VAR_KEYWORD:
                by_name += _keywords(function, parameter)
            case parameter.KEYWORD_ONLY:
                by_name.append(_default(parameter))
            case _ if parameter.name not in ("self", "cls"):
                by_position.append(_default(parameter))
    return [*by_position, "*", *by_name] if by_name else by_position


def _members(path, kind, public):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("physplug")]
    yield path, sorted(public[base] for base in kind.__mro__[1:] if base in public)
    # Drivers are given pieces, and never make them.
    given = path.startswith("physplug.plugin.") and path.endswith("Piece")
    if not (given or inspect.isabstract(kind) or issubclass(kind, BaseException)):
        yield f"{path}()", _parameters(kind)
    if path.startswith("physplug.plugin."):
        yield path + ABSTRACT, sorted(getattr(kind, "__abstractmethods__", ()))
    # What a public base class has is recorded under that class.
    inherited = {each for base in ours[1:] if base in public for each in base.__mro__}
    for base in reversed([each for each in ours if each not in inherited]):
        for name in [*inspect.get_annotations(base), *vars(base)]:
            if name.startswith("_") and name not in PROTOCOL_METHODS:
                continue
            member = inspect.getattr_static(kind, name, None)
            if inspect.isfunction(member) or isinstance(member, staticmethod | classmethod):
                yield f"{path}.{name}()", _parameters(getattr(kind, name))
            else:
                yield f"{path}.{name}", ["settable"] if getattr(member, "fset", None) else []


def _library():
    emulation = importlib.import_module("physplug.plugin.emulation")
    shared = [f"{emulation.__name__}.{m.name}" for m in pkgutil.iter_modules(emulation.__path__)]
    exported = {}
    for module in map(importlib.import_module, MODULES + shared):
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", 0) == module.__name__]
        for name in getattr(module, "__all__", [n for n in own if not n.startswith("_")]):
            exported[f"{module.__name__}.{name}"] = getattr(module, name)
    public = {}
    for path, thing in exported.items():
        if inspect.isclass(thing) and thing.__module__.startswith("physplug"):
            public.setdefault(thing, path)
    public |= {kind: kind.__name__ for kind in (ValueError, LookupError, RuntimeError, tuple)}
    for path, thing in exported.items():
        if inspect.isclass(thing) and public.get(thing) == path:
            yield from _members(path, thing, public)
        elif inspect.isfunction(thing):
            yield f"{path}()", _parameters(thing)
        else:
            yield path, []
    box2d = importlib.import_module("physplug.compat.box2d")
    yield "physplug.compat.box2d", sorted(box2d.__all__)
    yield "physplug.compat.box2d.install()", _parameters(box2d.install)


def _commands():
    for name, command in typer.main.get_command(application()).commands.items():
        arguments, flags = [], []
        for each in command.params:
            default = "" if each.required else f"={each.default!r}"
            if each.param_type_name == "argument":
                arguments.append(f"argument{len(arguments)}{default}")
            else:
                flags += [flag + default for flag in each.opts + each.secondary_opts]
        yield f"$ physplug {name}()", [*arguments, "*", *flags]


def current():
    return dict([*_library(), *_commands()])


def promised():
    """What the manual shows of it. Of the plugin API, that is what the guides name."""

    def words(*pages):
        return set(re.findall(r"\w+", " ".join(page.read_text("utf-8") for page in pages)))

    manual = words(*DOCS.rglob("*.md"))
    guides = words(*(p for p in DOCS.glob("*.md") if p.stem not in ("reference", "architecture")))

    def shown(name):
        parts = set(re.findall(r"\w+", name.removesuffix(ABSTRACT))) - PROTOCOL_METHODS
        return parts <= (guides if name.startswith("physplug.plugin.") else manual)

    return {name: entry for name, entry in current().items() if shown(name)}


def recorded():
    return json.loads(RECORD.read_text(encoding="utf-8"))


def _call_breaks(old, new):
    def by_position(parameters):
        cut = parameters.index("*") if "*" in parameters else None
        return [each.partition("=")[0] for each in parameters[:cut]]

    names = {each.partition("=")[0] for each in new}
    # A parameter may gain a default, but not lose or change one.
    yield from (f"lost {each}" for each in old if each not in {*new, *names, "*"})
    yield from (f"now needs {each}" for each in new if not {"=", "*"} & {*each} and each not in old)
    if by_position(new)[: len(by_position(old))] != by_position(old):
        yield "changed the order of its parameters"


def breaks(old, new):
    """Each way in which a program written for `old` could fail on `new`."""
    found = []
    for name, before in old.items():
        if name not in new:
            causes = ["is gone"]
        elif name.endswith("()"):
            causes = _call_breaks(before, new[name])
        elif name.endswith(ABSTRACT):
            causes = [f"now also {each}" for each in new[name] if each not in before]
        else:
            causes = [f"lost {each}" for each in before if each not in new[name]]
        found += [f"{name} {cause}" for cause in causes]
    return found


if __name__ == "__main__":
    # What is once promised stays so, even if the manual stops showing it.
    held = recorded().keys() | promised().keys()
    now = {name: entry for name, entry in current().items() if name in held}
    if broken := breaks(recorded(), now):
        sys.exit("\n".join(["These would break users' programs:", *broken]))
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(now[name])}" for name in sorted(now))
    RECORD.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
