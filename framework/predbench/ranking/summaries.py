"""One method's values of one metric in one case, in a few numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..contracts.results import CaseResult, MetricInfo
from ..contracts.statuses import MISSING, OK, SECONDS, SKIPPED

NAN = math.nan
# A mean is fragile if this share of its replications holds so much of their variance. A χ² law
# with one degree of freedom, as skewed as ordinary losses get, has about 40% there.
FEW = 0.01
MOST_VARIANCE = 0.8
ENOUGH_TO_TELL = 20  # replications
LEAST_LENGTH = 1e-140  # below which squares may have lost digits


class Spread(NamedTuple):
    """A metric with ends: their shares, and the quartiles of what lies between."""

    share_low: float = NAN
    share_high: float = NAN
    q25: float = NAN
    median: float = NAN
    q75: float = NAN


@dataclass
class Entry:
    """One method's line. Differences are signed so that more is worse."""

    method: str
    mean: float = NAN
    se: float = NAN  # for an exact task, the error bound
    rank: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    tied: bool = False
    difference: float = NAN
    difference_se: float = NAN
    difference_low: float = NAN
    difference_high: float = NAN
    replications: int = 0
    failed: int = 0
    skipped: int = 0
    undefined: int = 0
    seconds: float = NAN
    fragile: bool = False  # the mean rests on a few replications
    spread: Spread = Spread()  # noqa: RUF009

    @property
    def evaluations(self) -> int:
        return self.replications + self.failed + self.skipped

    @property
    def is_whole(self) -> bool:
        """Whether it has a mean, to which every one of its evaluations contributed."""
        return not (self.failed or self.skipped or self.undefined or math.isnan(self.mean))

    @property
    def leads(self) -> bool:
        """Whether it is the best, or tied with the best. Tables and figures all go by this."""
        return self.rank == 1


def mean_and_se(values: np.ndarray) -> tuple[float, float]:
    if not len(values):
        return NAN, NAN
    with np.errstate(invalid="ignore", over="ignore"):
        mean = float(values.mean())
        if len(values) < 2 or not math.isfinite(mean):
            return mean, NAN
        length = lengths(values[None] - mean).item()
    return mean, length / math.sqrt(len(values) * (len(values) - 1))


def lengths(rows: np.ndarray) -> np.ndarray:
    """The root of each row's sum of squares, also where the squares leave the range of floats."""
    found = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    extreme = (found < LEAST_LENGTH) | (found == math.inf)
    found[extreme] = np.hypot.reduce(rows[extreme], axis=1)  # right, but ten times as slow
    return found


def spread(values: np.ndarray, ends: tuple[float, float]) -> Spread:
    if not len(values):
        return Spread()
    low = values == ends[0]
    high = values == ends[1]
    inner = values[~low & ~high]
    if len(inner):
        inner = np.quantile(inner, [0.25, 0.5, 0.75], method="inverted_cdf")
    return Spread(float(low.mean()), float(high.mean()), *map(float, inner))


def is_rate(case: CaseResult, metric: MetricInfo) -> bool:
    """Whether the metric says yes or no, as coverage does.

    Then a sample variance of 0 shows only that the other answer is rare. Standard errors are
    taken as at least 1/n, which is what they would be had one replication differed.
    """
    values = case.values[metric.name]
    first = values[:, :1]
    if metric.name in case.errors or np.any((first > 0) & (first != 1)):  # the usual case, quickly
        return False
    ones = values == 1
    aims_between = metric.target is not None and 0 < metric.target < 1
    return bool((aims_between or ones.any()) and np.all(ones | (values == 0) | np.isnan(values)))


def summarise(case: CaseResult, metric: MetricInfo, labels: Sequence[str]) -> list[Entry]:
    """An unranked entry for each of these labels."""
    rate = is_rate(case, metric)
    return [_entry(case, metric, label, rate) for label in labels]


def _entry(case: CaseResult, metric: MetricInfo, label: str, rate: bool) -> Entry:
    row = case.labels.index(label)
    status = case.status[row]
    recorded = case.outcomes(metric.name).status[row] != MISSING
    good = recorded & (status == OK)
    values = case.values[metric.name][row][good]
    defined = values[~np.isnan(values)]
    entry = Entry(label, replications=len(values), undefined=len(values) - len(defined))
    entry.failed = int(np.sum(recorded & (status > SKIPPED)))
    entry.skipped = int(np.sum(recorded & (status == SKIPPED)))
    if len(values):
        entry.seconds = float(case.values[SECONDS][row][good].mean())
    if metric.ends:
        entry.spread = spread(defined, metric.ends)
        return entry
    entry.mean, entry.se = mean_and_se(defined)
    if metric.name in case.errors and len(defined):
        entry.se = float(case.errors[metric.name][row, 0])
    elif rate and len(defined) > 1:
        entry.se = max(entry.se, 1 / len(defined))
    elif metric.name != SECONDS:
        entry.fragile = _is_fragile(defined, entry)
    return entry


def _is_fragile(values: np.ndarray, entry: Entry) -> bool:
    """Then a blow-up is rare enough for its rate to be unknown, and a t interval misleads."""
    if len(values) < ENOUGH_TO_TELL or not 1e-9 * abs(entry.mean) < entry.se < math.inf:
        return False
    squares = ((values - entry.mean) / entry.se) ** 2
    count = math.ceil(FEW * len(values))
    return bool(np.partition(squares, -count)[-count:].sum() > MOST_VARIANCE * squares.sum())
