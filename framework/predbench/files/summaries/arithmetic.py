"""Searches for rows whose numbers summarise other rows. None of them looks at a caption."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .coincidence import Coincidence

# Odds below which a row is a summary; may be one; is one if a summary is expected there anyway.
CERTAIN = 1e-7
SUSPECT = 3e-4
PLAUSIBLE = 0.02
_PARTLY = 0.01  # the share of tables with subtotals in which they cover only some of the rows

STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    "sum": np.sum,
    "mean": np.mean,
    "sd": lambda x: x.std(ddof=1),
    "sd of a population": np.std,
    "variance": lambda x: x.var(ddof=1),
    "standard error": lambda x: x.std(ddof=1) / np.sqrt(len(x)),
    "median": np.median,
    "lower quartile": lambda x: np.quantile(x, 0.25),
    "upper quartile": lambda x: np.quantile(x, 0.75),
    "min": np.min,
    "max": np.max,
    "count": len,
}
_FIRST_IN_A_FOOTER = ("sum", "mean", "sd", "median", "count")
# The share of a row's cells that must agree. A total may have columns that do not add up, such as
# a ratio. A mean must be one throughout: a row with a mean in place of a missing value is data.
_HALF = 0.5
_ALL = 1.0
_FIRST_WINDOW = 64  # rows searched for the next subtotal, before four times as many are
_AFTER_SUBTOTALS = 5  # rows, for their total and the like
_LARGEST_ROWS = 3  # that are tried as the sum of any run of rows
_LONGEST_RUN = 10_000
_SAME_TOTAL = 1e-4  # relative


@dataclass
class Finding:
    """Rows that look like summaries.

    Attributes:
        rows: Their places.
        odds: Roughly, the chance that a table of mere data gives such a finding.
        loose_ends: Rows that follow them and are not explained, so may be summaries as well.
        partial: Whether there may be more like them, so that leaving them out is not enough.
    """

    rows: list[int] = field(default_factory=list)
    odds: float = 1.0
    loose_ends: list[int] = field(default_factory=list)
    partial: bool = False

    def among(self, order: np.ndarray) -> Finding:
        """In terms of the whole table, for a search of its rows `order`."""
        return replace(
            self, rows=order[self.rows].tolist(), loose_ends=order[self.loose_ends].tolist()
        )


class Arithmetic:
    """The searches, in a table of numbers in which NaN is a gap."""

    def __init__(self, table: np.ndarray, coincidence: Coincidence) -> None:
        self.table = np.asfortranarray(table)  # NumPy is slow along a short last axis
        self.coincidence = coincidence

    def chance(
        self, row: int, block: np.ndarray, statistics: Sequence[str], share: float = _HALF
    ) -> float:
        """Of the best agreement between one row and one of `statistics` of the rows in `block`."""
        if len(block) < 2 or not statistics:
            return 1.0
        expected = np.full((len(statistics), block.shape[1]), np.nan)
        for place, column in enumerate(block.T):
            values = column[~np.isnan(column)]
            if len(values) > 1:
                expected[:, place] = [STATISTICS[name](values) for name in statistics]
        cells = np.broadcast_to(self.table[row], expected.shape)
        is_constant = (block == block[0]).all(axis=0)
        neighbours = np.broadcast_to(np.where(is_constant, block[0], np.nan), expected.shape)
        rounding = np.where(np.equal(statistics, "sum"), len(block) ** 0.5, len(block) ** -0.5)
        return float(self.coincidence.of(cells, expected, neighbours, rounding, share).min())

    def subtotals(self) -> Finding:
        """Rows that each sum or average the rows since the one before, from the top down."""
        found = Finding()
        start = 0
        has_further_rows = True  # each block is laid out like the first
        while subtotal := self._next_subtotal(start):
            row, chance = subtotal
            block = self.table[start:row]
            start = row + 1
            if has_further_rows:
                start = self._end_of_statistics(row, block)
            if not found.rows:
                has_further_rows = start > row + 1
            found.rows += range(row, start)
            found.odds *= chance
            if start < len(self.table):
                found.odds *= len(block)  # it could have been any row of the block
        if found.rows and start < len(self.table):
            found.loose_ends = [start]
            if len(self.table) - start > _AFTER_SUBTOTALS:
                found.odds *= len(self.table) / _PARTLY
                found.partial = True
        return found

    def footer(self, length: int) -> Finding:
        """The last rows, if they begin with a statistic of all the rows above them."""
        first = len(self.table) - length
        block = self.table[:first]
        odds = self.chance(first, block, _FIRST_IN_A_FOOTER, _ALL) * len(_FIRST_IN_A_FOOTER)
        return Finding(list(range(first, len(self.table))), odds)

    def of_all_others(self) -> Finding:
        """A row, anywhere, that is the sum or the mean of all the others."""
        sums = np.nansum(self.table, axis=0) - self.table
        counts = np.sum(~np.isnan(self.table), axis=0) - 1
        neighbours = np.roll(self.table, 1, axis=0)
        chances = self._sum_or_mean(self.table, sums, counts, neighbours, len(self.table))
        chances[1:-1] *= len(chances)  # a summary is expected at an end, and elsewhere it is not
        row = int(chances.argmin())
        return Finding([row], chances[row])

    def sum_of_a_run(self) -> Finding:
        """One of the largest rows, if it sums a run of any length just above it."""
        scales = self.coincidence.spread + self.coincidence.step
        magnitudes = np.nansum(np.abs(self.table) / scales, axis=1)
        best = Finding()
        for row in np.argpartition(magnitudes, -_LARGEST_ROWS)[-_LARGEST_ROWS:]:
            upwards = self.table[:row][::-1][:_LONGEST_RUN]
            if len(upwards) < 2:
                continue
            cells = np.broadcast_to(self.table[row], upwards.shape)
            sums = np.nancumsum(upwards, axis=0)
            neighbours = np.broadcast_to(upwards[0], upwards.shape)
            sizes = np.arange(1, len(upwards) + 1)
            chances = self.coincidence.of(cells, sums, neighbours, sizes**0.5, _ALL)
            odds = chances[1:].min() / _PARTLY
            if odds < best.odds:
                best = Finding([int(row)], odds, partial=True)
        return best

    def half_of_the_total(self, groups: np.ndarray) -> np.ndarray:
        """A mask of the rows of a group that sums to the same as the others, with fewer rows."""
        sizes = np.bincount(groups)
        sums = np.column_stack([np.bincount(groups, np.nan_to_num(x)) for x in self.table.T])
        totals = sums.sum(axis=0)
        rounding = self.coincidence.step * len(groups) ** 0.5
        agree = np.abs(2 * sums - totals) < np.minimum(rounding, _SAME_TOTAL * np.abs(totals))
        has_two_for_each = 2 * sizes <= len(groups) - sizes
        return ((agree.mean(axis=1) > _HALF) & (sizes > 1) & has_two_for_each)[groups]

    def _next_subtotal(self, start: int) -> tuple[int, float] | None:
        """The first row that is plausibly the sum or the mean of the rows from `start` to it."""
        searched = 2  # a summary needs two rows at least
        window = _FIRST_WINDOW
        while start + searched < len(self.table):
            rows = self.table[start : start + window]
            sizes = np.arange(searched, len(rows))  # of the block above each row that is tried
            sums = np.nancumsum(rows, axis=0)[searched - 1 : -1]
            counts = np.cumsum(~np.isnan(rows), axis=0)[searched - 1 : -1]
            chances = self._sum_or_mean(
                rows[searched:], sums, counts, rows[searched - 1 : -1], sizes
            )
            tries = np.where(start + sizes == len(self.table) - 1, 1, sizes)
            plausible = chances * tries < PLAUSIBLE
            if plausible.any():
                first = int(plausible.argmax())
                return start + int(sizes[first]), chances[first]
            searched = window
            window *= 4
        return None

    def _end_of_statistics(self, row: int, block: np.ndarray) -> int:
        """The first row after `row` that is not a further statistic of `block`."""
        for following in range(row + 1, len(self.table)):
            if self.chance(following, block, list(STATISTICS), _ALL) * len(STATISTICS) > PLAUSIBLE:
                return following
        return len(self.table)

    def _sum_or_mean(
        self,
        cells: np.ndarray,
        sums: np.ndarray,
        counts: np.ndarray,
        neighbours: np.ndarray,
        sizes: np.ndarray | int,
    ) -> np.ndarray:
        means = sums / np.maximum(counts, 1)
        as_sum = self.coincidence.of(cells, sums, neighbours, sizes**0.5, _HALF)
        as_mean = self.coincidence.of(cells, means, neighbours, sizes**-0.5, _ALL)
        return np.minimum(as_sum, as_mean)
