"""Add replications until the standard errors reach a target."""

import math
from collections.abc import Mapping, Sequence

from ..contracts.limits import MAX_EVALUATIONS
from ..contracts.logs import log
from ..contracts.results import ScenarioResult
from ..ranking.cases import largest_paired_se
from .booking import Booking

MARGIN = 1.1  # on the replications that seem to be needed, to save a further round
MAX_GROWTH = 10  # in one round, since an early standard error is itself uncertain


class Precision:
    def __init__(self, target: float, cap: int) -> None:
        self.target = target
        self.cap = cap

    def extend(self, bookings: Sequence[Booking], results: Mapping[str, ScenarioResult]) -> bool:
        """Ask for more replications of the cases that miss the target. False if none can gain."""
        extended = False
        capped = []
        for booking in bookings:
            result = results[booking.name]
            scenario = booking.plan.scenario
            limit = min(self.cap, MAX_EVALUATIONS // (len(result.cases) * len(booking.labels)))
            for place, case in enumerate(result.cases):
                se = largest_paired_se(result, case)
                have = case.status.shape[1]
                fixed = scenario.task.fixed_datasets(scenario.cases[place].source)
                most = limit if fixed is None else min(limit, len(fixed))
                if se > self.target and have < most:
                    excess = min(se / self.target, MAX_GROWTH)
                    count = math.ceil(min(have * min(MARGIN * excess**2, MAX_GROWTH), most))
                    for shown in booking.view.cases[place].shown.values():
                        booking.ask(shown.block, count)
                    extended = True
                elif se > self.target:
                    capped.append((", ".join(filter(None, [result.name, case.title])), se, have))
        for each in () if extended else capped:
            log.warning(
                "warning: %s: the standard error is %.2g at the cap of %d replications", *each
            )
        return extended
