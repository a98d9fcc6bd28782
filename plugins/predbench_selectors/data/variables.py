"""The values of a formula's variables, such as `log(wage)`, for the data and for new rows."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from predbench import InputError, Sheet, read_table, suggestion

from .functions import ELEMENTWISE, FACTORS, arguments_of, poly_degree, switch
from .syntax import COMPARISONS, Call, Chain, Constant, Name, Node, Unary
from .transforms import OrthogonalPolynomials, Standardiser

# Numbers (a matrix of them for poly), logical values, or labels.
type Values = np.ndarray | pd.arrays.BooleanArray | pd.Categorical
_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass
class Learnt:
    """What the data that was fitted has settled, so that new rows are treated in the same way."""

    types: dict[str, type] = field(default_factory=dict)  # of the columns
    transforms: dict[Node, Callable[[np.ndarray], np.ndarray]] = field(default_factory=dict)
    levels: dict[Node, str] = field(default_factory=dict)  # those that comparisons name


class Evaluator:
    """Works out variables on all the rows of a sheet, complete or not, as R does.

    Args:
        sheet: The data, or new rows.
        learnt: Empty for the data, which fills it in.

    Attributes:
        columns: The columns that have been read so far.
    """

    def __init__(self, sheet: Sheet, learnt: Learnt) -> None:
        self.sheet = sheet
        self.learnt = learnt
        self.columns: dict[str, Values] = {}

    def values(self, node: Node) -> Values:
        """As numbers, logical values or labels: whichever the variable has."""
        match node:
            case Name():
                return self._column(node.column)
            case Unary(operator="("):
                return self.values(node.operand)
            case Call(function="I"):
                return self.values(arguments_of(node)["x"])
            case Call() if node.function in FACTORS:
                return self._labels(arguments_of(node)["x"], exact=True)
            case Chain() if node.steps[0][0] in COMPARISONS:
                return self._comparison(node)
        return self.numbers(node)

    def numbers(self, node: Node) -> np.ndarray:
        """As floats, where TRUE is 1. What is not finite is left for the caller to refuse."""
        with np.errstate(all="ignore"):
            return self._numbers(node)

    def _numbers(self, node: Node) -> np.ndarray:
        match node:
            case Name():
                return self._read(node.column, self.sheet.numbers(node.column))
            case Constant(value=float() | bool()):
                return np.full(len(self.sheet), float(node.value))
            case Unary(operator="-"):
                return -self._numbers(node.operand)
            case Unary():
                return self._numbers(node.operand)
            case Chain() if node.steps[0][0] in COMPARISONS:
                return self._comparison(node).to_numpy(float, na_value=np.nan)
            case Chain():
                result = self._numbers(node.first)
                for sign, operand in node.steps:
                    result = _OPERATORS[sign](result, self._numbers(operand))
                return result
            case Call() if node.function not in FACTORS:
                return self._call(node)
        raise InputError(f"formula: {node.text} stands where a number is needed")

    def _read[Kind: Values](self, name: str, values: Kind) -> Kind:
        self.columns[name] = values
        return values

    def _column(self, name: str) -> Values:
        """In new rows, a column is what it was in the data, whatever its type is now."""
        kind = self.learnt.types.get(name)
        if kind is None:
            values = self.sheet.column(name)
            self.learnt.types[name] = type(values)
            return self._read(name, values)
        if kind is pd.Categorical:
            return self._read(name, self.sheet.labels(name, exact=False))
        numbers = self._read(name, self.sheet.numbers(name))
        if kind is np.ndarray:
            return numbers
        missing = np.isnan(numbers)
        neither = ~missing & (numbers != 0) & (numbers != 1)
        if neither.any():
            row = int(neither.argmax())
            raise self.sheet.error(row, f"{name} is {numbers[row]:g}, and not TRUE or FALSE")
        return pd.arrays.BooleanArray(numbers == 1, missing)

    def _labels(self, node: Node, exact: bool) -> pd.Categorical:
        if isinstance(node, Name):
            return self._read(node.column, self.sheet.labels(node.column, exact=exact))
        values = self.values(node)
        worked_out = read_table(pd.DataFrame({node.text: values}), [], all_rows=True)
        return worked_out.labels(node.text)

    def _call(self, call: Call) -> np.ndarray:
        arguments = arguments_of(call)
        x = self._numbers(arguments["x"])
        if call.function in ("I", "offset"):
            return x
        if call.function in ELEMENTWISE:
            return ELEMENTWISE[call.function](x)
        if "base" in arguments:
            return np.log(x) / np.log(self._numbers(arguments["base"]))
        if call.function == "log":
            return np.log(x)
        if switch(call, "raw", default=False):
            return x[:, None] ** np.arange(1, poly_degree(call) + 1)
        if call not in self.learnt.transforms:
            self.learnt.transforms[call] = self._fit(call, x[np.isfinite(x)])
        return self.learnt.transforms[call](x)

    def _fit(self, call: Call, x: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        needed = 2
        if call.function == "poly":
            needed = poly_degree(call) + 1
        distinct = len(pd.unique(x))
        if distinct < needed:
            raise InputError(
                f"{self.sheet.source}: {call.text} needs {needed} distinct values,"
                f" and there are {distinct}"
            )
        if call.function == "poly":
            return OrthogonalPolynomials.fit(x, poly_degree(call))
        centred = switch(call, "center", default=True)
        scaled = switch(call, "scale", default=True)
        return Standardiser.fit(x, centred, scaled)

    def _comparison(self, comparison: Chain) -> pd.arrays.BooleanArray:
        [(sign, right)] = comparison.steps
        left = comparison.first
        for one, other in ((left, right), (right, left)):
            if isinstance(other, Constant) and isinstance(other.value, str):
                if sign not in ("==", "!="):
                    raise InputError(f"formula: text can only be compared by == or !=, not {sign}")
                labels = self._labels(one, exact=False)
                level = self._level(comparison, other.value, labels)
                return pd.arrays.BooleanArray(_OPERATORS[sign](labels, level), labels.isna())
        first = self.numbers(left)
        second = self.numbers(right)
        missing = np.isnan(first) | np.isnan(second)
        return pd.arrays.BooleanArray(_OPERATORS[sign](first, second), missing)

    def _level(self, comparison: Chain, text: str, labels: pd.Categorical) -> str:
        """The level that `text` names. The data must have it, and new rows need not."""
        if comparison not in self.learnt.levels:
            matches = [each for each in labels.categories if each.casefold() == text.casefold()]
            if text in matches:
                matches = [text]
            if len(matches) != 1:
                hint = suggestion(text, labels.categories)
                raise InputError(f'formula: in {comparison.text}, "{text}" is not a level; {hint}')
            self.learnt.levels[comparison] = matches[0]
        return self.learnt.levels[comparison]
