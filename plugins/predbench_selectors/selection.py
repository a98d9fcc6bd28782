"""Choose α for a user's own data."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Literal, overload

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
lazy import pandas as pd
lazy from scipy.stats.distributions import rv_frozen

import predbench
from predbench import InputError

from . import calling
from .models.scores import Prediction
from .posterior import Posterior
from .problem import SEPARATED, ModelChoice, Problem, Seed, model_hint, read_data, working_model

FOR_INTERVALS = "sandwich"
MOST_INFLATION = 1.2  # of the predictive means of counts, beyond which users are told
ONLY_THE_PRIOR = "alpha is 0, so the posterior is the prior: no effect is estimated from the data."
INFLATED = (
    "With {}, the predictive law of the counts has a long tail, and its mean is well above theirs."
    " To predict means, use sandwich."
)


class Selection(Posterior):
    """A selector's α, with the posterior at it in the data's own units.

    Attributes:
        method: The selector's label.
        alpha: Its choice.
        max_alpha: The largest α that it was allowed.
    """

    def __init__(self, problem: Problem, method: predbench.Method, seed: Seed) -> None:
        output = problem.output(method, seed)
        alpha = calling.valid_alpha(calling.chosen(output, problem.fits))
        problem = calling.fitted_on(problem, method, alpha)
        problem.keep_fit_from_search(alpha)
        super().__init__(problem, alpha, calling.is_mean_field(method))
        self.method = method.label
        self.max_alpha: float = getattr(output, "max_alpha", math.inf)
        self._problem = problem

    def __repr__(self) -> str:
        return f"Selection(method={self.method!r}, alpha={self.alpha:.6g})"

    @property
    def model(self) -> str:
        """The model and the prior that were used, in words."""
        return self.scaling.describe()

    @property
    def notes(self) -> list[str]:
        """Sentences on what the data cannot tell, such as that it is separated."""
        return self._problem.notes() + [ONLY_THE_PRIOR] * (self.alpha == 0)

    @property
    def names(self) -> list[str]:
        """Of the coefficients. An intercept that was added comes first."""
        return self._problem.names

    def note_on_means(self) -> str:
        """A sentence, if α is so small that the predictive law of counts has a misleading mean."""
        if self.scaling.model.name != "poisson" or self.method == FOR_INTERVALS:
            return ""
        X, y, offset = self._problem.fits.rows
        means, _ = self._problem.fits.predictive(self.scaled, X, offset).response_moments()
        return INFLATED.format(self.method) if means.mean() > MOST_INFLATION * y.mean() else ""

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """Each coefficient's posterior mean and sd, and the ends of its credible interval.

        Args:
            level: The intervals' posterior probability.
        """
        low, high = self.interval(level).T
        columns = {"mean": self.mean, "sd": self.sd, "low": low, "high": high}
        return pd.DataFrame(columns, self.names)

    @overload
    def predict(self, X: object, return_std: Literal[False] = False) -> ndarray: ...

    @overload
    def predict(self, X: object, return_std: bool) -> ndarray | tuple[ndarray, ndarray]: ...

    def predict(self, X: object, return_std: bool = False) -> ndarray | tuple[ndarray, ndarray]:
        """The predictive mean of each new response. For `quantile` and other losses, of x'β.

        Args:
            X: New rows, in the form that the data had.
            return_std: Whether to return the predictive sd too, noise included.
        """
        prediction, origin = self._prediction(X)
        mean, variance = prediction.response_moments()
        unit = self.scaling.noise_sd
        if return_std:
            return origin + unit * mean, unit * np.sqrt(variance)
        return origin + unit * mean

    def predictive(self, X: object) -> rv_frozen:
        """The predictive law of each new response, as a frozen law of `scipy.stats`.

        Args:
            X: New rows, in the form that the data had.
        """
        prediction, origin = self._prediction(X)
        return prediction.response_law(origin, self.scaling.noise_sd)

    def _prediction(self, X: object) -> tuple[Prediction, ndarray | float]:
        design, offset = self._problem.new_rows(X)
        scaled_offset = self.scaling.offset(offset, len(design))
        prediction = self._problem.fits.predictive(self.scaled, design, scaled_offset)
        return prediction, self.scaling.origin(offset)


def select(
    X: object,
    y: object = None,
    method: str | predbench.Method = FOR_INTERVALS,
    *,
    model: ModelChoice = None,
    formula: str | None = None,
    noise_variance: float | None = None,
    prior_variance: float | None = None,
    seed: Seed = 0,
    shuffle: bool | None = None,
    **options: object,
) -> Selection:
    """Choose α, and give the posterior at it.

    Args:
        X: An array of covariates with a row for each observation, or a data frame.
        y: The responses, or the name of their column. Leave it out with a `formula`.
        method: A selector, or its name. The default gives intervals that cover; for prediction,
            take `bcv`.
        model: A model, its name, or a dict of its `kind` and its keys. By default,
            `known-variance`.
        formula: As in R, such as "log(y) ~ x + z".
        noise_variance: Of the Gaussian models. By default it is estimated from the residuals.
        prior_variance: Of every coefficient, on the columns exactly as they are. By default the
            prior is scaled to the data, and has an intercept.
        seed: For selectors that use random numbers.
        shuffle: For selectors that depend on the order of the rows. By default they shuffle.
        **options: The model's keys, such as the `level` of `quantile`; and the selector's options.
    """
    model, options = _share_out(model, options)
    found = _method(method, shuffle, options)
    chosen = Selection(_problem(X, y, model, formula, noise_variance, prior_variance), found, seed)
    if chosen.alpha == 0:
        _say_once(ONLY_THE_PRIOR)
    if note := chosen.note_on_means():
        _say_once(note)
    return chosen


def criterion(
    X: object,
    y: object,
    alphas: ArrayLike,
    method: str | predbench.Method = "bcv",
    *,
    model: ModelChoice = None,
    formula: str | None = None,
    noise_variance: float | None = None,
    prior_variance: float | None = None,
    seed: Seed = 0,
    shuffle: bool | None = None,
    **options: object,
) -> ndarray:
    """The loss that a selector minimises, in the scaled problem.

    Args:
        X: As for `select`, like `y`, `method`, `model`, `formula`, `noise_variance`,
            `prior_variance`, `seed`, `shuffle` and the selector's options.
        alphas: Where to evaluate it, each in [0, ∞]. The result has the same shape.
    """
    model, options = _share_out(model, options)
    found = _method(method, shuffle, options)
    points = np.asarray(alphas, float)
    if not (points >= 0).all():
        raise InputError("alphas: should all be in [0, inf]")
    problem = _problem(X, y, model, formula, noise_variance, prior_variance)
    loss = calling.as_loss(problem.output(found, seed))
    if loss is None:
        raise InputError(f"'{found.label}' gives alpha directly, and minimises no loss")
    return loss(points.ravel()).reshape(points.shape)[()]


def _share_out(
    model: ModelChoice, options: dict[str, object]
) -> tuple[ModelChoice, dict[str, object]]:
    """As on the command line, a key goes to the model, unless that lacks it or has its value."""
    if model is None or not options:
        return model, options
    table = dict(model) if isinstance(model, Mapping) else {"kind": model}
    keys = predbench.model_keys("selector", table.get("kind", ""))
    own = {key: value for key, value in options.items() if key in keys and key not in table}
    return table | own, {key: value for key, value in options.items() if key not in own}


def _problem(
    X: object,
    y: object,
    model: ModelChoice,
    formula: str | None,
    noise_variance: float | None,
    prior_variance: float | None,
) -> Problem:
    built = working_model(model)
    data = read_data(X, y, formula, intercept=prior_variance is None)
    if model is None and (hint := model_hint(data.y, 'model="{}"')):
        _say_once(hint)
    problem = Problem(data, built, noise_variance, prior_variance)
    if not problem.fits.has_minimiser:
        _say_once(SEPARATED.format(problem.fits.max_alpha))
    return problem


@cache
def _say_once(note: str) -> None:
    predbench.log.warning("note: %s", note)


def _method(
    method: str | predbench.Method, shuffle: bool | None, options: dict[str, object]
) -> predbench.Method:
    found = predbench.find_method("selector", method)
    if shuffle is not None and any(each.name == "shuffle" for each in found.parameters):
        options = {"shuffle": shuffle, **options}
    if options or any(each.default is each.empty for each in found.parameters):
        return found.using(**options)
    return found
