"""Pick the scenarios that a user has named."""

from collections.abc import Mapping, Sequence

from ..contracts.errors import InputError, suggestion
from ..contracts.logs import log
from ..contracts.results import MetricInfo, ScenarioResult
from ..contracts.statuses import SECONDS

Names = str | Sequence[str] | None


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def choose(
    scenarios: Mapping[str, ScenarioResult], names: Names, metrics: Names
) -> list[ScenarioResult]:
    """Those that are named, or else all; and of these, the ones that recorded any of `metrics`."""
    chosen = []
    for name in listed(names) or scenarios:
        stem = name if name in scenarios else name.removesuffix(".toml")
        if stem not in scenarios:
            raise InputError(f"this run has no scenario '{name}'; {suggestion(stem, scenarios)}")
        chosen.append(scenarios[stem])
    known = {SECONDS, *(name for each in chosen for name in each.metrics)}
    for metric in listed(metrics):
        if metric not in known:
            hint = suggestion(metric, known)
            raise InputError(f"no scenario recorded the metric '{metric}'; {hint}")
    return [each for each in chosen if metrics_of(each, listed(metrics))]


def metrics_of(scenario: ScenarioResult, names: Sequence[str]) -> list[MetricInfo]:
    """Those of `names` that it recorded. Without names, its ranking metric."""
    if not names:
        return [scenario.metric()]
    return [scenario.metric(name) for name in names if name in (SECONDS, *scenario.metrics)]


def other_metrics(scenario: ScenarioResult, metric: MetricInfo) -> list[MetricInfo]:
    return [each for each in scenario.metrics.values() if each.name not in (metric.name, SECONDS)]


def warn_if_out_of_date(scenarios: Sequence[ScenarioResult]) -> None:
    """For output that has no place for a note."""
    for scenario in scenarios:
        for each in scenario.superseded:
            log.warning("warning: %s is out of date: the %s has changed since", scenario.name, each)
