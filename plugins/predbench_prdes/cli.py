"""`predbench predict`. `predbench --help` imports this file, so it imports the work late."""

import click

from predbench import table_options

lazy from .predicting import Request, predict_table


@click.command("predict")
@click.argument("file")
@click.option("--value", required=True, metavar="COLUMN", help="The observations.")
@click.option("--se", required=True, metavar="COLUMN", help="Their standard errors, or one number.")
@click.option("--future-se", metavar="COLUMN", help="Likewise, of the future. Default: as --se.")
@click.option("--label", "labels", multiple=True, metavar="COLUMN", help="Show it with each row.")
@click.option("--method", metavar="NAME", help="Default: npmle, or clustered with --eta.")
@click.option("--eta", type=float, help="The share of non-zero means, for a prde. Default: learnt.")
@click.option(
    "--level",
    default=0.95,
    show_default=True,
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Of the predictive intervals.",
)
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    show_default=True,
)
@click.option(
    "--plot",
    is_flag=False,
    flag_value="shrinkage.png",
    metavar="[IMAGE]",
    help="Draw the fitted prior and the shrinkage.  [default: shrinkage.png]",
)
@table_options
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Also load this file.")
def predict_command(**arguments: object) -> None:
    """Shrink a column of noisy estimates, and predict their repeats.

    FILE is CSV or other delimited text, a workbook, Parquet, or the name of an R dataset.
    """
    click.echo(predict_table(Request(**arguments)))  # type: ignore[arg-type]
