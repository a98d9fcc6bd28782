"""A convex loss with a dataset."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Self

import numpy as np
from numpy import ndarray

import predbench

from ...laws import TestSet
from ...search import HUGE, Costly, Loss, minimise
from ..fits import Bootstrap, Estimate, Fit, Fits, Fold, Rows, TestLoss, at_each
from ..resampling import resample_counts
from ..scores import Score, expected_loss, log_score
from . import jumps, prefixes
from .family import CAP_WITHOUT_MINIMISER, Family, Path
from .firth import firth_estimate
from .losses import ConvexLoss, NotConverged
from .minimiser import Least, NoMinimiser, least_loss
from .posterior import ConvexFit, Predict
from .propagation import Posteriors, Sites

REFITS = 10  # the most rows whose cavity gives way to a real refit without them...
INFLUENTIAL = 0.1  # ...which are those whose η it moves most, if by more than this
ALONE = 1e-6  # 1 − leverage, below which a row alone decides some direction
HOPELESS = 10.0  # nats above the best α, after which no smaller α is tried
SEARCH_BATCH = 4  # α that a search asks for at once, so that the costly small ones are often spared
LARGE = 5000  # rows, from which one α at a time costs no more
SAMPLED = 2000  # rows that show whether α = 0 is hopeless...
SURE = 6.0  # ...by so many standard errors
FIT_TOLERANCE = 1e-5  # of EP, in sds, for a posterior that is reported
SEARCH_TOLERANCE = 2e-5  # times √n, for one that a loss is computed from
REFIT_TOLERANCE = 1e-3  # for one that only predicts a few rows
BOOTSTRAP_TOLERANCE = 4e-3  # for resamples, whose own randomness is larger
START_TOLERANCE = 3e-2  # and for a fit that others only start from
BOOTSTRAP_REACH = 1e4  # beyond the span, and the α that the sandwich suggests
BEYOND_CAP = 1e4  # how far the best α in hindsight is looked for there


class ConvexFits(Fits):
    def __init__(
        self,
        loss: ConvexLoss,
        predict: Predict,
        is_likelihood: bool,
        rows: Rows,
        reported: Callable[[], ndarray] | None = None,
    ) -> None:
        super().__init__(rows, reported)
        self.loss = loss
        self.predict = predict
        self.is_likelihood = is_likelihood
        self.has_skewed_scores = loss.response in ("count", "positive")
        self._last_path: Path | None = None

    def with_rows(self, rows: Rows) -> Self:
        return type(self)(self.loss, self.predict, self.is_likelihood, rows, self._reported)

    @predbench.shared_property
    def family(self) -> Family:
        return Family(self.loss, self.rows, self.spectrum)

    @property
    def span(self) -> tuple[float, float]:
        return self.family.span

    @property
    def max_alpha(self) -> float:
        return self.family.max_alpha

    @property
    def has_minimiser(self) -> bool:
        return self.family.minimiser is not None

    @property
    def minimiser(self) -> ndarray:
        """Without one, the posterior mode at the largest α allowed."""
        return self.spectrum.V.dot(self.family.anchor)

    def derivatives(self) -> tuple[ndarray, ndarray]:
        return self.family.slopes.copy(), self.family.curvatures.copy()

    def fit(self, alpha: float, weights: ndarray | None = None) -> Fit:
        if alpha >= HUGE:
            return self._at_infinity(weights)
        weights = np.ones(self.n) if weights is None else weights
        found = self.family.propagate(alpha * weights[None], self.family.start, FIT_TOLERANCE)
        return self._as_fit(alpha, found, 0)

    def fit_after_search(self, alpha: float) -> Fit | None:
        path = self._last_path
        self._last_path = None
        if path is None or not 0 < alpha < HUGE:
            return None
        return self._as_fit(alpha, path.at(np.array([alpha]), FIT_TOLERANCE), 0)

    def _new_path(self) -> Path:
        self._last_path = Path(self.family)
        return self._last_path

    def _as_fit(self, alpha: float, posteriors: Posteriors, place: int) -> ConvexFit:
        mean = posteriors.means[place]
        return ConvexFit(alpha, self.spectrum.V, mean, posteriors.precisions[place], self.predict)

    def _at_infinity(self, weights: ndarray | None) -> Fit:
        if weights is not None:
            counted = np.flatnonzero(weights)
            least = least_loss(self.loss, self.rows.take(counted), weights[counted], self.minimiser)
        elif self.has_minimiser:
            least = Least(self.spectrum.V, self.family.anchor)
        else:
            raise NoMinimiser
        return ConvexFit(math.inf, *least, None, self.predict)

    def leave_one_out(self, score: Score) -> Loss:
        """By each row's cavity, and by real refits for the few rows where that is least sure."""
        path = self._new_path()

        def mean_scores(alphas: ndarray) -> ndarray:
            whole = path.at(alphas, self._tolerance)
            means, spreads = whole.cavities()
            which, rows = _influential(np.abs(means - whole.row_means))
            for part, refits in self._refits(path, alphas[which], _leaving_out(rows, self.n)):
                own = np.arange(len(refits.t)), rows[part]
                means[which[part], rows[part]] = refits.row_means[own]
                spreads[which[part], rows[part]] = refits.row_spreads[own]
            return self._scores(score, means, spreads, slice(None)).mean(axis=1)

        costly = self._costly(score, self.n)
        if self.n > 2 * SAMPLED:
            costly = costly._replace(least_at_zero=lambda: self._least_prior_score(score))
        return self._loss(mean_scores, lambda: self._left_out_at_infinity(score), costly)

    def _least_prior_score(self, score: Score) -> float:
        """From a sample of the rows, since the prior's wide laws are the slowest to integrate."""
        rows = np.random.default_rng(0).integers(self.n, size=SAMPLED)
        scores = self._prior_scores(score, rows)
        return float(scores.mean() - SURE * scores.std() / math.sqrt(SAMPLED))

    def _prior_scores(self, score: Score, rows: Fold) -> ndarray:
        spreads = np.einsum("ij,ij->i", self.X[rows], self.X[rows])[None]
        return self._scores(score, np.zeros_like(spreads), spreads, rows)

    def _left_out_at_infinity(self, score: Score) -> float:
        """Likewise, with one step of Newton's method in the place of the cavity."""
        family = self.family
        if self.max_alpha < math.inf:  # that step knows nothing of kinks
            return _at_infinity(Fits.leave_one_out(self, score))
        gaps = 1 - family.curvatures * family.unit_spreads
        is_alone = gaps < ALONE
        moves = family.unit_spreads * family.slopes / np.maximum(gaps, ALONE)
        means = family.eta + moves
        spreads = np.zeros(self.n)
        _, influential = _influential(np.abs(moves * ~is_alone)[None])
        for row in [*influential, *np.flatnonzero(is_alone)]:
            X, _, offset = self.rows.take(slice(row, row + 1))
            refitted = self.fit(math.inf, 1.0 * (np.arange(self.n) != row)).predict(X, offset)
            means[row] = refitted.mean.item()
            spreads[row] = refitted.spread.item()
        return float(score(self.predict(means, spreads), self.family.problem.y).mean())

    def held_out(self, score: Score, folds: Sequence[Fold]) -> Loss:
        path = self._new_path()
        scored = [np.arange(self.n)[fold] for fold in folds]
        edges = np.cumsum([0, *map(len, scored)])

        def mean_scores(alphas: ndarray) -> ndarray:
            path.at(alphas, START_TOLERANCE)
            means = np.empty((len(alphas), edges[-1]))
            spreads = np.empty((len(alphas), edges[-1]))
            which, fold_of = np.divmod(np.arange(len(alphas) * len(folds)), len(folds))
            counts = _leaving_out([scored[k] for k in fold_of], self.n)
            for part, refits in self._refits(path, alphas[which], counts):
                for place, (a, k) in enumerate(zip(which[part], fold_of[part], strict=True)):
                    means[a, edges[k] : edges[k + 1]] = refits.row_means[place, scored[k]]
                    spreads[a, edges[k] : edges[k + 1]] = refits.row_spreads[place, scored[k]]
            return self._scores(score, means, spreads, np.concatenate(scored)).mean(axis=1)

        by_refits = Fits.held_out(self, score, folds)
        return self._loss(
            mean_scores, lambda: _at_infinity(by_refits), self._costly(score, edges[-1])
        )

    def sequential(self, score: Score) -> Loss:
        """The first rows have no minimiser, so α has a cap."""
        path = self._new_path()
        problem = self.family.problem

        def mean_scores(alphas: ndarray) -> ndarray:
            if alphas.max() >= HUGE:
                raise predbench.InputError("the first rows have no posterior at alpha = inf")
            try:
                path.at(alphas, START_TOLERANCE)
                means, spreads = prefixes.predictions(problem, alphas, path.starts(alphas))
            except NotConverged:
                if alphas.max() < self.family.sharp_from:
                    raise
                if len(alphas) == 1:  # the loss has all but reached its limit at a smaller α
                    return np.array([math.nan])
                return np.concatenate([mean_scores(each) for each in alphas[:, None]])
            later = self._scores(score, means[:, 1:], spreads[:, 1:], slice(1, None))
            return later.sum(axis=1) / self.n

        cap = min(self.max_alpha, CAP_WITHOUT_MINIMISER)
        return Loss(
            self._in_batches(mean_scores),
            span=(min(self.span[0], cap), min(self.span[1], cap)),
            max_alpha=cap,
            offset=self._prior_scores(score, slice(1)).item() / self.n,  # whatever α is
            costly=self._costly(score, self.n),
        )

    def bootstrap(self, resamples: int, rng: np.random.Generator) -> Bootstrap:
        family = self.family
        path = self._new_path()
        counts = np.concatenate(list(resample_counts(self.n, resamples, rng)))

        def distances(alphas: ndarray) -> ndarray:
            path.at(alphas, START_TOLERANCE)
            which, resample = np.divmod(np.arange(len(alphas) * resamples), resamples)
            found = np.empty(len(which))
            for part, refits in self._refits(
                path, alphas[which], lambda k: counts[resample[k]], BOOTSTRAP_TOLERANCE
            ):
                gaps = refits.means - family.anchor
                found[part] = np.einsum("bj,bjk,bk->b", gaps, refits.precisions, gaps)
            return found.reshape(len(alphas), resamples)

        scores = self.information().scores
        guess = min(len(scores) / np.sum(scores**2) if scores.any() else 1.0, self.max_alpha)
        low = min(self.span[0], guess) / BOOTSTRAP_REACH
        return Bootstrap(distances, (low, min(guess * BOOTSTRAP_REACH, self.max_alpha)), guess)

    def debiased(self) -> Estimate | None:
        response = self.loss.response
        is_needed = response == "binary" or (response == "count" and not self.has_minimiser)
        if not is_needed or self.family.has_kinks:
            return None
        found = firth_estimate(self.family.problem, self.family.anchor)
        if found is None:
            return None
        beta, hessian = found
        V = self.spectrum.V
        return Estimate(V @ beta, V @ hessian @ V.T)

    def reach_of_jumps(self, coefficients: ndarray, z: float) -> ndarray | None:
        if not (self.family.has_kinks and jumps.has_many_ties(self.y)):
            return None
        return jumps.reach(self.family, coefficients @ self.spectrum.V, z)

    def tested_on(self, test: TestSet) -> TestLoss:
        return _ConvexTestLoss(self, test)

    def _refits(
        self,
        path: Path,
        alphas: ndarray,
        counts: Callable[[slice], ndarray],
        tolerance: float = REFIT_TOLERANCE,
    ) -> Iterator[tuple[slice, Posteriors]]:
        """For batches of the α, the posteriors in which the rows count so often."""
        distinct, places = np.unique(alphas, return_inverse=True)
        if len(distinct):
            starts = path.starts(distinct)
        for part in self.family.batches(len(alphas)):
            start = Sites(starts.t[places[part]], starts.nu[places[part]])
            yield part, self.family.propagate(alphas[part, None] * counts(part), start, tolerance)

    def _scores(self, score: Score, means: ndarray, spreads: ndarray, rows: Fold) -> ndarray:
        """Of these rows, from their x'm and x'Sx at each α."""
        _, _, y, offset = self.family.problem
        prediction = self.predict((means + offset[rows]).ravel(), np.maximum(spreads, 0).ravel())
        return score(prediction, np.tile(y[rows], len(means))).reshape(means.shape)

    @property
    def _tolerance(self) -> float:
        """For a mean over the rows, whose sds shrink as 1/√n."""
        return min(SEARCH_TOLERANCE * math.sqrt(self.n), BOOTSTRAP_TOLERANCE)

    def _costly(self, score: Score, scored: int) -> Costly:
        """A score of the mean alone can dip again, where the prior undoes the posterior's skew."""
        hopeless = HOPELESS / scored if score in (log_score, expected_loss) else math.inf
        return Costly(SEARCH_BATCH if self.n < LARGE else 1, hopeless)

    def _in_batches(self, function: Callable[[ndarray], ndarray]) -> Callable[[ndarray], ndarray]:
        def batched(alphas: ndarray) -> ndarray:
            parts = [function(alphas[part]) for part in self.family.batches(len(alphas))]
            return np.concatenate([np.empty(0), *parts])

        return batched

    def _loss(
        self, finite: Callable[[ndarray], ndarray], at_infinity: Callable[[], float], costly: Costly
    ) -> Loss:
        """From its values at an array of finite α, and its value at ∞."""
        batched = self._in_batches(finite)

        def function(alphas: ndarray) -> ndarray:
            is_finite = alphas < HUGE
            values = np.full(len(alphas), math.inf)
            if not is_finite.all():
                if not self.has_minimiser:
                    raise NoMinimiser
                with suppress(NoMinimiser):  # of the rows that are left, which then mispredict
                    values[~is_finite] = at_infinity()
            values[is_finite] = batched(alphas[is_finite])
            return values

        return Loss(function, self.span, max_alpha=self.max_alpha, costly=costly)


