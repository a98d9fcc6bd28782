"""Grids of values, whose keys may reach into tables, as `"noise.heteroskedastic"` does."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from ..contracts.errors import InputError


def flat_grid(grid: Mapping[str, Any]) -> dict[str, Any]:
    """Without its quotes, TOML reads `noise.sd = [...]` as a table. Both mean the same."""
    flat: dict[str, Any] = {}
    for key, value in grid.items():
        inner = flat_grid(value) if isinstance(value, dict) and value else {"": value}
        for rest, values in inner.items():
            whole = f"{key}.{rest}" if rest else key
            if whole in flat:
                raise InputError(f"grid.{whole}: given twice")
            flat[whole] = values
    return flat


def points(grid: Mapping[str, Any], limit: int, what: str) -> Iterator[dict[str, Any]]:
    """Every combination of values. `what` names them, where there are more than `limit`."""
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            raise InputError(f"grid.{key}: should be a list of one value or more, got {values!r}")
    size = math.prod(map(len, grid.values()))
    if size > limit:
        raise InputError(f"grid: {size:,} {what}, and the limit is {limit:,}")
    for point in itertools.product(*grid.values()):
        yield dict(zip(grid, point, strict=True))


def filled(
    table: Mapping[str, Any], point: Mapping[str, Any], defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """The table with a point's values in their places. `defaults` are of the keys that it lacks."""
    result = dict(table)
    for key in sorted(point, key=lambda each: each.count(".")):  # a table before a key within it
        first, *rest = key.split(".")
        if first in result:
            result[first] = _with(result[first], rest, point[key], key, replacing=False)
        else:
            result[first] = _with(defaults.get(first), rest, point[key], key, replacing=True)
    return result


def value_at(table: Mapping[str, Any], key: str) -> Any:
    """The validated value that a grid's key leads to, or None."""
    found: Any = table
    for name in key.split("."):
        found = found.get(name) if isinstance(found, Mapping) else getattr(found, name, None)
    return found


def _with(table: object, path: list[str], value: object, key: str, replacing: bool) -> object:
    if not path:
        if table is not None and not replacing:
            raise InputError(f"grid.{key}: also set in [data] or `model`; keep one of the two")
        return value
    if table is None:
        table = {}
    elif not isinstance(table, dict):
        if isinstance(table, int | float | list):
            raise InputError(f"grid.{key}: {table!r} is no table, so it has no key {path[0]}")
        table = {"kind": table}  # a name stands for a table with that kind
    assert isinstance(table, dict)
    return table | {path[0]: _with(table.get(path[0]), path[1:], value, key, replacing)}
