"""Put report.html together."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import jinja2

from ..contracts.errors import one_line
from ..contracts.escaping import LATEX
from ..contracts.logs import log
from ..contracts.results import MetricInfo, ScenarioResult
from ..contracts.tables import Table
from ..ranking.cases import BoardOf, remembered_boards
from ..registry.discovery import Registry
from ..store.folder import RunFolder
from ..store.reading import read_all
from ..store.writing import write_whole
from . import overview, provenance
from .boards import LEGEND, case_table
from .digest import leaders
from .drawing import FOLDER, Drawn, draw_all, in_rank_order
from .failures import failure_table
from .wide import wide_table

MAX_CASES = 200  # of one scenario
TEMPLATES = Path(__file__).with_name("templates")


class Picture(NamedTuple):
    caption: str
    file: str
    png: str  # in base 64


class Section(NamedTuple):
    scenario: ScenarioResult
    leaders: str
    pictures: list[Picture]  # the one that tells its story first
    wide: list[tuple[MetricInfo, Table]]
    boards: list[Table]
    further: list[Table]  # its task's own


def write_report(
    store: RunFolder,
    registry: Registry,
    jobs: int | None = None,
    redraw: bool = False,
    extra: Sequence[Table] = (),
) -> None:
    """Report on everything in the folder. The page holds no path of this machine."""
    scenarios = list(read_all(store).values())
    board_of = remembered_boards()
    drawn = draw_all(store, scenarios, registry, jobs, redraw, board_of)
    metrics = list(dict.fromkeys(name for each in scenarios for name in each.metrics))
    overviews = {"": overview.grids(scenarios, None, board_of)}
    for name in metrics:
        having = [each for each in scenarios if name in each.metrics]
        overviews[name] = overview.grids(having, name, board_of)
    sections = [_section(x, drawn[x.name], store.path, registry, board_of) for x in scenarios]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        title=store.path.resolve().name,
        metrics=metrics,
        overviews=overviews,
        key=overview.KEY,
        legend=LEGEND,
        anchors={each.name: f"s{number}" for number, each in enumerate(scenarios, 1)},
        sections=sections,
        summaries={x: info.summary for each in scenarios for x, info in each.entrants.items()},
        claims=extra,
        failures=failure_table(scenarios, None),
        glossary=provenance.glossary(scenarios),
        runs=provenance.runs_table(store.manifest.runs),
        latex=LATEX,
    )
    write_whole(store.path / "report.html", lambda file: file.write(page.encode()))
    log.info("wrote %s", store.path / "report.html")


def _section(
    scenario: ScenarioResult,
    drawn: list[Drawn],
    folder: Path,
    registry: Registry,
    board_of: BoardOf,
) -> Section:
    shown = replace(scenario, cases=scenario.cases[:MAX_CASES])
    boards = [case_table(shown, case, shown.metric(), (), board_of) for case in shown.cases]
    wide = [(each, wide_table(shown, [each], board_of)) for each in shown.metrics.values()]
    if more := len(scenario.cases) - len(shown.cases):
        for table in (boards[-1], *(table for _, table in wide)):
            table.notes = [*table.notes, f"`predbench leaderboard` prints {more:,} more cases."]
    further: list[Table] = []
    if scenario.task in registry.tasks:
        try:
            further += registry.tasks[scenario.task].tables(in_rank_order(scenario, board_of))
        except Exception as error:  # a plugin's table must not cost the report
            cause = one_line(error)
            log.warning("warning: %s: a table could not be made: %s", scenario.name, cause)
    pictures = []
    for each in sorted(drawn, key=lambda each: each.kind != scenario.figure):
        image = (folder / FOLDER / f"{each.stem}.png").read_bytes()
        file = f"{FOLDER}/{each.stem}.pdf"
        pictures.append(Picture(each.caption, file, base64.b64encode(image).decode()))
    return Section(scenario, leaders(scenario, board_of), pictures, wide, boards, further)
