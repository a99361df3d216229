"""Collada, through pycollada. Its unit counts and its up axis does not, as in ROS."""

import io
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from physplug.geometry.meshes.patches import Patch
from physplug.model.errors import InvalidValueError, missing_extra


def patches(content: bytes, path: Path) -> list[Patch]:
    try:
        import collada
    except ImportError:
        raise missing_extra("Reading a Collada mesh", "pycollada", "robots") from None
    if "<!ENTITY" in content.decode(json.detect_encoding(content), errors="replace"):
        raise InvalidValueError("XML entities are not expanded. Write their values out.")
    # Exporters leave references to textures and effects that are not there.
    harmless = [collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]
    try:
        # It uses numpy.matrix, which is no concern of our users.
        with warnings.catch_warnings(action="ignore", category=PendingDeprecationWarning):
            document = collada.Collada(io.BytesIO(content), ignore=harmless)
            unit = document.assetInfo.unitmeter or 1.0
            found = [
                _patch(primitive, unit)
                for geometry in (document.scene or document.scenes[0]).objects("geometry")
                for primitive in geometry.primitives()
                if len(primitive) and not isinstance(primitive, collada.lineset.BoundLineSet)
            ]
    except Exception as error:  # pycollada lets a broken file raise anything
        raise InvalidValueError(f"it cannot be read as Collada: {error}") from None
    if not found:
        raise InvalidValueError("its scene has no faces.")
    return found


def _patch(primitive: Any, unit: float) -> Patch:
    effect = getattr(primitive.material, "effect", None)
    diffuse = getattr(effect, "diffuse", None)
    triangles = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
    corners = np.asarray(triangles.vertex, np.float64)[triangles.vertex_index] * unit
    return Patch(corners, diffuse[:3] if isinstance(diffuse, tuple) else None)
