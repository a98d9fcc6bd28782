"""Commands that evaluate methods."""

import sys
from typing import Any
lazy import faulthandler
lazy import traceback

import click

from ..contracts.limits import DEFAULT_CAP, DEFAULT_TIMEOUT
from . import options
lazy from ..api import replaying, runner
lazy from ..api.reproduction import claims_tables, gather
lazy from ..contracts.errors import InputError
lazy from ..contracts.record_formats import RECORD_FORMATS
lazy from ..report.digest import render_digest
lazy from ..report.failures import failure_table

RESUME = "; what was finished is stored, and the same command does the rest"


@click.command()
@click.argument("scenarios", nargs=-1, metavar="[SCENARIO]...")
@click.option("--out", default="results", show_default=True, metavar="DIR", help="The run folder.")
@click.option("--method", "methods", multiple=True, metavar="NAME", help="Run only these methods.")
@click.option("--model", metavar="NAME", help="In place of the scenarios' own.")
@options.plugin
@options.jobs
@options.replications
@click.option(
    "--timeout",
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="For each evaluation.",
)
@click.option("--memory", type=float, metavar="GIB", help="The most that one worker may hold.")
@click.option(
    "--target-se", type=float, metavar="SE", help="Replicate until paired errors reach this."
)
@click.option(
    "--max-replications",
    default=DEFAULT_CAP,
    show_default=True,
    metavar="N",
    help="The cap on that.",
)
@click.option("--retry-failed", is_flag=True, help="Evaluate stored failures again.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed scheduler.")
@click.option("--no-report", is_flag=True, help="Do not write report.html.")
@click.pass_context
def run(
    ctx: click.Context, scenarios: tuple[str], methods: tuple[str], no_report: bool, **rest: Any
) -> None:
    """Evaluate methods, and print the leaderboards or, for several scenarios, the standings.

    SCENARIO is a bundled name, a file or a folder; none means every bundled one. Only what the run
    folder lacks is computed.
    """
    ctx.meta["advice"] = RESUME
    results = runner.run(*scenarios, methods=methods or None, report=not no_report, **rest)
    found = list(results.scenarios.values())
    click.echo(render_digest(found, results.folder))
    if failures := failure_table(found, results.folder):
        click.echo("\n" + failures.render(), err=True)
    ctx.exit(0 if results.ok else 1)


@click.command()
@options.folder
@click.option("--method", required=True, metavar="LABEL")
@click.option("--scenario", metavar="NAME", help="Needed if the run has several.")
@click.option("--case", default=1, show_default=True, help="Its place in the grid, from 1.")
@click.option("--replication", default=0, show_default=True)
@options.plugin
@click.option("--pdb", "debug", is_flag=True, help="Start the method under the debugger.")
@click.option("--save", metavar="FILE.npz", help="Save the method's inputs.")
@click.pass_context
def replay(ctx: click.Context, **arguments: Any) -> None:
    """Repeat one evaluation in the foreground."""
    faulthandler.enable(sys.__stderr__ or 2)
    try:
        scores = replaying.replay(**arguments)
    except InputError:
        raise
    except Exception, SystemExit, KeyboardInterrupt:  # Ctrl-C shows where a hang is
        traceback.print_exc()
        ctx.exit(1)
    for name, value in scores.items():
        click.echo(f"{name} = {value!r}")


@click.command()
@click.option("--out", default="reproduction", show_default=True, metavar="DIR")
@options.jobs
@options.replications
@options.style
@click.option("--no-report", is_flag=True, help="Do not write report.html.")
@click.pass_context
def reproduce(ctx: click.Context, style: str, no_report: bool, **rest: Any) -> None:
    """List published claims beside our own values.

    A claim that differs is a finding, and does not change the exit code.
    """
    ctx.meta["advice"] = RESUME
    claims, ok = gather(report=not no_report, **rest)
    if style in RECORD_FORMATS:
        click.echo(RECORD_FORMATS[style]([each.record() for each in claims]))
    else:
        click.echo("\n\n".join(table.render(style) for table in claims_tables(claims)))
    ctx.exit(0 if ok else 1)


COMMANDS = (run, replay, reproduce)
