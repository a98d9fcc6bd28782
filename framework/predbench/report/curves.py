"""A paper's figure: a metric against a swept axis, at a journal's column width."""

import io
import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator

from ..contracts.axes import axis_text, case_title
from ..contracts.errors import InputError, suggestion
from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from ..contracts.style import SETTINGS, Style, tick_text
from ..ranking.cases import board, overall_order, reference_entry
from ..ranking.pairs import t_quantile
from ..ranking.summaries import Entry, summarise
from .choosing import warn_if_out_of_date

WIDTH = 3.4  # inches: one column of a two-column journal
FONT_SIZE = 7  # points: the smallest that journals take
PRINT: dict[Any, Any] = SETTINGS | {
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "savefig.dpi": 300,
}
CHARACTERS_AN_INCH = 16
MAX_PANELS = 24
MAX_TICKS = 6  # an axis with more values gets round ones
LOG_RATIO = 15  # an axis whose values span more than this is logarithmic
# With the markers, these tell the lines apart in grey.
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2.5, 2.5)))

MOST_COLUMNS = 3
TICK_ROOM = 0.2  # inches of a column that a title cannot use
AXIS_ROOM = 0.4  # and that its first and last tick cannot
LEGEND_HANDLE = 0.55  # inches
BELOW_PANELS = 0.3  # inches, for the last ticks and label


class Point(NamedTuple):
    x: Any  # None: the line is level, as its method lacks the option that is swept
    value: float
    low: float
    high: float
    at_ends: float = 0.0  # the share of values that the point leaves out


Panel = dict[str, list[Point]]  # each line's points, by its name


