"""glTF, as text or binary, through trimesh. Coordinates are taken as they are stored."""

import io
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from physplug.geometry.meshes.patches import Patch, companion
from physplug.model.errors import InvalidValueError, missing_extra


class _Buffers:
    """Stands for trimesh's own resolver, which would open any path."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getitem__(self, name: str) -> bytes:
        if (content := companion(self._path, unquote(name))) is None:
            raise FileNotFoundError(f"{name!r} is not in its folder")
        return content

    get = __getitem__


def patches(content: bytes, path: Path) -> list[Patch]:
    try:
        import trimesh
        from trimesh.exchange import gltf
    except ImportError:
        raise missing_extra("Reading a glTF mesh", "trimesh", "robots") from None
    read = gltf.load_glb if content.startswith(b"glTF") else gltf.load_gltf
    try:
        scene = trimesh.load_scene(read(io.BytesIO(content), resolver=_Buffers(path)))
        found = [_patch(mesh) for mesh in scene.dump() if isinstance(mesh, trimesh.Trimesh)]
    except Exception as error:  # trimesh lets a broken file raise anything
        raise InvalidValueError(f"it cannot be read as glTF: {error}") from None
    if not found:
        raise InvalidValueError("its scene has no faces.")
    return found


def _patch(mesh: Any) -> Patch:
    color = getattr(getattr(mesh.visual, "material", None), "baseColorFactor", None)
    # glTF's colours are linear.
    shown = None if color is None else ((color[:3] / 255) ** (1 / 2.2)).tolist()
    return Patch(np.asarray(mesh.triangles, np.float64), shown)
