"""A vector of 16 float32 for kernels, which LLVM maps to whatever registers the processor has.

numba vectorises loops, but it neither keeps a block of sums in registers nor vectorises exp and log.
Each function below works only inside a kernel. Its first argument is numba's, and is not passed.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 16

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS = 23


class _VectorType(types.Type):
    pass


_vector = _VectorType(f"float32x{LANES}")
extending.register_model(_VectorType)(partial(extending.models.PrimitiveModel, be_type=_FLOATS))
# numba's own annotation would have callers pass the first argument.
intrinsic: Callable[[Callable], Any] = extending.intrinsic


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The 16 values that start at `array[index]`. The index is a tuple, with nothing negative."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _vector(array, index), build


@intrinsic
def load_column(_: Any, matrix: Any, index: Any, count: Any) -> Any:
    """`count` values down from `matrix[index]`, and then the last of them again up to 16."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        top, column = _address(context, builder, signature, values), _FLOATS(ir.Undefined)
        width = builder.extract_value(context.make_array(matrix)(context, builder, values[0]).shape, 1)
        last = builder.sub(values[2], width.type(1))
        for lane in map(width.type, range(LANES)):
            row = builder.select(builder.icmp_signed("<", lane, last), lane, last)
            value = builder.load(builder.gep(top, [builder.mul(row, width)]))
            column = builder.insert_element(column, value, lane)
        return column

    return _vector(matrix, index, types.intp), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring the 16 values at `array[index]` into the second-level cache. It may lie past the end."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, number = _address(context, builder, signature, values), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(2), number(1)])

    return types.void(array, index), build


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write 16 values, from `array[index]` on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.void(array, index, _vector), build


@intrinsic
def spread(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(builder, builder.load(_address(context, builder, signature, values)))

    return _vector(array, index), build


@intrinsic
def full(_: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _vector(types.float32), lambda _, builder, __, values: _broadcast(builder, values[0])


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, width = values[0], LANES
        while width := width // 2:
            halves = (ir.VectorType(ir.IntType(32), width)(list(range(i, i + width))) for i in (0, width))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_vector), build


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The `total` of each of four vectors, which share the shuffles."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def fold(one: Any, other: Any, lanes: list[int], gap: int) -> Any:
            picks = (ir.VectorType(ir.IntType(32), len(lanes))([i + at for i in lanes]) for at in (0, gap))
            return builder.fadd(*(builder.shuffle_vector(one, other, pick) for pick in picks))

        a, b, c, d = (fold(vector, vector, list(range(8)), 8) for vector in values)
        ac, bd = (fold(*pair, [0, 1, 2, 3, 8, 9, 10, 11], 4) for pair in ((a, c), (b, d)))
        pairs = fold(ac, bd, [0, 1, 8, 9, 4, 5, 12, 13], 2)
        sums = fold(pairs, pairs, [0, 2, 4, 6], 1)
        numbers = [builder.extract_element(sums, ir.IntType(32)(i)) for i in range(4)]
        return context.make_tuple(builder, signature.return_type, numbers)

    return types.UniTuple(types.float32, 4)(*[_vector] * 4), build


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(2, ir.IRBuilder.fadd)


@intrinsic
def subtract(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(2, ir.IRBuilder.fsub)


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(2, ir.IRBuilder.fmul)


@intrinsic
def inverse_root(_: Any, x: Any) -> Any:
    """1/√x."""
    return _lanewise(1, lambda builder, x: builder.fdiv(_FLOATS(1.0), _call(builder, "sqrt", x)))


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, in one instruction where there is one."""
    return _lanewise(3, _multiply_add)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The greater of the two, and b where a is NaN."""
    return _lanewise(2, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def exp(_: Any, x: Any) -> Any:
    """eˣ for x in [−87, 0]."""

    def build(builder: Any, x: Any) -> Any:
        # eˣ = 2ⁿ·eʳ with |r| ≤ ½·log 2, where Taylor's series is exact to float32 after seven terms.
        n = builder.fptosi(_multiply_add(builder, x, _FLOATS(1 / math.log(2)), _FLOATS(-0.5)), _INTEGERS)
        r = _multiply_add(builder, builder.sitofp(n, _FLOATS), _FLOATS(-math.log(2)), x)
        series = _polynomial(builder, r, [1 / math.factorial(i) for i in range(7)])
        exponent = builder.shl(n, _INTEGERS(_MANTISSA_BITS))
        return builder.bitcast(builder.add(builder.bitcast(series, _INTEGERS), exponent), _FLOATS)

    return _lanewise(1, build)


@intrinsic
def log(_: Any, x: Any) -> Any:
    """The natural logarithm of a positive, normal x."""

    def build(builder: Any, x: Any) -> Any:
        # x = 2ⁿ·f with f in [√½, √2), and log f = 2·atanh(s) = 2·(s + s³/3 + …) for s = (f − 1)/(f + 1).
        bits, shift = builder.bitcast(x, _INTEGERS), _INTEGERS(_MANTISSA_BITS)
        n = builder.ashr(builder.sub(bits, builder.bitcast(_FLOATS(math.sqrt(0.5)), _INTEGERS)), shift)
        f = builder.bitcast(builder.sub(bits, builder.shl(n, shift)), _FLOATS)
        s = builder.fdiv(builder.fsub(f, _FLOATS(1.0)), builder.fadd(f, _FLOATS(1.0)))
        series = builder.fmul(s, _polynomial(builder, builder.fmul(s, s), [2, 2 / 3, 2 / 5, 2 / 7]))
        return _multiply_add(builder, builder.sitofp(n, _FLOATS), _FLOATS(math.log(2)), series)

    return _lanewise(1, build)


def _lanewise(arity: int, build: Callable) -> Any:
    return _vector(*[_vector] * arity), lambda _, builder, __, values: build(builder, *values)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, index = signature.args[:2]
    if (kind.dtype, kind.layout, kind.ndim) != (types.float32, "C", len(index)):
        raise TypeError(f"vectors need a contiguous float32 array and an index for each axis, not {kind}")
    numbers = zip(cgutils.unpack_tuple(builder, values[1]), index, strict=True)
    indices = [context.cast(builder, number, its_type, types.intp) for number, its_type in numbers]
    array = context.make_array(kind)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, kind, array, indices)


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(0))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, "fmuladd", a, b, c)


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    result = _FLOATS(float(coefficients[-1]))
    for coefficient in coefficients[-2::-1]:
        result = _multiply_add(builder, result, x, _FLOATS(float(coefficient)))
    return result
