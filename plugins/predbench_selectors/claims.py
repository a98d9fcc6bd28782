"""What the tempering paper says, as checks on our own runs."""

from collections.abc import Iterator

import numpy as np

from predbench import Claim, RunScenarios, ScenarioResult

from . import counterexample
from .methods import TEMPERING
from .rates import fit_rate

ANALOGUE = "Our own analogue of the counterexample in arXiv 2601.09122; not a published result"
PAPERS = ["bcv", "bcv-vi", "loocv", "train-test", "safebayes"]
REGIMES = {
    "well-specified": ["mixed", "mixed", "constant", "mixed", "constant"],
    "omitted-variable": ["vanishing", "vanishing", "constant", "mixed", "constant"],
}
TRENDS = {"vanishes": (-np.inf, -0.1), "stays": (-0.05, 0.05), "grows": (0.1, np.inf)}
MODELS = ["full model", "no ethnicity", "no square"]  # in the order of the scenario's grid
CPS_REGIMES = {
    "bcv": ["corner"] * 3,
    "bcv-vi": ["mixed"] * 2,  # the paper names no regime for the third model
    "loocv": ["mixed"] * 3,
    "train-test": ["mixed"] * 3,
    "safebayes": ["constant"] * 3,
}


def claims(run: RunScenarios) -> Iterator[Claim]:
    simulated = run(*REGIMES, methods=PAPERS).scenarios
    for name, regimes in REGIMES.items():
        yield from _simulation(simulated[name], regimes)
    others = run("splits", "bvm-regimes").scenarios
    yield from _splits(others["splits"])
    yield from _thresholds(others["bvm-regimes"])
    yield from _analogue()
    if real := run("cps1988", methods=PAPERS).scenarios:
        (coefficients,) = run("cps1988-coefficients").scenarios.values()
        yield from _real_data(real["cps1988"], coefficients)


def _simulation(scenario: ScenarioResult, regimes: list[str]) -> Iterator[Claim]:
    for method, regime in zip(PAPERS, regimes, strict=True):
        fit = fit_rate(scenario.cases, method)
        what = f"{scenario.name}, {method}"
        yield Claim(TEMPERING, f"{what}: regime", regime, fit.regime)
        if regime == "vanishing":
            yield Claim(TEMPERING, f"{what}: rate of α", "roughly 1/n", fit.rate, -1.1, -0.9)
        if regime == "mixed":
            yield Claim(
                TEMPERING, f"{what}: rate of finite α", "slower than 1/n", fit.rate, -0.9, -0.1
            )
            yield Claim(
                TEMPERING, f"{what}: share at ∞", "about half", fit.share_at_inf[-1], 0.4, 0.6
            )


def _splits(scenario: ScenarioResult) -> Iterator[Claim]:
    for title, cases in scenario.series("n"):
        usual = fit_rate(cases, "70-30")
        for split in ("50-50", "90-10"):
            fit = fit_rate(cases, split)
            what = f"split {split} less 70-30, {title}"
            gap = fit.share_at_inf[-1] - usual.share_at_inf[-1]
            yield Claim(TEMPERING, f"{what}: share at ∞", "very similar", gap, -0.1, 0.1)
            yield Claim(
                TEMPERING, f"{what}: rate", "very similar", fit.rate - usual.rate, -0.15, 0.15
            )


def _fate(gamma: float, threshold: float) -> str:
    if gamma == threshold:
        return "stays"
    return "vanishes" if gamma < threshold else "grows"


def _thresholds(scenario: ScenarioResult) -> Iterator[Claim]:
    """A metric's trend is its log-log slope between the two largest n."""
    cases = scenario.cases[-2:]
    for method in scenario.methods:
        gamma = scenario.options(method)["gamma"]
        fates = dict.fromkeys(("bvm_tv", "bvm_wasserstein"), _fate(gamma, threshold=1))
        fates["mle_gap"] = _fate(gamma, threshold=0.5)
        for metric, fate in fates.items():
            means = [case.of(method, metric).mean() for case in cases]
            trend = np.log(means[1] / means[0]) / np.log(cases[1].data["n"] / cases[0].data["n"])
            yield Claim(
                TEMPERING, f"α = n^-{gamma:g}: slope of {metric} in n", fate, trend, *TRENDS[fate]
            )


def _analogue() -> Iterator[Claim]:
    """What is "published" here is what the paper's theory leads one to expect."""
    small, large = 1e4, 1e6
    for gamma in (0.25, 0.5, 1):
        for name, size, threshold in [
            ("total variation to the normal limit", counterexample.total_variation, 1),
            ("√n (mean − MLE)", counterexample.mean_gap, 0.5),
        ]:
            fate = _fate(gamma, threshold)
            trend = np.log(size(large, gamma) / size(small, gamma)) / np.log(large / small)
            what = f"Poisson–Gamma, α = n^-{gamma:g}: slope of {name} in n"
            yield Claim(ANALOGUE, what, fate, trend, *TRENDS[fate])


def _real_data(scenario: ScenarioResult, coefficients: ScenarioResult) -> Iterator[Claim]:
    groups = [cases for _, cases in scenario.series("n")]
    for method, regimes in CPS_REGIMES.items():
        for model, cases, regime in zip(MODELS, groups, regimes, strict=False):
            fit = fit_rate(cases, method)
            what = f"CPS1988, {model}, {method}"
            yield Claim(TEMPERING, f"{what}: regime", regime, fit.regime)
            if method == "train-test":
                yield Claim(
                    TEMPERING, f"{what}: rate of finite α", "slower than 1/n", fit.rate, -0.9
                )
            if method == "loocv":
                yield Claim(
                    TEMPERING, f"{what}: rate of finite α", "constant or growing", fit.rate, -0.1
                )
            if method == "safebayes":
                share = float(np.mean(cases[-1].of(method, "alpha") > 0.9))
                yield Claim(TEMPERING, f"{what}: share above 0.9", "overwhelming", share, 0.9)
    (case,) = coefficients.cases
    gaps = [name for name in coefficients.metrics if name.startswith("coefficient_gap")]
    for method in PAPERS:  # root mean square gaps from the full-data fit, for the worst coefficient
        ratios = [
            np.mean(case.of(method, gap) ** 2) / np.mean(case.of("mle", gap) ** 2) for gap in gaps
        ]
        what = f"CPS1988, n = 5000, {method}: spread of posterior means over least squares'"
        yield Claim(TEMPERING, what, "stable", np.sqrt(max(ratios)), high=2)
