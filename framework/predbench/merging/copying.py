"""Choose the rows that a merged run takes from each input, and copy them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..contracts.statuses import MISSING, OK, STATUSES
from ..store import shards
from ..store.manifest import Shown
from ..store.rows import Coded, Rows
from .parts import Part


class Holding(NamedTuple):
    """What one input has of a method in a case. Its arrays say, for each replication, whether."""

    part: Part
    label: str  # there
    evaluated: np.ndarray
    succeeded: np.ndarray
    values: dict[str, np.ndarray]  # by metric

    @classmethod
    def of(cls, part: Part, key: str, label: str, replications: int) -> Holding:
        stored = part.stored[key]
        line = part.lines.index(label)

        def padded(marks: np.ndarray) -> np.ndarray:
            return np.pad(marks, (0, replications - len(marks)))

        succeeded = padded(stored.status[line] == OK)
        values = {name: succeeded & padded(each[line]) for name, each in stored.recorded.items()}
        return cls(part, label, padded(stored.status[line] != MISSING), succeeded, values)

    @property
    def size(self) -> tuple[int, int]:
        count = self.succeeded.sum() + sum(each.sum() for each in self.values.values())
        return int(count), int(self.evaluated.sum())


def shared_out(holdings: Sequence[Holding]) -> list[tuple[Holding, np.ndarray]]:
    """The fullest, and each other that adds to it; with the replications to take from each.

    Together they have every value. A failure is taken only where no input has a success. An input
    that fails where another succeeds was hindered, and its failures alone do not count.
    """
    fullest_first = sorted(holdings, key=lambda each: each.size, reverse=True)
    unsolved = ~np.any([each.succeeded for each in holdings], axis=0)
    evaluated = np.zeros_like(unsolved)
    values: dict[str, np.ndarray] = defaultdict(lambda: np.zeros_like(unsolved))
    shares: list[tuple[Holding, np.ndarray]] = []
    for each in fullest_first:
        taken = (each.succeeded | (each.evaluated & unsolved)) & ~evaluated
        for name, own in each.values.items():
            taken |= own & ~values[name]
            values[name] |= own
        is_hindered = (each.evaluated & ~each.succeeded & ~unsolved).any()
        adds = taken & each.succeeded if is_hindered else taken
        if not shares or adds.any():
            evaluated |= taken
            shares.append((each, taken))
    return shares


class Source(NamedTuple):
    """One block of an input."""

    new_block: str
    shown: Shown
    taken: np.ndarray  # whether each replication is


def copy_rows(
    part: Part, sources: Mapping[str, Source], columns: Mapping[str, str], folder: Path
) -> None:
    by_columns: dict[tuple[tuple[str, str], ...], list[str]] = defaultdict(list)
    for block, source in sources.items():
        by_columns[tuple(x for x in source.shown.metrics.items() if x[0] in columns)].append(block)
    writer = shards.Writer(lambda: None)
    for piece in shards.read(part.folder.rows_of(part.record)):
        blocks: Coded = piece["block"]
        is_taken = _taken(piece, sources)
        for metrics, wanted in by_columns.items():
            places = {block: place for place, block in enumerate(wanted)}
            entrant = np.take([places.get(each, -1) for each in blocks.texts], blocks.codes)
            entrant[~is_taken] = -1
            if (entrant >= 0).any():
                held = {name: old for name, old in metrics if f"value:{old}" in piece}
                rows = _rows(piece, entrant, list(held.values()))
                writer.add(
                    folder, [sources[x].new_block for x in wanted], [columns[x] for x in held], rows
                )
                writer.flush()


def _taken(piece: shards.Columns, sources: Mapping[str, Source]) -> np.ndarray:
    """Whether each row is."""
    blocks: Coded = piece["block"]
    marks = [sources[x].taken if x in sources else np.zeros(0, bool) for x in blocks.texts]
    lengths = np.array([len(each) for each in marks])
    starts = np.cumsum(lengths) - lengths
    replication = piece["replication"]
    is_taken = replication < lengths[blocks.codes]
    is_taken[is_taken] = np.concatenate(marks)[(starts[blocks.codes] + replication)[is_taken]]
    return is_taken


def _rows(piece: shards.Columns, entrant: np.ndarray, metrics: list[str]) -> Rows:
    keep = np.flatnonzero(entrant >= 0)

    def numbers(name: str) -> np.ndarray:
        return piece[name][keep] if name in piece else np.full(len(keep), np.nan)

    def texts(name: str) -> list[str]:
        return [piece[name].texts[code] for code in piece[name].codes[keep].tolist()]

    def scores(kind: str) -> np.ndarray:
        return np.reshape([numbers(f"{kind}:{each}") for each in metrics], (-1, len(keep))).T

    status: Coded = piece["status"]
    return Rows(
        entrant=entrant[keep],
        replication=numbers("replication"),
        status=np.take([STATUSES.index(each) for each in status.texts], status.codes[keep]),
        message=texts("message"),
        seconds=numbers("seconds"),
        values=scores("value"),
        errors=scores("error"),
        detail=texts("detail"),
        dataset=numbers("dataset"),
        fit=numbers("fit"),
    )
