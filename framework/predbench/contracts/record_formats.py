"""Records as CSV and JSON, with every digit."""

import csv
import io
import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .escaping import spreadsheet_text


def to_csv(records: Sequence[Mapping[str, Any]]) -> str:
    """A row for each of `records`, and a column for each key. No spreadsheet runs its text."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return spreadsheet_text(value)
        return "" if value is None or value != value else value

    out = io.StringIO()
    columns = list(dict.fromkeys(key for record in records for key in record))
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(cell, columns))
    writer.writerows([cell(record.get(key)) for key in columns] for record in records)
    return out.getvalue().rstrip("\n")


def to_json(value: Any) -> str:
    """`value` as valid JSON: NaN becomes null, and the infinities become "inf" and "-inf"."""

    def finite(item: Any) -> Any:
        if hasattr(item, "tolist"):  # one of NumPy's numbers or arrays
            item = item.tolist()
        if isinstance(item, Mapping):
            return {key: finite(each) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return [finite(each) for each in item]
        if isinstance(item, float) and not math.isfinite(item):
            return None if math.isnan(item) else str(item)
        return item

    return json.dumps(finite(value), indent=1, allow_nan=False)


RECORD_FORMATS: dict[str, Callable[[Any], str]] = {"csv": to_csv, "json": to_json}
