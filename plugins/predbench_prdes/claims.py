"""What the clustered-priors paper says, beside our own values."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from predbench import CaseResult, Claim, RunScenarios, ScenarioResult

from .methods import CLUSTERED
from .methods.clustered import cluster_size
from .setting import Setting

PRINTED = 1e-4  # one unit in the last printed place
CLOSE = 0.01  # relative; the paper does not describe Table 2's numerical method
NEAR_A_LIMIT = 0.1  # relative; the theorems' ratios converge only as 1/√log(1/η)
SMALL_ETA = 1e-50  # from here down, a value is compared with its limit


def claims(run: RunScenarios) -> Iterator[Claim]:
    published = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))
    for r, size in published["cluster_sizes"]:
        yield Claim.near(CLUSTERED, f"Table 1: cluster size at r = {r:g}", size, cluster_size(r), 0)
    table = run("sparse-table", methods=published["methods"]).scenarios["sparse-table"]
    yield from _table_2(table, published["methods"], published["peak_ratios"])
    others = run("sparse-figures", "sparse-limit").scenarios
    yield from _figures(others["sparse-figures"], published["figures"])
    yield from _theorems(others["sparse-limit"])


def _setting(case: CaseResult) -> Setting:
    return Setting(case.data["eta"], case.data["r"])


def _table_2(
    scenario: ScenarioResult, methods: list[str], rows: list[list[float]]
) -> Iterator[Claim]:
    cases = {_setting(case): case for case in scenario.cases}
    for eta, r, asymptotic, *ratios in rows:
        setting = Setting(eta, r)
        row = f"Table 2, η = {eta:g}, r = {r:g}"
        ours = setting.asymptotic_risk
        yield Claim.near(CLUSTERED, f"{row}: asymptotic risk", asymptotic, ours, PRINTED)
        for method, ratio in zip(methods, ratios, strict=True):
            (ours,) = cases[setting].of(method, "peak_ratio")
            yield Claim.near(CLUSTERED, f"{row}: {method}", ratio, ours, CLOSE * ratio)


def _figures(scenario: ScenarioResult, sizes: list[list[float]]) -> Iterator[Claim]:
    cases = {case.data["r"]: case for case in scenario.cases}
    for figure, (r, size) in zip((1, 1, 2), sizes, strict=True):
        masses = cases[r].details["clustered"]["log_masses"]
        what = f"Figure {figure}: atoms in a cluster at r = {r:g}"
        yield Claim.near(CLUSTERED, what, size, masses.count(masses[0]), 0)

    r_of_figure_2, _ = sizes[-1]
    case = cases[r_of_figure_2]
    (ratio,) = case.of("clustered", "peak_ratio")
    what = "Figure 2: peak over the asymptotic line"
    yield Claim(CLUSTERED, what, "a little above 1", ratio, 1, 1.1)
    (theta,) = case.of("clustered", "peak_theta")
    first, second, *_ = case.details["clustered"]["atoms"]
    what = "Figure 2: θ of the peak"
    yield Claim(CLUSTERED, what, "between the first two atoms", theta, first, second)


def bayes_limit(r: float) -> float:
    """Theorem 1.2: the clustered prior's Bayes risk over the asymptotic risk, as η → 0."""
    K = cluster_size(r)
    later_atoms = np.maximum(1 + 1 / r - (1 + 4 * r) ** (2.0 * np.arange(1, K)), 0)
    return float(1 + r * later_atoms.sum()) / K


def _over_asymptotic(case: CaseResult, metric: str) -> float:
    (value,) = case.of("clustered", metric)
    return value / _setting(case).asymptotic_risk


def _theorems(scenario: ScenarioResult) -> Iterator[Claim]:
    for _, cases in scenario.series("eta"):  # from the smallest η up
        for case in cases:
            eta, r = _setting(case)
            if eta <= SMALL_ETA:
                what = f"Theorem 1.1, r = {r:g}: l0_risk ratio at η = {eta:g}"
                ours = _over_asymptotic(case, "l0_risk")
                yield Claim.near(CLUSTERED, what, 1, ours, NEAR_A_LIMIT)
        eta, r = _setting(cases[0])
        what = f"Theorem 1.2, r = {r:g}: Bayes risk ratio at η = {eta:g}"
        ours = _over_asymptotic(cases[0], "bayes_risk")
        yield Claim.near(CLUSTERED, what, bayes_limit(r), ours, NEAR_A_LIMIT * bayes_limit(r))
    least = min(map(bayes_limit, np.geomspace(1e-3, 1, 20_000)))
    yield Claim(CLUSTERED, "Theorem 1.2: the limit's minimum over r", "at least 34%", least, 0.34)
