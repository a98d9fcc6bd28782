"""The mass, mean and variance of a normal law of η times exp(−power × loss): a *tilted* law.

Most rows tilt a narrow law only slightly. They get Gauss–Hermite nodes on a guess at the result,
which is trusted if the highest Hermite coefficients of the integrand are small. The other rows get
Gauss–Lobatto panels, which move until they just hold the integrand. That is sure to end, since
the integrand is log-concave. The error is about 1e-6.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.polynomial import hermite_e, legendre

import predbench

from ...compiling import compiled
from ...elementary import exp, log

LossFunction = Callable[[ndarray, ndarray], ndarray]
Bends = Callable[[ndarray], list[ndarray]]

BLOCK = 16384  # nodes that are held at once, so that they stay in the processor's cache


class Hermite(NamedTuple):
    """A rule for the standard normal law, with the two highest polynomials that it resolves."""

    nodes: ndarray
    weights: ndarray
    highest: ndarray
    next_highest: ndarray


@cache
def _hermite(count: int) -> Hermite:
    nodes, weights = hermite_e.hermegauss(count)
    polynomials = [
        hermite_e.HermiteE.basis(degree)(nodes) / math.sqrt(math.factorial(degree))
        for degree in (count - 1, count - 2)
    ]
    return Hermite(nodes, weights / weights.sum(), *polynomials)


FEW_NODES = 8
MORE_NODES = 13  # for an expectation, which the fewer then check
# The two highest coefficients may be this share of the tilt's effect on the variance, plus a floor.
ROUGHNESS = 0.005
ROUGHNESS_IF_SMOOTH = 0.02  # since the coefficients beyond them then fall fast
ROUGHNESS_FLOOR = 1e-7

PANEL_NODES = 48  # in all...
LEAST_IN_PANEL = 16  # ...or this many in each, if that is more
REACH = 6.5  # of the first panels, in sds of the guess
ENOUGH = 14.0  # nats below its peak that the integrand must be at each end
AIM = 20.0  # nats, where an end is moved to
DEAD = 60.0  # nats, beyond which nodes are wasted...
MOST_WASTED = 0.1  # ...as they may be on this share of the way from an end to the peak
OFF_PEAK = 0.02  # nats by which the middle edge may be below the peak
MOST_GROWTH = 30.0  # of the panels' range in one move
MOST_MOVES = 100

AGREEMENT = 1e-6  # of two Gauss–Hermite rules for an expectation, or else it gets this rule:
TRAPEZOID = np.linspace(-10, 10, 201)


class Cavities(NamedTuple):
    """Laws to tilt, with a guess at each result. Every field has an entry for each."""

    mean: ndarray
    variance: ndarray
    y: ndarray
    power: ndarray
    guess_mean: ndarray
    guess_sd: ndarray

    @classmethod
    def unguessed(
        cls, mean: ndarray, variance: ndarray, y: ndarray, power: ndarray | float
    ) -> Cavities:
        """From arrays that broadcast, with the laws themselves for the guesses."""
        arrays = np.broadcast_arrays(mean, np.maximum(variance, 1e-200), y, power)
        mean, variance, y, power = (np.array(each, float).ravel() for each in arrays)
        return cls(mean, variance, y, power, mean, np.sqrt(variance))

    def take(self, which: slice | ndarray) -> Cavities:
        return Cavities(*[each[which] for each in self])


class Moments(NamedTuple):
    log_mass: ndarray
    mean: ndarray
    variance: ndarray


def tilted(loss: LossFunction, bends: Bends, is_smooth: bool | None, cavities: Cavities) -> Moments:
    """Panels have an edge at each of the loss's `bends`.

    If the loss is known not to be smooth, those are kinks, near which only panels are trusted. If
    nothing is known, the panels take more care to have an edge at the peak, where a kink may be.
    """
    roughness = ROUGHNESS_IF_SMOOTH if is_smooth else ROUGHNESS
    moments, is_rough = _by_hermite(loss, cavities, roughness)
    for kinks in bends(cavities.y) if is_smooth is False else ():
        is_rough |= np.abs(kinks - cavities.guess_mean) < REACH * cavities.guess_sd
    rows = is_rough.nonzero()[0]
    if len(rows):
        off_peak = OFF_PEAK if is_smooth is None else math.inf
        _by_panels(loss, bends, off_peak, cavities, rows, moments)
    return Moments(*moments)


def _by_hermite(
    loss: LossFunction, cavities: Cavities, roughness: float
) -> tuple[ndarray, ndarray]:
    """The fields of `Moments`, and the rows where they are not to be trusted."""
    count = len(cavities.y)
    moments = np.empty((3, count))
    is_rough = np.empty(count, bool)
    rule = _hermite(FEW_NODES)
    step = BLOCK // FEW_NODES
    for start in range(0, count, step):
        part = cavities.take(slice(start, start + step)) if count > step else cavities
        eta = rule.nodes[:, None] * part.guess_sd
        eta += part.guess_mean
        _sum_hermite(loss(eta, part.y), rule, roughness, part, start, moments, is_rough)
    return moments, is_rough


@compiled
def _sum_hermite(
    losses: ndarray,
    rule: Hermite,
    roughness: float,
    cavities: Cavities,
    start: int,
    moments: ndarray,
    is_rough: ndarray,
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
    terms = np.empty(count)
    mass = np.zeros(count)
    first = np.zeros(count)
    second = np.zeros(count)
    highest = np.zeros(count)
    next_highest = np.zeros(count)
    for k in range(len(losses)):
        z = rule.nodes[k]
        weight = rule.weights[k]
        for i in range(count):
            standard = shift[i] + scale[i] * z
            tilt = level[i] - cavities.power[i] * losses[k, i]
            terms[i] = weight * exp(tilt + (z * z - standard * standard) / 2)
        at_highest = rule.highest[k]
        at_next_highest = rule.next_highest[k]
        for i in range(count):
            mass[i] += terms[i]
            first[i] += terms[i] * z
            second[i] += terms[i] * z * z
            highest[i] += terms[i] * at_highest
            next_highest[i] += terms[i] * at_next_highest
    log_mass = moments[0, start:]
    for i in range(count):
        log_mass[i] = log(mass[i] * scale[i]) - level[i]
    for i in range(count):
        centre = first[i] / mass[i]
        spread = second[i] / mass[i] - centre * centre
        place = np.uint64(start + i)
        moments[1, place] = cavities.guess_mean[i] + cavities.guess_sd[i] * centre
        moments[2, place] = cavities.guess_sd[i] ** 2 * spread
        allowed = roughness * min(abs(1 - spread * scale[i] ** 2), 1.0) + ROUGHNESS_FLOOR
        is_rough[place] = not abs(highest[i]) + abs(next_highest[i]) < allowed * mass[i]


@cache
def _lobatto(panels: int) -> tuple[ndarray, ndarray]:
    """For one panel, on [0, 1]. Its ends are nodes, so that the integrand is known there."""
    count = max(PANEL_NODES // panels, LEAST_IN_PANEL)
    polynomial = legendre.Legendre.basis(count - 1)
    nodes = np.concatenate([[-1], polynomial.deriv().roots(), [1]])
    return (nodes + 1) / 2, 1 / (count * (count - 1) * polynomial(nodes) ** 2)


def _by_panels(
    loss: LossFunction,
    bends: Bends,
    off_peak: float,
    cavities: Cavities,
    rows: ndarray,
    moments: ndarray,
) -> None:
    """Fill in these columns of `moments`."""
    marks = cavities.guess_mean[rows, None] + cavities.guess_sd[rows, None] * (-REACH, 0, REACH)
    step = BLOCK // PANEL_NODES
    for _ in range(MOST_MOVES):
        is_settled = np.empty(len(rows), bool)
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            y = cavities.y[rows[part]]
            kinks = np.array(bends(y), float).reshape(-1, len(y))
            eta, weights = _place(marks[part], kinks, *_lobatto(2 + len(kinks)))
            losses = loss(eta, y[:, None])
            is_settled[part] = _sum_panels(
                losses, eta, weights, off_peak, cavities, rows[part], marks[part], moments
            )
        if is_settled.all():
            return
        rows = rows[~is_settled]
        marks = marks[~is_settled]
        if not np.isfinite(marks).all():
            break
    row = rows[np.isfinite(marks).all(axis=1).argmin()]
    raise predbench.InputError(
        f"the loss is NaN, infinite or not convex for y = {cavities.y[row]:g},"
        f" around eta = {cavities.guess_mean[row]:.3g} ± {REACH * cavities.guess_sd[row]:.3g}"
    )


@compiled
def _place(
    marks: ndarray, kinks: ndarray, nodes: ndarray, weights: ndarray
) -> tuple[ndarray, ndarray]:
    """Nodes and weights for each row of marks: its lower end, its peak and its upper end."""
    panels = 2 + len(kinks)
    eta = np.empty((len(marks), panels * len(nodes)))
    masses = np.empty((len(marks), panels * len(nodes)))
    edges = np.empty(panels + 1)
    for i in range(len(marks)):
        low, peak, high = marks[i, 0], marks[i, 1], marks[i, 2]
        edges[0], edges[1], edges[2] = low, peak, high
        for j in range(len(kinks)):
            edge = kinks[j, i]
            if not low < edge < high:  # its panel is put to use on that side
                edge = (peak + (low if edge < peak else high)) / 2
            place = 3 + j
            while edges[place - 1] > edge and place > 1:
                edges[place] = edges[place - 1]
                place -= 1
            edges[place] = edge
        for j in range(panels):
            start = edges[j]
            length = edges[j + 1] - start
            first = np.uint64(j * len(nodes))
            for k in range(len(nodes)):
                eta[i, first + np.uint64(k)] = start + length * nodes[k]
                masses[i, first + np.uint64(k)] = length * weights[k]
    return eta, masses


@compiled
def _sum_panels(
    losses: ndarray,
    eta: ndarray,
    weights: ndarray,
    off_peak: float,
    cavities: Cavities,
    rows: ndarray,
    marks: ndarray,
    moments: ndarray,
) -> ndarray:
    """Whether each row's panels fit its integrand. The marks of the others are moved."""
    is_settled = np.empty(len(rows), np.bool_)
    count = eta.shape[1]
    logs = np.empty(count)
    for i in range(len(rows)):
        row = rows[i]
        mean = cavities.mean[row]
        variance = cavities.variance[row]
        power = cavities.power[row]
        curvature = 0.5 / variance
        for k in range(count):
            logs[k] = -((eta[i, k] - mean) ** 2) * curvature - power * losses[i, k]
        top = 0
        highest = logs[0]
        for k in range(count):
            if logs[k] > highest:
                top = k
                highest = logs[k]
        peak = eta[i, top]
        mass = first = second = 0.0
        for k in range(count):
            term = weights[i, k] * exp(logs[k] - highest)
            mass += term
            first += term * (eta[i, k] - peak)
            second += term * (eta[i, k] - peak) ** 2
        moments[0, row] = highest + math.log(mass / math.sqrt(2 * math.pi * variance))
        moments[1, row] = peak + first / mass
        moments[2, row] = second / mass - (first / mass) ** 2

        longest = MOST_GROWTH * (marks[i, 2] - marks[i, 0])
        low, low_fits = _end(eta[i], logs, top, 0, 1, variance, longest)
        high, high_fits = _end(eta[i], logs, top, count - 1, -1, variance, longest)
        is_centred = logs[count // 2] >= highest - off_peak
        is_settled[i] = low_fits and high_fits and is_centred and mass > 0
        marks[i, 0] = low
        marks[i, 1] = peak if mass > 0 else math.nan
        marks[i, 2] = high
    return is_settled


@compiled
def _end(
    eta: ndarray, logs: ndarray, top: int, end: int, inward: int, variance: float, longest: float
) -> tuple[float, bool]:
    """Where this end of the panels should be, and whether it is close enough to that."""
    drop = logs[top] - logs[end]
    if drop < AIM:
        # Outwards, the log integrand falls at least as fast as the normal law alone makes it.
        rise = variance * (logs[end] - logs[end + inward]) / abs(eta[end] - eta[end + inward])
        room = 2 * variance * (AIM - drop)
        root = math.sqrt(rise * rise + room)
        distance = rise + root if rise > 0 else room / (root - rise)
        return eta[end] - inward * (distance if distance < longest else longest), drop > ENOUGH
    dead = k = end
    while logs[k + inward] < logs[top] - AIM:
        k += inward
        if logs[k] < logs[top] - DEAD:
            dead = k
    return eta[k], abs(eta[dead] - eta[end]) <= MOST_WASTED * abs(eta[top] - eta[end])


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
