"""The figure of `predbench predict`: the fitted prior, and how far it moves each value."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy import ndarray

from predbench import Style

from .prediction.predictive import Predictive
from .priors.prior import Prior

BINS = 80
CURVE_POINTS = 1200
BLUR = 1 / 400  # of the plotted range: an atom is drawn as a peak of this standard deviation
MAX_MARKERS = 5000  # a longer vector is thinned evenly, in the order of its values
FILLED = 0.75  # of the prior's panel, which leaves room for the legend above
DATA_COLOUR = "0.8"
FIT_COLOUR = "#0072B2"


def save_shrinkage(path: str, law: Predictive, x: ndarray, se: ndarray, name: str) -> None:
    with Style.settings():
        figure = Figure(figsize=(8, 3.4), layout="constrained")
        left, right = figure.subplots(1, 2)
        _draw_prior(left, law.prior, x, float(np.median(se)))
        _draw_shrinkage(right, x, law.mean)
        left.set_xlabel(name)
        right.set_xlabel(name)
        Style.save(figure, path, dpi=150)


def _draw_prior(axes: Axes, prior: Prior | None, x: ndarray, typical_se: float) -> None:
    low = min(x.min(), 0) - typical_se
    high = max(x.max(), 0) + typical_se
    heights, edges = np.histogram(x, BINS, (low, high), density=True)
    axes.stairs(heights, edges, fill=True, color=DATA_COLOUR, label="the values")
    axes.set(ylabel="density", yscale="log", title="The method has no prior")
    top = heights.max()
    if prior:
        theta = np.linspace(low, high, CURVE_POINTS)
        density = np.exp(prior.log_slabs(theta, (BLUR * (high - low)) ** 2))
        axes.plot(theta, density, color=FIT_COLOUR, label="the prior, apart from 0")
        if prior.mass_at_zero:
            label = f"mass {prior.mass_at_zero:.3g} at 0"
            axes.axvline(0, ymax=FILLED, color=FIT_COLOUR, linestyle="--", label=label)
        axes.set_title("The fitted prior")
        top = max(top, density.max())
    bottom = heights[heights > 0].min() / 10
    axes.set_ylim(bottom, bottom * (top / bottom) ** (1 / FILLED))
    Style.log(axes, "y")
    axes.legend(loc="upper left")


def _draw_shrinkage(axes: Axes, x: ndarray, means: ndarray) -> None:
    ranks = np.linspace(0, len(x) - 1, min(len(x), MAX_MARKERS)).round().astype(int)
    shown = np.argsort(x)[ranks]
    ends = [x.min(), x.max()]
    axes.plot(ends, ends, **Style.guide(), label="no shrinkage")
    axes.axhline(0, color=DATA_COLOUR, linewidth=0.8, zorder=0)
    axes.plot(x[shown], means[shown], ".", color=FIT_COLOUR, markersize=3)
    axes.set(ylabel="shrunken mean", title="Shrinkage")
    axes.legend(loc="upper left")
