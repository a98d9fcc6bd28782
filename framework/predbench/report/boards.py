"""Leaderboards, standings and comparisons as tables."""

from collections import Counter
from collections.abc import Sequence

from ..contracts.errors import InputError
from ..contracts.record_formats import RECORD_FORMATS
from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from ..contracts.rounding import duration, rounded
from ..contracts.tables import Table
from ..ranking.cases import BoardOf, board, rank, reference_entry
from ..ranking.changes import CHANGED, Change
from ..ranking.standings import Contest, Standing, standings
from ..ranking.summaries import Entry, summarise
from . import cells, records
from .choosing import metrics_of, other_metrics

LEGEND = (
    "± is one Monte Carlo standard error. Intervals are 95% for all of a case's pairs at once;"
    " exact values tie within their error bounds. = marks a rank that a tie leaves open."
)
RULE = (
    "Score: the share of the other methods that rank below one in a case, with a tie as half and a "
    "failure or absence as 0, averaged over each scenario's cases and then over the scenarios."
)
LATEX_METRICS = 3  # further metrics that fit across a page


def case_table(
    scenario: ScenarioResult,
    case: CaseResult,
    metric: MetricInfo,
    others: Sequence[MetricInfo] = (),
    board_of: BoardOf = board,
) -> Table:
    """One case's leaderboard, with a column for each of the other metrics."""
    entries = board_of(scenario, case, metric).entries
    counts = {each.evaluations for each in entries} - {0}
    columns = {"rank": [cells.rank(each) for each in entries]} if metric.ranks else {}
    columns["method"] = [each.method for each in entries]
    left = len(columns)
    columns[cells.heading(metric)] = [cells.value(x, metric, scenario.exact) for x in entries]
    columns["behind the leader"] = [cells.difference(x, scenario.exact) for x in entries]
    columns["ranks"] = [f"{x.rank_low}–{x.rank_high}" if x.tied else "" for x in entries]
    columns |= _other_columns(scenario, case, entries, others)
    if len(counts) > 1:
        columns["replications"] = [f"{each.evaluations:,}" for each in entries]
    columns["failures"] = [cells.problems(each) for each in entries]
    columns["time"] = [duration(each.seconds) for each in entries]

    facts = [cells.aim(metric)]
    if counts and not scenario.exact:
        facts.append(f"{'up to ' * (len(counts) > 1)}{max(counts):,} replications")
    title = f"{place_title(scenario, case)}: {metric.name} ({'; '.join(facts)})"
    return _table(title, columns, _notes(scenario, case, metric, others), left)


def place_title(scenario: ScenarioResult, case: CaseResult) -> str:
    return ", ".join(filter(None, [scenario.name, case.title]))


def _other_columns(
    scenario: ScenarioResult, case: CaseResult, entries: list[Entry], others: Sequence[MetricInfo]
) -> dict[str, list[str]]:
    columns = {}
    for other in others:
        found = summarise(case, other, [each.method for each in entries])
        texts = [cells.value(each, other, scenario.exact) for each in found]
        for row, each in enumerate(found):
            if each.undefined and texts[row]:
                texts[row] += f" ({each.undefined} undefined)"
        columns[cells.heading(other)] = texts
    return columns


def _table(title: str, columns: dict[str, list[str]], notes: list[str], left: int) -> Table:
    filled = {name: texts for name, texts in columns.items() if any(texts)}
    if any(text.endswith(f" {cells.FRAGILE}") for x in list(filled.values())[left:] for text in x):
        notes = [*notes, cells.FRAGILE_NOTE]
    return Table(title, list(filled), list(zip(*filled.values(), strict=True)), notes, left)


def superseded_notes(scenario: ScenarioResult) -> list[str]:
    return [
        f"Out of date: the {each} has changed since. It is in no standings until it is run again."
        for each in scenario.superseded
    ]


def _notes(
    scenario: ScenarioResult, case: CaseResult, metric: MetricInfo, others: Sequence[MetricInfo]
) -> list[str]:
    notes = [case.note] if case.note else []
    notes += superseded_notes(scenario)
    values = []
    for each in (metric, *others):
        reference = reference_entry(scenario, case, each)
        if reference and (reference.mean or each == metric):
            values.append(f"{each.name} {cells.value(reference, each, scenario.exact)}")
    if values:
        notes.append(f"Reference, {scenario.reference}: {'; '.join(values)}")
    if case.unfinished:
        missing = f"{case.unfinished:,} evaluations are missing"
        notes.append(f"Unfinished: {missing}. Run the same command again.")
    return notes


