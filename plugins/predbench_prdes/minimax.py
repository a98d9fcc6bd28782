"""The least favourable prior at a finite η and r.

Any prior with mass 1 − η at zero bounds every rule's `l0_risk` from below by its Bayes risk over η,
and its own Bayes rule bounds the minimax risk from above. The Bayes risk is concave in the atoms'
weights w, with gradient ρ(θ), so the two meet where ρ is level on the atoms that have weight.

That point is approached along the path ρ(θₖ) + μbₖ/wₖ = ν of a log barrier, by Newton's method in
log w. On it no atom's risk exceeds ν, and the Bayes risk is ν − μ. The barrier's weights b fall
geometrically, so the far atoms do too, and the last one repeats outwards for ever.

The constants that place the atoms and pace the steps were found by trial. They affect only how
close the two bounds come, never whether they hold.
"""

import math

import numpy as np
from numpy import ndarray

from predbench import Bounded

from .gaussian import log_normal, log_sum_exp, normal_kernel, scaled_exp
from .integration.bayes_risk import BayesRule
from .priors.atoms import Atoms
from .priors.prior import Prior
from .setting import Setting

FIRST_GAP = 0.3  # μ/ν at the start,
LAST_GAP = 3e-5  # and at the end
GAP_FACTOR = 2.5  # by which it falls after each step that is
NEAR_THE_PATH = 1.0  # shorter than this in every log w
LONGEST_STEP = 1.5  # in log w; Newton's model is poor beyond it
SETTLED = 0.02  # a last step this short leaves an error of about its square
MAX_STEPS = 100

PRIOR_RATE = 0.7  # the worst prior's log mass falls by about this × λₑ√(1 − η) in a unit of θ,
BARRIER_RATE = 0.4  # and the barrier's by this share of that, so that it takes over far out
CLOSEST_ATOMS = 0.15  # their spacing up to λ_f, in units of √v. It grows
SPACING_GROWTH = 0.1  # by this for each further λ_f + √v,
FURTHEST_ATOMS = 0.7  # up to this, at which the risk is still level between them
FEWEST_ATOMS = 10

GRID_POINTS_PER_SD = 3  # of the trapezoid rule in x
GRID_SDS = 7  # how far that grid reaches past the last atom


def lower_bound(setting: Setting, limit: float = math.inf) -> Bounded:
    """Of every rule's `l0_risk` on |θ| ≤ limit. It holds even for a prior short of the worst."""
    return BayesRule(least_favourable_prior(setting, limit), setting).bayes_risk()


def least_favourable_prior(setting: Setting, limit: float = math.inf) -> Prior:
    """The prior on |θ| ≤ limit, with mass 1 − η at zero, whose Bayes risk is largest."""
    eta = setting.eta
    prior_rate = PRIOR_RATE * setting.lambda_e * math.sqrt(1 - eta)
    rate = BARRIER_RATE * prior_rate
    atoms = _support(setting, min(limit, _tail_start(setting, prior_rate)))
    spacings = np.diff(atoms, prepend=0)
    period = spacings[-1]
    tail = None
    if limit == math.inf:
        tail = Atoms(atoms[-1], 0, period, rate * period)

    log_barrier = np.log(spacings) - rate * np.abs(atoms - min(setting.lambda_f, atoms[-1]))
    log_masses = _log_weights(setting, atoms, tail, log_barrier) + math.log(eta / 2)
    if tail is None:
        return Prior(1 - eta, Atoms(atoms, log_masses))
    repeating = Atoms(atoms[-1], log_masses[-1], tail.period, tail.decay)
    return Prior(1 - eta, Atoms(atoms[:-1], log_masses[:-1]), repeating)


def _tail_start(setting: Setting, prior_rate: float) -> float:
    """Where the barrier has taken over, so that the repeating atom joins on smoothly."""
    past_the_threshold = setting.lambda_e + 4
    fading = 18 / prior_rate  # over which the worst prior falls to LAST_GAP of the barrier
    affordable = 5 + 80 * math.sqrt(setting.v)  # for η near 1, it hardly falls
    return past_the_threshold + min(fading, affordable)


