"""tanh and the sigmoid, on vectors."""

from models.simd.compiler import inlined
from models.simd.vectors import Vector, clip, fma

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
