"""Rank the methods of one case. Every table, figure and standing takes its ranks from here."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from .pairs import Pairs, ranks
from .summaries import Entry, is_rate, summarise


class Board(NamedTuple):
    entries: list[Entry]  # best first
    ranked: list[Entry]  # those that have a rank, in the order of `pairs`
    pairs: Pairs | None


BoardOf = Callable[[ScenarioResult, CaseResult, MetricInfo], Board]


def board(scenario: ScenarioResult, case: CaseResult, metric: MetricInfo) -> Board:
    """One that failed, skipped or has no value on any of its replications is unranked, last."""
    labels = [label for label in scenario.methods if label not in case.left_off]
    entries = summarise(case, metric, labels)
    ranked = [each for each in entries if each.is_whole]
    if not metric.ranks or not ranked:
        return Board(entries, [], None)
    pairs = _pairs(case, metric, ranked)
    worse = pairs.low > 0  # [i, j]: i is surely worse than j
    order = np.argsort(pairs.loss, kind="stable")
    leader = order[0]
    for i, place in enumerate(ranks(pairs.low, pairs.loss)):
        entry = ranked[i]
        entry.rank = int(place)
        entry.rank_low = 1 + int(worse[i].sum())
        entry.rank_high = len(ranked) - int(worse[:, i].sum())
        entry.tied = entry.rank_high > entry.rank_low
        entry.difference = float(pairs.difference[i, leader])
        if i != leader:
            entry.difference_se = float(pairs.se[i, leader])
            entry.difference_low = float(pairs.low[i, leader])
            entry.difference_high = float(pairs.high[i, leader])
    unranked = [each for each in entries if each.rank is None]
    return Board([ranked[i] for i in order] + unranked, ranked, pairs)


def remembered_boards() -> BoardOf:
    """`board`, for a caller that asks for the same ones many times, and keeps their cases."""
    known: dict[tuple[int, str], Board] = {}

    def board_of(scenario: ScenarioResult, case: CaseResult, metric: MetricInfo) -> Board:
        key = (id(case), metric.name)
        if key not in known:
            known[key] = board(scenario, case, metric)
        return known[key]

    return board_of


def rank(scenario: ScenarioResult, case: CaseResult, metric: MetricInfo) -> list[Entry]:
    """The methods, best first."""
    return board(scenario, case, metric).entries


def overall_order(boards: Sequence[Board]) -> list[str]:
    """The methods of several cases, by their mean place. To have no rank is to be last."""
    places: dict[str, list[float]] = {}
    for each in boards:
        for place, entry in enumerate(each.entries):
            share = (place if entry.rank else len(each.entries)) / len(each.entries)
            places.setdefault(entry.method, []).append(share)
    return sorted(places, key=lambda method: sum(places[method]) / len(places[method]))


def reference_entry(scenario: ScenarioResult, case: CaseResult, metric: MetricInfo) -> Entry | None:
    """The line that does not compete, if it has a value of this metric."""
    if scenario.reference is None or metric.ends:
        return None
    (entry,) = summarise(case, metric, [scenario.reference])
    return entry if entry.is_whole else None


def _pairs(case: CaseResult, metric: MetricInfo, entries: list[Entry]) -> Pairs:
    losses = case.values[metric.name][[case.labels.index(each.method) for each in entries]]
    losses -= metric.target or 0.0
    if metric.direction == "higher":
        losses *= -1
    is_exact = metric.name in case.errors
    bounds = np.nan_to_num([each.se for each in entries]) if is_exact else None
    return Pairs(losses, bounds, metric.direction == "target", is_rate(case, metric))


def largest_paired_se(scenario: ScenarioResult, case: CaseResult) -> float:
    """Of the differences from the leader; of the means where nothing is compared. 0 if exact."""
    if scenario.exact:
        return 0.0
    if case.status.shape[1] < 2:
        return math.inf
    entries = rank(scenario, case, scenario.metric())
    paired = [each.difference_se for each in entries if not math.isnan(each.difference_se)]
    return max(paired or [each.se for each in entries if not math.isnan(each.se)], default=0.0)
