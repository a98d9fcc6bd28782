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

from ..gaussian import log_sum_exp
from ..integration.bayes_risk import BayesRule
from ..priors.atoms import Atoms
from ..priors.prior import Prior
from ..setting import Setting
from .levelling import levelling_step
from .marginals import stretches

FIRST_GAP = 0.3  # μ/ν at the start,
LAST_GAP = 3e-5  # and at the end
GAP_FACTOR = 2.5  # by which it falls after each step that is
NEAR_THE_PATH = 1.0  # shorter than this in every log w,
PATIENCE = 5  # or after so many steps
LONGEST_STEP = 1.5  # in log w; Newton's model is poor beyond it
SETTLED = 0.02  # a last step this short leaves an error of about its square
MAX_STEPS = 60
# For η below about 1e-100, the risk hardly determines the weights of far atoms.
NO_MASS = 1e-20  # an atom with less is one of those
DAMPING = 1e-4  # the curvature that is added for each of them
WILD = 30.0  # a step longer than this is solved again,
WILD_DAMPING = 0.3  # with this much more

PRIOR_RATE = 0.7  # the worst prior's log mass falls by about this × λₑ√(1 − η) in a unit of θ,
BARRIER_RATE = 0.4  # and the barrier's by this share of that, so that it takes over far out
CLOSEST_ATOMS = 0.15  # their spacing up to λ_f, in units of √v. It grows
SPACING_GROWTH = 0.1  # by this for each further λ_f + √v,
FURTHEST_ATOMS = 0.7  # up to this, at which the risk is still level between them
FEWEST_ATOMS = 10

STRETCH = 96  # grid points that are taken together, with just the atoms near them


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


def _log_weights(
    setting: Setting, atoms: ndarray, tail: Atoms | None, log_barrier: ndarray
) -> ndarray:
    """Follow the barrier's path, from the barrier's own weights to its end."""
    log_copies = np.zeros(len(atoms))  # how many times each weight counts in the total mass
    if tail:
        log_copies[-1] = math.log(tail.mass / 2)

    log_barrier = log_barrier - log_sum_exp((log_barrier + log_copies)[:, None])
    (past,) = stretches(atoms, log_barrier, tail, 1.0, setting)
    pooled = list(stretches(atoms, log_barrier, tail, setting.v, setting, STRETCH))
    log_w = log_barrier
    gap = FIRST_GAP
    steps_at_this_gap = 0
    diagonal = np.diag_indices(len(atoms))
    for _ in range(MAX_STEPS):
        growth = np.exp(log_w - log_barrier)
        past_means, past_shares = past.at(growth)
        risks = past_means - math.log(setting.v) / 2
        band = np.zeros((len(atoms), len(atoms)))
        for stretch in pooled:
            means, shares = stretch.at(growth)
            risks[stretch.atoms] -= means
            band[stretch.atoms, stretch.atoms] -= stretch.averages @ shares.T
        masses = np.exp(log_w + log_copies)
        slack = gap * abs(masses @ risks) / growth  # μb/w
        band[diagonal] -= slack + DAMPING * (masses < NO_MASS)
        change = levelling_step(band, past.averages, past_shares, risks + slack, masses)
        if np.abs(change).max() > WILD:
            band[diagonal] -= WILD_DAMPING * (masses < NO_MASS)
            change = levelling_step(band, past.averages, past_shares, risks + slack, masses)

        log_w = log_w + np.clip(change, -LONGEST_STEP, LONGEST_STEP)
        log_w -= log_sum_exp((log_w + log_copies)[:, None])
        length = np.abs(change).max()
        if gap == LAST_GAP and length < SETTLED:
            break
        steps_at_this_gap += 1
        if length < NEAR_THE_PATH or steps_at_this_gap == PATIENCE:
            steps_at_this_gap = 0
            gap = max(gap / GAP_FACTOR, LAST_GAP)
    return log_w
