"""How likely it is that a row of data agrees with a sum or a mean of other rows by accident."""

import numpy as np

_SAMPLE = 2000  # rows that show how a column's values are spread
_MOST_DECIMALS = 9
_FLOAT_ERROR = 1e-11  # relative, after a long sum
_WEAK = 0.1  # a cell's chance above this is no evidence
_ROUGHLY = 0.02  # of a column's spread: nearer than this, a cell is worth a closer look


class Coincidence:
    """Judges agreements in a table of numbers, in which NaN is a gap.

    A cell agrees with a statistic if rounding can explain the difference. An ordinary cell would
    do so with a chance of about (the width of the agreement) / (the spread of the column), and at
    least as often as the column has values that near. The columns' chances are multiplied, though
    not the large ones: related columns would make much of many weak agreements.
    """

    def __init__(self, table: np.ndarray) -> None:
        sample = table[:: len(table) // _SAMPLE + 1]
        self._sorted = [np.sort(column[~np.isnan(column)]) for column in sample.T]
        quartiles = np.array([_quartiles(column) for column in self._sorted])
        self.centre = quartiles[:, 1]
        self._distances = [np.sort(np.abs(x - self.centre[j])) for j, x in enumerate(self._sorted)]
        self.spread = quartiles[:, 2] - quartiles[:, 0]
        # In sorted or smooth data, a row is near the rows before it without being their mean.
        jumps = np.abs(np.diff(table[:_SAMPLE], axis=0))
        self._jump = np.array([_quartiles(np.sort(each[each > 0]))[2] for each in jumps.T])
        self.step = np.array([_smallest_step(column) for column in self._sorted])

    def of(
        self,
        cells: np.ndarray,
        statistics: np.ndarray,
        neighbours: np.ndarray,
        rounding: np.ndarray | float,
        share: float,
    ) -> np.ndarray:
        """For each row of `cells`, the chance of agreeing so well with its row of `statistics`.

        Args:
            cells: Rows of the table.
            statistics: What each would hold if it were a summary.
            neighbours: For each, the nearest row that it would summarise. A cell that repeats its
                neighbour, as the year does in a year's total, says nothing either way.
            rounding: For each, how many of a column's smallest steps the statistic may be off,
                because it was worked out before the cells were rounded.
            share: Of a row's cells, the share that must agree. Otherwise the chance is 1.
        """
        telling = ~np.isnan(cells) & (cells != neighbours)
        errors = np.abs(cells - statistics)
        slack = np.reshape(rounding, (-1, 1)) * np.minimum(self.step, 1)
        needed = np.maximum(share * telling.sum(axis=1), 1)
        near = telling & (errors <= slack + _ROUGHLY * self.spread + np.minimum(self.step, 1))
        rows = np.flatnonzero(near.sum(axis=1) >= needed)
        chances = np.ones(len(cells))
        if len(rows):
            slack = np.broadcast_to(slack, cells.shape)[rows]
            gaps = np.nan_to_num(np.abs(cells[rows] - neighbours[rows]), nan=np.inf)
            agree, each = self._by_cell(cells[rows], errors[rows], slack, gaps)
            chances[rows] = np.where(agree.sum(axis=1) >= needed[rows], each.prod(axis=1), 1)
            chances[rows] *= np.where(chances[rows] < 1, self._remoteness(cells[rows], agree), 1)
        return chances

    def _by_cell(
        self, cells: np.ndarray, errors: np.ndarray, slack: np.ndarray, gaps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which cells agree, and the chance of each. `gaps` are the distances to the neighbours."""
        last_digit = _last_digit(cells)
        agree = (gaps > 0) & (errors <= slack + last_digit / 2 + _FLOAT_ERROR * np.abs(cells))
        width = np.maximum(np.maximum(2 * errors, last_digit), self.step)
        scale = np.minimum(self.spread + np.abs(cells - self.centre), self._jump + gaps)
        chances = width / np.maximum(scale, width)
        for place, column in enumerate(self._sorted):
            low = np.searchsorted(column, cells[:, place] - width[:, place] / 2)
            high = np.searchsorted(column, cells[:, place] + width[:, place] / 2, "right")
            others = (high - low - 1) / max(len(column), 1)
            chances[:, place] = np.maximum(chances[:, place], others)
        return agree, np.where(agree & (chances < _WEAK), chances, 1)

    def _remoteness(self, cells: np.ndarray, agree: np.ndarray) -> np.ndarray:
        """The share of rows that are half as far out. It counts once: columns grow together."""
        shares = np.zeros(cells.shape)
        for place, distances in enumerate(self._distances):
            half = np.abs(cells[:, place] - self.centre[place]) / 2
            further = len(distances) - np.searchsorted(distances, half)
            shares[:, place] = (further + 1) / (len(distances) + 1)
        return np.where(agree, shares, 0).max(axis=1)


def _quartiles(ordered: np.ndarray) -> np.ndarray:
    if not len(ordered):
        return np.zeros(3)
    return ordered[(len(ordered) - 1) * np.arange(1, 4) // 4]


def _smallest_step(ordered: np.ndarray) -> float:
    steps = np.diff(ordered)
    steps = steps[steps > 0]
    if not len(steps):
        return 1.0
    return float(steps.min())


def _last_digit(cells: np.ndarray) -> np.ndarray:
    """1 for a whole number, 0.01 for 2.37, and so on."""
    digits = np.full(cells.shape, 10.0**-_MOST_DECIMALS)
    for decimals in reversed(range(_MOST_DECIMALS)):
        is_round = np.abs(cells - cells.round(decimals)) <= _FLOAT_ERROR * np.abs(cells)
        digits[is_round] = 10.0**-decimals
    return digits
