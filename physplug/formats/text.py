"""From a file's bytes to its text, and on to JSON or TOML data."""

import contextlib
import json
import re
import stat
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from physplug.formats.faults import Fault, shown
from physplug.model.limits import MAX_FILE_BYTES, MAX_NESTING

SAVE_AS_UTF8 = "Save the file as UTF-8, which editors offer as the encoding under Save As."

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'
_COMMENT = re.compile(rf"({_STRING})|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_KEY_PART = rf"""(?:[\w-]++|{_STRING}|'[^'\n]*+'?)"""
_DOT = r"[ \t]*+\.[ \t]*+"
# Below the deepest group there is still an actor, its shapes and their tables.
_MOST_DOTS = MAX_NESTING + 8
_UP_TO_A_DEEP_KEY = re.compile(
    r'(?:"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    rf"|(?>{_KEY_PART}(?:{_DOT}{_KEY_PART}){{0,{_MOST_DOTS}}})(?!{_DOT}{_KEY_PART})"
    r"""|#[^\n]*+|[^\w"'#-]++)*+""",
    re.DOTALL,
)


def read_bytes(path: Path) -> bytes:
    too_large = Fault(f"the file is larger than the limit of {MAX_FILE_BYTES / 2**30:g} GiB.")
    try:
        status = path.stat()
        if status.st_size > MAX_FILE_BYTES:
            raise too_large
        if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
            raise Fault("this is a device, not a scene file.")
        chunks: list[bytes] = []
        with path.open("rb") as stream:
            while chunk := stream.read(max(status.st_size, 2**24)):
                chunks.append(chunk)
                if sum(map(len, chunks)) > MAX_FILE_BYTES:
                    raise too_large
    except OSError as error:
        raise Fault(f"{error.strerror or error}.") from None
    except ValueError:
        raise Fault("no file can have this name.") from None
    return b"".join(chunks)


def decode(content: bytes) -> str:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        cause = f"the text is not {error.encoding.upper()}. {SAVE_AS_UTF8}"
        raise Fault(cause, f"line {line}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def parse_json(text: str) -> Any:
    """JSON, which may have comments and trailing commas."""
    try:
        try:
            return _strict_json(text)
        except json.JSONDecodeError:
            return _json(_TRAILING_COMMA.sub(_blanked, _COMMENT.sub(_blanked, text)))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = _slip(error.doc, error.pos) or error.msg.removesuffix(" at")
        raise Fault(f"broken JSON: {cause[0].lower()}{cause[1:]}.", place) from None
    except RecursionError:
        raise Fault("the JSON is nested too deeply.") from None
    except ValueError:
        raise Fault("the JSON holds a number with too many digits.") from None


def _strict_json(text: str) -> Any:
    """msgspec is the faster, but passes over a repeated key, which takes a colon with it."""
    with contextlib.suppress(msgspec.DecodeError):
        data = msgspec.json.decode(text)
        if "\\u003" not in text and msgspec.json.encode(data).count(b":") == text.count(":"):
            return data
    return _json(text)


def _json(text: str) -> Any:
    data = json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    for escape in _ESCAPE.finditer(text):
        if escape[1]:
            raise json.JSONDecodeError(f"{escape[1]} is half a character", text, escape.start())
    return data


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        for key, value in pairs:
            if value is not table[key] and value != table[key]:
                raise repeated_key(key, value, table[key])
    return table


def repeated_key(key: str, one: Any, other: Any) -> Fault:
    return Fault(f"the key is given twice, as {shown(one)} and {shown(other)}.", key)


def _blanked(match: re.Match[str]) -> str:
    """Strings stay, and the rest turns to spaces, so that lines and columns hold."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _slip(text: str, position: int) -> str | None:
    """The cause of a syntax error, if it is a common slip."""
    if not text[position:].strip():
        return "the file ends too soon"
    if re.search(r"\d,\d", text[max(position - 2, 0) : position + 2]):
        return "a number has a decimal comma, where a point is needed"
    if text[position] in "'“”‘’":
        return 'text needs plain double quotes (")'
    if not text[position].isascii():
        return f"unexpected {unicodedata.name(text[position], 'character').lower()}"
    return None


def parse_toml(text: str) -> dict[str, Any]:
    # tomllib takes memory by the square of a key's parts.
    shallow = _UP_TO_A_DEEP_KEY.match(text)
    if shallow and shallow.end() < len(text):
        line = text.count("\n", 0, shallow.end()) + 1
        raise Fault(f"a key is nested beyond the limit of {MAX_NESTING} levels.", f"line {line}")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).removesuffix(")").rpartition(" (at ")
        if found := re.match(r"line (\d+), column (\d+)", place):
            rest = text.split("\n", int(found[1]) - 1)[-1]
            position = int(found[2]) - 1
            cause = (rest[position:].strip() and _slip(rest, position)) or cause
        raise Fault(f"broken TOML: {cause[:1].lower()}{cause[1:]}.", place) from None
    except RecursionError:
        raise Fault("the TOML is nested too deeply.") from None
    except ValueError:
        raise Fault("the TOML holds a number with too many digits.") from None
