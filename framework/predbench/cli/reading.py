"""Commands that read stored runs."""

import sys
from pathlib import Path

import click

from . import options
lazy from ..api import merging
lazy from ..api.results import load
lazy from ..contracts.errors import InputError, suggestion
lazy from ..contracts.record_formats import RECORD_FORMATS
lazy from ..contracts.style import Style
lazy from ..ranking.changes import CHANGED, changes
lazy from ..registry.discovery import Registry
lazy from ..report.boards import changes_table, render, render_standings
lazy from ..report.choosing import choose, listed
lazy from ..report.digest import render_digest
lazy from ..report.export import write_csv, write_parquet
lazy from ..report.page import write_report
lazy from ..report.wide import render_wide
lazy from ..store.folder import RunFolder


@click.command()
@options.folder
@click.option("--scenario", "names", multiple=True, metavar="NAME", help="Only these scenarios.")
@click.option(
    "--metric", "metrics", multiple=True, metavar="NAME", help="Default: each scenario's own."
)
@click.option("--wide", is_flag=True, help="One table a scenario: methods down, cases across.")
@click.option("--standings", is_flag=True, help="Only the overall standings.")
@options.style
def leaderboard(
    folder: str, names: tuple[str], metrics: tuple[str], wide: bool, standings: bool, style: str
) -> None:
    """Print a stored run's leaderboards."""
    if wide and standings:
        raise click.UsageError("give either --wide or --standings")
    scenarios = choose(load(folder).scenarios, names, metrics)
    if standings:
        click.echo(render_standings(scenarios, listed(metrics), style))
    elif wide:
        click.echo(render_wide(scenarios, listed(metrics), style))
    else:
        click.echo(render(scenarios, listed(metrics), style))


@click.command()
@options.folder
@click.option("--scenario", metavar="NAME", help="Needed if the run has several.")
@click.option("--x", required=True, metavar="AXIS", help="A key of the grid, or a swept option.")
@click.option("--metric", metavar="NAME", help="Default: the scenario's first.")
@click.option("--method", "methods", multiple=True, metavar="NAME", help="Only these methods.")
@click.option("--out", required=True, type=Path, metavar="FILE", help="A PDF, SVG or PNG file.")
def plot(
    folder: str, scenario: str | None, x: str, metric: str | None, methods: tuple[str], out: Path
) -> None:
    """Draw a metric against a swept axis, at a journal's column width."""
    results = load(folder)
    if scenario is None and len(results.scenarios) != 1:
        raise InputError(f"{folder}: give --scenario; {suggestion('', results.scenarios)}")
    figure = results.plot(scenario or next(iter(results.scenarios)), x, metric, methods=methods)
    Style.save(figure, out)


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR DIR...")
@click.option("--out", required=True, metavar="DIR", help="A new run folder.")
@click.option("--no-report", is_flag=True, help="Do not write report.html.")
def merge(folders: tuple[str], out: str, no_report: bool) -> None:
    """Join runs from other people and machines, without their plugins.

    Methods are paired only where the datasets are the same. The inputs are left as they are.
    """
    results = merging.merge(*folders, out=out, report=not no_report)
    click.echo(render_digest(list(results.scenarios.values()), results.folder))


@click.command()
@options.folder
@click.option("--parquet", type=Path, metavar="FILE", help="Write this file in place of CSV.")
def export(folder: str, parquet: Path | None) -> None:
    """Print every stored value as CSV."""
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
    found = changes(load(before).scenarios.values(), load(after).scenarios.values())
    if style in RECORD_FORMATS:
        click.echo(RECORD_FORMATS[style]([each._asdict() for each in found]))
    else:
        table = changes_table(found)
        click.echo(table.render(style) if table.rows else table.title)
    ctx.exit(int(any(each.verdict in CHANGED for each in found)))


COMMANDS = (leaderboard, plot, export, report, compare, merge)
