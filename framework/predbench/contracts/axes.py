"""The values of a scenario's grid, as text."""

import json
from collections.abc import Mapping

from .streams import normalised

LARGEST_WHOLE = 1e16  # a float beyond this is not written out as a whole number


def axis_text(value: object) -> str:
    """A grid value as titles show it."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        keys = {key: each for key, each in value.items() if key != "kind"}
        rest = ", ".join(f"{key}={axis_text(each)}" for key, each in keys.items())
        return f"{value.get('kind', '')}({rest})"
    if isinstance(value, float) and abs(value) >= LARGEST_WHOLE:
        return repr(value)
    return json.dumps(normalised(value), default=str)


def case_title(axes: Mapping[str, object]) -> str:
    return ", ".join(f"{key} = {axis_text(value)}" for key, value in axes.items())
