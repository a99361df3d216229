"""XML as a tree of elements that know their lines. Entities are refused, never expanded."""

import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from physplug.formats.faults import Fault
from physplug.formats.limits import MAX_NESTING

_DECLARATION = re.compile(r"\s*<\?xml[^>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z]+")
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
    def __init__(self) -> None:
        self.parser: Any = DefusedXMLParser(target=self)
        self._open = [Element("", 0, {})]

    @property
    def line(self) -> int:
        return int(self.parser.parser.CurrentLineNumber)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.rpartition("}")[2], self.line, attributes)
        if len(self._open) > _DEEPEST:
            cause = f"elements are nested beyond the limit of {MAX_NESTING} levels."
            raise Fault(cause, element.place)
        self._open[-1].children.append(element)
        self._open.append(element)

    def end(self, tag: str) -> None:
        self._open.pop()

    def data(self, text: str) -> None:
        # All other text is commentary.
        if self._open[-1].tag.lower() == "label":
            self._open[-1].text += text

    def close(self) -> Element:
        return self._open[0].children[0]


def parse(text: str) -> Element:
    # The text is decoded already, so its declaration has done its job.
    if declaration := _DECLARATION.match(text):
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    try:
        return _parse(text)
    except Fault as fault:
        if "mismatched tag" not in fault.cause:
            raise
    return _parse(_TAG.sub(lambda tag: tag[0].lower(), text))


def _parse(text: str) -> Element:
    builder = _Builder()
    try:
        builder.parser.feed(text.encode(errors="replace"))
        root: Element = builder.parser.close()
    except ParseError as error:
        line, column = error.position
        cause = str(error).partition(": line")[0].replace("no element found", "it ends too soon")
        raise Fault(f"broken XML: {cause}.", f"line {line}, column {column + 1}") from None
    except DefusedXmlException:
        cause = "XML entities are not expanded. Write their values out."
        raise Fault(cause, f"line {builder.line}") from None
    return root
