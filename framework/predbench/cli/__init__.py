"""The command line. Commands import what they need when they run, so that start-up is quick."""

import atexit
import gc
import os
import signal
import sys
from typing import Any

import click

from ..contracts.errors import InputError
from . import developing, reading, running
lazy from ..registry.discovery import Registry

FAILED = 1
BAD_INPUT = 2
BY_SIGNAL = 128  # plus its number, as shells have it


class _Terminated(KeyboardInterrupt):
    """SIGTERM, as a cluster sends at the end of a job's time, ends a command as Ctrl-C does."""


class _Commands(click.Group):
    """The core's commands, and then the plugins'."""

    def _plugins(self, ctx: click.Context) -> Any:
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
            _leave(ctx, f"error: {error}", BAD_INPUT)
        except KeyboardInterrupt as error:
            number = signal.SIGTERM if isinstance(error, _Terminated) else signal.SIGINT
            _leave(ctx, "interrupted; what was finished is stored", BY_SIGNAL + number)
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            advice = ctx.meta.get("advice", "")
            _leave(ctx, f"error: {place}{error.strerror or error}{advice}", FAILED)


def _leave(ctx: click.Context, message: str, code: int) -> None:
    click.echo(message, err=True)
    ctx.exit(code)


def _terminate(*_: object) -> None:
    raise _Terminated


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
    for name in ("stdout", "stderr"):
        if stream := getattr(sys, name):
            stream.reconfigure(encoding="utf-8", errors="replace")
        else:  # it is closed
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor need they be searched for any on the way out
    signal.signal(signal.SIGTERM, _terminate)
    if os.name == "posix":  # a plugin's own pool ends its processes by that signal
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    cli(prog_name="predbench")
