"""Results with chosen values, for testing what is computed from them."""

import numpy as np

from predbench import CaseResult, Results, ScenarioResult
from predbench.contracts.results import MethodInfo, MetricInfo
from predbench.contracts.statuses import ERROR, MISSING, OK


def scenario(*cases, name="s", direction="lower", target=None, errors=None, seed="0", ends=None):
    """Each case is a dict of each method's values, with NaN for a failure. A list may be short."""
    methods = list(cases[0])
    built = []
    for number, case in enumerate(cases, 1):
        values = np.full((len(case), max(map(len, case.values()))), np.nan)
        status = np.full(values.shape, MISSING, np.int8)
        for row, own in enumerate(case.values()):
            values[row, : len(own)] = own
            status[row, : len(own)] = np.where(np.isnan(np.array(own, float)), ERROR, OK)
        result = CaseResult(
            number=number,
            axes={"n": number},
            data={},
            seed=seed,
            key=f"{name} {number}",
            labels=methods,
            status=status,
            message=np.zeros(values.shape, int),
            texts=[""],
            values={"m": values, "seconds": np.ones(values.shape)},
            errors={"m": np.full(values.shape, errors)} if errors else {},
        )
        built.append(result)
    metrics = {"m": MetricInfo("m", direction, target, ends)}
    entrants = {label: MethodInfo(label) for label in methods}
    return ScenarioResult(name, "t", metrics, entrants, built, exact=bool(errors))


def results(*scenarios):
    return Results(None, {each.name: each for each in scenarios})
