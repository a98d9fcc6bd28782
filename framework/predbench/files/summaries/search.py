"""Weigh the arithmetic and the captions, and take the summaries out of a grid."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..column import Column
from ..grid import Grid
from ..names import name_key
from ..numerals import is_number
from .arithmetic import CERTAIN, PLAUSIBLE, SUSPECT, Arithmetic, Finding
from .captions import Habits, captions_of, is_plain, is_pooled, statistics_named
from .coincidence import Coincidence

_WITNESSES = 6  # columns of numbers that are examined
_TEXT_COLUMNS = 30  # so many columns are searched for captions
_SAMPLE = 200  # rows that show what a column holds
_FEWEST_ROWS = 3
_MOST_LAYERS = 10  # subtotals are one layer, and their total is the next
_MOST_CAPTIONS = 500  # rows that are examined one by one; the other searches have no such limit
_MOST_LEVELS = 50
_LONGEST_FOOTER = 10
_ODD_BY_ACCIDENT = 0.01  # how often a row of data breaks the habits of the others


def leave_out_summaries(
    grid: Grid, wanted: Sequence[str], decimal: str | None, stop_if_unsure: bool
) -> None:
    """Take the summaries out of the grid, and name them in its notes."""
    sample = np.arange(0, len(grid.lines), len(grid.lines) // _SAMPLE + 1)
    witnesses = _witnesses(grid, sample, wanted, decimal)
    if not witnesses:
        return
    table = np.array(list(witnesses.values())).T
    table[np.isinf(table)] = np.nan
    texts = _columns_with_text(grid, witnesses)
    with np.errstate(all="ignore"):
        search = _Search(table, texts, sample)
        search.run()

    def caption(row: int) -> str:
        words = (column.cell(row) for column in texts if not is_number(column.cell(row)))
        return search.captions.get(row) or next(filter(None, words), "")

    unsure = sorted(row for row in search.unsure if search.is_data[row])
    if unsure and stop_if_unsure:
        this_row = f"this row ({caption(unsure[0])})".removesuffix(" ()")
        raise grid.error(
            unsure[0],
            f"{this_row} may be a total or another summary of other rows;"
            " delete it, or give --all-rows if every row is data",
        )
    grid.note("Kept, but perhaps a summary of other rows", np.array(unsure), caption)
    grid.note("Kept as data, since it summarises nothing", np.array(search.cleared), caption)
    if not search.is_data.all():
        grid.note("Left out as a summary of other rows", np.flatnonzero(~search.is_data), caption)
        grid.keep(np.flatnonzero(search.is_data))


def _witnesses(
    grid: Grid, sample: np.ndarray, wanted: Sequence[str], decimal: str | None
) -> dict[int, np.ndarray]:
    """By place, the numbers of some columns that hold measurements, the wanted ones first."""
    keys = set(map(name_key, wanted))
    places = sorted(range(len(grid.names)), key=lambda j: name_key(grid.names[j]) not in keys)
    witnesses = {}
    for place in places:
        column = grid.columns[place]
        if _is_measured(_rough(column.take(sample), decimal)):
            witnesses[place] = _rough(column, decimal)
        if len(witnesses) == _WITNESSES:
            break
    return witnesses


def _columns_with_text(grid: Grid, witnesses: dict[int, np.ndarray]) -> list[Column]:
    """Where captions may stand. That includes a column of numbers with a word among them."""
    texts = []
    for place, column in enumerate(grid.columns):
        if place in witnesses and not np.isnan(witnesses[place][column.filled]).any():
            continue
        if len(column.cells):
            texts.append(column)
        if len(texts) == _TEXT_COLUMNS:
            break
    return texts


def _rough(column: Column, decimal: str | None) -> np.ndarray:
    """The column's numbers, under the decimal mark that fits most of them."""
    return column.rough_numbers(decimal or column.numerals.likeliest_marks[0])


def _is_measured(values: np.ndarray) -> bool:
    """Whether these are mostly numbers, and not a counter, which would number a total too."""
    numbers = values[np.isfinite(values)]
    if 2 * len(numbers) <= len(values) or len(numbers) < _FEWEST_ROWS:
        return False
    steps = np.diff(numbers)
    return not np.allclose(steps, steps[0], rtol=1e-6, atol=0)


