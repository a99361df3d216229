"""STL, as text or binary. Both may start with `solid`, so that tells nothing."""

import json

import numpy as np

from physplug.geometry.meshes.statements import lines_of, point_of
from physplug.geometry.polyhedra import Floats
from physplug.model.errors import InvalidValueError

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def read(content: bytes) -> Floats:
    """The corners of each triangle."""
    count = int.from_bytes(content[_HEADER - 4 : _HEADER], "little")
    room = (len(content) - _HEADER) // _FACET.itemsize
    # Four characters of text, taken for a count, promise more than any file that is read can hold.
    if room < count or room < 0 or (count == 0 and _is_text(content)):
        if _is_text(content):
            return _read_text(content)
        if room < 0 or count >> 24:
            raise InvalidValueError("it is not an STL file, or it is cut short.")
    if room != count:
        cause = "it is cut short" if room < count else "it is damaged"
        raise InvalidValueError(f"{cause}: it promises {count:,} triangles, and holds {room:,}.")
    with np.errstate(invalid="ignore"):
        return np.frombuffer(content, _FACET, count, _HEADER)["corners"].astype(np.float64)


def _is_text(content: bytes) -> bool:
    start = content[:1024].decode(json.detect_encoding(content), errors="replace")
    return start.lstrip().lower().startswith("solid") and "\0" not in start


def _read_text(content: bytes) -> Floats:
    corners: list[tuple[float, float, float]] = []
    whole, last = 0, ""
    for line, text in lines_of(content):
        words = text.lower().split()
        for place, word in enumerate(words):
            if word in ("solid", "endsolid"):  # the rest of the line is a name
                last = word
                break
            if word == "vertex":
                corners.append(point_of(words[place + 1 : place + 4], line))
            elif word == "endfacet":
                if len(corners) != whole + 3:
                    count = len(corners) - whole
                    raise InvalidValueError(f"line {line}: a facet has {count} vertices, not 3.")
                whole += 3
    if last != "endsolid" or whole != len(corners):
        raise InvalidValueError(f"line {line}: it is cut short, with a facet or a solid not ended.")
    return np.array(corners, np.float64).reshape(-1, 3, 3)
