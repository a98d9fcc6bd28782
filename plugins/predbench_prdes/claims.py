"""What the clustered-priors paper says, beside our own values."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from predbench import Claim, RunScenarios, ScenarioResult

from .methods import CLUSTERED
from .methods.clustered import cluster_size
from .setting import Setting

PRINTED = 1e-4  # one unit in the last printed place
CLOSE = 0.01  # relative; the paper does not describe Table 2's numerical method


def claims(run: RunScenarios) -> Iterator[Claim]:
    published = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))
    for r, size in published["cluster_sizes"]:
        yield Claim.near(CLUSTERED, f"Table 1: cluster size at r = {r:g}", size, cluster_size(r), 0)
    (table,) = run("sparse-table", methods=published["methods"]).scenarios.values()
    cases = {(case.data["eta"], case.data["r"]): case for case in table.cases}
    for eta, r, asymptotic, *ratios in published["peak_ratios"]:
        what = f"Table 2, η = {eta:g}, r = {r:g}"
        yield Claim.near(
            CLUSTERED,
            f"{what}: asymptotic risk",
            asymptotic,
            Setting(eta, r).asymptotic_risk,
            PRINTED,
        )
        for method, ratio in zip(published["methods"], ratios, strict=True):
            (ours,) = cases[eta, r].of(method, "peak_ratio")
            yield Claim.near(CLUSTERED, f"{what}: {method}", ratio, ours, CLOSE * ratio)
    others = run("sparse-figures", "sparse-limit").scenarios
    yield from _figures(others["sparse-figures"], published["figures"])
    yield from _theorems(others["sparse-limit"])


def _figures(scenario: ScenarioResult, sizes: list[list[float]]) -> Iterator[Claim]:
    cases = {case.data["r"]: case for case in scenario.cases}
    for figure, (r, size) in zip((1, 1, 2), sizes, strict=True):
        masses = cases[r].details["clustered"]["log_masses"]
        yield Claim.near(
            CLUSTERED,
            f"Figure {figure}: atoms in a cluster at r = {r:g}",
            size,
            masses.count(masses[0]),
            0,
        )
    case = cases[sizes[-1][0]]
    (ratio,), (theta,) = (case.of("clustered", name) for name in ("peak_ratio", "peak_theta"))
    yield Claim(
        CLUSTERED, "Figure 2: peak over the asymptotic line", "a little above 1", ratio, 1, 1.1
    )
    first, second, *_ = case.details["clustered"]["atoms"]
    yield Claim(
        CLUSTERED, "Figure 2: θ of the peak", "between the first two atoms", theta, first, second
    )


def bayes_limit(r: float) -> float:
    """Theorem 1.2: the clustered prior's Bayes risk over the asymptotic risk, as η → 0."""
    size = cluster_size(r)
    return (
        float(1 + r * np.maximum(1 + 1 / r - (1 + 4 * r) ** (2.0 * np.arange(1, size)), 0).sum())
        / size
    )


def _theorems(scenario: ScenarioResult) -> Iterator[Claim]:
    for _, cases in scenario.series("eta"):  # from the smallest η up
        settings = [Setting(case.data["eta"], case.data["r"]) for case in cases]
        l0, bayes = (
            [
                case.of("clustered", name)[0] / each.asymptotic_risk
                for case, each in zip(cases, settings, strict=True)
            ]
            for name in ("l0_risk", "bayes_risk")
        )
        r = settings[0].r
        for eta, ratio in zip((each.eta for each in settings), l0, strict=True):
            if eta <= 1e-50:
                yield Claim.near(
                    CLUSTERED,
                    f"Theorem 1.1, r = {r:g}: l0_risk ratio at η = {eta:g}",
                    1,
                    ratio,
                    0.1,
                )
        what = f"Theorem 1.2, r = {r:g}: Bayes risk ratio at η = {settings[0].eta:g}"
        yield Claim.near(CLUSTERED, what, bayes_limit(r), bayes[0], 0.1 * bayes_limit(r))
    least = min(map(bayes_limit, np.geomspace(1e-3, 1, 20_000)))
    yield Claim(CLUSTERED, "Theorem 1.2: the limit's minimum over r", "at least 34%", least, 0.34)
