"""Tables for people and for programs. Users' text stays text in every format."""

from __future__ import annotations

import csv
import html
import io
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "µ": r"$\mu$",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "γ": r"$\gamma$",
    "η": r"$\eta$",
    "θ": r"$\theta$",
    "λ": r"$\lambda$",
}


@dataclass
class Table:
    """Cells that are already text. The first `left` columns are aligned left."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)
    left: int = 1

    def render(self, style: str = "table") -> str:
        return getattr(self, f"_{style}")()

    def _table(self) -> str:
        lines = [[_printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        padded = [
            "  ".join(
                cell.ljust(width) if place < self.left else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in lines
        ]
        return "\n".join([_printable(self.title), *padded, *map(_printable, self.notes)])

    def _markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return "| " + " | ".join(map(markdown_text, cells)) + " |"

        rule = "".join("|:--" if i < self.left else "|--:" for i in range(len(self.header))) + "|"
        body = "\n".join([line(self.header), rule, *map(line, self.rows)])
        return "\n\n".join(
            [f"**{markdown_text(self.title)}**", body, *map(markdown_text, self.notes)]
        )

    def _latex(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return " & ".join(map(latex_text, cells)) + r" \\"

        columns = "".join("l" if i < self.left else "r" for i in range(len(self.header)))
        return "\n".join(
            [
                r"\begin{center}\scriptsize",  # not a float: LaTeX holds only a few dozen of those
                rf"\textbf{{{latex_text(self.title)}}}\par\nopagebreak\smallskip",
                rf"\begin{{tabular}}{{{columns}}}",
                *(
                    r"\toprule",
                    line(self.header),
                    r"\midrule",
                    *map(line, self.rows),
                    r"\bottomrule",
                ),
                r"\end{tabular}",
                *(rf"\par\nopagebreak\smallskip {latex_text(note)}" for note in self.notes),
                r"\end{center}",
            ]
        )

    def _html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ["left" if i < self.left else "right" for i in range(len(cells))]
            pairs = zip(sides, map(html.escape, cells), strict=True)
            return "<tr>" + "".join(f'<{tag} align="{s}">{c}</{tag}>' for s, c in pairs) + "</tr>"

        body = "\n".join(line(row, "td") for row in self.rows)
        notes = "".join(f'<p class="note">{html.escape(note)}</p>' for note in self.notes)
        return (
            f"<table><caption>{html.escape(self.title)}</caption>"
            f"<thead>{line(self.header, 'th')}</thead><tbody>{body}</tbody></table>{notes}"
        )


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*|$~]|\](?=[(\[:])|(?<!\w)_|_(?!\w)|__+", _backslashed, _printable(text))
    return html.escape(escaped, quote=False)


def _backslashed(match: re.Match[str]) -> str:
    return "".join(f"\\{char}" for char in match[0])


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(char, char) for char in _printable(text))
    return re.sub(r"(?<![\w.-])-(?=\d)", "$-$", escaped)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def to_csv(records: Sequence[Mapping[str, Any]]) -> str:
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
    """Valid JSON: NaN becomes null, and the infinities become "inf" and "-inf"."""

    def finite(item: Any) -> Any:
        if isinstance(item, Mapping):
            return {key: finite(each) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return [finite(each) for each in item]
        if isinstance(item, float) and not math.isfinite(item):
            return None if math.isnan(item) else str(item)
        return item

    return json.dumps(finite(value), indent=1, allow_nan=False)


RECORD_FORMATS: dict[str, Callable[[Any], str]] = {"csv": to_csv, "json": to_json}


def rounded(value: float, error: float = math.nan, digits: int = 4) -> str:
    """`value` down to the second digit of `error`; without one, to `digits` significant digits."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    if not 0 < error < math.inf:
        return f"{value:.{digits}g}"
    last = math.floor(math.log10(float(f"{error:.1e}"))) - 1
    first = math.floor(math.log10(max(abs(value), error)))
    last = max(last, first - 11)
    if first >= -5 and last <= 0:
        return f"{value:z.{-last}f}"
    return f"{value / 10.0**first:z.{max(first - last, 0)}f}e{first}"


def with_error(value: float, error: float) -> str:
    if not (math.isfinite(value) and 0 <= error < math.inf):
        return rounded(value)
    return f"{rounded(value, error)} ± {rounded(error, error)}"


def duration(seconds: float) -> str:
    for scale, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if seconds >= scale or (unit == "µs" and seconds >= 0):
            return f"{float(f'{seconds / scale:.2g}'):g} {unit}"
    return ""
