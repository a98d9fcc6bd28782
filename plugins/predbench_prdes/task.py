"""The prde task."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
lazy from hypothesis.strategies import SearchStrategy
lazy from matplotlib.figure import Figure

import predbench

from . import templates
from .curves import BOUND, stored_curve
from .integration.outputs import as_rule
from .metrics import Fit
from .processes import Problem
from .setting import Setting
lazy from . import conformance
lazy from .claims import claims
lazy from .figures import figures


def _benchmark(**data: float) -> dict[str, object]:
    return {"metrics": ["l0_risk"], "data": {"process": "sparse-means", **data}}


class PrdeTask(predbench.Task):
    name = "prde"
    exact = True
    input_names = ("eta", "r")
    benchmarks = {  # noqa: RUF012
        "small": _benchmark(eta=0.01, r=1, theta_max_lambda_f=5),
        "large": _benchmark(eta=1e-10, r=0.05),
    }
    templates = {"method": templates.METHOD, "scenario": templates.SCENARIO}  # noqa: RUF012

    def validate(self, source: Problem, metrics: Sequence[str]) -> None:
        if "vector_risk" in metrics and source.signals is None:
            raise predbench.InputError("metrics: vector_risk needs the process 'sparse-vector'")

    def draw(self, source: Problem, rng: np.random.Generator) -> Problem:
        return source

    def inputs(self, data: Problem) -> tuple[float, float]:
        return data.told_eta, data.setting.r

    def accept(self, output: object, data: Problem, method: predbench.Method) -> Fit:
        eta = min(data.told_eta, data.setting.eta)  # the smaller sets how far integrals must reach
        return Fit(as_rule(output, Setting(eta, data.setting.r)), data)

    def signature(self, fit: Fit) -> np.ndarray:
        points = np.linspace(-1, 1.3, 7) * fit.rule.setting.lambda_e  # on both sides of a threshold
        return fit.rule.log_density(points[None, :], points[:, None])

    def detail(self, fit: Fit, data: Problem) -> dict[str, object]:
        return stored_curve(fit, data)

    def reference_label(self, metrics: Sequence[str]) -> str | None:
        if "l0_risk" in metrics or "minimax_gap" in metrics:
            return BOUND
        return None

    def reference(
        self, data: Problem, metrics: Sequence[predbench.Metric]
    ) -> list[float | predbench.Bounded]:
        known = {"l0_risk": data.lower_bound, "minimax_gap": predbench.Bounded(0.0, 0.0)}
        return [known.get(metric.name, math.nan) for metric in metrics]

    def examples(self) -> SearchStrategy[Problem]:
        return conformance.problems()

    def properties(self) -> Iterable[predbench.Property]:
        return conformance.PROPERTIES

    def figures(
        self, scenario: predbench.ScenarioResult, style: predbench.Style
    ) -> Iterable[tuple[str, str, Figure]]:
        return figures(scenario, style)

    def claims(self, run: predbench.RunScenarios) -> Iterable[predbench.Claim]:
        return claims(run)
