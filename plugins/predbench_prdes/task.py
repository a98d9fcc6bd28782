"""The prde task."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import predbench

from . import templates
from .metrics import Fit
from .priors import Atoms
from .processes import Problem
from .rules import as_rule
from .setting import Setting

BOUND = "lower bound"
MAX_POINTS = 400  # of a stored risk curve


def _cell(**data: float) -> dict[str, Any]:
    return {"metrics": ["l0_risk"], "data": {"process": "sparse-means", **data}}


class PrdeTask(predbench.Task):
    name = "prde"
    exact = True
    input_names = ("eta", "r")
    benchmarks = {  # noqa: RUF012
        "small": _cell(eta=0.01, r=1, theta_max_lambda_f=5),
        "large": _cell(eta=1e-10, r=0.05),
    }
    templates = {"method": templates.METHOD, "scenario": templates.SCENARIO}  # noqa: RUF012

    def validate(self, source: Problem, metrics: Sequence[str]) -> None:
        if "vector_risk" in metrics and source.signals is None:
            raise predbench.InputError("metrics: vector_risk needs the process 'sparse-vector'")

    def draw(self, source: Problem, rng: Any) -> Problem:
        return source

    def inputs(self, data: Problem) -> tuple[float, float]:
        return data.told_eta, data.setting.r

    def accept(self, output: Any, data: Problem, method: predbench.Method) -> Fit:
        # The smaller sparsity sets how far out the integrals must reach.
        return Fit(
            as_rule(output, Setting(min(data.told_eta, data.setting.eta), data.setting.r)), data
        )

    def signature(self, fit: Fit) -> np.ndarray:
        points = np.linspace(-1, 1.3, 7) * fit.rule.setting.lambda_e
        return fit.rule.log_density(points[None, :], points[:, None])

    def detail(self, fit: Fit, data: Problem) -> dict[str, Any]:
        setting = data.setting
        limit = min(data.theta_max, 2.5 * setting.lambda_e + 2)
        thetas, risks = fit.peak.thetas, fit.peak.risks
        shown = np.flatnonzero((thetas >= 0) & (thetas <= limit * (1 + 1e-9)))
        shown = shown[:: math.ceil(len(shown) / MAX_POINTS)]
        prior = fit.rule.prior
        slabs = prior.slabs if prior else ()
        atoms = np.hstack(
            [np.empty((2, 0)), *(x.listed(limit) for x in slabs if isinstance(x, Atoms))]
        )
        facts = {
            "theta": thetas[shown],
            "risk": risks[shown],
            "atoms": atoms[0],
            "log_masses": atoms[1],
        }
        if prior and any(
            not isinstance(each, Atoms) for each in slabs
        ):  # as seen through a narrow kernel
            facts["log_slab"] = prior.log_slabs(thetas[shown], 1e-4)
        rounded = {
            key: [float(f"{x:.6g}") for x in values.tolist()] for key, values in facts.items()
        }
        return rounded | {"asymptotic_risk": setting.asymptotic_risk}

    def reference_label(self, metrics: Sequence[str]) -> str | None:
        return BOUND if {"l0_risk", "minimax_gap"}.intersection(metrics) else None

    def reference(self, data: Problem, metrics: Sequence[predbench.Metric]) -> list[Any]:
        known = {"l0_risk": data.lower_bound, "minimax_gap": predbench.Bounded(0.0, 0.0)}
        return [known.get(metric.name, math.nan) for metric in metrics]

    def examples(self) -> Any:
        from .conformance import problems

        return problems()

    def properties(self) -> Iterable[predbench.Property]:
        from .conformance import PROPERTIES

        return PROPERTIES

    def figures(self, scenario: predbench.ScenarioResult, style: predbench.Style) -> Any:
        from .figures import figures

        return figures(scenario, style)

    def claims(self, run: predbench.RunScenarios) -> Iterable[predbench.Claim]:
        from .claims import claims

        return claims(run)
