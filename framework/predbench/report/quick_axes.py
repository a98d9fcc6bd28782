"""Draw a panel's axis with one tick that is moved along it.

Matplotlib makes three lines and two texts for every tick, and measures each label before it draws
it. That takes a sixth of a figure's time. The picture is the same either way.
"""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase

SLACK = 1e-10  # of an axis's length, by which a tick at its end may lie outside it


class _QuickAxis(Artist):
    def __init__(self, axis: Axis, places: list[float], names: list[str]) -> None:
        super().__init__()
        self.axis = axis
        self.places = places
        self.names = names
        self.set_zorder(axis.get_zorder())

    def draw(self, renderer: RendererBase) -> None:
        (tick,) = self.axis.majorTicks
        for place, name in zip(self.places, self.names, strict=True):
            tick.update_position(place)
            tick.label1.set_text(name)
            tick.label1.draw(renderer)
        if self.places:
            edge = [0] * len(self.places)
            is_level = self.axis is self.axis.axes.xaxis
            tick.tick1line.set_data((self.places, edge) if is_level else (edge, self.places))
            tick.tick1line.draw(renderer)
        self.axis.label.draw(renderer)


def quicken(axes: Axes) -> None:
    """For a panel that is laid out, with its labels in fixed places, and only to be saved."""
    if axes.get_facecolor() == axes.figure.get_facecolor():
        axes.patch.set_visible(False)
    for axis in (axes.xaxis, axes.yaxis):
        places = np.asarray(axis.get_majorticklocs())
        formatter = axis.get_major_formatter()
        names = np.array(formatter.format_ticks(list(places)), object)
        if axes.axison and _is_plain(axis) and not formatter.get_offset():
            scale = axis.get_transform()
            low, high = np.sort(scale.transform(np.array(axis.get_view_interval())))
            shares = (scale.transform(places) - low) / (high - low)
            shown = (shares >= -SLACK) & (shares <= 1 + SLACK)
            axis.set_visible(False)
            axes.add_artist(_QuickAxis(axis, places[shown].tolist(), names[shown].tolist()))


def _is_plain(axis: Axis) -> bool:
    """Whether its ticks are all alike, on the usual side, and without a grid or minor ones."""
    first, *others = axis.majorTicks
    extras = first.gridline, first.tick2line, first.label2
    if others or any(each.get_visible() for each in extras):
        return False
    return axis.get_visible() and not len(axis.get_minorticklocs())
