"""The figure of `predbench select --plot`."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

import predbench
from predbench import Style, panels

from .calling import as_loss
from .problem import Problem
from .search import Loss
from .selection import Selection

BEYOND = 30  # the factor by which the α shown reach past the spectrum and the choices
POINTS = 200
COSTLY_POINTS = 40
MOST_DECADES = 7


def save_losses(
    problem: Problem, selections: Mapping[predbench.Method, Selection], seed: int, path: Path
) -> None:
    """A panel for each selector that minimises a loss, with its choice marked."""
    losses = {method: as_loss(problem.output(method, seed)) for method in selections}
    shown = [(selections[method], loss) for method, loss in losses.items() if loss]
    if not shown:
        raise predbench.InputError("--plot: none of these selectors minimises a loss")
    style = Style(method.label for method in selections)
    marks = [each.alpha for each in selections.values() if 0 < each.alpha < math.inf]
    marks += problem.fits.span
    with Style.settings():
        titles = [f"{chosen.method}: α = {chosen.alpha:.3g}" for chosen, _ in shown]
        figure, grid = panels(titles, "α", "loss above its minimum")
        for axes, (chosen, loss) in zip(grid, shown, strict=False):
            high = min(max(marks) * BEYOND, loss.max_alpha)
            low = min(*marks, high) / BEYOND
            _draw(axes, loss, chosen.alpha, (low, high), style.colour(chosen.method))
            style.log(axes, "x")
        Style.save(figure, path, dpi=130)


def _draw(axes: Axes, loss: Loss, alpha: float, ends: tuple[float, float], colour: str) -> None:
    alphas = np.geomspace(*ends, COSTLY_POINTS if loss.costly else POINTS)
    excess = np.maximum(loss.varying(alphas) - loss.varying(np.array([alpha])), 0)
    axes.plot(alphas, excess, color=colour)
    marker = {0: "<", math.inf: ">"}.get(alpha, "o")
    axes.plot(np.clip(alpha, *ends), 0, marker, color=colour, clip_on=False)
    highest = excess[np.isfinite(excess)].max(initial=0)
    small = np.quantile(np.minimum(excess, highest), 0.25)
    if small > 0:  # a loss is flat near its minimum, and steep far from it
        unit = 10.0 ** math.floor(math.log10(small))
        axes.set_yscale("asinh", linear_width=unit)
        decades = [unit * 10.0**k for k in range(MOST_DECADES)]
        ticks = [0, *(each for each in decades if each <= highest)]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
    axes.set_ylim(0, 1.2 * highest or 1)
