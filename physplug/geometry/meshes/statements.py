"""What the text of OBJ and of STL have in common: lines of words."""

import json
import re
from collections.abc import Iterator, Sequence

from physplug.model.errors import InvalidValueError


def lines_of(content: bytes) -> Iterator[tuple[int, str]]:
    # Only names and comments are beyond ASCII, and none is kept.
    text = content.decode(json.detect_encoding(content), errors="replace")
    return enumerate(re.split(r"\r\n?|\n", text), 1)


def point_of(words: Sequence[str], line: int) -> tuple[float, float, float]:
    try:
        return float(words[0]), float(words[1]), float(words[2])
    except (ValueError, IndexError):
        given = " ".join(words)
        comma = " A number needs a decimal point, not a comma." * bool(re.search(r"\d,\d", given))
        raise InvalidValueError(
            f"line {line}: a vertex needs three numbers, not {given!r:.60}.{comma}"
        ) from None