def _support(setting: Setting, end: float) -> ndarray:
    """Dense around λ_f, where the prior is a few sharp atoms, and sparser where it is smooth."""
    sd = math.sqrt(setting.v)
    points = [0.0]
    while points[-1] < end:
        beyond = max(points[-1] / (setting.lambda_f + sd) - 1, 0)
        spacing = sd * min(CLOSEST_ATOMS + SPACING_GROWTH * beyond, FURTHEST_ATOMS)
        points.append(points[-1] + min(spacing, end / FEWEST_ATOMS))
    return np.array(points[1:]) / points[-1] * end


class _Marginal:
    """mₛ/η on a grid of x ≥ 0, as a function of the atoms' weights."""

    def __init__(self, atoms: ndarray, tail: Atoms | None, s: float, eta: float) -> None:
        sd = math.sqrt(s)
        step = sd / GRID_POINTS_PER_SD
        x = np.arange(step / 2, atoms[-1] + GRID_SDS * sd, step)
        pairs = np.logaddexp(log_normal(x, atoms[:, None], s), log_normal(x, -atoms[:, None], s))
        if tail:
            pairs[-1] = tail.log_marginal(x, s)
        spike = math.log1p(-eta) - math.log(eta) + log_normal(x, 0, s)
        self.log_components = np.vstack([pairs - math.log(2), spike])
        # Row k holds the weights of E g(θₖ + √s Z), for an even g.
        self.averages = step * (normal_kernel(x, atoms, s) + normal_kernel(x, -atoms, s))

    def mean_log(self, log_w: ndarray) -> tuple[ndarray, ndarray]:
        """E log mₛ(θₖ + √s Z) at each atom, and its derivatives in log w."""
        terms, log_scale = scaled_exp(self.log_components + np.append(log_w, 0)[:, None])
        total = terms.sum(axis=0)
        shares = terms[:-1] / total
        return self.averages @ (log_scale + np.log(total)), self.averages @ shares.T


def _log_weights(
    setting: Setting, atoms: ndarray, tail: Atoms | None, log_barrier: ndarray
) -> ndarray:
    """Follow the barrier's path, from the barrier's own weights to its end."""
    past = _Marginal(atoms, tail, 1.0, setting.eta)
    pooled = _Marginal(atoms, tail, setting.v, setting.eta)
    log_copies = np.zeros(len(atoms))  # how many times each weight counts in the total mass
    if tail:
        log_copies[-1] = math.log(tail.mass / 2)

    log_barrier = log_barrier - log_sum_exp((log_barrier + log_copies)[:, None])
    log_w = log_barrier
    gap = FIRST_GAP
    for _ in range(MAX_STEPS):
        first, first_slopes = past.mean_log(log_w)
        second, second_slopes = pooled.mean_log(log_w)
        risks = first - second - math.log(setting.v) / 2
        masses = np.exp(log_w + log_copies)
        slack = gap * abs(masses @ risks) * np.exp(log_barrier - log_w)  # μb/w
        slopes = first_slopes - second_slopes - np.diag(slack)
        change = _levelling_step(slopes, risks + slack, masses)

        log_w = log_w + np.clip(change, -LONGEST_STEP, LONGEST_STEP)
        log_w -= log_sum_exp((log_w + log_copies)[:, None])
        length = np.abs(change).max()
        if gap == LAST_GAP and length < SETTLED:
            break
        if length < NEAR_THE_PATH:
            gap = max(gap / GAP_FACTOR, LAST_GAP)
    return log_w


def _levelling_step(slopes: ndarray, heights: ndarray, masses: ndarray) -> ndarray:
    """The change that keeps the total mass and makes heights + slopes · change a constant, ν."""
    system = np.zeros((len(heights) + 1, len(heights) + 1))
    system[:-1, :-1] = slopes
    system[:-1, -1] = -1
    system[-1, :-1] = masses
    return np.linalg.solve(system, np.append(-heights, 0))[:-1]
