"""Give the cases of merged grids the same keys, so that their titles tell them apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .parts import Part


def common_axes(group: Sequence[Part]) -> dict[str, dict[str, Any]]:
    """Each case's value of every key that some part sweeps, by the case's key.

    A part that does not sweep a key holds it fixed, so its value is that of any case which the part
    shares with one that knows it.
    """
    axes: dict[str, dict[str, Any]] = {}
    for part in group:
        for key, case in part.cases.items():
            axes[key] = _extended(axes.get(key, {}), case.axes)
    for _ in group:  # a value may have to pass through every part
        for part in group:
            swept = {name for case in part.cases.values() for name in case.axes}
            fixed = {
                name: value
                for key in part.cases
                for name, value in axes[key].items()
                if not any(_overlap(name, each) for each in swept)
            }
            for key in part.cases:
                axes[key] = _extended(axes[key], fixed)
    order = dict.fromkeys(name for each in axes.values() for name in each)
    return {key: {name: own[name] for name in order if name in own} for key, own in axes.items()}


def _extended(known: dict[str, Any], further: dict[str, Any]) -> dict[str, Any]:
    """Where both spell a value, the known one stays."""
    return known | {name: value for name, value in further.items() if name not in known}


def _overlap(first: str, second: str) -> bool:
    """As `noise` does with itself, and with `noise.sd`."""
    return f"{first}.".startswith(f"{second}.") or f"{second}.".startswith(f"{first}.")
