"""JSON files: checked against a pydantic model when read, and strict when written.

A model whose fields `format` and `version` have defaults refuses other kinds of file and newer versions.
"""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write
from stereoviz.io.reading import prefix_errors, read_text

Model = TypeVar("Model", bound=BaseModel)

MAX_DEPTH = 64
_ROWS_AT_ONCE = 4096
_TOO_DEEP = f"The JSON is nested too deeply, over {MAX_DEPTH} levels. Check that it is the right file."


def read_json(path: Path, model: type[Model]) -> Model:
    text = read_text(path)
    with prefix_errors(path):
        return parse_json(text, model)


def parse_json(text: str, model: type[Model]) -> Model:
    """The names of the outermost fields may be in any letter case."""
    data = load_json(text)
    if not isinstance(data, dict):
        raise InputError("The JSON is not an object. Give named fields between { and }.")
    data = with_known_names(data, model)
    _check_kind(data, model)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(_first_error(error)) from error


def with_known_names(data: dict[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    """The fields, with the model's spelling for names that differ from it only in letter case."""
    names = {name.lower(): name for name in model.model_fields}
    return _without_duplicates(
        [(names.get(key.strip().lower()) or key, value) for key, value in data.items()]
    )


def refuse_booleans(value: Any) -> Any:
    """A validator for a number or nested lists of numbers, where Python would read true as 1."""
    if isinstance(value, bool) or (isinstance(value, list) and re.search("True|False|None", repr(value))):
        raise ValueError("It holds true, false or null, which is not a number. Give a number")
    return value


def write_json(path: Path, data: Mapping[str, Any] | BaseModel) -> None:
    """Write one field per line, and one line per record of a list. NaN and infinity become null.

    An iterator of records is written as a list, without being held in memory.
    """
    fields = data.model_dump() if isinstance(data, BaseModel) else data
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        file.write(b"{")
        for number, (name, value) in enumerate(fields.items()):
            file.write(b"%s\n  %s: " % (b"," if number else b"", _compact(name)))
            file.writelines(_formatted(value))
        file.write(b"\n}\n")


def encoded_records(columns: Mapping[str, Any]) -> Iterator[bytes]:
    """One JSON object for each row of some arrays, or of nested mappings of them, for `write_json`.

    Whole columns are encoded at once, which is several times faster than building each record.
    """
    template = b"{%s}" % b",".join(b"%s:%%s" % _compact(name) for name in columns)
    return map(template.__mod__, zip(*map(_encoded_rows, columns.values()), strict=True))


def _encoded_rows(column: Any) -> Iterator[bytes]:
    if isinstance(column, Mapping):
        yield from encoded_records(column)
        return
    for start in range(0, len(column), _ROWS_AT_ONCE):
        rows = column[start : start + _ROWS_AT_ONCE].tolist()
        if column.dtype.kind in "OU":
            yield from map(_compact, rows)
        else:
            text = _compact(rows)[1:-1]
            yield from text.split(b",") if column.ndim == 1 else text.replace(b"],", b"] ").split()


def _compact(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    return to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())


def _formatted(value: Any) -> Iterator[bytes]:
    if isinstance(value, Iterator) or (
        isinstance(value, list) and value and isinstance(value[0], dict | list)
    ):
        yield b"["
        for number, record in enumerate(value):
            yield b"%s\n    %s" % (b"," if number else b"", _compact(record))
        yield b"\n  ]"
    else:
        yield _compact(value)


def load_json(text: str) -> Any:
    try:
        data = json.loads(text, object_pairs_hook=_without_duplicates, parse_int=_parse_integer)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). "
            "Use double quotes and decimal points, with no comments and no comma after the last item."
        ) from error
    except RecursionError as error:
        raise InputError(_TOO_DEEP) from error
    # Nesting that only just fits Python's stack here would overflow it in a later check or message.
    level = [data] if type(data) in (dict, list) else []
    for _ in range(MAX_DEPTH):
        inner = chain.from_iterable(each.values() if type(each) is dict else each for each in level)
        level = [each for each in inner if type(each) in (dict, list)]
    if level:
        raise InputError(_TOO_DEEP)
    return data


def _parse_integer(digits: str) -> int | float:
    # Python refuses very long integers; as floats they fail the field's own check.
    return int(digits) if len(digits) < 20 else float(digits)


def _without_duplicates(items: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in items:
        if name in fields:
            raise InputError(f"The field {name!r:.40} appears twice. Keep one.")
        fields[name] = value
    return fields


def _check_kind(data: dict[str, Any], model: type[BaseModel]) -> None:
    defaults = {name: field.default for name, field in model.model_fields.items()}
    kind, newest = defaults.get("format"), defaults.get("version")
    if isinstance(kind, str) and "format" in data:
        if str(data["format"]).strip().lower() != kind:
            raise InputError(f"This is a {data['format']!r:.40} file. Give a {kind!r} file.")
        data["format"] = kind
    version = str(data.get("version"))
    if isinstance(newest, int) and version.replace(".", "", 1).isdecimal() and float(version) > newest:
        raise InputError(
            f"This is version {version:.12} of its format, from a newer stereoviz; this one reads up to "
            f"version {newest}. Update stereoviz."
        )


def _first_error(error: ValidationError) -> str:
    detail = error.errors()[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"])[1:]
    if detail["type"] == "missing":
        return f"The field {place} is missing. Add it, or check that this is the right file."
    cause = detail["msg"].removeprefix("Value error, ").rstrip(".")
    if not place:
        return f"{cause}."
    return f"The field {place} is {detail['input']!r:.40}. {cause}."
