"""Overall standings across the scenarios of one task and model, with their uncertainty."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from .cases import Board, BoardOf, board
from .pairs import LEVEL

RESAMPLES = 400
DIGITS = 12  # scores that are equal but for rounding share a rank
ACCURACY = "accuracy"
CALIBRATION = "calibration"  # of metrics with a target, which reward other choices


class Contest(NamedTuple):
    """Standings are never pooled across these."""

    task: str
    model: str
    aspect: str

    @property
    def title(self) -> str:
        aspect = self.aspect if self.aspect != ACCURACY else ""
        return ", ".join(filter(None, [self.task, self.model, aspect]))


class Round(NamedTuple):
    """One case of a contest."""

    scenario: ScenarioResult
    case: CaseResult
    metric: MetricInfo

    @property
    def identity(self) -> tuple[object, ...]:
        """The same for a case that several scenarios hold."""
        return self.case.key, self.case.seed, self.metric.name, *self.case.files

    def name_of(self, label: str) -> str:
        edition = self.scenario.entrants[label].edition
        return f"{label} ({edition})" if edition else label


class Standing(NamedTuple):
    task: str
    model: str
    aspect: str
    rank: int
    method: str
    score: float
    score_low: float
    score_high: float
    rank_low: int
    rank_high: int
    first_in: int
    unranked_in: int
    scenarios: int


@dataclass
class _Tally:
    """One method's weighted sums over the rounds."""

    score: float = 0.0
    least: float = 0.0  # if it is behind wherever a tie leaves that open
    most: float = 0.0
    resampled: ndarray = field(default_factory=lambda: np.zeros(RESAMPLES))
    excused: float = 0.0  # the weight of the rounds that it does not apply to
    entered: float = 0.0
    firsts: set[object] = field(default_factory=set)
    unranked: set[object] = field(default_factory=set)


def contests(scenarios: Iterable[ScenarioResult], metric: str | None) -> dict[Contest, list[Round]]:
    """The cases that count, by contest.

    Scenarios that name their own methods count only in a contest that has no open one.
    """
    found: dict[Contest, list[Round]] = defaultdict(list)
    for scenario in scenarios:
        info = scenario.metric(metric)
        aspect = ACCURACY if info.target is None else CALIBRATION
        for case in scenario.cases if info.ranks and not scenario.superseded else ():
            found[Contest(scenario.task, case.model, aspect)].append(Round(scenario, case, info))
    return {key: [x for x in own if x.scenario.open] or own for key, own in found.items()}


def standings(
    scenarios: Iterable[ScenarioResult], metric: str | None = None, board_of: BoardOf = board
) -> list[Standing]:
    """`board_of` is for a caller that has the boards already."""
    found = []
    for contest, rounds in contests(scenarios, metric).items():
        found += _standings(contest, rounds, board_of)
    return found


def _standings(contest: Contest, rounds: list[Round], board_of: BoardOf) -> list[Standing]:
    sizes = Counter(each.scenario.name for each in rounds)
    copies = Counter(each.identity for each in rounds)
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    total = 0.0
    for each in rounds:
        weight = 1 / sizes[each.scenario.name] / copies[each.identity]
        total += weight
        _count(each, board_of(*each), weight, tallies)

    scores = {}
    intervals = {}
    for method, tally in tallies.items():
        if tally.entered:
            weight = total - tally.excused
            tails = np.quantile(tally.resampled, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
            ends = [tally.score, tally.least, tally.most, *tails.tolist()]
            scores[method] = round(tally.score / weight, DIGITS)
            intervals[method] = (
                round(min(ends) / weight, DIGITS),
                round(max(ends) / weight, DIGITS),
            )
    found = []
    for method in sorted(scores, key=lambda each: (-scores[each], each)):
        low, high = intervals[method]
        standing = Standing(
            *contest,
            rank=1 + sum(other > scores[method] for other in scores.values()),
            method=method,
            score=scores[method],
            score_low=low,
            score_high=high,
            rank_low=1 + sum(others_low > high for others_low, _ in intervals.values()),
            rank_high=len(scores) - sum(others_high < low for _, others_high in intervals.values()),
            first_in=len(tallies[method].firsts),
            unranked_in=len(tallies[method].unranked),
            scenarios=max(round(tallies[method].entered), 1),
        )
        found.append(standing)
    return found


def _count(round_: Round, ranking: Board, weight: float, tallies: dict[str, _Tally]) -> None:
    scenario, case, _ = round_
    field_size = len(ranking.entries)
    for label in set(case.left_off) & scenario.entrants.keys():
        tallies[round_.name_of(label)].excused += weight
    for entry in ranking.entries:
        tally = tallies[round_.name_of(entry.method)]
        tally.entered += weight
        if entry.leads:
            tally.firsts.add(round_.identity)
        if entry.rank is None:
            tally.unranked.add(round_.identity)
    scores = _scores(np.array([each.rank for each in ranking.ranked], int), field_size)
    resampled = _resampled_scores(round_, ranking, scores)
    for i, entry in enumerate(ranking.ranked):
        assert entry.rank_low and entry.rank_high
        tally = tallies[round_.name_of(entry.method)]
        tally.score += weight * float(scores[i])
        tally.resampled += weight * resampled[..., i]
        is_open = not scenario.exact  # exact values that tie do so for good
        tally.least += weight * (_share(entry.rank_high, field_size) if is_open else scores[i])
        tally.most += weight * (_share(entry.rank_low, field_size) if is_open else scores[i])


def _share(rank: float | ndarray, field_size: int) -> ndarray:
    """Of the other methods, those that are below that rank."""
    return np.asarray((field_size - rank) / (field_size - 1) if field_size > 1 else rank * 0 + 1.0)


def _scores(places: ndarray, field_size: int) -> ndarray:
    """For ranks along the last axis. A shared rank counts half."""
    above = np.sum(places[..., None, :] < places[..., None], axis=-1)
    level = np.sum(places[..., None, :] == places[..., None], axis=-1)
    return _share(above + (level + 1) / 2, field_size)


def _resampled_scores(round_: Round, ranking: Board, scores: ndarray) -> ndarray:
    if ranking.pairs is None or round_.scenario.exact:
        return scores
    places = ranking.pairs.resampled_ranks(RESAMPLES, round_.case.seed)  # alike on the same data
    return _scores(places, len(ranking.entries))
