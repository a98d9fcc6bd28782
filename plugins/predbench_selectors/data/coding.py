"""From terms to the columns of the design matrix, by the rules of R's `model.matrix()`."""

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from predbench import InputError

from .functions import FACTORS, arguments_of
from .layout import MAX_COLUMNS
from .syntax import Call, Chain, Constant, Name, Node, Unary
from .terms import Term, Terms
from .variables import Values

LOGICAL_LEVELS = ("FALSE", "TRUE")
_ABOVE_ITS_ARGUMENT = 0.5  # log(x) comes after x and before x²


class Part(NamedTuple):
    """One of the things that a column multiplies: a number, a level's indicator or a polynomial.

    `place` says which level it is, or which column of `poly()`.
    """

    variable: Node
    place: int
    name: str
    degree: float


Column = tuple[Part, ...]  # the intercept has no parts


def columns_of(terms: Terms, values: Mapping[Node, Values]) -> list[Column]:
    """The design's columns. In an interaction, the first variable's levels change fastest."""
    columns: list[Column] = []
    if terms.intercept:
        columns.append(())
    for term, contrasted in zip(terms.terms, _contrasted(terms, values), strict=True):
        choices = [_parts(each, values[each], each in contrasted) for each in term]
        width = len(columns) + math.prod(map(len, choices))
        if width > MAX_COLUMNS:
            raise InputError(
                f"formula: it would make {width:,} columns or more; the limit is {MAX_COLUMNS:,}"
            )
        columns += [parts[::-1] for parts in itertools.product(*choices[::-1])]
    return columns


def matrix_of(columns: list[Column], values: Mapping[Node, Values], rows: int) -> np.ndarray:
    """The design matrix. Factors in `values` have the levels that `columns` were made for."""
    matrix = np.empty((rows, len(columns)))
    for place, column in enumerate(columns):
        matrix[:, place] = math.prod(_numbers(part, values[part.variable]) for part in column)
    return matrix


def _contrasted(terms: Terms, values: Mapping[Node, Values]) -> list[set[Node]]:
    """For each term, the factors that go without their reference level.

    A factor does so if the rest of the term is empty, or lies within an earlier term. Without an
    intercept, the first such factor keeps all its levels.
    """
    earlier: dict[Node, list[Term]] = {variable: [] for variable in values}
    found = []
    for term in terms.terms:
        contrasted = set()
        for variable in term:
            if isinstance(values[variable], np.ndarray):
                continue
            rest = [each for each in term if each != variable]
            if not rest or any(set(rest) <= set(other) for other in earlier[rest[0]]):
                contrasted.add(variable)
        found.append(contrasted)
        for variable in term:
            earlier[variable].append(term)
    if not terms.intercept:
        for term, contrasted in zip(terms.terms, found, strict=True):
            if factors := [each for each in term if not isinstance(values[each], np.ndarray)]:
                contrasted.discard(min(factors, key=terms.variables.__getitem__))
                break
    return found


def _parts(variable: Node, values: Values, contrasted: bool) -> list[Part]:
    text = variable.text
    degree = _degree(variable)
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return [Part(variable, 0, text, degree)]
    if isinstance(values, np.ndarray):
        powers = range(1, values.shape[1] + 1)
        return [Part(variable, k - 1, f"{text}[{k}]", k * degree) for k in powers]
    if isinstance(values, pd.Categorical):
        levels = tuple(values.categories)
    elif contrasted:
        return [Part(variable, LOGICAL_LEVELS.index("TRUE"), text, degree)]
    else:
        levels = LOGICAL_LEVELS
    parts = [Part(variable, k, f"{text}[{level}]", degree) for k, level in enumerate(levels)]
    if contrasted:
        return parts[1:]
    return parts


def _numbers(part: Part, values: Values) -> np.ndarray:
    if isinstance(values, pd.Categorical):
        return values.codes == part.place
    if isinstance(values, pd.arrays.BooleanArray):
        return values.to_numpy(bool) == part.place
    if values.ndim == 2:
        return values[:, part.place]
    return values


def _degree(node: Node) -> float:
    """As a polynomial in the columns. Any other function ranks just above its argument."""
    match node:
        case Name():
            return 1
        case Unary():
            return _degree(node.operand)
        case Call():
            inner = _degree(arguments_of(node)["x"])
            if node.function in ("I", "scale", "poly", *FACTORS):
                return inner
            return inner + _ABOVE_ITS_ARGUMENT
        case Chain(steps=[("^", Constant(value=float(exponent)))]):
            return _degree(node.first) * exponent
        case Chain(steps=[("^", _)]):
            return _degree(node.first) + _ABOVE_ITS_ARGUMENT
        case Chain(steps=[("*" | "/", _), *_]):
            return sum(map(_degree, node.children))
    return max(map(_degree, node.children), default=0)