def _for_paper(scenario: ScenarioResult, case: CaseResult) -> list[Table]:
    """A page has no room for every metric beside the ranks, so the others follow."""
    metric = scenario.metric()
    entries = rank(scenario, case, metric)
    others = other_metrics(scenario, metric)
    tables = [case_table(scenario, case, metric)]
    for start in range(0, len(others), LATEX_METRICS):
        columns = {"method": [each.method for each in entries]}
        columns |= _other_columns(scenario, case, entries, others[start : start + LATEX_METRICS])
        tables.append(_table(f"{place_title(scenario, case)}: further metrics", columns, [], 1))
    return tables


def render(
    scenarios: Sequence[ScenarioResult], metrics: Sequence[str] = (), style: str = "table"
) -> str:
    """Every case's leaderboard and, if there are several, the standings."""
    if style in RECORD_FORMATS:
        return RECORD_FORMATS[style](records.leaderboard(scenarios, metrics))
    tables = []
    for scenario in scenarios:
        for case in scenario.cases:
            if style == "latex" and not metrics:
                tables += _for_paper(scenario, case)
                continue
            for metric in metrics_of(scenario, metrics):
                others = [] if metrics else other_metrics(scenario, metric)
                tables.append(case_table(scenario, case, metric, others))
    if tables:
        tables[-1].notes = [*tables[-1].notes, LEGEND]
    if sum(len(each.cases) for each in scenarios) > 1:
        tables += standings_tables(scenarios, metrics)
    return "\n\n".join(table.render(style) for table in tables)


def standings_by_metric(
    scenarios: Sequence[ScenarioResult], metrics: Sequence[str]
) -> dict[str, list[Standing]]:
    """Without `metrics`, the one key is empty, and stands for each scenario's ranking metric."""
    if not metrics:
        return {"": standings(scenarios)}
    return {x: standings([each for each in scenarios if metrics_of(each, [x])], x) for x in metrics}


def render_standings(
    scenarios: Sequence[ScenarioResult], metrics: Sequence[str] = (), style: str = "table"
) -> str:
    for name in metrics:
        if not any(each.metric(name).ranks for each in scenarios if metrics_of(each, [name])):
            raise InputError(f"{name} ranks no methods, so it has no standings")
    if style not in RECORD_FORMATS:
        return "\n\n".join(table.render(style) for table in standings_tables(scenarios, metrics))
    rows = [
        each._asdict() | ({"metric": metric} if metric else {})
        for metric, found in standings_by_metric(scenarios, metrics).items()
        for each in found
    ]
    return RECORD_FORMATS[style](rows)


def standings_tables(
    scenarios: Sequence[ScenarioResult], metrics: Sequence[str] = ()
) -> list[Table]:
    tables = []
    for metric, found in standings_by_metric(scenarios, metrics).items():
        for contest, own in by_contest(found).items():
            tables.append(standings_table(", ".join(filter(None, [contest.title, metric])), own))
    if tables:
        tables[-1].notes = [RULE]
    return tables


def by_contest(found: Sequence[Standing]) -> dict[Contest, list[Standing]]:
    groups: dict[Contest, list[Standing]] = {}
    for each in found:
        groups.setdefault(Contest(each.task, each.model, each.aspect), []).append(each)
    return groups


def standings_table(title: str, own: list[Standing]) -> Table:
    shared = Counter(each.rank for each in own)
    columns = {
        "rank": [f"{x.rank}{'=' * (shared[x.rank] > 1)}" for x in own],
        "method": [x.method for x in own],
        "score": [f"{x.score:.3f}" for x in own],
        "95% interval": [score_interval(x) for x in own],
        "ranks": [f"{x.rank_low}–{x.rank_high}" if x.rank_low < x.rank_high else "" for x in own],
        "cases first or tied": [str(x.first_in) for x in own],
        "cases unranked": [str(x.unranked_in or "") for x in own],
        "scenarios": [str(x.scenarios) for x in own],
    }
    return _table(f"Standings: {title}", columns, [], 2)


def score_interval(standing: Standing) -> str:
    if standing.score_low == standing.score_high:
        return ""
    return f"[{standing.score_low:.2f}, {standing.score_high:.2f}]"


def changes_table(found: Sequence[Change]) -> Table:
    moved = [each for each in found if each.verdict != "same"]
    rows = [
        [x.scenario, x.case, x.method, x.metric, x.verdict]
        + [rounded(number, digits=6) for number in (x.before, x.after)]
        for x in moved
    ]
    header = ["scenario", "case", "method", "metric", "verdict", "before", "after"]
    changed = sum(each.verdict in CHANGED for each in moved)
    alone = len(moved) - changed
    title = f"{changed:,} changes beyond noise in {len(found) - alone:,} comparisons"
    if alone:
        title += f"; {alone:,} not compared"
    return Table(title, header, rows, left=5)
