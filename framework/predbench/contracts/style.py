"""What all figures share: each method's look, and a grid of panels."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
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
DASHED_FROM = 7  # the safe palette's length: after each so many methods the dashes change
LOG_STEPS = ((150, (1,)), (15, (1, 3)), (0, (1, 2, 5)))  # a decade's ticks, by an axis's ratio
# Sizes, in inches.
LEAST_WIDTH = 6.0
PANEL_WIDTH = 2.9
LEFT_MARGIN = 1.2  # for the names of rows
PANEL_HEIGHT = 2.0
SINGLE_PANEL_HEIGHT = 2.7
ROW_HEIGHT = 0.16
TEXT_HEIGHT = 0.15
TEXT_LINES = 3  # around a panel: its title, its ticks and its label
CHARACTERS_AN_INCH = 14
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
            "linestyle": DASHES[self.places[label] // DASHED_FROM % len(DASHES)],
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
        entry_width = 0.65 + 0.062 * max(map(len, texts))  # inches: its handle, and its letters
        columns = max(1, int(figure.get_figwidth() / entry_width))
        lines = math.ceil(len(texts) / columns)
        figure.set_figheight(figure.get_figheight() + 1.25 * TEXT_HEIGHT * lines)
        figure.legend(handles, texts, loc="outside lower center", ncols=columns, handlelength=2.6)

    @staticmethod
    def rows(axes: Axes, labels: Sequence[str]) -> None:
        """Name the methods down the side of a panel that has one row for each."""
        axes.set_ylim(len(labels) - 0.4, -0.6)
        first = axes.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        axes.set_yticks(range(len(labels)) if first else [], labels if first else [])
        axes.tick_params(axis="y", length=0)
        stripes = [
            [(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)]
            for y in range(0, len(labels), 2)
        ]
        across = axes.get_yaxis_transform()
        shading = PolyCollection(stripes, color="0.93", linewidth=0, zorder=0, transform=across)
        axes.add_collection(shading, autolim=False)

    @staticmethod
    def log(axes: Axes, side: str) -> None:
        """Make an axis logarithmic, with plain numbers on it. Call it after drawing."""
        getattr(axes, f"set_{side}scale")("log")
        axis = getattr(axes, f"{side}axis")
        low, high = sorted(axis.get_view_interval())
        steps = next(each for ratio, each in LOG_STEPS if high > ratio * low or not ratio)
        axis.set_major_locator(LogLocator(subs=steps, numticks=6))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(tick_text))


def tick_text(value: float, _: object = None) -> str:
    if value == 0 or 0.00099 < abs(value) < 1e4:
        return f"{value:g}"
    digits, exponent = f"{value:.1e}".split("e")
    return f"{digits.removesuffix('.0')}e{int(exponent)}"


def panels(titles: Sequence[str], x: str, y: str = "", rows: int = 0) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of panels, and those panels.

    Args:
        titles: One for each panel. Only the first `MAX_PANELS` get one.
        x: The label of the horizontal axes.
        y: The label of the vertical ones.
        rows: How many named rows a panel needs room for: see `Style.rows`.
    """
    shown = titles[:MAX_PANELS]
    columns = _columns(len(shown))
    lines = math.ceil(len(shown) / columns)
    width = max(LEAST_WIDTH, PANEL_WIDTH * columns + LEFT_MARGIN)
    characters = int(CHARACTERS_AN_INCH * (width - LEFT_MARGIN) / columns)
    wrapped = [textwrap.fill(title, characters) for title in shown]
    if rows:
        height = max(1.0, ROW_HEIGHT * rows)
    else:
        height = PANEL_HEIGHT if lines > 1 else SINGLE_PANEL_HEIGHT
    height += TEXT_HEIGHT * (TEXT_LINES + max(title.count("\n") for title in wrapped))
    figure = Figure(figsize=(width, lines * height + 2 * TEXT_HEIGHT), layout="constrained")
    grid = [figure.add_subplot(lines, columns, place + 1) for place in range(len(shown))]
    for place, (axes, title) in enumerate(zip(grid, wrapped, strict=True)):
        axes.set_title(title, y=1)  # a fixed height saves measuring every tick
        axes.set_xlabel(x if place >= len(shown) - columns else "")
        axes.set_ylabel(y if place % columns == 0 else "")
    if len(titles) > len(shown):
        figure.suptitle(f"The first {len(shown)} of {len(titles)}")
    return figure, grid


def _columns(count: int) -> int:
    """So that the last line is full, where it can be."""
    if count <= 3:
        return count
    if count == 4:
        return 2
    return 4 if count % 4 == 0 else 3
