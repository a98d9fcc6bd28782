"""What all figures share: each method's look, and a grid of panels."""

import math
import os
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import IdentityTransform

from .errors import InputError
from .layout import LEGEND_LINE, TEXT_HEIGHT, PanelLayout
from .logs import log

ENDINGS = ("pdf", "svg", "svgz", "eps", "ps", "png", "jpg", "jpeg", "tif", "tiff", "webp")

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
TICK_GAPS = 4  # the most on an axis; ticks take more time than anything else in a figure
DASHED_FROM = 7  # the safe palette's length: after each so many methods the dashes change
LOG_STEPS = ((150, (1,)), (15, (1, 3)), (0, (1, 2, 5)))  # a decade's ticks, by an axis's ratio
# Sizes, in inches.
LEAST_WIDTH = 6.0
PANEL_WIDTH = 2.9
LEFT_MARGIN = 1.2  # for the names of rows
PANEL_HEIGHT = 2.0
SINGLE_PANEL_HEIGHT = 2.7
ROW_HEIGHT = 0.16
TEXT_LINES = 3  # around a panel: its title, its ticks and its label
CHARACTERS_AN_INCH = 14
NAME_GAP = 0.02  # between a row's name and its panel, as a share of the panel
MARKER_SIZE = 4.5  # points
SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "lines.markersize": MARKER_SIZE,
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

    @staticmethod
    def save(figure: Figure, path: str | os.PathLike[str], **options: Any) -> None:
        """Write a figure that a user has asked for, and say so. Raises `InputError`.

        Args:
            figure: What to write.
            path: Its ending names the format. Without one, it gets `.png`.
            **options: For Matplotlib's `savefig`.
        """
        ending = os.path.splitext(path)[1]
        name = os.fspath(path) if ending else f"{os.fspath(path)}.png"
        if ending and ending[1:].lower() not in ENDINGS:
            raise InputError(f"{name}: give the name an ending such as .pdf, .svg or .png")
        try:
            figure.savefig(name, **options)
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from None
        log.info("wrote %s", name)

    def colour(self, label: str) -> str:
        """That of the method with this `label`."""
        return COLOURS[self.places[label] % len(COLOURS)]

    def point(self, label: str) -> dict[str, Any]:
        """Keyword arguments for `plot` or `errorbar`, to mark the method with this `label`."""
        marker = MARKERS[self.places[label] % len(MARKERS)]
        return {"color": self.colour(label), "marker": marker, "linestyle": "none"}

    def line(self, label: str) -> dict[str, Any]:
        """Keyword arguments for `plot`, for the line of the method with this `label`."""
        return {
            "color": self.colour(label),
            "linestyle": DASHES[self.places[label] // DASHED_FROM % len(DASHES)],
        }

    def marks(
        self,
        axes: Axes,
        points: Sequence[tuple[str, float, float]],
        size: float = MARKER_SIZE,
        **look: Any,
    ) -> None:
        """Draw methods' markers, all as one artist, which is far quicker than one for each.

        Args:
            axes: The panel.
            points: A method, x and y for each marker.
            size: In points.
            **look: For `PathCollection`, such as `facecolors`.
        """
        if not points:
            return
        colours = [self.colour(label) for label, _, _ in points]
        shapes = [_shape(self.point(label)["marker"]) for label, _, _ in points]
        places = [(x, y) for _, x, y in points]
        look = {"facecolors": colours, "edgecolors": colours, "linewidths": 1, "zorder": 3} | look
        markers = PathCollection(
            shapes, [size**2], offsets=places, offset_transform=axes.transData, **look
        )
        markers.set_transform(IdentityTransform())
        axes.add_collection(markers, autolim=False)
        axes.update_datalim(places)
        axes.autoscale()

    def bars(
        self, axes: Axes, spans: Sequence[tuple[str, float, float, float]], **look: Any
    ) -> None:
        """Draw level lines in methods' colours, all as one artist.

        Args:
            axes: The panel.
            spans: A method, the two ends in x, and y for each line.
            **look: For `LineCollection`, such as `linewidths`. With a `transform`, the axes' limits
                take no notice of the lines.
        """
        if not spans:
            return
        lines = [[(low, y), (high, y)] for _, low, high, y in spans]
        colours = [self.colour(each[0]) for each in spans]
        axes.add_collection(LineCollection(lines, colors=colours, **look), autolim=False)
        if "transform" not in look:
            axes.update_datalim([end for line in lines for end in line])
            axes.autoscale()

    @staticmethod
    def guide(kind: int = 0) -> dict[str, Any]:
        """The look of a line that is no method."""
        return {"color": "0.35", "linewidth": 0.9, "linestyle": ("--", ":")[kind], "zorder": 1}

    def legend(
        self, figure: Figure, labels: Sequence[str], guides: Sequence[str] = (), **look: Any
    ) -> None:
        """A legend below the panels.

        Args:
            figure: From `panels`.
            labels: Of the methods.
            guides: The names of lines with the looks `guide(0)` and `guide(1)`.
            **look: Changes to each method's entry, such as `marker="none"`.
        """
        handles = [Line2D([], [], **self.point(each) | self.line(each) | look) for each in labels]
        handles += [Line2D([], [], **self.guide(kind)) for kind in range(len(guides))]
        texts = [f" {each}" for each in (*labels, *guides)]  # a leading underscore would hide one
        entry_width = 0.65 + 0.062 * max(map(len, texts))  # inches: its handle, and its letters
        columns = max(1, int(figure.get_figwidth() / entry_width))
        lines = math.ceil(len(texts) / columns)
        figure.set_figheight(figure.get_figheight() + LEGEND_LINE * lines)
        if isinstance(layout := figure.get_layout_engine(), PanelLayout):
            layout.legend_lines = lines
        figure.legend(handles, texts, loc="outside lower center", ncols=columns, handlelength=2.6)

    @staticmethod
    def rows(axes: Axes, labels: Sequence[str]) -> None:
        """Name the methods down the side of a panel that has one row for each."""
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.set_yticks([])
        across = axes.get_yaxis_transform()
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            for row, label in enumerate(labels):  # plain text costs a fifth of a tick
                axes.text(-NAME_GAP, row, label, transform=across, ha="right", va="center_baseline")
        stripes = [
            [(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)]
            for y in range(0, len(labels), 2)
        ]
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


@cache
def _shape(marker: str) -> Path:
    style = MarkerStyle(marker)
    return style.get_path().transformed(style.get_transform())


def tick_text(value: float, _: object = None) -> str:
    if value == 0 or 0.00099 < abs(value) < 1e4:
        return f"{value:g}"
    digits, exponent = f"{value:.5e}".split("e")
    return f"{float(digits):g}e{int(exponent)}"


def panels(titles: Sequence[str], x: str, y: str = "", rows: int = 0) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of panels, and those panels.

    To add further axes, such as a colour bar, first call `figure.set_layout_engine("constrained")`.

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
    figure = Figure(figsize=(width, lines * height + 2 * TEXT_HEIGHT))
    grid = [figure.add_subplot(lines, columns, place + 1) for place in range(len(shown))]
    figure.set_layout_engine(PanelLayout(grid, columns))
    for place, (axes, title) in enumerate(zip(grid, wrapped, strict=True)):
        axes.set_title(title, y=1)  # a fixed height saves measuring every tick
        axes.locator_params(nbins=TICK_GAPS)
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
