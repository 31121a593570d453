"""Frozen records to JSON values and back, field by field.

Reading follows the records' type annotations, so a file can never name a class to build. A missing field
takes its default and an unknown one is ignored, which lets records grow without a new version.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.records import NOT_STORED, Array

_MAX_INLINE = 64
_NOT_FINITE = ("inf", "-inf", "nan")


@dataclass(frozen=True)
class RecordEncoder:
    """Large arrays and paths are stored elsewhere, by functions that return how to find them."""

    store_array: Callable[[Array], object]
    store_path: Callable[[Path], object]

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, Path):
            return {"file": self.store_path(value)}
        if isinstance(value, np.ndarray):
            small = 0 < value.size <= _MAX_INLINE and value.ndim and value.dtype in (np.float64, np.int64)
            return (
                value.tolist() if small and np.isfinite(value).all() else {"array": self.store_array(value)}
            )
        if isinstance(value, Mapping):
            return {key: self.encode(item) for key, item in value.items()}
        if is_dataclass(value):
            # An estimate is stored as a plain pose.
            kind: Any = Pose if isinstance(value, Pose) else type(value)
            return {name: self.encode(getattr(value, name)) for name in _field_types(kind)}
        return [self.encode(item) for item in (sorted(value) if isinstance(value, frozenset) else value)]


@dataclass(frozen=True)
class RecordDecoder:
    """`finish` sees every record that is built, and may put an equal one in its place."""

    load_array: Callable[[Any], Array]
    load_path: Callable[[Any], Path]
    finish: Callable[[Any], Any]

    def decode(self, data: Any, kind: Any, place: str) -> Any:
        """`place` names the field in an error."""
        try:
            return self._decode(data, kind, place)
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise InputError(f"The field {place} is incomplete, or holds the wrong kind of value.") from error

    def _decode(self, data: Any, kind: Any, place: str) -> Any:
        origin, arguments = get_origin(kind) or kind, get_args(kind)
        if kind == Array:
            array = (
                self.load_array(data["array"])
                if isinstance(data, dict)
                else np.array(_require_type(data, list))
            )
            return _require(array, array.dtype.kind in "biuf")
        if isinstance(kind, TypeVar):
            return self._first_that_fits(data, kind.__constraints__, place)
        if origin in (Union, UnionType):
            if data is None and NoneType in arguments:
                return None
            return self._first_that_fits(data, [each for each in arguments if each is not NoneType], place)
        if origin is Literal:
            return _require(data, data in arguments)
        if kind is float:
            return float(data) if data in _NOT_FINITE else float(_require_type(data, float, int))
        if kind in (bool, int, str):
            return _require_type(data, kind)
        if kind is Path:
            return self.load_path(data["file"])
        if is_dataclass(origin):
            return self._record(_require_type(data, dict), origin, place)
        if issubclass(origin, Enum):
            return origin(data)
        if issubclass(origin, Mapping):
            return {
                self.decode(key, arguments[0], place): self.decode(item, arguments[1], f"{place}.{key:.40}")
                for key, item in _require_type(data, dict).items()
            }
        kinds = arguments if origin is tuple and ... not in arguments else arguments[:1] * len(data)
        items = enumerate(zip(_require_type(data, list), kinds, strict=True))
        return origin(self.decode(item, each, f"{place}[{index}]") for index, (item, each) in items)

    def _record(self, data: dict[str, Any], kind: Any, place: str) -> Any:
        given = ((name, each) for name, each in _field_types(kind).items() if name in data)
        values = {name: self.decode(data[name], each, f"{place}.{name}") for name, each in given}
        return self.finish(kind(**values))

    def _first_that_fits(self, data: Any, kinds: Any, place: str) -> Any:
        for kind in kinds[:-1]:
            with suppress(InputError):
                return self.decode(data, kind, place)
        return self.decode(data, kinds[-1], place)


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    types = get_type_hints(kind)
    stored = (field for field in fields(kind) if field.init and field.metadata != NOT_STORED)
    return {field.name: types[field.name] for field in stored}


def _require_type(data: Any, *kinds: type) -> Any:
    return _require(data, type(data) in kinds)


def _require(value: Any, valid: bool) -> Any:
    if not valid:
        raise TypeError
    return value
