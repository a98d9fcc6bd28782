"""From a formula's text to a tree, with R's order of operators. Nothing here evaluates anything."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from predbench import InputError

MAX_CHARACTERS = 10_000
MAX_DEPTH = 20  # of brackets, signs and powers inside each other
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
# From the loosest to the tightest. A sign binds tighter still, and ^ tightest of all.
_PRECEDENCE = (COMPARISONS, ("+", "-"), ("*", "/"), (":",))
_SWITCHES = ("raw", "center", "scale")  # after these, T and F are not the names of columns
_SYNONYMS = {"**": "^", "−": "-"}
_TOKEN = re.compile(
    r"""(?P<number> (?:\d+\.?\d*|\.\d+) (?:[eE][-+]?\d+)? )
      | (?P<name> [^\W\d][\w.]* | `[^`]+` )
      | (?P<text> "[^"\\]*" | '[^'\\]*' )
      | (?P<other> <- | [^-−+*/^:~(),<>.=!\s] | !(?!=) )
      | (?P<sign> \*\* | [=!<>]= | \S )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Node:
    """Part of a formula. Nodes that mean the same are equal, however their `text` is spelt."""

    text: str = field(compare=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return ()

    def walk(self) -> Iterator[Node]:
        """This node and all that are inside it, from left to right."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def columns(self) -> list[str]:
        """The names of the columns that it uses."""
        return list(dict.fromkeys(each.column for each in self.walk() if isinstance(each, Name)))


@dataclass(frozen=True)
class Name(Node):
    column: str


@dataclass(frozen=True)
class Constant(Node):
    value: float | bool | str


@dataclass(frozen=True)
class Dot(Node):
    """The `.` that stands for all other columns."""


@dataclass(frozen=True)
class Unary(Node):
    """An operand after "+" or "-", or in brackets, for which the operator is "("."""

    operator: str
    operand: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Chain(Node):
    """Operators of equal precedence, applied from left to right: a - b + c, or a^b."""

    first: Node
    steps: tuple[tuple[str, Node], ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.first, *(operand for _, operand in self.steps))


@dataclass(frozen=True)
class Call(Node):
    """Each argument comes with its keyword, or with "" if it has none."""

    function: str
    arguments: tuple[tuple[str, Node], ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return tuple(value for _, value in self.arguments)


class _Token(NamedTuple):
    kind: str
    text: str

    @property
    def sign(self) -> str:
        if self.kind != "sign":
            return ""
        return _SYNONYMS.get(self.text, self.text)


_END = _Token("end", "")


def parse(formula: str, column_called: Callable[[str], str]) -> tuple[Node, Node]:
    """The two sides of a formula.

    Args:
        formula: Such as "log(y) ~ x + z".
        column_called: Gives the data's own name for a name in the formula.
    """
    tokens = _tokens(formula)
    signs = [token.sign for token in tokens]
    if signs.count("(") != signs.count(")"):
        raise InputError("formula: the brackets do not match")
    if signs.count("~") != 1 or "~" in (signs[0], signs[-1]):
        raise InputError("formula: write the response, one ~ and the covariates, as in y ~ x + z")
    tilde = signs.index("~")
    response = _Parser(tokens[:tilde], column_called).whole()
    covariates = _Parser(tokens[tilde + 1 :], column_called).whole()
    return response, covariates


def _tokens(formula: str) -> list[_Token]:
    if len(formula) > MAX_CHARACTERS:
        raise InputError(f"formula: longer than {MAX_CHARACTERS:,} characters")
    tokens = []
    for match in _TOKEN.finditer(formula):
        if match.lastgroup == "other":
            raise InputError(f"formula: {match[0]} at character {match.start() + 1} is not allowed")
        tokens.append(_Token(str(match.lastgroup), match[0]))
    return tokens


class _Parser:
    """Recursive descent: each method takes the tokens of one kind of expression."""

    def __init__(self, tokens: list[_Token], column_called: Callable[[str], str]) -> None:
        self.tokens = [*tokens, _END]
        self.column_called = column_called
        self.place = 0
        self.depth = 0

    @property
    def next(self) -> _Token:
        return self.tokens[self.place]

    def take(self) -> _Token:
        self.place += 1
        return self.tokens[self.place - 1]

    def text_since(self, start: int) -> str:
        return "".join(token.text.strip("`") for token in self.tokens[start : self.place])

    def unexpected(self) -> InputError:
        read = self.text_since(0)[-40:]
        if self.next is _END:
            return InputError(f"formula: cannot read {read}, which stops short")
        message = f"formula: cannot read {self.next.text}"
        if read:
            message += f", which is not allowed after {read}"
        return InputError(f"{message}; put a name with spaces or signs in `backticks`")

    def whole(self) -> Node:
        node = self.chain()
        if self.next is not _END:
            raise self.unexpected()
        return node

    def chain(self, level: int = 0) -> Node:
        if level == len(_PRECEDENCE):
            return self.signed()
        start = self.place
        first = self.chain(level + 1)
        steps = []
        while self.next.sign in _PRECEDENCE[level]:
            operator = self.take().sign
            steps.append((operator, self.chain(level + 1)))
        if not steps:
            return first
        return Chain(self.text_since(start), first, tuple(steps))

    def signed(self) -> Node:
        if self.depth > MAX_DEPTH:
            raise InputError(f"formula: it is nested more than {MAX_DEPTH} deep")
        self.depth += 1
        start = self.place
        if self.next.sign in ("+", "-"):
            operator = self.take().sign
            operand = self.signed()
            node: Node = Unary(self.text_since(start), operator, operand)
        else:
            node = self.power()
        self.depth -= 1
        return node

    def power(self) -> Node:
        start = self.place
        base = self.operand()
        if self.next.sign != "^":
            return base
        self.take()
        exponent = self.signed()
        return Chain(self.text_since(start), base, (("^", exponent),))

    def operand(self) -> Node:
        start = self.place
        if self.next.kind not in ("number", "name", "text") and self.next.sign not in ("(", "."):
            raise self.unexpected()
        token = self.take()
        if token.kind == "number":
            return Constant(token.text, float(token.text))
        if token.kind == "text":
            return Constant(token.text, token.text[1:-1])
        if token.text in ("TRUE", "FALSE"):
            return Constant(token.text, token.text == "TRUE")
        if token.sign == ".":
            return Dot(token.text)
        if token.sign == "(":
            inside = self.chain()
            self.close()
            return Unary(self.text_since(start), "(", inside)
        name = token.text.strip("`")
        if self.next.sign != "(":
            return Name(name, self.column_called(name))
        arguments = self.arguments()
        return Call(self.text_since(start), name, arguments)

    def arguments(self) -> tuple[tuple[str, Node], ...]:
        self.take()
        arguments = [self.argument()]
        while self.next.sign == ",":
            self.take()
            arguments.append(self.argument())
        self.close()
        return tuple(arguments)

    def argument(self) -> tuple[str, Node]:
        keyword = ""
        if self.next.kind == "name" and self.tokens[self.place + 1].sign == "=":
            keyword = self.take().text
            self.take()
        if keyword in _SWITCHES and self.next.text in ("T", "F"):
            letter = self.take().text
            return keyword, Constant(letter, letter == "T")
        return keyword, self.chain()

    def close(self) -> None:
        if self.next.sign != ")":
            raise self.unexpected()
        self.take()
