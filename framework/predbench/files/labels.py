"""The labels of categories: how values are spelt, ordered, and told apart."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

_DIGITS = 15  # as in R, numbers that agree to so many digits have one label
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_CODE = re.compile(r"(?!no$)(.{1,2}|((.)\3)+)")  # case carries meaning in mM, Aa and AAbb


def label_of(value: object) -> str:
    """The same text for the same value, whatever its type: 2 and 2.0 are both "2"."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, float | np.floating):
        number = float(str(value))  # through text, so that a float32's 0.1 stays 0.1
        if number.is_integer() and abs(number) <= 2**53:
            return str(int(number))
        return f"{number:.{_DIGITS}g}"
    return str(value)


def in_order(labels: Sequence[str]) -> list[str]:
    """By size if all are numbers, and otherwise alphabetically, with "a" before "A" before "b"."""
    ordered = sorted(labels, key=lambda label: (label.casefold(), label.swapcase()))
    if all(map(_PLAIN_NUMBER.fullmatch, labels)):
        ordered.sort(key=lambda label: float(label.replace(",", ".")))
    return ordered


def categorical(codes: np.ndarray, labels: Sequence[str | None], sort: bool) -> pd.Categorical:
    """Categories from codes into `labels`, where -1 and None are missing, and labels may repeat."""
    levels = [label for label in dict.fromkeys(labels) if label is not None]
    if sort:
        levels = in_order(levels)
    places: dict[str | None, int] = {level: place for place, level in enumerate(levels)}
    recoded = np.array([places.get(label, -1) for label in (*labels, None)])
    return pd.Categorical.from_codes(recoded[codes], pd.Index(levels, dtype=object))


def spelling_key(label: str) -> str:
    """Equal for labels that differ only in case, spacing, width of letters or a final full stop."""
    return _spaced(label).casefold()


def same_word(one: str, other: str) -> bool:
    """For two labels with one `spelling_key`: whether they can only be two ways to type a word."""
    spellings = {_spaced(one), _spaced(other)}
    if len(spellings) == 1:
        return True
    word = spelling_key(one)
    usual = {word, word.upper(), word.title(), word.capitalize()}
    return spellings <= usual and not _CODE.fullmatch(word)


def _spaced(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).split()).removesuffix(".")
