"""The report's opening screen: methods against scenarios, for each task and model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..contracts.results import ScenarioResult
from ..ranking.cases import BoardOf
from ..ranking.standings import Round, Standing, contests, standings
from ..ranking.summaries import Entry
from .boards import by_contest, score_interval

SHADES = 6  # from the leader's to the furthest behind
FAR = 0.75  # the quantile of a case's gaps that gets the darkest shade
KEY = (
    "★ first or tied for it in every case; ☆ in some; a number is the mean rank; ✕ failed, skipped"
    " or was not run in some case. Darker is further behind the leader, on a scale that ends at"
    " each case's upper quartile of gaps. The score is the share of other methods that rank below."
)


class Cell(NamedTuple):
    text: str
    shade: int | None  # None, if there is no rank to colour by
    words: str  # what it says, in full


class Line(NamedTuple):
    method: str
    score: str
    interval: str
    cells: list[Cell | None]  # None, where the method does not apply


class Grid(NamedTuple):
    title: str
    scenarios: list[str]
    lines: list[Line]


def grids(scenarios: Sequence[ScenarioResult], metric: str | None, board_of: BoardOf) -> list[Grid]:
    """The largest first."""
    own_standings = by_contest(standings(scenarios, metric, board_of))
    found = [
        _grid(contest.title, rounds, own_standings[contest], board_of)
        for contest, rounds in contests(scenarios, metric).items()
        if contest in own_standings
    ]
    return sorted(found, key=lambda each: -len(each.scenarios))


def _grid(title: str, rounds: list[Round], order: list[Standing], board_of: BoardOf) -> Grid:
    results: dict[tuple[str, str], list[tuple[Entry, float]]] = defaultdict(list)
    for each in rounds:
        entries = board_of(*each).entries
        gaps = [x.difference for x in entries if 0 < x.difference < math.inf]
        scale = float(np.quantile(gaps, FAR)) if gaps else 1.0
        for entry in entries:
            behind = 0.0 if entry.leads else min(max(entry.difference / scale, 0), 1)
            results[each.name_of(entry.method), each.scenario.name].append((entry, behind))
    names = list(dict.fromkeys(each.scenario.name for each in rounds))
    lines = [
        Line(
            method=standing.method,
            score=f"{standing.score:.2f}",
            interval=score_interval(standing),
            cells=[_cell(results[standing.method, name]) for name in names],
        )
        for standing in order
    ]
    return Grid(title, names, lines)


def _cell(results: list[tuple[Entry, float]]) -> Cell | None:
    if not results:
        return None
    ranks = [entry.rank for entry, _ in results if entry.rank]
    if len(ranks) < len(results):
        return Cell("✕", None, f"no rank in {len(results) - len(ranks)} of {len(results)}")
    firsts = ranks.count(1)
    if firsts == len(ranks):
        return Cell("★", 0, "always first or tied")
    behind = sum(each for _, each in results) / len(results)
    shade = 1 + min(int(behind * (SHADES - 1)), SHADES - 2)
    if firsts:
        return Cell("☆", shade, f"first or tied in {firsts} of {len(ranks)}")
    return Cell(f"{np.mean(ranks):.0f}", shade, f"mean rank {np.mean(ranks):.1f}")
