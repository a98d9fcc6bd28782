"""Place a grid of panels, with room for the text around them.

Matplotlib's constrained layout measures every artist of every panel twice, which takes longer than
drawing them. Here only the widths of a few strings are measured, each once.
"""

from collections.abc import Sequence
from functools import cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import LayoutEngine
from matplotlib.textpath import text_to_path

# Sizes, in inches.
TEXT_HEIGHT = 0.15
LEGEND_LINE = 1.25 * TEXT_HEIGHT
TICK = 0.1  # with the gap before its label
EDGE = 0.05  # around the whole figure
OVERHANG = 0.15  # of the last tick's label, beyond its panel
NARROWEST = 2.5  # that a panel gets; the figure is widened for long names beside it
POINTS_AN_INCH = 72


@cache
def text_width(text: str, size: float) -> float:
    """In inches, at this size in points."""
    font = FontProperties(size=size)
    lines = text.split("\n")
    widths = [text_to_path.get_text_width_height_descent(x, font, False)[0] for x in lines]
    return max(widths) / POINTS_AN_INCH


class PanelLayout(LayoutEngine):
    """Panels of one size. It leaves room for titles, ticks, labels, and text beside a panel."""

    _adjust_compatible = False
    _colorbar_gridspec = False

    def __init__(self, panels: Sequence[Axes], columns: int) -> None:
        super().__init__()
        self.panels = panels
        self.columns = columns
        self.lines = -(-len(panels) // columns)
        self.legend_lines = 0

    def execute(self, fig: Figure) -> None:
        width, height = fig.get_size_inches()
        widest = width / self.columns  # that a panel can be
        lefts = [_left_room(axes, widest) for axes in self.panels]
        left_of = [max(lefts[column :: self.columns]) for column in range(self.columns)]
        right = max(OVERHANG, *(_text_beyond(axes, 1, widest) for axes in self.panels))
        above = max(_text_height(axes.get_title()) for axes in self.panels) + 2 * EDGE
        ticks = TICK + TEXT_HEIGHT
        label = max(_text_height(axes.get_xlabel()) for axes in self.panels)
        top = height - EDGE - _text_height(fig.get_suptitle())
        bottom = EDGE + LEGEND_LINE * self.legend_lines + label

        margins = EDGE + sum(left_of) + self.columns * right
        panel_width = max((width - margins) / self.columns, NARROWEST)
        width = margins + self.columns * panel_width
        fig.set_figwidth(width)
        line_height = (top - bottom) / self.lines
        panel_height = line_height - above - ticks
        for place, axes in enumerate(self.panels):
            line, column = divmod(place, self.columns)
            x = EDGE + sum(left_of[: column + 1]) + column * (panel_width + right)
            y = top - (line + 1) * line_height + ticks
            axes.set_position((x / width, y / height, panel_width / width, panel_height / height))
            # Fixed places save Matplotlib from measuring every tick again.
            axes.xaxis.set_label_coords(0.5, -ticks / panel_height)
            axes.yaxis.set_label_coords((TEXT_HEIGHT - left_of[column]) / panel_width, 0.5)


def _text_height(text: str) -> float:
    return TEXT_HEIGHT * len(text.splitlines())


def _left_room(axes: Axes, panel_width: float) -> float:
    axis = axes.yaxis
    places = axis.get_majorticklocs()
    low, high = sorted(axis.get_view_interval())
    names = axis.get_major_formatter().format_ticks(list(places))
    size = float(axis.label.get_fontsize())
    shown = [name for name, place in zip(names, places, strict=True) if low <= place <= high]
    ticks = max((TICK + text_width(name, size) for name in shown), default=0.0)
    label = TEXT_HEIGHT + EDGE if axes.get_ylabel() else 0.0
    return max(ticks, _text_beyond(axes, 0, panel_width)) + label


def _text_beyond(axes: Axes, side: int, panel_width: float) -> float:
    """How far the text that is placed left (0) or right (1) of a panel reaches."""
    by_share = (axes.transAxes, axes.get_yaxis_transform())
    reach = 0.0
    for text in axes.texts:
        x = text.get_position()[0]
        gap = x - 1 if side else -x
        if gap > 0 and any(text.get_transform() is each for each in by_share):
            own = text_width(text.get_text(), float(text.get_fontsize()))
            reach = max(reach, gap * panel_width + own + EDGE)
    return reach
