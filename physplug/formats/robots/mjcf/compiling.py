"""Having MuJoCo compile a file, and open no other that the rule on outside files keeps from it."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import mujoco

from physplug.formats import text
from physplug.formats.faults import Fault, at
from physplug.formats.robots.elements import Element, parse, source_of
from physplug.formats.robots.reading import Reading
from physplug.model.limits import MAX_COPIES, MAX_NESTING

GREY = (0.5, 0.5, 0.5, 1.0)
"""MuJoCo's colour for a geom that is given none."""


class Compiled(NamedTuple):
    model: Any
    mesh_files: dict[int, Path]
    """For each mesh that is its file's own, only scaled."""
    joint_names: list[str]
    body_names: list[str]


def compiled(content: bytes, reading: Reading) -> Compiled:
    source = source_of(content)
    files = _Files(reading)
    files.survey(parse(source), reading.file, reading.folder)
    # MuJoCo goes by a file's ending, and reads only UTF-8.
    alias, memory = str(reading.file.with_name(f"{reading.file.name}.xml")), mujoco.MjVfs()
    try:
        with _unlogged(), warnings.catch_warnings(record=True, action="always") as caught:
            memory[alias] = source.encode()
            spec = mujoco.MjSpec.from_file(alias, vfs=memory)
            spec.compiler.fusestatic = False
            # Only muscles need it, and it takes a simulation that may fail.
            spec.compiler.LRopt.mode = mujoco.mjtLRMode.mjLRMODE_NONE
            _drop_looks(spec, reading)
            meshes = _find_assets(spec, files.models, reading)
            model = spec.compile()
    except (ValueError, mujoco.FatalError) as error:
        raise _fault(str(error)) from None
    finally:
        memory.close()
    for remark in (" ".join(str(warning.message).split()) for warning in caught):
        if "deprecated" not in remark:
            reading.warn("", f"MuJoCo says: {remark.rstrip('.')}.")
    return Compiled(
        model,
        {
            index: meshes[name]
            for index in range(model.nmesh)
            if (name := model.mesh(index).name) in meshes
        },
        _names([model.joint(i).name for i in range(model.njnt)], "joint"),
        _names([model.body(i).name for i in range(model.nbody)], "body"),
    )


@contextmanager
def _unlogged() -> Iterator[None]:
    """MuJoCo would also print its warnings, and write them to MUJOCO_LOG.TXT where we run."""
    usual, silent = mujoco.MjLogConfig.get(), mujoco.MjLogConfig.get()
    silent.logto_console = silent.logto_file = False
    silent.set()
    try:
        yield
    finally:
        usual.set()


class _Files:
    """Follows what MuJoCo opens while it parses: includes and attached models."""

    def __init__(self, reading: Reading) -> None:
        self.models = [reading.folder]
        """The folder of each model, from which its assets count."""
        self._reading = reading
        self._open: list[str] = []
        self._sizes: dict[tuple[str, Path], int] = {}

    def survey(self, root: Element, file: Path, model: Path) -> int:
        """Returns the most elements that the file can come to."""
        self._open.append(os.path.realpath(file))
        size, attached, pending = 0, 0, [(root, 1)]
        while pending:
            element, copies = pending.pop()
            with at(element.place):
                if element.tag in ("include", "model") and "file" in element.attributes:
                    inner = self._follow(element, file.parent, model)
                    size += copies * inner
                    attached = max(attached, inner)
                elif element.tag not in _ASSETS and "file" in element.attributes:
                    # Such as a <flexcomp>, which reads its mesh at once.
                    raise Fault(f"a <{element.tag}> that names a file is not read.")
            if element.tag == "replicate":
                copies *= int(min(max(element.number("count", 1.0), 1), MAX_COPIES))
            size += copies * (1 + attached * (element.tag == "attach"))
            if size > MAX_COPIES:
                cause = f"it comes to more than the limit of {MAX_COPIES:,} elements."
                raise Fault(cause, element.place)
            pending += [(child, copies) for child in reversed(element.children)]
        self._open.pop()
        return size

    def _follow(self, element: Element, folder: Path, model: Path) -> int:
        name = element.attributes["file"]
        paths = self._reading.every_one_of(name, (model, folder))
        if not paths:
            raise Fault(f"the file {name!r:.200} is not there.")
        size = 0
        for path in paths:
            if os.path.realpath(path) in self._open or len(self._open) > MAX_NESTING:
                raise Fault(f"{name!r:.200} includes itself.")
            home = path.parent if element.tag == "model" else model
            if home not in self.models:
                self.models.append(home)
            if (key := (os.path.realpath(path), home)) not in self._sizes:
                try:
                    root = parse(source_of(text.read_bytes(path)))
                    if element.tag == "model" and root.tag != "mujoco":
                        raise Fault("only MJCF can be attached.")
                    self._sizes[key] = self.survey(root, path, home)
                except Fault as fault:
                    raise Fault(f"in {name}: {fault}") from None
            size = max(size, self._sizes[key])
        return size


