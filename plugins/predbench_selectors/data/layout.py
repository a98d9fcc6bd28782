"""The shape of a design matrix: what stands behind its columns, and how large it may be."""

from typing import NamedTuple

from predbench import MAX_CELLS, InputError

MAX_COLUMNS = 10_000


class Layout(NamedTuple):
    """For each column of a formula's design: the data's columns behind it, and its degree."""

    variables: list[frozenset[int]]
    degrees: list[float]


def check_size(key: str, rows: int, columns: int) -> None:
    """Refuse a matrix that is too large, before it is made. The error begins with `key`."""
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{key}: {rows:,} rows × {columns:,} columns, and the limit is {MAX_CELLS:,}"
        )
