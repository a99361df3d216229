"""XML as robot files really have it, in elements that know their lines.

The parser of ROS, Bullet and MuJoCo takes any version, `--` in a comment, a prefix that is never
declared and a stray `&`. So files have those. Entities are refused, never expanded.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from physplug.formats.faults import Fault
from physplug.formats.text import SAVE_AS_UTF8, decode

# Split as MuJoCo's parser splits it, so that no element can be hidden from us and not from that.
_MARKUP = re.compile(
    r"""(<\w(?:[^>"']++|"[^"]*+"?|'[^']*+'?)*+)"""
    r"|<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|(<![^>]*+>?)",
    re.DOTALL,
)
_STRAY_AMPERSAND = re.compile(r"&(?!#?\w{1,40};)")
_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.-]+)""")
_ROOT = re.compile(r"(?:\s++|<!--.*?-->|<\?.*?\?>|<!\w[^>]*+>|\]>)*+<([\w:.-]+)", re.DOTALL)
EXPAND_XACRO = (
    "this is a xacro template, not yet URDF. Expand it first: pip install xacro, "
    "then xacro robot.urdf.xacro -o robot.urdf"
)


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    line: int
    attributes: dict[str, str]
    children: list["Element"] = field(default_factory=list)

    @property
    def place(self) -> str:
        name = self.attributes.get("name")
        return f"line {self.line}, <{self.tag}>" + (f" {name!r:.60}" if name else "")

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def first(self, tag: str) -> "Element":
        """An empty one if there is none, so that defaults apply."""
        return next((c for c in self.children if c.tag == tag), None) or Element(tag, self.line, {})

    def walk(self) -> Iterator["Element"]:
        pending = [self]
        while pending:
            yield (element := pending.pop())
            pending += reversed(element.children)

    def text(self, key: str) -> str:
        if not (value := self.attributes.get(key, "").strip()):
            raise Fault(f"its {key} is missing.", self.place)
        return value

    def number(self, key: str, default: float | None = None) -> float:
        return self.numbers(key, 1, None if default is None else (default,))[0]

    def numbers(
        self, key: str, count: int, default: tuple[float, ...] | None = None
    ) -> tuple[float, ...]:
        if default is not None and not self.attributes.get(key, "").strip():
            return default
        given = self.text(key)
        if "${" in given or "$(" in given:
            raise Fault(EXPAND_XACRO, self.place)
        words = [word.rstrip(",.") or word for word in given.split()]
        # A 0 too many, or the last number typed twice, leaves no doubt.
        if len(words) == count + 1 > 2 and words[-1] in ("0", words[-2]) and "," not in given:
            words.pop()
        if len(words) == 1 and count > 1:
            words = given.split(",")
        try:
            values = tuple(map(float, words))
        except ValueError:
            values = ()
        if len(values) != count or any(map(math.isnan, values)):
            wanted = "a number" if count == 1 else f"{count} numbers"
            hint = " A decimal comma must be a point." * bool(re.search(r"\d,\d", given))
            raise Fault(f"{key} must be {wanted}, not {given!r:.60}.{hint}", self.place)
        return values


def root_tag(content: bytes) -> str | None:
    found = _ROOT.match(content[: 2**20].decode(json.detect_encoding(content), errors="replace"))
    return found[1] if found else None


def source_of(content: bytes) -> str:
    """The text without its comments and declarations, and with every line where it was."""
    encoding = json.detect_encoding(content)
    if encoding != "utf-8":
        text = decode(content)
    else:
        declared = _ENCODING.search(content[:1024])
        try:
            # What cannot be decoded is mostly an author's name in a comment.
            text = content.decode(declared[1].decode() if declared else encoding, "replace")
        except (LookupError, UnicodeError):
            raise Fault(f"the declared encoding cannot be read. {SAVE_AS_UTF8}") from None
        if "<" not in text:  # declared as UTF-16, and saved as something else
            text = content.decode(errors="replace")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _MARKUP.sub(_kept, text).rstrip("\0\x1a \n")
    if (broken := text.find("\ufffd")) >= 0:
        line = text.count("\n", 0, broken) + 1
        raise Fault(f"the text is not UTF-8. {SAVE_AS_UTF8}", f"line {line}")
    return _STRAY_AMPERSAND.sub("&amp;", text)


def _kept(markup: re.Match[str]) -> str:
    if "<!ENTITY" in (markup[2] or ""):
        line = markup.string.count("\n", 0, markup.start()) + 1
        raise Fault("XML entities are not expanded. Write their values out.", f"line {line}")
    # A space, so that what was on either side cannot join into new markup.
    return markup[1] or " " + "\n" * markup[0].count("\n")


def parse(source: str) -> Element:
    """For what `source_of` gives, which declares nothing."""
    parser = expat.ParserCreate()
    opened = [Element("", 0, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, parser.CurrentLineNumber, attributes)
        opened[-1].children.append(element)
        opened.append(element)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: opened.pop()
    try:
        parser.Parse(source, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code).replace("no element found", "it ends too soon")
        raise Fault(f"broken XML: {cause}.", f"line {error.lineno}") from None
    return opened[0].children[0]