_ASSETS = ("mesh", "hfield", "texture", "skin")


def _drop_looks(spec: Any, reading: Reading) -> None:
    """What is not drawn need not be there, and is never opened."""
    for material in spec.materials:
        if any(material.textures):
            material.textures = [""] * len(material.textures)
            if min(material.rgba) == 1:
                material.rgba = GREY
    materials = {"", *(material.name for material in spec.materials)}
    for geom in spec.geoms:
        if geom.material not in materials:
            reading.warn("", f"no material is named {geom.material!r:.60}.")
            geom.material = ""
        # The spacing of a grid that MuJoCo's viewer draws.
        if geom.type == mujoco.mjtGeom.mjGEOM_PLANE and geom.size[2] <= 0:
            geom.size[2] = 1.0
    for kind in ("lights", "textures", "skins"):
        if some := list(getattr(spec, kind)):
            reading.skip("", _counted(len(some), kind))
        for each in some:
            if kind == "lights":
                each.texture = ""
            else:
                spec.delete(each)


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {plural if count > 1 else plural[:-1]}"


def _find_assets(spec: Any, models: list[Path], reading: Reading) -> dict[str, Path]:
    plain = {}
    for kind, assets in (("mesh", spec.meshes), ("height field", spec.hfields)):
        for asset in [asset for asset in assets if asset.file]:
            place = f"{kind} {asset.name!r:.60}"
            folders = {spec.meshdir, getattr(asset, "compiler", spec.compiler).meshdir}
            name = re.split(r"[/\\]", asset.file)[-1] if spec.strippath else asset.file
            with at(place):
                paths = reading.every_one_of(name, (m / f for m in models for f in sorted(folders)))
            if not paths:
                if kind != "mesh" or not _drop_visual(spec, asset):
                    raise Fault(f"its file {name!r:.200} is not there.", place)
                remark = "a visual mesh is not there, and is left out."
                reading.warn(f"{name!r:.200}", remark)
            elif len(paths) == 1:
                if not spec.strippath:
                    asset.file = str(paths[0])
                if kind == "mesh" and _is_plain(asset):
                    plain[asset.name] = paths[0]
    return plain


def _is_plain(mesh: Any) -> bool:
    readable = mesh.file.lower().endswith((".obj", ".stl"))
    return readable and not mesh.refpos.any() and not mesh.refquat[1:].any()


def _drop_visual(spec: Any, mesh: Any) -> bool:
    """Unless its geoms collide, or give a body its mass."""
    users = [geom for geom in spec.geoms if geom.meshname == mesh.name]
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
    for geom in users:
        body, (lowest, highest) = geom.parent, geom.compiler.inertiagrouprange
        rule = geom.compiler.inertiafromgeom
        from_geoms = rule == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE or (
            rule == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO and not body.explicitinertial
        )
        weighs = geom.mass != 0 and (geom.density > 0 or geom.mass > 0)
        counts = from_geoms and weighs and lowest <= geom.group <= highest and body.name != "world"
        if geom.contype or geom.conaffinity or geom.name in paired or counts:
            return False
    for each in (*users, mesh):
        spec.delete(each)
    return True


def _names(given: list[str], noun: str) -> list[str]:
    """What has none is called by its index."""
    taken, names = set(given), []
    for index, name in enumerate(given):
        if not name:
            name = f"{noun}{index}"
            while name in taken:
                name += "_"
        names.append(name)
    return names


def _fault(message: str) -> Fault:
    cause, _, place = re.sub(r"^(XML )?Error: ", "", message).partition("\nElement ")
    place = re.sub(
        r"^name ('',? ?)?|,? ?line 0$", "", " ".join(re.sub(r", id \d+", "", place).split())
    )
    return Fault(f"MuJoCo refuses it: {' '.join(cause.split()).rstrip('.')}.", place)
