"""From a file's bytes to its text, and on to JSON or TOML data, however it was saved."""

import codecs
import json
import re
import stat
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from physplug.formats.faults import Fault, Remarks
from physplug.formats.limits import MAX_FILE_BYTES

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""", re.IGNORECASE)
_FENCE = re.compile(r"\s*```\w*")
_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'
_COMMENT = re.compile(rf"({_STRING})|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
# Nobody types more than this, so above it speed counts for more than catching a repeated key.
_TYPED_CHARACTERS = 2**20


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


def decode(content: bytes, remarks: Remarks) -> str:
    encoding = _stated_encoding(content)
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        place = f"line {content.count(0x0A, 0, error.start) + 1}"
        if encoding is not None:
            raise Fault(f"the text is not {encoding}, as the file claims.", place) from None
        remarks.add(place, "the text is not UTF-8, so it was read as Windows-1252.")
        text = content.decode("cp1252", errors="replace")
    except (LookupError, UnicodeError):
        raise Fault(f"unknown text encoding {encoding!r}.", "line 1") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.lstrip("\ufeff").rstrip("\0\x1a")
    # Text that is pasted from a page may still be in its Markdown fence.
    if fence := _FENCE.match(text):
        text = "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    return text


def _stated_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # Every format starts in ASCII, which UTF-16 pads with zeros.
    if content[1:4:2] == b"\0\0":
        return "utf-16-le"
    if content[0:4:2] == b"\0\0":
        return "utf-16-be"
    declared = _DECLARED.match(content)
    name = declared[1].decode().lower() if declared else "utf"
    # A declaration that reads as ASCII is not in UTF-16, whatever it says.
    return None if name.startswith("utf") else name


def parse_json(text: str) -> Any:
    """JSON, which may have comments and trailing commas."""
    try:
        try:
            return msgspec.json.decode(text) if len(text) > _TYPED_CHARACTERS else _json(text)
        except (json.JSONDecodeError, msgspec.DecodeError):
            return _json(_TRAILING_COMMA.sub(_blanked, _COMMENT.sub(_blanked, text)))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = _slip(error.doc, error.pos) or error.msg.removesuffix(" at")
        raise Fault(f"broken JSON: {cause[0].lower()}{cause[1:]}.", place) from None
    except RecursionError:
        raise Fault("the JSON is nested too deeply.") from None
    except ValueError:
        raise Fault("the JSON holds a number with too many digits.") from None


def _json(text: str) -> Any:
    hook = _without_repeats if len(text) <= _TYPED_CHARACTERS else None
    data = json.loads(text, strict=False, object_pairs_hook=hook)
    for escape in _ESCAPE.finditer(text):
        if escape[1]:
            raise json.JSONDecodeError(f"{escape[1]} is half a character", text, escape.start())
    return data


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        for key, value in pairs:
            if value is not table[key] and value != table[key]:
                raise Fault(
                    f"the key is given twice, as {value!r:.40} and {table[key]!r:.40}.",
                    key,
                )
    return table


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