class PrintFigure(Figure):
    """Keeps its look, whatever Matplotlib's settings are when it is saved or shown."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with rc_context(PRINT):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=160)
        return image.getvalue()


def curves(scenario: ScenarioResult, x: str, metric: MetricInfo, asked: Sequence[str]) -> Figure:
    """Bands are pointwise 95% intervals of the mean or, for a metric with ends, the quartiles."""
    warn_if_out_of_date([scenario])
    labels = _chosen(scenario, x, metric, asked)
    if any(x in case.axes for case in scenario.cases):
        panels = _along_the_grid(scenario, x, metric, labels)
    elif any(x in scenario.options(label) for label in labels):
        panels = _along_an_option(scenario, x, metric, labels)
    else:
        known = {key for case in scenario.cases for key in case.axes}
        known.update(key for label in labels for key in scenario.options(label))
        raise InputError(f"{scenario.name} does not sweep '{x}'; {suggestion(x, known)}")
    if len(panels) > MAX_PANELS:
        raise InputError(f"the other axes make {len(panels)} panels; the limit is {MAX_PANELS}")
    with rc_context(PRINT):
        return _draw(panels, x, metric, scenario)


def _chosen(
    scenario: ScenarioResult, x: str, metric: MetricInfo, asked: Sequence[str]
) -> list[str]:
    """Best first, or in the order asked. A method's name stands for all its labels.

    But a name that is a label too is only that, unless the others are what sweeps `x`.
    """
    if not asked:
        return overall_order([board(scenario, case, metric) for case in scenario.cases])
    labels = []
    for name in asked:
        named = [label for label, each in scenario.entrants.items() if each.name == name]
        if name not in scenario.entrants and not named:
            hint = suggestion(name, scenario.entrants)
            raise InputError(f"{scenario.name} has no method '{name}'; {hint}")
        if name in scenario.entrants:
            named = [name, *(label for label in named if x in scenario.options(label))]
        labels += named
    return list(dict.fromkeys(labels))


def _points(
    scenario: ScenarioResult, case: CaseResult, metric: MetricInfo, labels: list[str]
) -> dict[str, Point]:
    entries = summarise(case, metric, [label for label in labels if label not in case.left_off])
    entries += filter(None, [reference_entry(scenario, case, metric)])
    return {each.method: _point(each, metric, scenario.exact) for each in entries}


def _point(entry: Entry, metric: MetricInfo, exact: bool) -> Point:
    """A mean over only the easy replications is no result, so it leaves a gap."""
    if entry.failed or entry.skipped or entry.undefined:
        return Point(None, math.nan, math.nan, math.nan)
    if metric.ends:
        at_low, at_high, q25, median, q75 = entry.spread
        return Point(None, median, q25, q75, at_low + at_high)
    half = 0.0 if exact else entry.se * float(t_quantile(entry.replications - 1, 1))
    return Point(None, entry.mean, entry.mean - half, entry.mean + half)


def _along_the_grid(
    scenario: ScenarioResult, x: str, metric: MetricInfo, labels: list[str]
) -> dict[str, Panel]:
    panels: dict[str, Panel] = {}
    for title, cases in scenario.series(x):
        panel = panels[title] = {label: [] for label in labels}
        for case in (each for each in cases if x in each.axes):
            for label, point in _points(scenario, case, metric, labels).items():
                panel.setdefault(label, []).append(point._replace(x=case.axes[x]))
    return panels


def _along_an_option(
    scenario: ScenarioResult, x: str, metric: MetricInfo, labels: list[str]
) -> dict[str, Panel]:
    panels: dict[str, Panel] = {}
    for case in scenario.cases:
        panel = panels[case.title] = {}
        for label, point in _points(scenario, case, metric, labels).items():
            if label in scenario.entrants and x in scenario.options(label):
                point = point._replace(x=scenario.options(label)[x])
                label = _line_name(scenario, label, x)
            panel.setdefault(label, []).append(point)
    return panels


def _line_name(scenario: ScenarioResult, label: str, x: str) -> str:
    """It is shared by the labels that differ only in the option `x`, and by no level line."""
    method = scenario.entrants[label]
    others = {key: value for key, value in method.options.items() if key != x}
    name = f"{method.name}({case_title(others)})" if others else method.name
    name += method.merge_mark
    is_taken = name in scenario.entrants and x not in scenario.options(name)
    return f"{name} by {x}" if is_taken else name


class _Axis:
    """Where each swept value goes. Values other than numbers stand evenly, in their order."""

    def __init__(self, values: list[Any]) -> None:
        self.is_numeric = all(type(each) in (int, float) and math.isfinite(each) for each in values)
        self.texts = list(dict.fromkeys(axis_text(each) for each in values))
        self.places = sorted(set(values)) if self.is_numeric else list(range(len(self.texts)))

    def place(self, value: Any) -> float:
        return value if self.is_numeric else self.texts.index(axis_text(value))

    def label(self, axes: Axes, inches: float) -> None:
        """For a panel in a column of this width."""
        if not self.is_numeric:
            axes.set_xticks(self.places, [textwrap.fill(text, 12) for text in self.texts])
            axes.margins(x=0.15)
            return
        positive = [each for each in self.places if each > 0]
        if self.places[0] >= 0 and positive and positive[-1] > LOG_RATIO * positive[0]:
            if self.places[0]:
                Style.log(axes, "x")
            else:  # with 0 a step before the least of the others
                axes.set_xscale("symlog", linthresh=positive[0])
                axes.xaxis.set_major_formatter(FuncFormatter(tick_text))
                axes.xaxis.set_minor_locator(NullLocator())
        if len(self.places) <= MAX_TICKS:
            axes.set_xticks(self.places, self._legible(axes, inches))
            axes.xaxis.set_minor_locator(NullLocator())

    def _legible(self, axes: Axes, inches: float) -> list[str]:
        """A text for each tick. One that would run into the last is left empty."""
        scaled = axes.xaxis.get_transform().transform(np.array(self.places, float))
        middles = (inches - AXIS_ROOM) * (scaled - scaled[0]) / (np.ptp(scaled) or 1)
        texts = []
        taken = -math.inf
        for value, middle in zip(self.places, middles, strict=True):
            text = tick_text(value)
            half = (len(text) + 1) / CHARACTERS_AN_INCH / 2
            fits = middle - half >= taken
            texts.append(text if fits else "")
            if fits:
                taken = middle + half
        return texts


def _draw(panels: dict[str, Panel], x: str, metric: MetricInfo, scenario: ScenarioResult) -> Figure:
    names = list(dict.fromkeys(name for each in panels.values() for name in each if each[name]))
    looks = _looks(names, scenario)
    points = [point for panel in panels.values() for line in panel.values() for point in line]
    axis = _Axis([each.x for each in points if each.x is not None])
    columns = _columns(list(panels))
    is_log = any(_is_wide(x, metric) for x in panels.values()) and min(_values(points)) > 0
    rows = math.ceil(len(panels) / columns)
    texts = [_legend_text(name, panels) for name in names]
    longest = max((len(line) for text in texts for line in text.splitlines()), default=1)
    legend_columns = max(1, int(WIDTH / (LEGEND_HANDLE + longest / CHARACTERS_AN_INCH)))
    legend_lines = sum(len(text.splitlines()) for text in texts)
    height = 2.3 if len(panels) == 1 else 0.35 + 1.45 * rows
    legend_height = 0.15 * math.ceil(legend_lines / legend_columns)
    height += legend_height

    figure = PrintFigure(figsize=(WIDTH, height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False).ravel()
    for place, (axes, (title, panel)) in enumerate(zip(grid, panels.items(), strict=False)):
        for name, line in panel.items():
            _draw_line(axes, line, axis, looks.get(name, {}))
        if metric.target is not None:
            axes.axhline(metric.target, **Style.guide(1))
        _scale(axes, panel, is_log)
        axis.label(axes, WIDTH / columns)
        axes.set_title(_wrapped(title, WIDTH / columns))
        axes.set_xlabel(x if place >= len(panels) - columns else "")
    for unused in grid[len(panels) :]:
        unused.remove()
    middle = (1 + (legend_height + BELOW_PANELS) / height) / 2
    figure.supylabel(_value_label(metric, points), y=middle, fontsize=FONT_SIZE)
    handles = [Line2D([], [], **looks[name]) for name in names]
    figure.legend(handles, texts, loc="outside lower center", ncols=legend_columns, handlelength=3)
    return figure


def _legend_text(name: str, panels: dict[str, Panel]) -> str:
    points = [point for panel in panels.values() for point in panel.get(name, ())]
    remarks = []
    if at_ends := max((each.at_ends for each in points), default=0):
        remarks.append(f"up to {math.ceil(round(100 * at_ends, 6))}% at the ends")
    if not all(math.isfinite(each.value) for each in points):
        remarks.append("gaps")
    text = f"{name} ({'; '.join(remarks)})" if remarks else name
    room = int(CHARACTERS_AN_INCH * (WIDTH - LEGEND_HANDLE))
    return textwrap.indent(textwrap.fill(text, room), " ")  # "_x" would be hidden


def _value_label(metric: MetricInfo, points: list[Point]) -> str:
    if not metric.ends:
        return metric.name
    if not any(each.at_ends for each in points):
        return f"median {metric.name}"
    low, high = (f"{each:g}".replace("inf", "∞") for each in metric.ends)
    return f"median {metric.name}, without {low} and {high}"


def _looks(names: list[str], scenario: ScenarioResult) -> dict[str, dict[str, Any]]:
    """A method has one look in all of a scenario's figures, whoever else is shown."""
    style = Style([*scenario.methods, *names])
    looks = {}
    for name in names:
        dashes = DASHES[style.places[name] % len(DASHES)]
        own = {"linestyle": dashes, "linewidth": 1, "markersize": 3.5}
        looks[name] = Style.guide() if name == scenario.reference else style.point(name) | own
    return looks


