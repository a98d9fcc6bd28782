"""The functions that a formula may call, and the check that a variable uses nothing else."""

from collections.abc import Callable

import numpy as np

from predbench import InputError, suggestion

from .syntax import COMPARISONS, Call, Chain, Constant, Dot, Node

MAX_DEGREE = 20  # of poly(); not far beyond, rounding error takes over
FACTORS = ("factor", "as.factor", "C")
ELEMENTWISE: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
}
# For each function, its parameters that can be given by position, as in R.
_POSITIONAL = {name: ["x"] for name in ("I", "offset", *FACTORS, *ELEMENTWISE)} | {
    "log": ["x", "base"],
    "poly": ["x", "degree"],
    "scale": ["x", "center", "scale"],
}
_KEYWORD_ONLY = {"poly": ["raw"]}


def arguments_of(call: Call) -> dict[str, Node]:
    """A call's arguments, by the names of the function's parameters."""
    if call.function not in _POSITIONAL:
        hint = suggestion(call.function.rpartition(".")[2], _POSITIONAL)
        raise InputError(f"formula: the function {call.function} is not allowed; {hint}")
    positional = _POSITIONAL[call.function]
    known = positional + _KEYWORD_ONLY.get(call.function, [])
    named = {keyword: value for keyword, value in call.arguments if keyword}
    unnamed = [value for keyword, value in call.arguments if not keyword]
    unfilled = [name for name in positional if name not in named]
    found = named | dict(zip(unfilled, unnamed, strict=False))
    if len(found) < len(call.arguments) or "x" not in found or not set(found) <= set(known):
        usage = f"{call.function}({', '.join(known)})"
        raise InputError(f"formula: the arguments of {call.text} do not fit {usage}")
    return found


def switch(call: Call, name: str, default: bool) -> bool:
    """The argument `name`, which is TRUE or FALSE."""
    given = arguments_of(call).get(name)
    if given is None:
        return default
    if not isinstance(given, Constant) or not isinstance(given.value, bool):
        raise InputError(f"formula: in {call.text}, {name} must be TRUE or FALSE")
    return given.value


def poly_degree(call: Call) -> int:
    """The degree that a call of `poly` asks for."""
    given = arguments_of(call).get("degree")
    if given is None:
        return 1
    if not isinstance(given, Constant) or given.value not in range(1, MAX_DEGREE + 1):
        raise InputError(
            f"formula: in {call.text}, the degree must be a whole number from 1 to {MAX_DEGREE}"
        )
    return int(given.value)


def check_variable(variable: Node) -> None:
    """Refuse all but columns, constants, arithmetic, comparisons and the functions above."""
    for node in variable.walk():
        if isinstance(node, Call):
            arguments_of(node)
            if node.function in ("poly", "offset") and node is not variable:
                raise InputError(f"formula: {node.function}() is not allowed in {variable.text}")
        if isinstance(node, Dot):
            raise InputError(f"formula: . is not allowed in {variable.text}")
        if isinstance(node, Chain):
            operator = node.steps[0][0]
            if operator == ":" or (operator in COMPARISONS and len(node.steps) > 1):
                raise InputError(f"formula: {node.text} is not allowed in {variable.text}")
    if not variable.columns:
        raise InputError(f"formula: {variable.text} names no column")
