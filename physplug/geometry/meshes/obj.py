"""Wavefront OBJ. The faces of all its objects make one surface."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physplug.geometry.meshes.patches import Patch, companion
from physplug.geometry.meshes.statements import lines_of, point_of
from physplug.geometry.polyhedra import Floats
from physplug.geometry.triangulation import ears_of
from physplug.model.errors import InvalidValueError

_UNREAD = {"surf": "a free-form surface", "call": "a call of another file"}


class _Model(NamedTuple):
    corners: Floats
    lines: NDArray[np.intp]
    """Of each triangle's face."""
    marks: list[tuple[int, str, str]]
    """The line, keyword and name of each object, group, material and library of materials."""

    def split(self, *keywords: str) -> Iterator[tuple[str, Floats]]:
        """The triangles that follow each such mark, with its name."""
        marks = [(0, ""), *((line, name) for line, word, name in self.marks if word in keywords)]
        runs = np.split(self.corners, np.searchsorted(self.lines, [line for line, _ in marks[1:]]))
        return ((name, run) for (_, name), run in zip(marks, runs, strict=True) if len(run))


def read(content: bytes) -> Floats:
    """The corners of each triangle, in the order of the faces."""
    return _model(content).corners


def objects(content: bytes) -> list[Floats]:
    """The same for each object or group."""
    return [corners for _, corners in _model(content).split("o", "g")]


def patches(content: bytes, path: Path) -> list[Patch]:
    """With the diffuse colours from the libraries that lie beside it."""
    model = _model(content)
    colors: dict[str, tuple[float, float, float] | None] = {}
    for library in dict.fromkeys(name for _, word, name in model.marks if word == "mtllib"):
        # A broken library costs only the colours.
        with contextlib.suppress(InvalidValueError):
            colors.update(_colors(companion(path, library) or b""))
    return [Patch(corners, colors.get(name)) for name, corners in model.split("usemtl")]


def _colors(content: bytes) -> Iterator[tuple[str, tuple[float, float, float] | None]]:
    name, textured = "", False
    for line, (keyword, *words) in _statements(content):
        if keyword == "newmtl":
            name, textured = " ".join(words), False
        elif keyword in ("kd", "map_kd"):
            # Under a texture, which is not drawn, the diffuse colour says nothing.
            textured |= keyword == "map_kd"
            yield name, None if textured else point_of(words, line)


def _model(content: bytes) -> _Model:
    marks: list[tuple[int, str, str]] = []
    vertices: list[tuple[float, float, float]] = []
    faces: dict[int, list[list[int]]] = defaultdict(list)
    lines: dict[int, list[int]] = defaultdict(list)
    highest = (0, 0)
    for line, (keyword, *words) in _statements(content):
        if keyword == "v":
            vertices.append(point_of(words, line))
        elif keyword in ("f", "fo"):
            face = _face(words, len(vertices), line)
            # With fewer corners it is a line or a point, which some exporters write so.
            if len(face) >= 3:
                faces[len(face)].append(face)
                lines[len(face)].append(line)
                highest = max(highest, (max(face) + 1, -line))
        elif keyword in ("o", "g", "usemtl", "mtllib"):
            marks.append((line, keyword, " ".join(words)))
        elif keyword in _UNREAD:
            raise InvalidValueError(
                f"line {line}: {_UNREAD[keyword]} is not read. Export the model as polygons."
            )
    if highest[0] > len(vertices):
        raise InvalidValueError(
            f"line {-highest[1]}: there is no vertex {highest[0]}, as the file has {len(vertices)}."
        )
    if not faces:
        raise InvalidValueError("it has no faces, so it is no OBJ mesh.")
    points = np.array(vertices)
    corners, owners = [], []
    for size, same in faces.items():
        polygons = points[np.array(same)]
        if not (sane := (np.abs(polygons) < 1e18).all(axis=(1, 2))).all():
            raise InvalidValueError(f"line {lines[size][sane.argmin()]}: a vertex is not finite.")
        which, triangles = _triangulated(polygons)
        corners.append(polygons[which[:, None], triangles])
        owners.append(np.array(lines[size])[which])
    owner = np.concatenate(owners)
    order = np.argsort(owner, kind="stable")
    return _Model(np.concatenate(corners)[order], owner[order], marks)


def _statements(content: bytes) -> Iterator[tuple[int, list[str]]]:
    words: list[str] = []
    for line, text in lines_of(content):
        # A comment goes first, as one may end in a Windows folder.
        text = text.partition("#")[0].rstrip()
        more = text.removesuffix("\\").split()
        words += more
        # So may a name, which is no reason to lose the statement after it.
        if words and not (text.endswith("\\") and words[0].lower() in ("v", "f", "fo")):
            yield line, [words[0].lower(), *words[1:]]
            words = []
    if words:
        raise InvalidValueError(f"line {line}: the file is cut short.")


def _face(words: list[str], so_far: int, line: int) -> list[int]:
    """A negative number counts back from the last vertex so far."""
    try:
        numbers = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        given = " ".join(words)
        raise InvalidValueError(
            f"line {line}: a face needs the numbers of its vertices, not {given!r:.60}."
        ) from None
    for number in numbers:
        if number == 0 or number < -so_far:
            raise InvalidValueError(
                f"line {line}: there is no vertex {number}. They count from 1, or back from -1, "
                f"and there are {so_far} so far."
            )
    return [number - 1 if number > 0 else so_far + number for number in numbers]


def _triangulated(polygons: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For faces of one size: each triangle's face, and its corners within that face."""
    size = polygons.shape[1]
    arms = polygons[:, 1:] - polygons[:, :1]
    fans = np.cross(arms[:, :-1], arms[:, 1:])
    normals = fans.sum(axis=1)
    # A fan is right where all its triangles face the same way.
    folded = (np.einsum("fti,fi->ft", fans, normals) < 0).any(axis=1)
    plain = np.flatnonzero(~folded)
    which = [np.repeat(plain, size - 2)]
    triangles = [np.tile(_fan(list(range(size))), (len(plain), 1))]
    for face in np.flatnonzero(folded).tolist():
        axis = int(np.abs(normals[face]).argmax())
        across = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normals[face, axis] > 0 else -1]
        ears, rest = ears_of(polygons[face][:, across].tolist())
        # A face that is twisted across itself has no one right surface.
        ears += _fan(rest)
        which.append(np.full(len(ears), face))
        triangles.append(np.array(ears, np.intp).reshape(-1, 3))
    return np.concatenate(which), np.concatenate(triangles)


def _fan(ring: list[int]) -> list[list[int]]:
    return [[ring[0], ring[k - 1], ring[k]] for k in range(2, len(ring))]
