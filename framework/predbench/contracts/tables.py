"""Tables for people: plain text, Markdown, LaTeX and HTML."""

import html
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from .escaping import latex_text, markdown_text, printable

MARK = "*"  # of a strong cell, in plain text
GAP = "  "
PAGE_ROWS = 52  # of small type, that leave room for headings and notes on a page of an article
# A tabular that is wider than the line shrinks to it. Without graphicx, it stays as it is.
WITHOUT_GRAPHICX = r"\providecommand{\resizebox}[3]{#3}"
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


@dataclass
class Table:
    """Cells that are already text.

    Attributes:
        title: Its caption.
        header: A name for each column.
        rows: The cells.
        notes: Lines that follow it.
        left: How many of the first columns are aligned left.
        strong: The row and column of each cell that is to stand out.
        above: Further header rows, in which equal neighbours span their columns.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)
    left: int = 1
    strong: Collection[tuple[int, int]] = ()
    above: Sequence[Sequence[str]] = ()

    def render(self, style: str = "table") -> str:
        """The table in a `style`: `table`, which is plain text; `markdown`; `latex`; or `html`."""
        return {"table": _plain, "markdown": _markdown, "latex": _latex, "html": _html}[style](self)

    def spans(self, level: int) -> list[tuple[str, int]]:
        """Each text of a row of `above`, with its number of columns."""
        columns = zip(*self.above[: level + 1], strict=True)  # an outer span ends an inner one
        return [(texts[-1], len(list(run))) for texts, run in groupby(columns)]


def _body(table: Table, escape: Callable[[str], str], strong: str) -> list[list[str]]:
    """`strong` is the template of a cell that stands out."""
    rows = [[escape(cell) for cell in row] for row in table.rows]
    for row, column in table.strong:
        rows[row][column] = strong.format(rows[row][column])
    return rows


def _plain(table: Table) -> str:
    above = [
        [each for text, count in table.spans(level) for each in [text] + [""] * (count - 1)]
        for level in range(len(table.above))
    ]
    heads = [[printable(cell) for cell in row] for row in (*above, table.header)]
    body = _body(table, printable, MARK + "{}")
    widths = [max(map(len, column)) for column in zip(*heads, *body, strict=True)]
    lines = []
    for row in (*heads, ["-" * width for width in widths], *body):
        cells = [
            cell.ljust(width) if place < table.left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        lines.append(GAP.join(cells).rstrip())
    return "\n".join([printable(table.title), *lines, *map(printable, table.notes)])


def _markdown(table: Table) -> str:
    names = [", ".join(filter(None, x)) for x in zip(*table.above, table.header, strict=True)]
    rule = [":--" if place < table.left else "--:" for place in range(len(names))]
    rows = [[markdown_text(name) for name in names], *_body(table, markdown_text, "**{}**")]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    lines.insert(1, f"|{'|'.join(rule)}|")
    title = f"**{markdown_text(table.title)}**"
    return "\n\n".join([title, "\n".join(lines), *map(markdown_text, table.notes)])


def _latex(table: Table) -> str:
    """It needs the package booktabs. It is no float: LaTeX holds only a few dozen of those."""
    rows = _body(table, latex_text, r"\textbf{{{}}}")
    lines = [
        r"\begin{center}\scriptsize\setlength{\tabcolsep}{3pt}" + WITHOUT_GRAPHICX,
        rf"\textbf{{{latex_text(table.title)}}}\par\nopagebreak\smallskip",
        "\n\\par\\smallskip\n".join(_tabular(table, part) for part in _down_pages(rows)),
        *(rf"\par\nopagebreak\smallskip {latex_text(note)}" for note in table.notes),
        r"\end{center}",
    ]
    return "\n".join(lines)


def _down_pages(rows: list[list[str]]) -> list[list[list[str]]]:
    """No page break can fall inside a tabular. A row without a name stays with the one above."""
    parts: list[list[list[str]]] = [[]]
    for row in rows:
        if len(parts[-1]) >= PAGE_ROWS and row[0]:
            parts.append([])
        parts[-1].append(row)
    return parts


def _tabular(table: Table, rows: list[list[str]]) -> str:
    columns = "l" * table.left + "r" * (len(table.header) - table.left)
    lines = [
        SHRINK_TO_FIT + "{%",
        rf"\begin{{tabular}}{{{columns[: len(table.header)] or 'l'}}}",
        r"\toprule",
        *(_latex_spans(table.spans(level)) for level in range(len(table.above))),
        " & ".join(map(latex_text, table.header)) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return "\n".join(lines)


def _latex_spans(spans: list[tuple[str, int]]) -> str:
    cells = []
    rules = []
    first = 1
    for text, count in spans:
        cells.append(rf"\multicolumn{{{count}}}{{c}}{{{latex_text(text)}}}")
        if text:
            rules.append(rf"\cmidrule(lr){{{first}-{first + count - 1}}}")
        first += count
    return " & ".join(cells) + r" \\ " + "".join(rules)


def _html(table: Table) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        sides = [' align="left"'] * table.left + [""] * len(cells)
        parts = [f"<{tag}{side}>{cell}</{tag}>" for side, cell in zip(sides, cells, strict=False)]
        return f"<tr>{''.join(parts)}</tr>"

    heads = []
    for level in range(len(table.above)):
        cells = [f'<th colspan="{n}">{html.escape(text)}</th>' for text, n in table.spans(level)]
        heads.append(f"<tr>{''.join(cells)}</tr>")
    heads.append(line([html.escape(name) for name in table.header], "th"))
    body = "\n".join(line(row, "td") for row in _body(table, html.escape, "<strong>{}</strong>"))
    notes = "".join(f'<p class="note">{html.escape(note)}</p>' for note in table.notes)
    return (
        f"<table><caption>{html.escape(table.title)}</caption>"
        f"<thead>{''.join(heads)}</thead><tbody>{body}</tbody></table>{notes}"
    )
