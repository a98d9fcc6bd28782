"""Commands for writing plugins and tracking their speed."""

from pathlib import Path

import click

from . import options
lazy from ..developing.conformance import findings
lazy from ..developing.listing import clashes, listing
lazy from ..developing.scaffold import new_method, new_model, new_scenario, new_task
lazy from ..developing.speed import build_history, compare_commits, lend_packages
lazy from ..registry.discovery import Registry


@click.command("list")
@click.argument(
    "kind",
    required=False,
    type=click.Choice(["methods", "models", "scenarios", "processes", "metrics"]),
)
@options.plugin
def list_(kind: str | None, plugins: tuple[str]) -> None:
    """Show what the plugins provide."""
    registry = Registry(plugins)
    click.echo("\n\n".join(table.render() for table in listing(registry, kind)))
    clashes(registry)


@click.command()
@click.argument("kind")
@click.argument("name")
@click.option("--task", default="selector", show_default=True, help="Of a new scenario or model.")
def new(kind: str, name: str, task: str) -> None:
    """Start a package for a method, a model or a task; or a scenario.

    KIND is a task, such as selector or prde, or the word model, task or scenario.
    """
    if kind == "scenario":
        path = new_scenario(task, name)
        click.echo(f"Wrote {path}. Next:\n  predbench run {path}")
        return
    if kind == "model":
        path = new_model(task, name)
        last_step = f"predbench run SCENARIO --model {name}"
    elif kind == "task":
        path = new_task(name)
        last_step = f"predbench run {name}"
    else:
        path = new_method(kind, name)
        last_step = "predbench run"
    click.echo(f"Wrote {path}/. Next:\n  pip install -e ./{path}\n  pytest {path}\n  {last_step}")


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.plugin
@click.option("--examples", default=30, show_default=True, type=click.IntRange(1), metavar="N")
@click.pass_context
def check(ctx: click.Context, names: tuple[str], plugins: tuple[str], examples: int) -> None:
    """Test methods and models against their task's properties.

    Without NAME: those of the plugin files or, with no such file, all of them.
    """
    failed = False
    for finding in findings(names, Registry(plugins), examples):
        click.echo(str(finding))
        failed |= finding.failure is not None
    ctx.exit(int(failed))


@click.group()
def speed() -> None:
    """Track speed across commits, with asv.

    Run it in the folder that holds asv.conf.json.
    """


bench = click.option("--bench", metavar="REGEX", help="Only the benchmarks that match.")


@speed.command("compare")
@click.argument("base")
@click.argument("head", default="HEAD")
@bench
@click.option("--factor", default=1.25, show_default=True, type=click.FloatRange(1, min_open=True))
@click.option("--all", "everything", is_flag=True, help="Also what the change cannot affect.")
@click.pass_context
def speed_compare(
    ctx: click.Context, base: str, head: str, bench: str | None, factor: float, everything: bool
) -> None:
    """Name what is slower or larger in HEAD than in BASE.

    Exit code: 0, nothing; 1, a regression; 2, bad input; 3, a build or a benchmark failed.
    """
    text, code = compare_commits(base, head, bench, factor, everything)
    click.echo(text)
    ctx.exit(code)


@speed.command()
@click.argument("commits", metavar="RANGE")
@bench
@click.pass_context
def history(ctx: click.Context, commits: str, bench: str | None) -> None:
    """Measure a range of commits, such as main~10..main, and build asv's site."""
    text, code = build_history(commits, bench)
    click.echo(text)
    ctx.exit(code)


@speed.command(hidden=True)
@click.argument("environment", type=Path)
def lend(environment: Path) -> None:
    """Let one of asv's environments import this one's packages."""
    lend_packages(environment)


COMMANDS = (list_, new, check, speed)
