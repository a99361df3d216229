"""XML as a tree of elements that know their lines. Entities are refused, never expanded."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from physplug.formats.faults import Fault
from physplug.formats.text import SAVE_AS_UTF8, decode
from physplug.model.limits import MAX_NESTING

_DECLARATION = re.compile(rb"\A<\?xml[^>]*>", re.IGNORECASE)
_TAG = re.compile(rb"</?[A-Za-z]+")
# Below the deepest group there is still a body and its shapes, and above it the world.
_DEEPEST = MAX_NESTING + 4


@dataclass(slots=True)
class Element:
    tag: str
    line: int
    attributes: dict[str, str]
    children: list["Element"] = field(default_factory=list)
    text: str = ""

    @property
    def place(self) -> str:
        return f"line {self.line}, <{self.tag}>"


class _Builder:
    def __init__(self, encoding: str | None, skipped: int, all_text: bool) -> None:
        self._all_text = all_text
        self._texts: list[list[str]] = [[]]
        self.parser: Any = DefusedXMLParser(target=self, encoding=encoding)
        self.expat, self.skipped = self.parser.parser, skipped
        self._open = [Element("", 0, {})]

    @property
    def line(self) -> int:
        return int(self.expat.CurrentLineNumber) + self.skipped

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.rpartition("}")[2], self.line, attributes)
        if len(self._open) > _DEEPEST:
            cause = f"elements are nested beyond the limit of {MAX_NESTING} levels."
            raise Fault(cause, element.place)
        self._open[-1].children.append(element)
        self._open.append(element)
        self._texts.append([])

    def end(self, tag: str) -> None:
        self._open.pop().text = "".join(self._texts.pop())

    def data(self, text: str) -> None:
        # In Physix, all other text is commentary.
        if self._all_text or self._open[-1].tag.lower() == "label":
            self._texts[-1].append(text)

    def close(self) -> Element:
        return self._open[0].children[0]


def parse(content: bytes, *, all_text: bool = False) -> Element:
    # An editor that saves with a byte-order mark leaves the declaration as it was.
    encoding = None
    if json.detect_encoding(content) != "utf-8":
        content, encoding = decode(content).encode(), "utf-8"
    try:
        return _parse(content, encoding, all_text)
    except Fault as fault:
        if "mismatched tag" not in fault.cause:
            raise
    return _parse(_TAG.sub(lambda tag: tag[0].lower(), content), encoding, all_text)


def _parse(content: bytes, encoding: str | None, all_text: bool) -> Element:
    source = content.lstrip()
    builder = _Builder(encoding, content.count(b"\n", 0, len(content) - len(source)), all_text)
    try:
        builder.parser.feed(_DECLARATION.sub(lambda found: found[0].lower(), source))
        root: Element = builder.parser.close()
    except ParseError as error:
        line, column = error.position
        cause = str(error).partition(": line")[0].replace("no element found", "it ends too soon")
        stray = source[builder.expat.ErrorByteIndex :][:1]
        remedy = f" {SAVE_AS_UTF8}" * ("encoding" in cause or not stray.isascii())
        place = f"line {line + builder.skipped}, column {column + 1}"
        raise Fault(f"broken XML: {cause}.{remedy}", place) from None
    except DefusedXmlException:
        cause = "XML entities are not expanded. Write their values out."
        raise Fault(cause, f"line {builder.line}") from None
    except (LookupError, ValueError):
        raise Fault(f"the declared encoding cannot be read. {SAVE_AS_UTF8}", "line 1") from None
    return root
