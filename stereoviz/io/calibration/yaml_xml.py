"""YAML and XML as plain dicts, lists and `Token`s, within limits. Keys are lower case; tags are ignored."""

import re
import warnings
from collections.abc import Iterator
from typing import Any
from xml.sax import ContentHandler, SAXParseException

from defusedxml import DefusedXmlException, sax
from ruamel.yaml import YAML, YAMLError, events

from stereoviz.errors import InputError
from stereoviz.io.calibration.values import Token, lines_of

MAX_DEPTH = 32
MAX_VALUES = 20_000

# OpenCV's samples store every corner that they detected. No camera needs such a list, and YAML parses slowly.
_LONG_LIST = re.compile(r"\[[-+.,\deE\s]{4000,}+\]")
# OpenCV needs no space after a key, and ORB-SLAM's own files leave some out.
_TIGHT_KEY = re.compile(r"^ *[A-Za-z_][\w.]*:(?=[-+.\d\[\"])")


def parse_yaml(text: str) -> dict[str, Any]:
    """The documents of one file are joined, as OpenCV appends to a file by starting another."""
    # OpenCV's "%YAML:1.0" is no valid directive. Past the indentation, a tab is as good as a space.
    lines = ["" if line.lstrip().upper().startswith("%YAML") else line.rstrip() for line in lines_of(text)]
    lines = [re.sub(r"(?<=\S)[ \t]+", " ", line.replace("\xa0", " ")) for line in lines]
    lines = [_TIGHT_KEY.sub(r"\g<0> ", line) for line in lines]
    body = _LONG_LIST.sub(lambda found: "[too-long" + "\n " * found[0].count("\n") + "]", "\n".join(lines))
    fields: dict[str, Any] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            builder = _YamlBuilder(YAML(typ="safe", pure=True).parse(body))
            for document in builder.documents():
                for key, value in document.items() if isinstance(document, dict) else ():
                    _add(fields, key, value)
    except InputError:
        raise
    # The scanner lets a few errors through as built-in errors, such as an escape beyond Unicode.
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = min(mark.line, len(lines) - 1) if mark else None
        if line is not None and "\t" in lines[line]:
            raise InputError(f"Line {line + 1} is indented with a tab. YAML takes only spaces.") from error
        place = "It" if line is None else f"Line {line + 1}"
        cause = getattr(error, "problem", None) or "a character is not allowed"
        raise InputError(f"{place} is not valid YAML ({cause:.80}). Fix it, or calibrate again.") from error
    return fields


def parse_xml(text: str) -> dict[str, Any]:
    """The root's children. An element with children is a dict, and any other its text."""
    builder = _XmlBuilder()
    # The text is already decoded, and a declaration is an error anywhere but at the very start.
    body = " " + re.sub(r"<\?xml[^>]{0,200}>", lambda found: "\n" * found[0].count("\n"), text, count=1)
    try:
        sax.parseString(body.encode(), builder, forbid_dtd=True)
    except SAXParseException as error:
        raise InputError(
            f"Line {error.getLineNumber()} is not valid XML ({error.getMessage()}). Fix it."
        ) from error
    except DefusedXmlException as error:
        raise InputError("The XML has a DOCTYPE, which OpenCV never writes. Remove it.") from error
    root = next(iter(builder.open[0][0].values()))
    return root if isinstance(root, dict) else {}


def _add(fields: dict[str, Any], key: Token, value: Any) -> None:
    if key.lower() in fields:
        raise InputError(f"Line {key.line} repeats the field {key!s:.40}. Keep one.")
    fields[Token(key.lower(), key.line)] = value


def _require_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"Line {line} is nested over {MAX_DEPTH} deep. Check that it is the right file.")


def _require_value_count(values: int, line: int) -> None:
    if values > MAX_VALUES:
        raise InputError(
            f"By line {line} it has over {MAX_VALUES:,} values, the limit, with any aliases written out. "
            "Keep only the cameras and their pose."
        )


class _YamlBuilder:
    """Built from the parser's events, so that the limits hold before anything is expanded."""

    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        # Each anchor's value, how many values it holds, and how deep they go.
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = self._deepest = 0

    def documents(self) -> Iterator[Any]:
        return (self._value(event, 0) for event in self._stream if isinstance(event, events.NodeEvent))

    def _value(self, event: Any, depth: int) -> Any:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, depth, line)
        _require_depth(depth, line)
        before, deepest = self._values, self._deepest
        self._count(1, line)
        self._deepest = depth
        value: Any
        if isinstance(event, events.ScalarEvent):
            value = Token(event.value, line)
        else:
            value = []
            while not isinstance(inner := next(self._stream), events.CollectionEndEvent):
                value.append(self._value(inner, depth + 1))
            if isinstance(event, events.MappingStartEvent):
                value = _mapping(value, line)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, anchor: str, depth: int, line: int) -> Any:
        if anchor not in self._anchors:
            raise InputError(
                f"Line {line} refers to *{anchor:.40}, which is not defined above. Write it out."
            )
        value, size, height = self._anchors[anchor]
        _require_depth(depth + height, line)
        self._count(size, line)
        self._deepest = max(self._deepest, depth + height)
        return value

    def _count(self, values: int, line: int) -> None:
        self._values += values
        _require_value_count(self._values, line)


def _mapping(items: list[Any], line: int) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, Token):
            raise InputError(f"The fields from line {line} on have a name that is not a word. Fix it.")
        # Between braces, "fx": 400,5 would be fx = 400 and an empty field called 5.
        if key[:1].isdigit() and value == "":
            raise InputError(f"Line {key.line} has a decimal comma before {key:.30}. Write 0.5 for 0,5.")
        _add(fields, key, value)
    merged = fields.pop("<<", [])
    for inherited in merged if isinstance(merged, list) else [merged]:
        fields = (inherited if isinstance(inherited, dict) else {}) | fields
    return fields


class _XmlBuilder(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        # The children and the pieces of text of each open element.
        self.open: list[tuple[dict[str, Any], list[Token]]] = [({}, [])]
        self._elements = 0

    def setDocumentLocator(self, locator: Any) -> None:
        self._line = locator.getLineNumber

    def startElement(self, name: str, attrs: Any) -> None:
        _require_depth(len(self.open), self._line())
        self._elements += 1
        _require_value_count(self._elements, self._line())
        self.open.append(({}, []))

    def characters(self, content: str) -> None:
        self.open[-1][1].append(Token(content, self._line()))

    def endElement(self, name: str) -> None:
        children, pieces = self.open.pop()
        line = next((piece.line for piece in pieces if piece.strip()), self._line())
        # OpenCV calls every item of a sequence "_".
        key = f"_{len(self.open[-1][0])}" if name == "_" else name
        _add(self.open[-1][0], Token(key, self._line()), children or Token("".join(pieces).strip(), line))
