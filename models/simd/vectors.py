"""A Numba type for one register of floats. LLVM turns these operations into AVX-512, AVX2 or NEON.

Nothing here checks bounds or reorders arithmetic.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from models.simd.compiler import LANES, inlined

Vector = Any
"""For annotations: it exists only in compiled code."""

# Untyped, because callers do not pass the first parameter, the typing context.
intrinsic: Any = extending.intrinsic

_REGISTER = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType(f"float32x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _REGISTER)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of matrix[row, column], which are the first three arguments."""
    matrix = context.make_array(signature.args[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[n], signature.args[n], types.intp) for n in (1, 2))
    width = builder.extract_value(matrix.shape, 1)
    return builder.gep(builder.gep(matrix.data, [builder.mul(row, width)]), [column])


def _is_matrix(kind: Any) -> bool:
    return isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_REGISTER(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """A plain number stands for a vector with that number in every lane."""
    return [
        value if kind == _VECTOR else _repeat(builder, context.cast(builder, value, kind, types.float32))
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_REGISTER, [_REGISTER] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _lanewise(build: Callable[..., Any], *kinds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, *_as_vectors(context, builder, signature, values))

    return _VECTOR(*kinds), generate


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES]"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _REGISTER.as_pointer()), align=4, typ=_REGISTER)

    return (_VECTOR(matrix, row, column), generate) if _is_matrix(matrix) else None


@intrinsic
def broadcast(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column], in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _repeat(builder, builder.load(_address(context, builder, signature, values)))

    return (_VECTOR(matrix, row, column), generate) if _is_matrix(matrix) else None


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[3], builder.bitcast(address, _REGISTER.as_pointer()), align=4)

    return (types.void(matrix, row, column, _VECTOR), generate) if _is_matrix(matrix) else None


@intrinsic
def filled(_: Any, number: Any) -> Any:
    return _lanewise(lambda builder, vector: vector, number)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _lanewise(lambda builder, *vectors: _call(builder, "fmuladd", *vectors), a, b, c)


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    return _lanewise(lambda builder, x: _call(builder, "sqrt", x), vector)


@intrinsic
def clip(_: Any, vector: Any, low: Any, high: Any) -> Any:
    """NaN stays NaN, so that a network which has diverged is seen to."""

    def build(builder: Any, x: Any, low: Any, high: Any) -> Any:
        x = builder.select(builder.fcmp_ordered(">", low, x), low, x)
        return builder.select(builder.fcmp_ordered("<", high, x), high, x)

    return _lanewise(build, vector, low, high)


@intrinsic
def flush(_: Any, vector: Any, least: Any) -> Any:
    """Zero what is smaller than `least`, before it decays into denormals, which are very slow."""

    def build(builder: Any, x: Any, least: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", _call(builder, "fabs", x), least), _REGISTER(None), x)

    return _lanewise(build, vector, least)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, taken by halves."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        while half := sums.type.count // 2:
            lanes = (ir.VectorType(_INDEX, half)(list(range(first, first + half))) for first in (0, half))
            sums = builder.fadd(*[builder.shuffle_vector(sums, sums, chosen) for chosen in lanes])
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(_VECTOR), generate


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Starts to bring matrix[row, column] into the second-level cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, locality, of_data = _INDEX(0), _INDEX(2), _INDEX(1)
        builder.call(function, [address, for_reading, locality, of_data])

    return (types.void(matrix, row, column), generate) if _is_matrix(matrix) else None


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y), a, b)

    @overload(operation, jit_options={"forceinline": True})
    def choose(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (must match the lambda's)
        return (lambda a, b: apply(a, b)) if _VECTOR in (a, b) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


# tanh(x) is x P(x²) / Q(x²): a minimax fit up to SATURATION, past which tanh is 1 in single precision.
# The fit's error is smaller than that of rounding. Highest power first.
SATURATION = 9.0
P = (1.333795571e-08, 2.059601484e-05, 3.494754365e-03, 1.338031426e-01, 1.0)
Q = (7.769417851e-07, 3.284297881e-04, 2.587377696e-02, 4.671363169e-01, 1.0)


@inlined
def tanh(x: Vector) -> Vector:
    x = clip(x, -SATURATION, SATURATION)
    square = x * x
    above = fma(fma(fma(fma(P[0], square, P[1]), square, P[2]), square, P[3]), square, P[4])
    below = fma(fma(fma(fma(Q[0], square, Q[1]), square, Q[2]), square, Q[3]), square, Q[4])
    return x * above / below


@inlined
def squash(x: Vector, scale: Vector) -> Vector:
    """The sigmoid in lanes whose scale is 1/2 and tanh where it is 1, so one vector may span two gates."""
    return fma(tanh(x * scale), scale, 1.0 - scale)
