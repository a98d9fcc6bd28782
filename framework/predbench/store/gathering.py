"""Gather the rows of chosen blocks into arrays, in one pass over a scenario's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..contracts.statuses import MISSING, PROBES, STATUSES
from . import shards
from .rows import Coded


class Wanted(NamedTuple):
    block: str
    replications: int
    metrics: Mapping[str, str]  # the id of the column for each name


Line = Sequence[Wanted]  # blocks that share one row of the result


@dataclass
class Stored:
    """A row for each line that was wanted, and a column for each replication."""

    status: np.ndarray
    message: np.ndarray  # positions in `texts`
    texts: list[str]
    seconds: np.ndarray
    values: dict[str, np.ndarray]
    errors: dict[str, np.ndarray]  # if they were asked for
    recorded: dict[str, np.ndarray]  # whether an evaluation had that metric among its own
    datasets: np.ndarray  # signatures, of the first replications only
    fits: np.ndarray
    details: list[str]

    @property
    def signatures(self) -> np.ndarray:
        """Of the datasets that the rows share."""
        return np.fmax.reduce(self.datasets, initial=np.nan)


def gather(
    folder: Path,
    groups: Sequence[Sequence[Line]],
    metrics: Sequence[str],
    errors: bool = False,
) -> list[Stored]:
    """One `Stored` for each group, such as a case. No block may be wanted twice."""
    gatherer = _Gatherer(groups, metrics, errors)
    for piece in shards.read(folder):
        gatherer.take(piece)
    return gatherer.results()


class _Gatherer:
    """All groups share flat arrays."""

    def __init__(
        self, groups: Sequence[Sequence[Line]], metrics: Sequence[str], errors: bool
    ) -> None:
        self.shapes = [
            (len(group), max((each.replications for line in group for each in line), default=0))
            for group in groups
        ]
        widths = [width for height, width in self.shapes for _ in range(height)]
        self.starts = np.cumsum([0, *widths])
        lines = [line for group in groups for line in group]
        blocks = [(number, each) for number, line in enumerate(lines) for each in line]
        blocks.append((0, Wanted("", 0, {})))  # takes the rows that nobody wants
        self.number_of = {each.block: number for number, (_, each) in enumerate(blocks)}
        self.line_of = np.array([line for line, _ in blocks])
        self.limits = np.array([each.replications for _, each in blocks])

        size = self.starts[-1]
        self.status = np.full(size, MISSING, np.int8)
        self.message = np.zeros(size, np.int32)
        self.texts = {"": 0}
        self.seconds = np.full(size, np.nan)
        self.values = {name: np.full(size, np.nan) for name in metrics}
        self.errors = {name: np.full(size, np.nan) for name in metrics if errors}
        self.recorded = {name: np.zeros(size, bool) for name in metrics}
        self.signatures = {x: np.full((len(lines), PROBES), np.nan) for x in ("dataset", "fit")}
        self.details = [""] * len(lines)

        self.users: dict[tuple[str, str], np.ndarray] = {}  # the blocks of each metric's column
        for number, (_, each) in enumerate(blocks):
            for name in each.metrics.keys() & self.values.keys():
                column = (name, each.metrics[name])
                if column not in self.users:
                    self.users[column] = np.zeros(len(blocks), bool)
                self.users[column][number] = True

    def take(self, piece: shards.Columns) -> None:
        unwanted = len(self.limits) - 1
        blocks: Coded = piece["block"]
        numbers = [self.number_of.get(each, unwanted) for each in blocks.texts]
        block = np.take(numbers, blocks.codes)
        replication = piece["replication"]
        keep = np.flatnonzero(replication < self.limits[block])
        if not len(keep):
            return
        block = block[keep]
        line = self.line_of[block]
        replication = replication[keep]
        place = self.starts[line] + replication

        status: Coded = piece["status"]
        self.status[place] = np.take([STATUSES.index(x) for x in status.texts], status.codes[keep])
        message: Coded = piece["message"]
        positions = [self.texts.setdefault(text, len(self.texts)) for text in message.texts]
        self.message[place] = np.take(positions, message.codes[keep])
        self.seconds[place] = piece["seconds"][keep]
        for (name, column), users in self.users.items():
            if f"value:{column}" in piece:
                everywhere = users[[x for x in numbers if x != unwanted]].all()
                own = slice(None) if everywhere else users[block]
                self.values[name][place[own]] = piece[f"value:{column}"][keep[own]]
                self.recorded[name][place[own]] = True
                if self.errors:
                    self.errors[name][place[own]] = piece[f"error:{column}"][keep[own]]

        early = np.flatnonzero(replication < PROBES)
        for kind in self.signatures.keys() & piece.keys():
            self.signatures[kind][line[early], replication[early]] = piece[kind][keep[early]]
        detail: Coded = piece["detail"]
        for row in early[replication[early] == 0]:
            self.details[line[row]] = detail.texts[detail.codes[keep[row]]]

    def results(self) -> list[Stored]:
        texts = list(self.texts)
        found = []
        first = 0
        for shape in self.shapes:
            found.append(self._group(first, shape, texts))
            first += shape[0]
        return found

    def _group(self, first: int, shape: tuple[int, int], texts: list[str]) -> Stored:
        lines = slice(first, first + shape[0])

        def part(flat: np.ndarray) -> np.ndarray:
            return flat[self.starts[lines.start] : self.starts[lines.stop]].reshape(shape)

        return Stored(
            status=part(self.status),
            message=part(self.message),
            texts=texts,
            seconds=part(self.seconds),
            values={name: part(each) for name, each in self.values.items()},
            errors={name: part(each) for name, each in self.errors.items()},
            recorded={name: part(each) for name, each in self.recorded.items()},
            datasets=self.signatures["dataset"][lines],
            fits=self.signatures["fit"][lines],
            details=self.details[lines],
        )
