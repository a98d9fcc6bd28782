"""A paper's main table: methods down, cases across."""

from collections.abc import Sequence

from ..contracts.axes import axis_text
from ..contracts.record_formats import RECORD_FORMATS
from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from ..contracts.tables import MARK, Table
from ..ranking.cases import BoardOf, board, overall_order, reference_entry
from ..ranking.summaries import Entry
from . import cells
from .boards import superseded_notes
from .choosing import metrics_of, warn_if_out_of_date
from .paging import for_pages
from .records import Record, summary_columns


def wide_table(
    scenario: ScenarioResult,
    metrics: Sequence[MetricInfo],
    board_of: BoardOf = board,
    mark: str = "Bold",
) -> Table:
    """With several metrics, each has its own block of rows. `mark` is how strong cells look."""
    order = overall_order([board_of(scenario, case, metrics[0]) for case in scenario.cases])
    lead = ["metric", "method"] if len(metrics) > 1 else ["method"]
    rows: list[list[str]] = []
    strong = set()
    for metric in metrics:
        first = len(rows)
        columns = [_by_method(scenario, case, metric, board_of) for case in scenario.cases]
        for method in [*order, *filter(None, [scenario.reference])]:
            entries = [column.get(method) for column in columns]
            if not any(entries):
                continue
            for place, entry in enumerate(entries):
                if entry and entry.leads:
                    strong.add((len(rows), len(lead) + place))
            name = metric.name if len(rows) == first else ""
            texts = [_cell(column, method, metric, scenario.exact) for column in columns]
            rows.append([name, method][-len(lead) :] + texts)
    *above, header = _headings(scenario.cases)
    aims = "; ".join(f"{each.name} ({cells.aim(each)})" for each in metrics)
    notes = _notes(scenario, metrics, rows, mark)
    above = [[""] * len(lead) + each for each in above]
    return Table(f"{scenario.name}: {aims}", lead + header, rows, notes, len(lead), strong, above)


def _by_method(
    scenario: ScenarioResult, case: CaseResult, metric: MetricInfo, board_of: BoardOf
) -> dict[str, Entry]:
    entries = [*board_of(scenario, case, metric).entries, reference_entry(scenario, case, metric)]
    return {each.method: each for each in entries if each}


def _cell(column: dict[str, Entry], method: str, metric: MetricInfo, exact: bool) -> str:
    entry = column.get(method)
    if entry is None:
        return "–"
    text = cells.value(entry, metric, exact)
    remark = cells.problems(entry)
    if not remark and entry.evaluations < max(each.evaluations for each in column.values()):
        remark = f"{entry.evaluations:,} replications"
    return f"{text} ({remark})" if text and remark else text or remark


def _headings(cases: Sequence[CaseResult]) -> list[list[str]]:
    """A row for each axis, the outermost first."""
    axes = dict.fromkeys(key for case in cases for key in case.axes)
    rows = [
        [f"{key} = {axis_text(case.axes[key])}" if key in case.axes else "" for case in cases]
        for key in axes
    ]
    return rows or [["value"] * len(cases)]


def _notes(
    scenario: ScenarioResult, metrics: Sequence[MetricInfo], rows: list[list[str]], mark: str
) -> list[str]:
    sentences = []
    if not scenario.exact and not all(each.ends for each in metrics):
        counts = {int(n) for case in scenario.cases for n in (case.status >= 0).sum(axis=1) if n}
        span = " to ".join(f"{n:,}" for n in sorted({min(counts or [0]), max(counts or [0])}))
        sentences.append(f"Means of {span} replications, with their Monte Carlo standard errors.")
    sentences += [f"{x.name}: median [quartiles]; shares at the ends." for x in metrics if x.ends]
    if any(each.ranks for each in metrics):
        test = "within error bounds" if scenario.exact else "by paired 95% intervals"
        sentences.append(
            f"{mark}: the best, and those tied with it {test}, down to the first that is not."
        )
    if any(f" {cells.FRAGILE}" in text for row in rows for text in row[1:]):
        sentences.append(cells.FRAGILE_NOTE)
    if any(case.unfinished for case in scenario.cases):
        sentences.append("The run is unfinished.")
    return [" ".join([*sentences, *superseded_notes(scenario)])]


def wide_records(scenario: ScenarioResult, metrics: Sequence[MetricInfo]) -> list[Record]:
    warn_if_out_of_date([scenario])
    found: list[Record] = []
    for metric in metrics:
        boards = [board(scenario, case, metric) for case in scenario.cases]
        own = {
            x: {"scenario": scenario.name, "metric": metric.name, "method": x}
            for x in overall_order(boards)
        }
        for case, ranking in zip(scenario.cases, boards, strict=True):
            prefix = f"{case.title}: " if case.title else ""
            for entry in ranking.entries:
                record: Record = own[entry.method]
                record |= summary_columns(entry, metric, prefix)
                record[prefix + "replications"] = entry.replications
                record[prefix + "best"] = entry.leads
                record[prefix + "problems"] = cells.problems(entry)
        found += [each | {"out_of_date": bool(scenario.superseded)} for each in own.values()]
    return found


def render_wide(scenarios: Sequence[ScenarioResult], names: Sequence[str], style: str) -> str:
    """Without the `names` of metrics, all that each scenario recorded."""
    pairs = [(each, metrics_of(each, names or list(each.metrics))) for each in scenarios]
    if style in RECORD_FORMATS:
        return RECORD_FORMATS[style]([record for each in pairs for record in wide_records(*each)])
    if style == "latex":
        whole = [wide_table(scenario, [metric]) for scenario, own in pairs for metric in own]
        tables = [part for table in whole for part in for_pages(table)]
    else:
        tables = [wide_table(*each, mark=MARK if style == "table" else "Bold") for each in pairs]
    return "\n\n".join(table.render(style) for table in tables)
