"""Gauss–Hermite rules, for integrands that are close to a normal law."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.polynomial import hermite_e

from ....compiling import compiled
from ....elementary import exp, log
from .cavities import BLOCK, Cavities, LossFunction

FEW_NODES = 8
MORE_NODES = 13  # for an expectation, which the fewer then check
LEAST_EFFECT = 1e-5  # of a tilt on the variance, that its coefficients are measured against
SLOWEST_FALL = 2.0  # the next even coefficient may be this many times that one's square
SWAMPED = 1e14  # a log integrand whose rounding hides its shape, so that it may seem smooth
AGREEMENT = 1e-6  # of two Gauss–Hermite rules for an expectation, or else it gets this rule:
TRAPEZOID = np.linspace(-10, 10, 201)


class Hermite(NamedTuple):
    """A rule for the standard normal law, with three of the highest polynomials it resolves."""

    nodes: ndarray
    weights: ndarray
    highest: ndarray
    next_highest: ndarray
    lower_even: ndarray


@cache
def _hermite(count: int) -> Hermite:
    nodes, weights = hermite_e.hermegauss(count)
    polynomials = [
        hermite_e.HermiteE.basis(degree)(nodes) / math.sqrt(math.factorial(degree))
        for degree in (count - 1, count - 2, count - 4)
    ]
    return Hermite(nodes, weights / weights.sum(), *polynomials)


def by_hermite(loss: LossFunction, cavities: Cavities, nodes: int) -> tuple[ndarray, ndarray]:
    """By an even number of nodes: the fields of `Moments`, and each row's roughness, or NaN.

    That is the size of its two highest coefficients, over the tilt's effect on the variance. On a
    symmetric integrand both can vanish by chance, so a lower one counts too, by its square.
    """
    count = len(cavities.y)
    moments = np.empty((3, count))
    roughness = np.empty(count)
    rule = _hermite(nodes)
    step = BLOCK // nodes
    for start in range(0, count, step):
        part = cavities.take(slice(start, start + step)) if count > step else cavities
        eta = _place(rule.nodes, part.guess_mean, part.guess_sd)
        _sum_hermite(loss(eta, part.y), rule, part, start, moments, roughness)
    return moments, roughness


@compiled
def _place(nodes: ndarray, means: ndarray, sds: ndarray) -> ndarray:
    eta = np.empty((len(nodes), len(means)))
    for k in range(len(nodes)):
        node = nodes[k]
        for i in range(len(means)):
            eta[k, i] = means[i] + sds[i] * node
    return eta


@compiled
def _sum_hermite(
    losses: ndarray,
    rule: Hermite,
    cavities: Cavities,
    start: int,
    moments: ndarray,
    roughness: ndarray,
) -> None:
    """`losses` has a row for each node. The results go into the columns from `start`."""
    count = len(cavities.y)
    scale = np.empty(count)  # a node z lies shift + scale × z sds from the untilted mean
    shift = np.empty(count)
    level = np.empty(count)  # which keeps the terms in range
    middle = losses[len(losses) // 2]
    for i in range(count):
        per_sd = 1 / math.sqrt(cavities.variance[i])
        scale[i] = cavities.guess_sd[i] * per_sd
        shift[i] = (cavities.guess_mean[i] - cavities.mean[i]) * per_sd
    for i in range(count):
        level[i] = cavities.power[i] * middle[i] + shift[i] * shift[i] / 2
    terms = np.empty((len(losses), count))
    for k in range(len(losses)):
        z = rule.nodes[k]
        weight = rule.weights[k]
        for i in range(count):
            standard = shift[i] + scale[i] * z
            tilt = level[i] - cavities.power[i] * losses[k, i]
            terms[k, i] = weight * exp(tilt + (z * z - standard * standard) / 2)
    mass = np.zeros(count)
    first = np.zeros(count)
    second = np.zeros(count)
    highest = np.zeros(count)
    next_highest = np.zeros(count)
    lower_even = np.zeros(count)
    for k in range(len(losses) // 2):  # with its mirror image
        z = rule.nodes[k]
        at_highest = rule.highest[k]
        at_next_highest = rule.next_highest[k]
        at_lower_even = rule.lower_even[k]
        own = terms[k]
        mirrored = terms[len(losses) - 1 - k]
        for i in range(count):
            even = own[i] + mirrored[i]
            odd = own[i] - mirrored[i]
            mass[i] += even
            first[i] += odd * z
            second[i] += even * z * z
            highest[i] += odd * at_highest
            next_highest[i] += even * at_next_highest
            lower_even[i] += even * at_lower_even
    log_mass = moments[0, start:]
    for i in range(count):
        log_mass[i] = log(mass[i] * scale[i]) - level[i]
    for i in range(count):
        centre = first[i] / mass[i]
        spread = second[i] / mass[i] - centre * centre
        place = np.uint64(start + i)
        moments[1, place] = cavities.guess_mean[i] + cavities.guess_sd[i] * centre
        moments[2, place] = cavities.guess_sd[i] ** 2 * spread
        effect = min(abs(1 - spread * scale[i] ** 2), 1.0) + LEAST_EFFECT
        per_effect = 1 / (effect * mass[i])
        seen = (abs(highest[i]) + abs(next_highest[i])) * per_effect
        foreseen = SLOWEST_FALL * (lower_even[i] * per_effect) ** 2
        worst = foreseen if foreseen > seen else seen  # which keeps a NaN
        roughness[place] = worst if abs(level[i]) < SWAMPED else math.nan


@np.errstate(invalid="ignore")
def expectation(function: LossFunction, mean: ndarray, variance: ndarray, y: ndarray) -> ndarray:
    """The mean of function(η, y) over a normal η, for each row."""
    sd = np.sqrt(variance)

    def by_rule(nodes: ndarray, weights: ndarray, rows: ndarray) -> ndarray:
        blocks = np.array_split(rows, 1 + len(rows) * len(nodes) // BLOCK)
        sums = [weights @ function(mean[i] + sd[i] * nodes[:, None], y[i]) for i in blocks]
        return np.concatenate(sums)

    every = np.arange(len(y))
    found = by_rule(*_hermite(MORE_NODES)[:2], every)
    gaps = np.abs(found - by_rule(*_hermite(FEW_NODES)[:2], every))
    rough = np.flatnonzero(~(gaps < AGREEMENT * (1 + np.abs(found))))
    if len(rough):
        density = np.exp(-(TRAPEZOID**2) / 2)
        found[rough] = by_rule(TRAPEZOID, density / density.sum(), rough)
    return found
