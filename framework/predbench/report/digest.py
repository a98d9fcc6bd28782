"""What a run prints: the answer first, and the command for more."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..contracts.results import ScenarioResult
from ..contracts.tables import Table
from ..ranking.cases import BoardOf, remembered_boards
from ..ranking.standings import standings
from . import boards
from .failures import as_argument

STANDINGS_ROWS = 64  # shared among the contests
FEWEST_ROWS = 3  # of one contest
LEADERS_NAMED = 3


def render_digest(scenarios: Sequence[ScenarioResult], folder: Path | None) -> str:
    """For one scenario, its boards. For more, the standings and a line for each."""
    if len(scenarios) < 2:
        return boards.render(scenarios)
    board_of = remembered_boards()
    rows = [[each.name, each.metric().name, leaders(each, board_of)] for each in scenarios]
    header = ["scenario", "ranked by", "most often first or tied"]
    tables = [*_standings(scenarios, board_of), Table("Scenarios", header, rows, left=3)]
    if folder:
        command = shlex.join(["predbench", "leaderboard", as_argument(folder)])
        tables[-1].notes = ["", f"For more: {command} --scenario NAME [--wide], or --standings"]
    return "\n\n".join(table.render() for table in tables)


def _standings(scenarios: Sequence[ScenarioResult], board_of: BoardOf) -> list[Table]:
    contests = boards.by_contest(standings(scenarios, None, board_of))
    if not contests:
        return []
    most = max(STANDINGS_ROWS // len(contests), FEWEST_ROWS)
    rows = []
    for contest, own in contests.items():
        for place, each in enumerate(own[:most]):
            title = "" if place else contest.title
            if place == 1 and len(own) > most:
                title = f"  the first {most} of {len(own)}"
            ranks = f"{each.rank_low}–{each.rank_high}" if each.rank_low < each.rank_high else ""
            score = f"{each.score:.3f}"
            rows.append(
                [title, str(each.rank), each.method, score, boards.score_interval(each), ranks]
            )
    header = ["", "rank", "method", "score", "95% interval", "ranks"]
    return [Table("Standings", header, rows, [boards.RULE], left=3)]


def leaders(scenario: ScenarioResult, board_of: BoardOf) -> str:
    """Under each model, the methods that lead the most cases."""
    if not scenario.metric().ranks:
        return "not ranked"
    parts = []
    models = list(dict.fromkeys(case.model for case in scenario.cases))
    for model in models:
        cases = [case for case in scenario.cases if case.model == model]
        entries = [x for case in cases for x in board_of(scenario, case, scenario.metric()).entries]
        firsts = Counter(each.method for each in entries if each.leads)
        most = max(firsts.values(), default=0)
        names = [method for method, count in firsts.items() if count == most]
        text = ", ".join(names[:LEADERS_NAMED]) or "none has a rank"
        if len(names) > LEADERS_NAMED:
            text += f" and {len(names) - LEADERS_NAMED} more"
        if 0 < most < len(cases):
            text += f" ({most} of {len(cases)} cases)"
        parts.append(f"{model}: {text}" if len(models) > 1 else text)
    return "; ".join(parts)
