"""Match the names that a user asks for with the names in a table, and find its header by them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from .numerals import SPACES, is_number

HEADER_ROWS = 100  # the header must be among the first so many
_MEANINGFUL = re.compile(
    r"""[^\W_]                         # a letter or a digit
      | [+<>=≤≥±%′]                    # CD4+ is not CD4, and age<5 is not age>5
      | (?<![\w\s])-|-(?!\s*\w)|^-     # a minus sign, but not a hyphen
      | (?P<between>(?<=\d)[\W_](?=\d))  # dose 1.5 is not dose 15""",
    re.VERBOSE,
)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spaces, and punctuation that means nothing."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("−", "-")
    return "".join("." if match["between"] else match[0] for match in _MEANINGFUL.finditer(plain))


class Header(NamedTuple):
    """A row that could be the header: how many of the wanted names it has, and how many in all."""

    place: int
    wanted: int
    names: int


def best_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """The first row with the most wanted names, and then with the most names."""
    keys = set(map(name_key, wanted))
    best = Header(0, 0, 0)
    for place, row in enumerate(rows):
        cells = (cell.strip(SPACES) for cell in row)
        names = [cell for cell in cells if cell and (cell in wanted or not is_number(cell))]
        found = len(keys.intersection(map(name_key, names)))
        if (found, len(names)) > (best.wanted, best.names):
            best = Header(place, found, len(names))
    return best
