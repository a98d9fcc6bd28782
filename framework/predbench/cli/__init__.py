"""The command line. Commands import what they need when they run, so that start-up is quick."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from typing import Any

import click

from ..contracts.errors import InputError
from . import developing, reading, running


class _Commands(click.Group):
    """The core's commands, and then the plugins'."""

    def _plugins(self, ctx: click.Context) -> Any:
        from ..registry.discovery import Registry

        if "commands" not in ctx.meta:
            ctx.meta["commands"] = Registry().commands
        return ctx.meta["commands"]

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*self.commands, *self._plugins(ctx)]))

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in self.commands:
            return self.commands[name]
        return self._plugins(ctx).get(name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            message, code = f"error: {error}", 2
        except KeyboardInterrupt:
            message, code = "interrupted; what was finished is stored", 130
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message, code = (
                f"error: {place}{error.strerror or error}{ctx.meta.get('advice', '')}",
                1,
            )
        click.echo(message, err=True)
        ctx.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="predbench")
def cli() -> None:
    """Benchmarks for Bayesian prediction methods.

    Exit code: 0, all went well; 1, something failed and the rest is stored; 2, bad input.
    """


for _command in (*running.COMMANDS, *reading.COMMANDS, *developing.COMMANDS):
    cli.add_command(_command)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in the workers
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor need they be searched for any on the way out
    cli(prog_name="predbench")
