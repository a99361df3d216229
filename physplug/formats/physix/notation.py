"""How Physix writes each kind of value in an attribute."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from physplug.formats.faults import Fault
from physplug.model import checks
from physplug.model.vectors import Vec2

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_TRUTH = dict.fromkeys(("1", "true", "yes", "on", "y", "t"), True)
_TRUTH |= dict.fromkeys(("0", "false", "no", "off", "n", "f"), False)
_LAYERS = "ABCDEFGHIJKLMNOP"
_COMMA_HINT = "A comma parts x from y, so write decimals with a point."


class Notation(NamedTuple):
    parse: Callable[[str], Any]
    format: Callable[[Any], str]


def _number(text: str) -> float:
    plain = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(plain):
        hint = " It has a decimal comma, where a point is needed." * ("," in text)
        raise Fault(f"expected a number, not {text!r:.60}.{hint}")
    return checks.number(float(plain), "it", largest=1e308)


def _digits(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _integer(text: str) -> int:
    if re.fullmatch(r"\s*[-+]?[0-9]{1,30}\s*", text):
        return int(text)
    value = _number(text)
    if not value.is_integer():
        raise Fault(f"expected a whole number, not {text!r:.60}.")
    return int(value)


def _degrees(radians: float) -> str:
    short = round(math.degrees(radians), 9)
    return _digits(short if math.radians(short) == radians else math.degrees(radians))


def _flag(text: str) -> bool:
    truth = _TRUTH.get(text.strip().lower())
    if truth is None:
        raise Fault(f"expected 0 or 1, not {text!r:.60}.")
    return truth


def _vector(text: str) -> Vec2:
    parts = text.strip().strip("()[]").split(",")
    if len(parts) == 1:
        parts = parts[0].split()
    if len(parts) != 2:
        hint = f" It may have a decimal comma. {_COMMA_HINT}" * (len(parts) > 2 and "," in text)
        raise Fault(f"expected two numbers as x,y, not {text!r:.60}.{hint}")
    return checks.vec2([_number(part) for part in parts], "it")


def _pair(value: Sequence[float]) -> str:
    return ",".join(map(_digits, value))


def _vectors(text: str) -> tuple[Vec2, ...]:
    tight = ",".join(part.strip() for part in text.replace(";", " ").split(","))
    return tuple(_vector(pair) for pair in tight.split())


def _point(text: str) -> Vec2 | str:
    """A vector, or the name of a body."""
    numeric = re.fullmatch(r"[-+−0-9.,eE\s()]*", text) and re.search(r"[,\s]", text.strip())
    return _vector(text) if numeric else text


def _layers(text: str) -> int:
    letters = set(re.sub(r"[\s,]", "", text).upper())
    if not letters <= set(_LAYERS):
        raise Fault(f"expected letters from A to P, not {text!r:.60}.")
    return sum(1 << _LAYERS.index(letter) for letter in letters)


TEXT = Notation(str, str)
WORD = Notation(lambda text: text.strip().lower(), str)
WORDS = Notation(lambda text: [word.strip() for word in text.split(",") if word.strip()], ",".join)
NUMBER = Notation(_number, _digits)
INTEGER = Notation(_integer, str)
ANGLE = Notation(lambda text: math.radians(_number(text)), _degrees)
FLAG = Notation(_flag, lambda value: "1" if value else "0")
VECTOR = Notation(_vector, _pair)
VECTORS = Notation(_vectors, lambda points: " ".join(map(_pair, points)))
POINT = Notation(_point, _pair)
COLOR = Notation(lambda text: [_integer(part) for part in text.split(",")], _pair)
LAYERS = Notation(
    _layers, lambda bits: "".join(layer for i, layer in enumerate(_LAYERS) if bits >> i & 1)
)
