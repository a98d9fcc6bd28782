"""Gauss–Lobatto panels, which move until they just hold a log-concave integrand."""

import math
from functools import cache

import numpy as np
from numpy import ndarray
from numpy.polynomial import legendre

import predbench

from ....compiling import compiled
from ....elementary import exp
from .cavities import BLOCK, Bends, Cavities, LossFunction

PANEL_NODES = 48  # in all...
LEAST_IN_PANEL = 16  # ...or this many in each, if that is more
REACH = 6.5  # of the first panels, in sds of the guess
ENOUGH = 14.0  # nats below its peak that the integrand must be at each end
AIM = 20.0  # nats, where an end is moved to
DEAD = 60.0  # nats, beyond which nodes are wasted...
MOST_WASTED = 0.1  # ...as they may be on this share of the way from an end to the peak
OFF_PEAK = 2.0  # nats by which the edge that is meant for the peak may be below it...
OFF_KINK = 0.02  # ...or if the peak may be a kink
MOST_GROWTH = 30.0  # of the panels' range in one move
MOST_MOVES = 100


@cache
def _lobatto(panels: int) -> tuple[ndarray, ndarray]:
    """For one panel, on [0, 1]. Its ends are nodes, so that the integrand is known there."""
    count = max(PANEL_NODES // panels, LEAST_IN_PANEL)
    polynomial = legendre.Legendre.basis(count - 1)
    nodes = np.concatenate([[-1], polynomial.deriv().roots().real, [1]])
    return (nodes + 1) / 2, 1 / (count * (count - 1) * polynomial(nodes) ** 2)


def by_panels(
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
            kinks = np.array(bends(y, cavities.power[rows[part]]), float).reshape(-1, len(y))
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
        middle = 0
        while middle < count - 1 and eta[i, middle] < marks[i, 1]:
            middle += 1
        is_centred = logs[middle] >= highest - off_peak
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
