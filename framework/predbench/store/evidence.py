"""What two sets of stored rows show about each other: the same datasets, scored alike?

Signatures tell of the datasets. Of the scoring, *witnesses* tell: methods with rows in both.
"""

from dataclasses import dataclass, field

import numpy as np

from ..contracts.signatures import agree
from ..contracts.statuses import MISSING, OK
from .editions import Change
from .gathering import Stored

RELATIVE_TOLERANCE = 1e-6  # the accuracy of a search for an optimum, or of an integral
SCALE_TOLERANCE = 1e-9  # of the largest value: for one that is a small difference of large ones


@dataclass
class Evidence:
    """Of one case. The sets hold names of metrics."""

    same_data: bool | None = None
    varying: set[str] = field(default_factory=set)  # a witness agrees, with values that vary
    constant: set[str] = field(default_factory=set)  # one agrees, but always has one value
    refuted: set[str] = field(default_factory=set)  # one differs, though its fits are the same
    compared: int = 0  # the most replications on which one witness agrees
    differing: set[int] = field(default_factory=set)  # rows of `new` that are not those of `old`

    def confirms(self, metric: str, change: Change) -> bool:
        """An edit, as of a cap, may show in no witness. One with a single value says little."""
        if change is Change.EDIT:
            return False
        is_constant_enough = metric in self.constant and change is Change.NONE_KNOWN
        is_witnessed = metric in self.varying or is_constant_enough
        return bool(self.same_data) and is_witnessed and metric not in self.refuted


def weigh(old: Stored, new: Stored, witnesses: list[tuple[int, int]], exact: bool) -> Evidence:
    """`witnesses` pairs rows of `old` with those of `new` that are of the same label."""
    evidence = Evidence(agree(old.signatures, new.signatures))
    width = min(old.status.shape[1], new.status.shape[1])
    for old_row, new_row in witnesses:
        same_fits = agree(old.fits[old_row], new.fits[new_row])
        if same_fits is False:
            evidence.differing.add(new_row)  # the method itself has changed
            continue
        own = Evidence()
        succeeded = (old.status[old_row, :width] == OK) & (new.status[new_row, :width] == OK)
        for name in old.values.keys() & new.values.keys():
            both = old.recorded[name][old_row, :width] & new.recorded[name][new_row, :width]
            first = old.values[name][old_row, :width][succeeded & both]
            second = new.values[name][new_row, :width][succeeded & both]
            if np.isnan(first).all() and np.isnan(second).all():
                continue
            if not _close(first, second):
                own.refuted.add(name)
            elif exact or len(set(first[np.isfinite(first)].tolist())) > 1:
                own.varying.add(name)
            else:
                own.constant.add(name)
        if own.refuted:
            evidence.differing.add(new_row)
        if own.varying:
            tried = (old.status[old_row, :width] != MISSING) & (
                new.status[new_row, :width] != MISSING
            )
            evidence.compared = max(evidence.compared, int(tried.sum()))
        evidence.varying |= own.varying
        evidence.constant |= own.constant
        if same_fits or own.varying:
            evidence.refuted |= own.refuted
    if evidence.same_data is None and evidence.varying:
        evidence.same_data = True
    return evidence


def _close(first: np.ndarray, second: np.ndarray) -> bool:
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, RELATIVE_TOLERANCE, SCALE_TOLERANCE * scale, equal_nan=True)
