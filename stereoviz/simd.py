"""A vector of eight floats for kernels, with which one loop treats eight candidates at once.

numba vectorises long loops only. These functions work inside kernels alone; the operators + − * and /
take two vectors, or a vector and a number. Nothing checks an index.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Vector: TypeAlias = Any

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("float32x8")


_VECTOR = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _shuffled(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), list(order)))


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _VECTOR:
            single = context.cast(builder, value, kind, types.float32)
            value = builder.insert_element(_FLOATS(ir.Undefined), single, _INT(0))
            value = _shuffled(builder, value, value, [0] * LANES)
        vectors.append(value)
    return vectors


def _lanewise(build: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: build(
        builder, *_as_vectors(context, builder, signature, values)
    )


def _define_operator(function: Any, instruction: str) -> None:
    type_callable(function)(lambda context: lambda a, b: _VECTOR if _VECTOR in (a, b) else None)
    lower = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b))
    for kinds in ((_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR)):
        lower_builtin(function, *kinds)(lower)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)


def _call(name: str) -> Callable[..., Any]:
    def build(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, [value])

    return _lanewise(build)


def _select(builder: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), if_less, otherwise)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointee: Any) -> Any:
    assert kind.dtype == types.float32 and kind.layout == "C", "vectors need contiguous float32 arrays"
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """The number in every lane."""
    return _VECTOR(value), _lanewise(lambda builder, vector: vector)


@intrinsic
def absolute(typing: Any, value: Any) -> Any:
    return _VECTOR(value), _call("fabs")


@intrinsic
def minimum(typing: Any, a: Any, b: Any) -> Any:
    """b where a is NaN."""
    return _VECTOR(a, b), _lanewise(lambda builder, a, b: _select(builder, a, b, a, b))


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """b where a is NaN."""
    return _VECTOR(a, b), _lanewise(lambda builder, a, b: _select(builder, b, a, a, b))


@intrinsic
def where_less(typing: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    """`if_less` where a < b, and `otherwise` elsewhere, also for NaN."""
    return _VECTOR(a, b, if_less, otherwise), _lanewise(_select)


@intrinsic
def lowest(typing: Any, value: Any) -> Any:
    """The smallest lane, in every lane."""

    def build(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            other = _shuffled(builder, vector, vector, [lane ^ distance for lane in range(LANES)])
            vector = _select(builder, vector, other, vector, other)
        return vector

    return _VECTOR(value), _lanewise(build)


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """Row number `row` of an array whose last axis has eight lanes, counting through all other axes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.mul(values[1], values[1].type(LANES))
        return builder.load(_address(context, builder, array, values[0], start, _FLOATS), align=4)

    return _VECTOR(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.mul(values[1], values[1].type(LANES))
        builder.store(values[2], _address(context, builder, array, values[0], start, _FLOATS), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, _VECTOR), generate


@intrinsic
def interpolate(typing: Any, array: Any, start: Any, positions: Any) -> Any:
    """Linear interpolation in the flattened array at `start` + `positions`, which are not negative."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = builder.fptosi(values[2], _INTS)
        fraction = builder.fsub(values[2], builder.sitofp(whole, _FLOATS))
        first = _address(context, builder, array, values[0], values[1], _FLOAT)
        # Each lane's two neighbours come in one load, which is faster than two gather instructions.
        parts = []
        for lane in range(LANES):
            offset = builder.zext(builder.extract_element(whole, _INT(lane)), ir.IntType(64))
            address = builder.bitcast(builder.gep(first, [offset]), ir.VectorType(_FLOAT, 2).as_pointer())
            parts.append(builder.load(address, align=4))
        for width in (4, 8):
            parts = [
                _shuffled(builder, parts[at], parts[at + 1], range(width)) for at in range(0, len(parts), 2)
            ]
        low, high = (_shuffled(builder, parts[0], parts[1], range(side, 2 * LANES, 2)) for side in (0, 1))
        return builder.fadd(low, builder.fmul(fraction, builder.fsub(high, low)))

    return _VECTOR(array, types.intp, _VECTOR), generate