class _ConvexTestLoss(TestLoss):
    fits: ConvexFits

    def over_alpha(self) -> Loss:
        fits = self.fits
        path = Path(fits.family)

        def losses(alphas: ndarray) -> ndarray:
            posteriors = path.at(alphas, fits._tolerance)
            return np.array([self.of(fits._as_fit(a, posteriors, k)) for k, a in enumerate(alphas)])

        costly = fits._costly(log_score, fits.n)
        return fits._loss(losses, lambda: self.of(fits.fit(math.inf)), costly)

    def best_alpha(self) -> float:
        """A cap binds searches, but not methods such as `mle`, so larger α are tried too."""
        best = super().best_alpha()
        cap = self.fits.max_alpha
        if cap == math.inf:
            return best
        top = math.inf if self.fits.has_minimiser else cap * BEYOND_CAP
        if best < cap and not self._at(top) < self._at(best):
            return best
        uncapped = Loss(at_each(self._at), max_alpha=top, costly=Costly())
        return min(best, minimise(uncapped, (cap, cap * BEYOND_CAP)), key=self._at)

    def _at(self, alpha: float) -> float:
        try:
            return self.of(self.fits.fit(alpha))
        except NotConverged:  # so no method has a score there either
            return math.inf


def _at_infinity(loss: Loss) -> float:
    return loss.varying(np.array([math.inf])).item()


def _influential(moves: ndarray) -> tuple[ndarray, ndarray]:
    """The places, of an α and of a row, that are to be refitted."""
    which, rows = np.nonzero(moves > INFLUENTIAL)
    order = np.lexsort((-moves[which, rows], which))
    which = which[order]
    ranks = np.arange(len(which)) - np.searchsorted(which, which)
    return which[ranks < REFITS], rows[order][ranks < REFITS]


def _leaving_out(left_out: Sequence[ndarray] | ndarray, n: int) -> Callable[[slice], ndarray]:
    """For a batch of those sets of rows, counts that are 0 there and 1 elsewhere."""

    def counts(part: slice) -> ndarray:
        batch = np.ones((len(left_out[part]), n))
        for own, rows in zip(batch, left_out[part], strict=True):
            own[rows] = 0
        return batch

    return counts
