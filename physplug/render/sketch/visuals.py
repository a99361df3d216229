"""Visual meshes as solids: in their files' colours, and with few enough triangles to paint."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from physplug.geometry.meshes.forms import patches_in
from physplug.geometry.meshes.patches import Patch
from physplug.geometry.solids import placement_of
from physplug.model.errors import file_error
from physplug.model.file_names import path_of
from physplug.model.geometry import Mesh
from physplug.model.scene import Scene
from physplug.render.sketch.colors import Paint, channels
from physplug.render.sketch.parts import Array, Solid, rotation_matrices
from physplug.render.sketch.simplification import simplified

# Of a scene's visual meshes together, as painters draw one triangle at a time.
TRIANGLES, LIVE_TRIANGLES = 20_000, 5000
_LEAST, _MOST = 100, 8000
_METAL = "#aab0ba"


class _Part(NamedTuple):
    paint: Paint | None
    vertices: Array
    faces: list[list[int]]


def allowance(scene: Scene[Any], total: int) -> int:
    """How many triangles each visual mesh may keep."""
    count = sum(isinstance(v.geometry, Mesh) for actor in scene.actors for v in actor.visuals)
    # In steps, so that a mesh is not simplified anew whenever another is added.
    share = 2 ** (np.floor(2 * np.log2(total / max(count, 1))) / 2)
    return int(np.clip(share, _LEAST, _MOST))


def mesh_solids(
    mesh: Mesh, row: int, given: Paint | None, folder: str | None, most: int
) -> Iterator[Solid]:
    """A colour that is `given` yields only to a file that has several."""
    if mesh.file is None:
        parts = _parts([Patch(np.array(mesh.vertices)[np.array(mesh.triangles)])], most)
    else:
        path = path_of(mesh.file, folder)
        try:
            status = path.stat()
        except OSError as error:
            raise file_error(path, error) from None
        parts = _parts_in(path.absolute(), (status.st_mtime_ns, status.st_size), most)
    position, rotation = placement_of(mesh)
    axes = rotation_matrices(np.array(rotation))
    for paint, vertices, faces in parts:
        placed = (vertices * np.multiply(mesh.stretch or 1.0, mesh.scale)) @ axes.T + position
        fill = (paint or given if len(parts) > 1 else given or paint) or _METAL
        yield Solid(row, placed, faces, [1.0] * len(faces), _readable(fill), "mesh", axes)


def _readable(fill: Paint) -> Paint:
    """With no edges drawn, white would be lost against the page, and black would show no form."""
    color = channels(fill)[:3]
    shift = max(56 - max(color), 0) + min(220 - min(color), 0)
    return "#" + bytes(part + shift for part in color).hex()


@lru_cache(maxsize=256)
def _parts_in(path: Path, version: object, most: int) -> list[_Part]:
    return _parts(patches_in(path), most)


def _parts(patches: list[Patch], most: int) -> list[_Part]:
    paints = [_paint(patch) for patch in patches]
    distinct = {paint: index for index, paint in enumerate(dict.fromkeys(paints))}
    corners = np.concatenate([patch.corners for patch in patches])
    owners = np.repeat([distinct[paint] for paint in paints], [len(p.corners) for p in patches])
    sane = (np.abs(corners) < 1e18).all(axis=(1, 2))
    if not sane.any():
        return []
    vertices, triangles, sources = simplified(corners[sane], most)
    parts = []
    for paint, index in distinct.items():
        used, faces = np.unique(triangles[owners[sane][sources] == index], return_inverse=True)
        if len(used):
            parts.append(_Part(paint, vertices[used], faces.reshape(-1, 3).tolist()))
    return parts


def _paint(patch: Patch) -> Paint | None:
    if patch.color is None:
        return None
    levels = np.rint(255 * np.clip(np.nan_to_num(patch.color), 0, 1))
    return "#" + bytes(levels.astype(np.uint8)).hex()
