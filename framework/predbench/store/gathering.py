"""Gather the rows of chosen blocks into arrays, in one pass over a scenario's files."""

from __future__ import annotations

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


@dataclass
class Stored:
    """A row for each block that was wanted, and a column for each replication."""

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
    groups: Sequence[Sequence[Wanted | None]],
    metrics: Sequence[str],
    errors: bool = False,
) -> list[Stored]:
    """One `Stored` for each group, such as a case. No block may be wanted twice."""
    gatherer = _Gatherer(groups, metrics, errors)
    for piece in shards.read(folder):
        gatherer.take(piece)
    return gatherer.results()


class _Gatherer:
    """All groups share flat arrays. A *line* is one block's place in one group."""

    def __init__(
        self, groups: Sequence[Sequence[Wanted | None]], metrics: Sequence[str], errors: bool
    ) -> None:
        self.shapes = [
            (len(group), max((each.replications for each in group if each), default=0))
            for group in groups
        ]
        # A last line, of no length, takes the rows that nobody wants.
        self.lines = [each for group in groups for each in group] + [None]
        self.line_of = {each.block: line for line, each in enumerate(self.lines) if each}
        widths = [width for height, width in self.shapes for _ in range(height)]
        self.starts = np.cumsum([0, *widths])
        self.limits = np.array([each.replications if each else 0 for each in self.lines])

        size = self.starts[-1]
        self.status = np.full(size, MISSING, np.int8)
        self.message = np.zeros(size, np.int32)
        self.texts = {"": 0}
        self.seconds = np.full(size, np.nan)
        self.values = {name: np.full(size, np.nan) for name in metrics}
        self.errors = {name: np.full(size, np.nan) for name in metrics if errors}
        self.recorded = {name: np.zeros(size, bool) for name in metrics}
        self.signatures = {
            kind: np.full((len(self.lines), PROBES), np.nan) for kind in ("dataset", "fit")
        }
        self.details = [""] * len(self.lines)

        self.users: dict[tuple[str, str], np.ndarray] = {}  # the lines of each metric's column
        for line, each in enumerate(self.lines):
            for name, column in each.metrics.items() if each else ():
                if name in self.values:
                    if (name, column) not in self.users:
                        self.users[name, column] = np.zeros(len(self.lines), bool)
                    self.users[name, column][line] = True

    def take(self, piece: shards.Columns) -> None:
        unwanted = len(self.lines) - 1
        blocks: Coded = piece["block"]
        own_lines = [self.line_of.get(each, unwanted) for each in blocks.texts]
        line = np.take(own_lines, blocks.codes)
        replication = piece["replication"]
        keep = np.flatnonzero(replication < self.limits[line])
        if not len(keep):
            return
        line = line[keep]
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
                everywhere = users[[x for x in own_lines if x != unwanted]].all()
                own = slice(None) if everywhere else users[line]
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
