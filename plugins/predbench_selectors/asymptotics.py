"""How far a posterior is from its Bernstein–von Mises limit, N(MLE, (αX'X)⁻¹).

The information per row is the observed one, V = X'X/n, and lengths are those of the scaled problem.
Only `mle_gap` is defined at α = 0 or ∞, or when X'X is singular. It and `scaled_mean` hold under
any model; the others need the known variance, where the posterior is exactly normal.
"""

import math
from collections.abc import Callable
from functools import wraps

import numpy as np
from numpy import ndarray

from .models.gaussian.common import GaussianFit
from .posterior import Posterior
from .sample import Sample

Score = Callable[[Posterior, Sample], float]

# The ray of `total_variation`: its angle, and the step and the range of the log of its length.
LEANING = (5 * math.pi / 8, 0.125)
UPRIGHT = (math.pi / 2, 0.002)
LOG_LENGTHS = (-24, 30)
ROUNDING = 1e-12


def _where_defined(score: Score) -> Score:
    @wraps(score)
    def guarded(posterior: Posterior, sample: Sample) -> float:
        full_rank = sample.fits.spectrum.rank == sample.fits.X.shape[1]
        if full_rank and 0 < posterior.alpha < math.inf:
            return score(posterior, sample.behind(posterior))
        return math.nan

    return guarded


def _gap(posterior: Posterior, sample: Sample) -> ndarray:
    """MLE − m along V."""
    spectrum = sample.fits.spectrum
    if isinstance(posterior.scaled, GaussianFit):  # without the cancellation of subtracting them
        return spectrum.coordinates / (1 + posterior.alpha * spectrum.d)
    if not sample.fits.has_minimiser:
        return np.full(spectrum.rank, math.nan)
    return (sample.fit(math.inf).mean - posterior.scaled.mean) @ spectrum.V


def _whitened_root(posterior: Posterior, sample: Sample) -> ndarray:
    """A root of the posterior's covariance, in coordinates in which the limit's is I."""
    spectrum = sample.fits.spectrum
    whitening = math.sqrt(posterior.alpha) * spectrum.root[:, None] * spectrum.V.T
    return posterior.scaled.times_root(whitening)


def mle_gap(posterior: Posterior, sample: Sample) -> float:
    """√n times the distance from the posterior mean to the MLE."""
    gap = _gap(posterior, sample.behind(posterior))
    return math.sqrt(len(sample.y)) * posterior.scaling.widening * float(np.linalg.norm(gap))


@_where_defined
def scaled_mean(posterior: Posterior, sample: Sample) -> float:
    """Length of the posterior mean of √(nα)(β − MLE); 0 in the limit."""
    return math.sqrt(posterior.alpha) * mle_gap(posterior, sample)


@_where_defined
def scaled_variance(posterior: Posterior, sample: Sample) -> float:
    """Mean posterior variance of √(nα)V^½β; 1 in the limit."""
    return float(np.sum(_whitened_root(posterior, sample) ** 2)) / sample.fits.spectrum.rank


@_where_defined
def bvm_wasserstein(posterior: Posterior, sample: Sample) -> float:
    """2-Wasserstein distance to the Bernstein–von Mises limit, after scaling by √(nα)."""
    spectrum = sample.fits.spectrum
    limit_root = np.diag(1 / (math.sqrt(posterior.alpha) * spectrum.root))
    root = posterior.scaled.times_root(spectrum.V.T)
    left, _, right = np.linalg.svd(limit_root @ root)
    closest_root = root @ (left @ right).T
    squared = np.sum((limit_root - closest_root) ** 2) + np.sum(_gap(posterior, sample) ** 2)
    return posterior.scaling.widening * math.sqrt(len(sample.y) * posterior.alpha * squared)


@_where_defined
def bvm_tv(posterior: Posterior, sample: Sample) -> float:
    """Total variation distance to the Bernstein–von Mises limit."""
    axes, sds, _ = np.linalg.svd(_whitened_root(posterior, sample))
    shift = math.sqrt(posterior.alpha) * sample.fits.spectrum.root * _gap(posterior, sample)
    return total_variation(shift @ axes, sds**2)


def total_variation(mean: ndarray, variance: ndarray) -> float:
    """Between p = N(mean, diag(variance)) and q = N(0, I).

    M(s) = ∫ pˢq¹⁻ˢ has a closed form, and inverting it as a Mellin transform gives
    TV = Im ∫ (1 − M(s)) / (πs(1 − s)) ds along a ray from s = ½. If no variance exceeds 1, the ray
    can lean left, where the integrand stops oscillating. Otherwise it is upright, with small steps.
    """
    angle, step = UPRIGHT
    if variance.max() <= 1 + ROUNDING:
        angle, step = LEANING
        variance = np.minimum(variance, 1)
    ray = np.exp(np.arange(*LOG_LENGTHS, step) + 1j * angle)
    s = 0.5 + ray
    log_m = np.zeros_like(s)
    for shift, f in zip(mean, variance, strict=True):
        mixed = f + s * (1 - f)
        log_m -= (np.log(mixed) + (s - 1) * math.log(f) + s * (1 - s) * shift**2 / mixed) / 2
    with np.errstate(under="ignore"):
        integral = np.sum(-np.expm1(log_m) / (s * (1 - s)) * ray) * step
    return min(max(float(integral.imag) / math.pi, 0.0), 1.0)