def _draw_line(axes: Axes, line: list[Point], axis: _Axis, look: dict[str, Any]) -> None:
    if line and line[0].x is None:  # level, across the whole panel
        places = np.array([axis.places[0], axis.places[-1]])
        line = line * 2
    else:
        line = sorted(line, key=lambda each: axis.place(each.x))
        places = np.array([axis.place(each.x) for each in line])
    if line:
        numbers = np.array([(each.value, each.low, each.high) for each in line])
        value, low, high = np.where(np.isfinite(numbers), numbers, np.nan).T
        axes.fill_between(places, low, high, color=look["color"], alpha=0.18, linewidth=0)
        has_band = np.pad(np.isfinite(value), 1)
        alone = ~has_band[:-2] & ~has_band[2:]  # where a band has no width
        axes.vlines(places[alone], low[alone], high[alone], color=look["color"], linewidth=0.6)
        axes.plot(places, value, **look)


def _columns(titles: list[str]) -> int:
    """Where two axes are left, each line of panels has one value of the first, if they fit."""
    lines = {title.rpartition(", ")[0] for title in titles}
    if len(lines) > 1 and len(titles) == MOST_COLUMNS * len(lines):
        return MOST_COLUMNS
    return 1 if len(titles) in (1, 3) else 2


def _wrapped(title: str, inches: float) -> str:
    """A line for each axis, and then a line for its value, as far as is needed."""
    room = CHARACTERS_AN_INCH * (inches - TICK_ROOM)
    if len(title) <= room:
        return title
    lines = re.split(r", (?=[\w.]+ = )", title)
    if max(map(len, lines)) > room:  # the key's last part says enough
        lines = [re.sub(r"^[\w.]+\.(?=\w+ = )", "", line) for line in lines]
    return "\n".join(textwrap.fill(line, int(room), break_long_words=False) for line in lines)


def _values(points: Iterable[Point]) -> list[float]:
    return [each.value for each in points if math.isfinite(each.value)]


def _is_wide(panel: Panel, metric: MetricInfo) -> bool:
    values = _values(chain(*panel.values()))
    return bool(values) and metric.target is None and 0 < LOG_RATIO * min(values) < max(values)


def _scale(axes: Axes, panel: Panel, is_log: bool) -> None:
    """All the panels of a figure have one kind of axis."""
    if is_log and (values := _values(chain(*panel.values()))):
        ends = [end for point in chain(*panel.values()) for end in (point.low, point.high)]
        values += [end for end in ends if 0 < end < math.inf]  # a band may reach below 0
        axes.set_ylim(min(values) / 1.5, max(values) * 1.5)
        Style.log(axes, "y")
    else:
        axes.locator_params(axis="y", nbins=4)
