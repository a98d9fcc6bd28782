"""Any selector as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "scikit-learn estimators need the `sklearn` extra: pip install '.[sklearn]'"
    ) from error

import predbench

from .models.gaussian.common import ExactFit
from .problem import ModelChoice, Seed
from .selection import Selection, select

NEGLIGIBLE = 1e-16  # the noise variance of an exact fit, as a share of the response's
SET_BY_PARAMETERS = {"method", "model", "noise_variance", "prior_variance", "seed"}


class TemperedRegressor(RegressorMixin, BaseEstimator):
    """Bayesian regression whose tempering is chosen from the data.

    Fitting sets `alpha_`, `coef_`, `intercept_`, `noise_variance_` and `selection_`.

    Args:
        method: A selector, or its name.
        model: As for `select`.
        noise_variance: As for `select`, except that an exact fit gets a negligible one.
        prior_variance: As for `select`.
        options: The selector's own.
        random_state: For selectors that use random numbers.
    """

    def __init__(
        self,
        method: str | predbench.Method = "bcv",
        *,
        model: ModelChoice = "known-variance",
        noise_variance: float | None = None,
        prior_variance: float | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Seed | np.random.RandomState = 0,
    ) -> None:
        self.method = method
        self.model = model
        self.noise_variance = noise_variance
        self.prior_variance = prior_variance
        self.options = options
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose α, and find the posterior.

        Args:
            X: The covariates, with a row for each observation.
            y: The responses.
        """
        covariates, responses = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        try:
            chosen = _select(self, covariates, responses, self.noise_variance)
        except ExactFit:
            chosen = _select(self, covariates, responses, NEGLIGIBLE * (np.var(responses) or 1.0))
        self.selection_ = chosen
        self.alpha_ = chosen.alpha
        self.noise_variance_ = chosen.noise_variance
        self.intercept_, self.coef_ = _coefficients(chosen, self.n_features_in_)
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> ndarray | tuple[ndarray, ndarray]:
        """The predictive mean of each response.

        Args:
            X: New rows.
            return_std: Whether to return the predictive sd too, noise included.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return self.selection_.predict(rows, return_std)


class TemperedClassifier(ClassifierMixin, BaseEstimator):
    """Bayesian logistic regression for two classes, whose tempering is chosen from the data.

    Fitting sets `classes_`, `alpha_`, `coef_`, `intercept_` and `selection_`.

    Args:
        method: A selector, or its name.
        prior_variance: As for `select`.
        options: The selector's own.
        random_state: For selectors that use random numbers.
    """

    model = "logistic"

    def __init__(
        self,
        method: str | predbench.Method = "bcv",
        *,
        prior_variance: float | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Seed | np.random.RandomState = 0,
    ) -> None:
        self.method = method
        self.prior_variance = prior_variance
        self.options = options
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose α, and find the posterior.

        Args:
            X: The covariates, with a row for each observation.
            y: The labels, of which there must be two.
        """
        covariates, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            count = "1 class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise ValueError(f"Only binary classification is supported, and y has {count}")
        self.selection_ = _select(self, covariates, codes)
        self.alpha_ = self.selection_.alpha
        intercept, slopes = _coefficients(self.selection_, self.n_features_in_)
        self.intercept_ = np.array([intercept])
        self.coef_ = slopes[None]
        return self

    def predict_proba(self, X: ArrayLike) -> ndarray:
        """The posterior predictive probability of each class, as a column for each.

        Args:
            X: New rows.
        """
        check_is_fitted(self)
        second = self.selection_.predict(validate_data(self, X, dtype=np.float64, reset=False))
        return np.column_stack([1 - second, second])

    def predict(self, X: ArrayLike) -> ndarray:
        """The more probable class.

        Args:
            X: New rows.
        """
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]


def _select(
    estimator: BaseEstimator, X: ndarray, y: ndarray, noise_variance: float | None = None
) -> Selection:
    seed = estimator.random_state
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    options = estimator.options or {}
    for key in options.keys() & SET_BY_PARAMETERS:
        raise predbench.InputError(f"options: '{key}' is set by the estimator's own parameters")
    chosen = select(
        X,
        y,
        estimator.method,
        model=estimator.model,
        noise_variance=noise_variance,
        prior_variance=estimator.prior_variance,
        seed=seed,
        **options,
    )
    chosen._problem.columns = list(getattr(estimator, "feature_names_in_", ()))
    return chosen


def _coefficients(chosen: Selection, width: int) -> tuple[float, ndarray]:
    """The intercept, which is 0 unless one was added, and the coefficients of the columns.

    A constant column that served as the intercept has no effect of its own on predictions.
    """
    mean = chosen.mean
    intercept = chosen.scaling.columns.intercept
    if intercept is not None and intercept.recipe is not None:
        is_constant = intercept.recipe != 0
        return float(mean[is_constant] @ (1 / intercept.recipe[is_constant])), mean * ~is_constant
    return float(mean[:-width].sum()), mean[-width:]