class _Search:
    """Takes summaries away, layer by layer, until no more are found.

    Args:
        table: The numbers that are examined.
        texts: The columns that may hold captions.
        sample: Some rows from all over.

    Attributes:
        is_data: A mask of the rows that are left.
        unsure: Rows that may be summaries.
        cleared: Rows that are called totals or means, and are data.
    """

    def __init__(self, table: np.ndarray, texts: list[Column], sample: np.ndarray) -> None:
        self.table = table
        self.texts = texts
        self.coincidence = Coincidence(table)
        self.captions = captions_of(texts)
        self.habits = Habits(texts, sample)
        self.is_data = np.ones(len(table), bool)
        self.unsure: set[int] = set()
        self.cleared: list[int] = []

    def run(self) -> None:
        for _ in range(_MOST_LAYERS):
            if self.is_data.sum() < _FEWEST_ROWS or not self._take_a_layer():
                break
        self._judge_captions_left()
        self._suspect_a_level()

    def _take_a_layer(self) -> bool:
        """Act on the first finding that is certain. If none is, keep the suspects."""
        suspects = []
        for found in self._findings():
            if found.rows and self.habits.broken_by(found.rows[0]):
                found.odds *= _ODD_BY_ACCIDENT
            if found.odds < CERTAIN and not found.partial:
                self.is_data[found.rows] = False
                self.unsure.update(found.loose_ends)
                return True
            if found.odds < SUSPECT:
                suspects += found.rows
        self.unsure.update(suspects)
        return False

    def _findings(self) -> Iterator[Finding]:
        """What each search makes of the rows that are left, from the top and from the bottom."""
        rows = np.flatnonzero(self.is_data)
        downwards = Arithmetic(self.table[rows], self.coincidence)
        upwards = Arithmetic(downwards.table[::-1], self.coincidence)
        directions = ((rows, downwards), (rows[::-1], upwards))
        for order, arithmetic in directions:
            yield arithmetic.subtotals().among(order)
        yield downwards.of_all_others().among(rows)
        yield self._captioned(rows, downwards).among(rows)
        for order, arithmetic in directions:
            yield self._footer(order, arithmetic).among(order)
            yield arithmetic.sum_of_a_run().among(order)

    def _footer(self, order: np.ndarray, arithmetic: Arithmetic) -> Finding:
        """Any statistics in the last rows, if they break the habits, or else in the last row."""
        last_rows = order[_FEWEST_ROWS:][::-1][:_LONGEST_FOOTER]
        odd_rows = len(list(itertools.takewhile(self.habits.broken_by, last_rows)))
        return arithmetic.footer(max(odd_rows, 1))

    def _captioned(self, order: np.ndarray, arithmetic: Arithmetic) -> Finding:
        """Runs of rows with captions, of which one is what it says of the rows around it."""
        has_caption = np.isin(order, list(self.captions))
        if not 0 < has_caption.sum() <= _MOST_CAPTIONS:
            return Finding()
        places = np.flatnonzero(has_caption)
        captions = {place: self.captions[order[place]] for place in places.tolist()}
        runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
        pieces = np.split(arithmetic.table, [end for run in runs for end in (run[0], run[-1] + 1)])
        confirmed: list[int] = []
        for run, above, below in zip(runs, pieces[:-1:2], pieces[2::2], strict=True):
            if len({captions[place] for place in run.tolist()}) < len(run):
                continue
            blocks = [above, below]
            if len(runs) == 1 or not len(above) or not len(below):
                blocks.append(arithmetic.table[~has_caption])
            chances = (
                arithmetic.chance(place, block, statistics_named(captions[place]))
                for place in run.tolist()
                for block in blocks
            )
            if any(chance * len(runs) < PLAUSIBLE for chance in chances):
                confirmed += run.tolist()
        # A caption that is mostly on other rows is a category, as N is for "no".
        everywhere = Counter(captions.values())
        borne_out = Counter(captions[place] for place in confirmed)
        sure = [x for x in confirmed if 2 * borne_out[captions[x]] > everywhere[captions[x]]]
        if not sure:
            return Finding()
        return Finding(sure, odds=0)

    def _judge_captions_left(self) -> None:
        """Rows whose numbers do not bear their captions out."""
        rows_by_caption: dict[str, list[int]] = {}
        for row, caption in self.captions.items():
            if self.is_data[row]:
                rows_by_caption.setdefault(caption, []).append(row)
        data = np.flatnonzero(self.is_data)
        for caption, rows in rows_by_caption.items():
            if len(rows) > 1:
                is_a_grade = caption.casefold() == "average"
                if is_plain(caption) and not is_a_grade and len(rows) < len(data):
                    self.unsure.update(rows)
            elif rows[0] in (data[0], data[-1]):
                self._judge_at_an_end(rows[0], caption)
            elif is_plain(caption):
                if self._is_largest(rows[0]) or self.habits.broken_by(rows[0]):
                    self.unsure.update(rows)
                else:
                    self.cleared += rows

    def _judge_at_an_end(self, row: int, caption: str) -> None:
        looks_like_a_total = "sum" in statistics_named(caption) and self._is_largest(row)
        names_a_summary = is_plain(caption) or is_pooled(caption)
        if looks_like_a_total and is_plain(caption):
            self.is_data[row] = False  # it is out of date, or the total of a longer list
        elif looks_like_a_total or names_a_summary or self.habits.broken_by(row):
            self.unsure.add(row)

    def _is_largest(self, row: int) -> bool:
        """In some column."""
        at_least = np.sum(self.table[self.is_data] >= self.table[row], axis=0)
        return bool(np.any(at_least == 1))

    def _suspect_a_level(self) -> None:
        """A category, such as "both sexes", whose rows add up to the same as all the others."""
        rows = np.flatnonzero(self.is_data)
        arithmetic = Arithmetic(self.table[rows], self.coincidence)
        for column in self.texts:
            if is_number(column.cell(rows[0])):
                continue
            if len(column.cells[:_SAMPLE].unique()) <= _MOST_LEVELS:
                groups = column.cells.dictionary_encode().indices.to_numpy()[rows]
                self.unsure.update(rows[arithmetic.half_of_the_total(groups)].tolist())
