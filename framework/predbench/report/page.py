"""Put report.html together."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from ..contracts.errors import one_line
from ..contracts.logs import log
from ..contracts.results import ScenarioResult
from ..contracts.tables import Table
from ..registry.discovery import Registry
from ..store.folder import RunFolder
from ..store.reading import read_all
from ..store.writing import write_whole
from .boards import LEGEND, case_table, standings_tables
from .choosing import other_metrics
from .drawing import FOLDER, Drawn, draw_all
from .failures import failure_table

MAX_TABLES = 200  # of one scenario


def write_report(
    store: RunFolder,
    registry: Registry,
    jobs: int | None = None,
    redraw: bool = False,
    extra: Sequence[Table] = (),
) -> None:
    """Report on everything in the folder."""
    folder = store.path
    scenarios = list(read_all(store).values())
    drawn = draw_all(store, scenarios, registry, jobs, redraw)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = environment.get_template("page.html").render(
        title=folder.resolve().name,
        legend=LEGEND,
        standings=standings_tables(scenarios),
        extra=extra,
        sections=[_section(x, drawn[x.name], folder, registry) for x in scenarios],
        failures=failure_table(scenarios, folder),
        provenance=_provenance(store, scenarios),
    )
    write_whole(folder / "report.html", lambda file: file.write(page.encode()))
    log.info("wrote %s", folder / "report.html")


def _section(
    scenario: ScenarioResult, drawn: Drawn, folder: Path, registry: Registry
) -> dict[str, Any]:
    tables = [
        case_table(scenario, case, scenario.metric(), other_metrics(scenario, scenario.metric()))
        for case in scenario.cases[:MAX_TABLES]
    ]
    if len(scenario.cases) > MAX_TABLES:
        more = len(scenario.cases) - MAX_TABLES
        tables[-1].notes = [
            *tables[-1].notes,
            f"`predbench leaderboard` prints {more:,} more cases.",
        ]
    if scenario.task in registry.tasks:
        try:
            tables += registry.tasks[scenario.task].tables(scenario)
        except Exception as error:  # a plugin's table must not cost the report
            log.warning(
                "warning: %s: a table could not be made: %s", scenario.name, one_line(error)
            )
    figures = [
        {"caption": caption, "file": f"{FOLDER}/{stem}.pdf"}
        | {"png": base64.b64encode((folder / FOLDER / f"{stem}.png").read_bytes()).decode()}
        for stem, caption in drawn
    ]
    return {"name": scenario.name, "view": scenario, "tables": tables, "figures": figures}


def _provenance(store: RunFolder, scenarios: list[ScenarioResult]) -> list[Table]:
    runs = [
        [
            run.started,
            run.predbench,
            run.python,
            run.platform,
            run.git_commit or "",
            ", ".join(f"{name} {version}" for name, version in run.libraries.items()),
        ]
        for run in store.manifest.runs
    ]
    methods = {
        (x.task, label, m.name, _options(dict(m.options)), m.origin, m.citation): None
        for x in scenarios
        for label, m in x.entrants.items()
    }
    return [
        Table(
            "Runs",
            ["started", "predbench", "Python", "platform", "git commit", "libraries"],
            runs,
            left=6,
        ),
        Table(
            "Methods",
            ["task", "label", "method", "options", "from", "citation"],
            list(methods),
            left=6,
        ),
    ]


def _options(options: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in options.items())
