"""Commands that read stored runs."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from . import options


@click.command()
@options.folder
@click.option("--scenario", "names", multiple=True, metavar="NAME", help="Only these scenarios.")
@click.option(
    "--metric", "metrics", multiple=True, metavar="NAME", help="Default: each scenario's own."
)
@click.option("--standings", is_flag=True, help="Only the overall standings.")
@options.style
def leaderboard(
    folder: str, names: tuple[str], metrics: tuple[str], standings: bool, style: str
) -> None:
    """Print a stored run's leaderboards."""
    from ..api.results import load
    from ..report.boards import render, render_standings
    from ..report.choosing import choose, listed

    scenarios = choose(load(folder).scenarios, names, metrics)
    click.echo((render_standings if standings else render)(scenarios, listed(metrics), style))


@click.command()
@options.folder
@click.option("--parquet", type=Path, metavar="FILE", help="Write this file in place of CSV.")
def export(folder: str, parquet: Path | None) -> None:
    """Print every stored value as CSV."""
    from ..api.results import load
    from ..report.export import write_csv, write_parquet

    scenarios = list(load(folder).scenarios.values())
    if parquet:
        write_parquet(scenarios, parquet)
    else:
        write_csv(scenarios, sys.stdout.buffer)


@click.command()
@options.folder
@options.plugin
@options.jobs
def report(folder: str, plugins: tuple[str], jobs: int | None) -> None:
    """Write a stored run's report.html and figures."""
    from ..registry.discovery import Registry
    from ..report.page import write_report
    from ..store.folder import RunFolder

    RunFolder.for_reading(Path(folder))
    with RunFolder.for_writing(Path(folder)) as store:
        write_report(store, Registry(plugins), jobs, redraw=True)


@click.command()
@click.argument("before", metavar="A")
@click.argument("after", metavar="B")
@options.style
@click.pass_context
def compare(ctx: click.Context, before: str, after: str, style: str) -> None:
    """Show what changed between two runs beyond noise.

    Exits with 1 if anything that both runs hold changed, for better or worse.
    """
    from ..api.results import load
    from ..contracts.tables import RECORD_FORMATS
    from ..ranking.changes import CHANGED, changes
    from ..report.boards import changes_table

    found = changes(load(before).scenarios.values(), load(after).scenarios.values())
    if style in RECORD_FORMATS:
        click.echo(RECORD_FORMATS[style]([each._asdict() for each in found]))
    else:
        table = changes_table(found)
        click.echo(table.render(style) if table.rows else table.title)
    ctx.exit(int(any(each.verdict in CHANGED for each in found)))


COMMANDS = (leaderboard, export, report, compare)
