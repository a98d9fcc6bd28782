"""The selector task."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import predbench

from . import templates
from .algebra.spectrum import Dataset
from .posterior import Posterior
from .sample import Sample
from .search import Loss, minimise

ORACLE = "best alpha in hindsight"
PREDICTIVE = {"kl_risk", "log_loss", "regret"}  # the metrics that it is best at
WIDE = 1e9  # how far around the data's spectrum the loss of a plugin is scanned closely


def _study(n: int, p: int, replications: int) -> dict[str, Any]:
    data = {"process": "linear", "beta": [1.0, -0.5, 0.1], "p": p + 1, "omit": [1], "n": n}
    return {"metrics": ["alpha"], "data": data, "replications": replications}


def as_loss(output: Any) -> Loss | None:
    return output if isinstance(output, Loss) else Loss(output) if callable(output) else None


class SelectorTask(predbench.Task):
    name = "selector"
    input_names = ("X", "y")
    benchmarks = {"small": _study(100, 2, 100), "large": _study(10_000, 10, 2)}  # noqa: RUF012
    templates = {"method": templates.METHOD, "scenario": templates.SCENARIO}  # noqa: RUF012

    def validate(self, source: Any, metrics: Sequence[str]) -> None:
        if hasattr(source, "validate"):
            source.validate(metrics)
        for metric in metrics:
            if metric.startswith("coefficient_gap["):
                sample = self.draw(source, np.random.default_rng(0))
                try:
                    sample.place(metric.partition("[")[2][:-1])
                except predbench.InputError as error:
                    raise predbench.InputError(f"metrics: {metric}: {error}") from None

    def describe(self, source: Any) -> str:
        return getattr(source, "note", "")

    def draw(self, source: Any, rng: np.random.Generator) -> Sample:
        sample = source(rng)
        if not isinstance(sample, Sample):
            raise TypeError(f"a selector process must draw a Sample, not {type(sample).__name__}")
        return sample

    def inputs(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        return data.X, data.y

    def finish(self, output: Any, data: Dataset) -> Any:
        loss = as_loss(output)
        if loss is None:
            return output
        if loss.span:
            return minimise(loss, loss.span)
        low, high = data.spectrum.span
        return minimise(loss, (low / WIDE, high * WIDE))

    def accept(self, output: Any, data: Dataset, method: predbench.Method) -> Posterior:
        if isinstance(output, np.ndarray) and output.size == 1:
            output = output.item()
        numeric = isinstance(output, float | int | np.floating | np.integer)
        if not numeric or isinstance(output, bool) or not output >= 0:
            shown = float(output) if isinstance(output, np.floating) else output
            raise predbench.Invalid(f"alpha must be a number in [0, inf], got {shown!r:.80}")
        return Posterior(data, abs(float(output)), method.traits.get("mean_field", False))

    def signature(self, fit: Posterior) -> float:
        return fit.alpha

    def reference_label(self, metrics: Sequence[str]) -> str | None:
        return ORACLE if PREDICTIVE.intersection(metrics) else None

    def reference(self, data: Sample, metrics: Sequence[predbench.Metric]) -> list[Any]:
        """It is best for prediction only, so it is no yardstick for the other metrics."""
        best = Posterior(data, data.best_alpha())
        return [m.score(best, data) if m.name in PREDICTIVE else math.nan for m in metrics]

    def examples(self) -> Any:
        from .conformance import designs

        return designs()

    def properties(self) -> Iterable[predbench.Property]:
        from .conformance import PROPERTIES

        return PROPERTIES

    def tables(self, scenario: predbench.ScenarioResult) -> Iterable[predbench.Table]:
        from .rates import regime_tables

        return regime_tables(scenario)

    def figures(self, scenario: predbench.ScenarioResult, style: predbench.Style) -> Any:
        from .figures import figures

        return figures(scenario, style)

    def claims(self, run: predbench.RunScenarios) -> Iterable[predbench.Claim]:
        from .claims import claims

        return claims(run)
