"""Expand the right-hand side of a formula into terms, by the rules of R's `terms()`."""

from collections.abc import Iterable, Sequence

from predbench import InputError

from .layout import MAX_COLUMNS
from .syntax import COMPARISONS, Call, Chain, Constant, Dot, Name, Node, Unary

Term = tuple[Node, ...]  # the variables that it multiplies, in the order in which they are written
_MAX_PAIRS = 100 * MAX_COLUMNS  # many pairs in a product repeat each other, so more are allowed


class Terms:
    """What a right-hand side asks for.

    Args:
        covariates: The right-hand side.
        dot: The variables that `.` stands for.

    Attributes:
        terms: Main effects first, then interactions of two variables, and so on.
        intercept: Whether there is one. The last 0 or 1 decides, even from inside brackets.
        offsets: The `offset()` calls, which are not among the terms.
        variables: Each variable by the order of first mention, even one that is removed again.
    """

    def __init__(self, covariates: Node, dot: Sequence[Node]) -> None:
        self.intercept = True
        self.variables: dict[Node, int] = {}
        self._dot = dot
        self.offsets = list(dict.fromkeys(filter(_is_offset, _summands(covariates))))
        mentioned = sum(map(_is_offset, covariates.walk()))
        if mentioned > sum(map(_is_offset, _summands(covariates))):
            raise InputError("formula: offset() can only be added, as in y ~ x + offset(log(t))")
        self.terms = sorted(self._expand(covariates, removing=False), key=len)

    def _expand(self, node: Node, removing: bool) -> list[Term]:
        """`removing` says that an odd number of minus signs apply, so that 1 means 0."""
        match node:
            case Call(function="offset"):
                return []
            case Name() | Call():
                return [self._main_effect(node)]
            case Dot():
                return [self._main_effect(each) for each in self._dot]
            case Constant(value=0 | 1):
                self.intercept = bool(node.value) != removing
                return []
            case Constant(value=str()):
                raise InputError(f"formula: {node.text} is text; put a name in `backticks`")
            case Unary(operator="-"):
                self._expand(node.operand, not removing)
                return []
            case Unary():
                return self._expand(node.operand, removing)
            case Chain():
                terms = self._expand(node.first, removing)
                for operator, operand in node.steps:
                    terms = self._step(node, terms, operator, operand, removing)
                return terms
        raise InputError(f"formula: arithmetic with {node.text} must be inside I()")

    def _main_effect(self, variable: Node) -> Term:
        self.variables.setdefault(variable, len(self.variables))
        return (variable,)

    def _step(
        self, chain: Chain, left: list[Term], operator: str, operand: Node, removing: bool
    ) -> list[Term]:
        if operator in COMPARISONS:
            raise InputError(f"formula: {operator} can only be used inside I()")
        if operator == "^":
            return _power(chain, left, operand)
        if operator == "-":
            removed = set(map(frozenset, self._expand(operand, not removing)))
            return [term for term in left if frozenset(term) not in removed]
        right = self._expand(operand, removing)
        if operator == "+":
            return _distinct(left + right)
        if not left or not right:
            raise InputError(
                f"formula: in {chain.text}, one side of {operator} has no variable;"
                " arithmetic must be inside I()"
            )
        if operator == ":":
            return _products(left, right)
        if operator == "*":
            return _distinct(left + right + _products(left, right))
        all_of_left = tuple(variable for term in left for variable in term)
        return _distinct(left + _products([all_of_left], right))  # the operator is /


def _summands(node: Node) -> list[Node]:
    """The parts that are simply added."""
    match node:
        case Unary(operator="(" | "+"):
            return _summands(node.operand)
        case Chain(steps=[("+" | "-", _), *_]):
            added = [node.first] + [operand for sign, operand in node.steps if sign == "+"]
            return [summand for each in added for summand in _summands(each)]
    return [node]


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


def _power(chain: Chain, base: list[Term], exponent: Node) -> list[Term]:
    """(a + b + c)^2 has all interactions of up to two of the terms."""
    if len(base) == 1 and not any(isinstance(each, Dot) for each in chain.first.walk()):
        name = ":".join(variable.text for variable in base[0])
        raise InputError(
            f"formula: outside I(), {name}^{exponent.text} means {name} alone;"
            f" write I({name}^{exponent.text}) for a power"
        )
    if not exponent.text.isdecimal() or float(exponent.text) < 2:
        raise InputError(f"formula: in {chain.text}, the power must be a whole number from 2 up")
    highest = int(min(float(exponent.text), len(base)))
    terms = base
    for _ in range(highest - 1):
        terms = _products(base, terms)
    return terms


def _products(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > _MAX_PAIRS:
        raise _too_many()
    return _distinct(tuple(dict.fromkeys(one + other)) for one in left for other in right)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    """a:b and b:a are one term."""
    first_met: dict[frozenset[Node], Term] = {}
    for term in terms:
        first_met.setdefault(frozenset(term), term)
        if len(first_met) > MAX_COLUMNS:
            raise _too_many()
    return list(first_met.values())


def _too_many() -> InputError:
    return InputError(f"formula: it has too many terms; at most {MAX_COLUMNS:,} are allowed")
