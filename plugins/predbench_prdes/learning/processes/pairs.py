"""Real pairs of a past and a future value, as replications whose spread gives a standard error."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...arrays import equal_groups
from ..vector import Vector

# Each group of a vector that is fitted whole costs a fit. More are joined at random into this many,
# which leaves the standard error's expectation as it is.
MAX_GROUPS = 40


class Pairs(NamedTuple):
    """A source of fixed datasets."""

    vectors: Sequence[Vector]
    note: str


def fitted_whole(vector: Vector, groups: ndarray) -> list[Vector]:
    """The vector once for each of its groups, to be scored on that group."""
    distinct, codes = np.unique(groups, return_inverse=True)
    if len(distinct) > MAX_GROUPS:
        codes = np.random.default_rng(0).permutation(len(distinct))[codes] % MAX_GROUPS
    members = equal_groups(codes)
    copies = []
    for rows in members:
        one = copy.copy(vector)
        one.scored = rows
        one.groups = len(members)
        copies.append(one)
    return copies
