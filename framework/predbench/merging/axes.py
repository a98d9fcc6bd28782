"""Give the cases of merged grids the same keys, so that their titles tell them apart."""

from collections.abc import Sequence
from typing import Any

from ..store.manifest import CaseView
from .parts import Part

Axes = dict[str, Any]


def common_axes(group: Sequence[Part]) -> dict[str, Axes]:
    """Each case's value of every key that some part sweeps, by the case's key.

    A part that does not sweep a key holds it fixed, perhaps at a default that it never typed. So
    its value is that of any case which the part shares with one that knows it.
    """
    tables = _whole_tables(group)
    axes: dict[str, Axes] = {}
    swept: dict[Part, set[str]] = {part: set() for part in group}
    for part in group:
        for key, case in part.cases.items():
            own = _with_whole_tables(case, tables)
            swept[part].update(own)
            axes[key] = _extended(axes.get(key, {}), own)
    for _ in group:  # a value may have to pass through every part
        for part in group:
            known = [each for key in part.cases for each in axes[key].items()]
            fixed = {name: value for name, value in known if name not in swept[part]}
            for key in part.cases:
                axes[key] = _extended(axes[key], fixed)
    order = dict.fromkeys(name for each in axes.values() for name in each)
    return {key: {name: own[name] for name in order if name in own} for key, own in axes.items()}


def _whole_tables(group: Sequence[Part]) -> set[str]:
    """Those, such as `noise`, that one part sweeps whole or by kind, and another by other keys."""
    sweeps = [{name for case in part.cases.values() for name in case.axes} for part in group]
    tables = set()
    for table in {_table_of(name) for names in sweeps for name in names}:
        ways = {frozenset(name for name in names if _table_of(name) == table) for names in sweeps}
        ways.discard(frozenset())
        if len(ways) > 1 and any({table, f"{table}.kind"} & way for way in ways):
            tables.add(table)
    return tables


def _with_whole_tables(case: CaseView, tables: set[str]) -> Axes:
    settings = {"model": case.model, **case.data}
    axes = {}
    for name, value in case.axes.items():
        table = _table_of(name)
        if table in tables:
            axes[table] = settings[table]
        else:
            axes[name] = value
    return axes


def _table_of(name: str) -> str:
    return name.partition(".")[0]


def _extended(known: Axes, further: Axes) -> Axes:
    """Where both spell a value, the known one stays."""
    return known | {name: value for name, value in further.items() if name not in known}
