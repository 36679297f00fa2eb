"""Vector operations that the LSTM does not need."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from models.lstm.kernel.vectors import _INDEX, _VECTOR, _address, _is_matrix, intrinsic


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
