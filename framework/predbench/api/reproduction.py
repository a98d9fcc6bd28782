"""Published claims beside our own values."""

import math
from pathlib import Path
from typing import Any

lazy import pandas as pd

from ..contracts.claims import Claim
from ..contracts.record_formats import to_json
from ..contracts.rounding import rounded
from ..contracts.tables import Table
from ..registry.discovery import Registry
from ..store.folder import RunFolder
from .results import Results
from .runner import run
lazy from ..report.page import write_report

CLAIMS = "claims.json"


def gather(out: str | Path, report: bool = True, **settings: Any) -> tuple[list[Claim], bool]:
    """Every task's claims, and whether all the evaluations behind them succeeded."""
    registry = Registry()
    runs = []

    def run_here(*scenarios: Any, methods: Any = None) -> Results:
        runs.append(run(*scenarios, methods=methods, out=out, report=False, **settings))
        return runs[-1]

    claims = [claim for task in registry.tasks.values() for claim in task.claims(run_here)]
    if runs:
        (Path(out) / CLAIMS).write_text(
            to_json([each.record() for each in claims]), encoding="utf-8"
        )
        if report:
            with RunFolder.for_writing(Path(out)) as folder:
                write_report(folder, registry, settings.get("jobs"), extra=claims_tables(claims))
    return claims, all(each.ok for each in runs)


def reproduce(out: str | Path = "reproduction", **settings: Any) -> pd.DataFrame:
    """A row for each published claim, with our value and the verdict.

    Args:
        out: The run folder for the papers' studies.
        **settings: Further arguments of `run`, such as `jobs` and `replications`.
    """
    return pd.DataFrame([each.record() for each in gather(out, **settings)[0]])


def claims_tables(claims: list[Claim]) -> list[Table]:
    tables = []
    for source in dict.fromkeys(each.source for each in claims):
        own = [each.record() for each in claims if each.source == source]
        rows = [[x["verdict"], x["claim"], x["published"], *_ours_and_range(x)] for x in own]
        agreeing = sum(each["verdict"] == "agrees" for each in own)
        decided = sum(each["verdict"] != "undetermined" for each in own)
        header = ["verdict", "claim", "published", "ours", "agrees if"]
        tables.append(Table(source, header, rows, [f"{agreeing} of {decided} agree."], left=3))
    return tables


def _ours_and_range(record: dict[str, Any]) -> tuple[str, str]:
    if isinstance(record["ours"], str):
        return record["ours"], "the same"
    return rounded(record["ours"], digits=5), _range(record["low"], record["high"])


def _range(low: float, high: float) -> str:
    if math.isinf(low) or math.isinf(high):
        return f"at most {high:.6g}" if math.isinf(low) else f"at least {low:.6g}"
    return f"{low:.6g}" if low == high else f"{low:.6g} to {high:.6g}"
