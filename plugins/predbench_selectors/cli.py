"""`predbench select`."""

from typing import Any

import click

from predbench import table_options

lazy from .select_command import Request, answer


@click.command("select")
@click.argument("file")
@click.option("--formula", required=True, help='As in R: "log(wage) ~ education + I(age^2)".')
@click.option(
    "--model",
    metavar="NAME",
    help="Such as logistic; see `predbench list models`.  [default: known-variance]",
)
@click.option("--method", "methods", multiple=True, metavar="NAME", help="Show only these.")
@click.option(
    "--option",
    "options",
    multiple=True,
    metavar="KEY=VALUE",
    help="Of the model, or else of the selectors. NAME.KEY=VALUE reaches only one.",
)
@click.option("--coefficients", is_flag=True, help="Show every selector's coefficients.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    show_default=True,
)
@click.option("--noise-variance", type=float, help="Default: estimated from the residuals.")
@click.option("--prior-variance", type=float, help="Default: a prior scaled to the data.")
@click.option(
    "--level",
    default=0.95,
    show_default=True,
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Of the credible intervals, and of the selectors that calibrate them.",
)
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0), help="For shuffling.")
@click.option(
    "--plot",
    is_flag=False,
    flag_value="losses.png",
    metavar="[IMAGE]",
    help="Draw the losses against alpha.  [default: losses.png]",
)
@table_options
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Also load this file.")
@click.pass_context
def select_command(ctx: click.Context, **arguments: Any) -> None:
    """Choose alpha for your own data.

    FILE is CSV or other delimited text, a workbook, Parquet, or the name of an R dataset.
    """
    text, ok = answer(Request(**arguments))
    click.echo(text)
    ctx.exit(0 if ok else 1)
