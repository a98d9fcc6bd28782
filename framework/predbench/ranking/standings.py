"""Overall standings across a task's scenarios."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

from ..api.results import Results
from ..contracts.results import ScenarioResult
from ..contracts.tables import Table
from .cases import rank

RULE = (
    "Score: the share of the other methods that rank below one in a case, with a tie as half and a "
    "failure or absence as 0, averaged over each scenario's cases and then over the scenarios."
)


def standings(results: Results, metric: str | None = None) -> list[dict[str, Any]]:
    """Scenarios that name their own methods count only where a task has no open one."""
    tasks: dict[str, list[ScenarioResult]] = defaultdict(list)
    for scenario in results.having(metric):
        info = scenario.metric(metric)
        if info.direction != "descriptive" and not info.ends:
            tasks[scenario.task].append(scenario)
    records = []
    for task, scenarios in tasks.items():
        counted = [each for each in scenarios if each.view["open"]] or scenarios
        scores: dict[str, float] = defaultdict(float)
        firsts: Counter[str] = Counter()
        unranked: Counter[str] = Counter()
        entered = Counter(method for each in counted for method in each.methods)
        for scenario in counted:
            for case in scenario.cases:
                for entry in rank(scenario, case, scenario.metric(metric)):
                    scores[entry.method] += entry.score / len(scenario.cases) / len(counted)
                    firsts[entry.method] += entry.rank == 1
                    unranked[entry.method] += entry.rank is None
        scores = {method: round(score, 12) for method, score in scores.items()}
        for method in sorted(scores, key=lambda each: (-scores[each], each)):
            records.append(
                {
                    "task": task,
                    "rank": 1 + sum(other > scores[method] for other in scores.values()),
                    "method": method,
                    "score": scores[method],
                    "first_in": firsts[method],
                    "unranked_in": unranked[method],
                    "scenarios": entered[method],
                }
            )
    return records


def standings_tables(results: Results, metric: str | None = None) -> list[Table]:
    records = standings(results, metric)
    header = ["rank", "method", "score", "cases first or tied", "cases unranked", "scenarios"]
    tables = []
    for task in dict.fromkeys(each["task"] for each in records):
        own = [each for each in records if each["task"] == task]
        shared = Counter(each["rank"] for each in own)
        rows = [
            [f"{x['rank']}{'=' * (shared[x['rank']] > 1)}", x["method"], f"{x['score']:.3f}"]
            + [str(x[key]) for key in ("first_in", "unranked_in", "scenarios")]
            for x in own
        ]
        tables.append(Table(f"Standings: {task}", header, rows, [RULE], left=2))
    return tables
