"""Truth conditions over the sizes of the zones, such as `both > a_only and b_only != 0`.

Python's parser reads the text, and nothing in it is ever run: the tree is walked here.
"""

import ast
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

from stimuli.support.prose import nearest

Sizes = tuple[int, int, int, int]
Condition = Callable[[Sizes], bool]

MAX_CHARACTERS = 300
MAX_DEPTH = 30
NAMES = {
    "a_only": (0,),
    "both": (1,),
    "b_only": (2,),
    "neither": (3,),
    "a": (0, 1),
    "b": (1, 2),
    "total": (0, 1, 2, 3),
}
"""The zones that each name adds up."""
# Fractions, so that `both / a == 0.3` is exact.
ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: Fraction,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max}
TYPOGRAPHY = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "–": "-", "×": "*"})


def parse_condition(text: str) -> Condition:
    """Raises ValueError with the cause. A comparison that divides by zero is false."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the expression is longer than {MAX_CHARACTERS} characters")
    try:
        tree = ast.parse(" ".join(text.lower().translate(TYPOGRAPHY).split()), mode="eval")
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        raise ValueError(f"cannot read '{text}'. Write a comparison, such as a_only == 0") from error
    if isinstance(tree.body, ast.Tuple):
        raise ValueError(f"'{text}' has a comma. Write 0.5 with a point, and join conditions with and")
    try:
        return _condition(tree.body, MAX_DEPTH)
    except RecursionError as error:  # From quoting a part that is not allowed.
        raise ValueError(f"the expression is nested more than {MAX_DEPTH} deep") from error


def _condition(node: ast.expr, depth: int) -> Condition:
    _check_depth(depth)
    match node:
        case ast.BoolOp(op, values):
            parts, join = (
                [_condition(value, depth - 1) for value in values],
                all if isinstance(op, ast.And) else any,
            )
            return lambda sizes: join(part(sizes) for part in parts)
        case ast.UnaryOp(ast.Not(), operand):
            inner = _condition(operand, depth - 1)
            return lambda sizes: not inner(sizes)
        case ast.Compare(left, ops, rest) if all(type(op) in COMPARISONS for op in ops):
            sides = [_number(side, depth - 1) for side in (left, *rest)]
            tests = [COMPARISONS[type(op)] for op in ops]

            def compare(sizes: Sizes) -> bool:
                try:
                    values = [side(sizes) for side in sides]
                except ZeroDivisionError:
                    return False
                return all(map(operator.call, tests, values, values[1:]))

            return compare
    raise ValueError(f"'{ast.unparse(node)}' is not true or false. Compare with ==, !=, <, <=, > or >=")


def _number(node: ast.expr, depth: int) -> Callable[[Sizes], Any]:
    _check_depth(depth)
    match node:
        case ast.Constant(value) if type(value) in (int, float) and abs(value) < 1e9:  # type: ignore[arg-type]
            exact = value if isinstance(value, int) else Fraction(str(value))
            return lambda sizes: exact
        case ast.Name(name):
            if name not in NAMES:
                raise ValueError(f"unknown name '{name}'. Did you mean '{nearest(name, NAMES)}'?")
            return lambda sizes: sum(sizes[zone] for zone in NAMES[name])
        case ast.UnaryOp(ast.USub(), operand):
            return _applied(operator.sub, [ast.Constant(0), operand], depth)
        case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
            return _applied(ARITHMETIC[type(op)], [left, right], depth)
        case ast.Call(ast.Name("abs"), [argument], []):
            inner = _number(argument, depth - 1)
            return lambda sizes: abs(inner(sizes))
        case ast.Call(ast.Name(name), [_, *_] as arguments, []) if name in FUNCTIONS:
            return _applied(FUNCTIONS[name], arguments, depth)
    raise ValueError(
        f"'{ast.unparse(node)}' is not allowed. Use numbers, "
        f"{', '.join(NAMES)}, + - * / // %, abs, min and max"
    )


def _applied(function: Callable[..., Any], nodes: list[ast.expr], depth: int) -> Callable[[Sizes], Any]:
    arguments = [_number(node, depth - 1) for node in nodes]
    return lambda sizes: reduce(function, [argument(sizes) for argument in arguments])


def _check_depth(depth: int) -> None:
    if depth == 0:
        raise ValueError(f"the expression is nested more than {MAX_DEPTH} deep")
