"""What all figures share: each method's look, and a grid of panels."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

# Okabe and Ito's colour-blind-safe palette, then Paul Tol's "muted". No palette of this length is
# safe by hue alone, so markers and dashes differ as well.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#332288", "#999933", "#882255", "#44AA99", "#117733", "#CC6677", "#AA4499", "#DDCC77"),
    *("#88CCEE", "#777777"),
)
MARKERS = "osD^vPX<>ph*"
DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)))
MAX_PANELS = 12
SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "text.parse_math": False,  # a method's name is text, dollar signs and all
    "text.usetex": False,
    "axes.formatter.useoffset": False,
    "pdf.fonttype": 42,
}


class Style:
    """Gives each method of a run one look in every figure."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.places = {label: place for place, label in enumerate(dict.fromkeys(labels))}

    @staticmethod
    def settings() -> AbstractContextManager[None]:
        """Matplotlib's settings while figures are made. The report enters this itself."""
        return rc_context(SETTINGS)

    def colour(self, label: str) -> str:
        return COLOURS[self.places[label] % len(COLOURS)]

    def point(self, label: str) -> dict[str, Any]:
        """Keyword arguments for `plot` or `errorbar`."""
        marker = MARKERS[self.places[label] % len(MARKERS)]
        return {"color": self.colour(label), "marker": marker, "linestyle": "none"}

    def line(self, label: str) -> dict[str, Any]:
        return {
            "color": self.colour(label),
            "linestyle": DASHES[self.places[label] // 7 % len(DASHES)],
        }

    @staticmethod
    def guide(kind: int = 0) -> dict[str, Any]:
        """The look of a line that is no method."""
        return {"color": "0.35", "linewidth": 0.9, "linestyle": ("--", ":")[kind], "zorder": 1}

    def legend(
        self, figure: Figure, labels: Sequence[str], guides: Sequence[str] = (), **look: Any
    ) -> None:
        """A legend below the panels. The guides have the looks `guide(0)` and `guide(1)`."""
        handles = [Line2D([], [], **self.point(each) | self.line(each) | look) for each in labels]
        handles += [Line2D([], [], **self.guide(kind)) for kind in range(len(guides))]
        texts = [f" {each}" for each in (*labels, *guides)]  # a leading underscore would hide one
        columns = max(1, int(figure.get_figwidth() / (0.65 + 0.062 * max(map(len, texts)))))
        figure.set_figheight(figure.get_figheight() + 0.19 * math.ceil(len(texts) / columns))
        figure.legend(handles, texts, loc="outside lower center", ncols=columns, handlelength=2.6)

    @staticmethod
    def rows(axes: Axes, labels: Sequence[str]) -> None:
        """Name the methods down the side of a panel that has one row for each."""
        axes.set_ylim(len(labels) - 0.4, -0.6)
        first = axes.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        axes.set_yticks(range(len(labels)) if first else [], labels if first else [])
        axes.tick_params(axis="y", length=0)
        for row in range(0, len(labels), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="0.96", linewidth=0, zorder=0)

    @staticmethod
    def log(axes: Axes, side: str) -> None:
        """Make an axis logarithmic, with plain numbers on it. Call it after drawing."""
        getattr(axes, f"set_{side}scale")("log")
        axis = getattr(axes, f"{side}axis")
        low, high = sorted(axis.get_view_interval())
        steps = (1,) if high > 150 * low else (1, 3) if high > 15 * low else (1, 2, 5)
        axis.set_major_locator(LogLocator(subs=steps, numticks=6))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(tick_text))


def tick_text(value: float, _: object = None) -> str:
    if value == 0 or 0.00099 < abs(value) < 1e4:
        return f"{value:g}"
    digits, exponent = f"{value:.1e}".split("e")
    return f"{digits.removesuffix('.0')}e{int(exponent)}"


def panels(titles: Sequence[str], x: str, y: str = "", rows: int = 0) -> tuple[Figure, list[Axes]]:
    """A panel for each of the first `MAX_PANELS` titles, with room for `rows` named rows."""
    shown = titles[:MAX_PANELS]
    columns = (
        len(shown) if len(shown) <= 3 else 2 if len(shown) == 4 else 4 if len(shown) % 4 == 0 else 3
    )
    lines = math.ceil(len(shown) / columns)
    width = max(6.0, 2.9 * columns + 1.2)
    wrapped = [textwrap.fill(title, int(14 * (width - 1.2) / columns)) for title in shown]
    height = max(1.0, 0.16 * rows) if rows else 2.0 if lines > 1 else 2.7
    height += 0.45 + 0.13 * max(title.count("\n") for title in wrapped)
    figure = Figure(figsize=(width, lines * height + 0.3), layout="constrained")
    grid = [figure.add_subplot(lines, columns, place + 1) for place in range(len(shown))]
    for place, (axes, title) in enumerate(zip(grid, wrapped, strict=True)):
        axes.set_title(title, y=1)  # a fixed height saves measuring every tick
        axes.set_xlabel(x if place >= len(shown) - columns else "")
        axes.set_ylabel(y if place % columns == 0 else "")
    if len(titles) > len(shown):
        figure.suptitle(f"The first {len(shown)} of {len(titles)}")
    return figure, grid
