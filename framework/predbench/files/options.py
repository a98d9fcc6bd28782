"""The command-line options that settle how a table is read. `predbench --help` imports this."""

from collections.abc import Callable

import click

_OPTIONS = (
    click.option("--sheet", metavar="NAME", help="Of a workbook, if several have the columns."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The mark, if the file leaves it open."
    ),
    click.option("--encoding", metavar="NAME", help="Of text that is not Unicode or Western."),
    click.option("--all-rows", is_flag=True, help="Keep rows that look like totals or means."),
)


def table_options[Command: Callable[..., object]](command: Command) -> Command:
    """Add `--sheet`, `--decimal`, `--encoding` and `--all-rows` to a click command.

    Args:
        command: The command's function. It receives `sheet`, `decimal`, `encoding` and
            `all_rows`, to hand on to `read_table`.
    """
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
