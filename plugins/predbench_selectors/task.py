"""The selector task."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar

import numpy as np
from numpy import ndarray
lazy from hypothesis.strategies import SearchStrategy
lazy from matplotlib.figure import Figure

import predbench

from . import calling, templates
from .metrics import refuse_if_undefined
from .models.fits import Fits, Rows
from .models.working import WorkingModel
from .posterior import Posterior
from .processes.source import PluginSource, Recipe, Source
from .sample import Sample
lazy from . import conformance, model_conformance
lazy from .claims import claims
lazy from .figures import figures
lazy from .rates import regime_tables

ORACLE = "best alpha in hindsight"
PREDICTIVE = {"kl_risk", "log_loss", "regret"}  # the metrics that it is best at
PROCESSES = {"real": "linear", "binary": "binary", "count": "counts"}  # by a model's response


def _study(n: int, p: int, replications: int, process: str = "linear") -> dict[str, object]:
    data = {"process": process, "beta": [1.0, -0.5, 0.1], "p": p + 1, "omit": [1], "n": n}
    return {"metrics": ["alpha"], "data": data, "replications": replications}


class SelectorTask(predbench.Task):
    name = "selector"
    default_model = "known-variance"
    input_names = ("X", "y")
    benchmarks: ClassVar = {"small": _study(100, 2, 100), "large": _study(10_000, 10, 2)}
    templates: ClassVar = {
        "method": templates.METHOD,
        "model": templates.MODEL,
        "scenario": templates.SCENARIO,
    }

    def under(
        self, source: Recipe | Callable[[np.random.Generator], Sample], model: WorkingModel
    ) -> Source:
        if not isinstance(model, WorkingModel):
            raise predbench.InputError("make a model of the selector task with `@model`")
        return source.under(model) if isinstance(source, Recipe) else PluginSource(source, model)

    def applies(self, method: predbench.Method, source: Source) -> bool:
        return calling.applies(method, source.model)

    def validate(self, source: Source, metrics: Sequence[str]) -> None:
        for metric in metrics:
            try:
                refuse_if_undefined(metric, source)
            except predbench.InputError as error:
                raise predbench.InputError(f"metrics: {metric}: {error}") from None

    def describe(self, source: Source) -> str:
        return source.note

    def inputs(self, data: Sample) -> tuple[ndarray, ndarray]:
        return data.fits.X, data.fits.y

    def arguments(
        self, method: predbench.Method, data: Sample, inputs: tuple[ndarray, ...]
    ) -> tuple[Fits] | tuple[ndarray, ndarray]:
        X, y = inputs
        fits = data.fits
        if X is not fits.X or y is not fits.y:
            fits = fits.with_rows(Rows(X, y, fits.offset))
        return calling.arguments(method, fits)

    def finish(self, output: object, data: Sample) -> object:
        return calling.chosen(output, data.fits)

    def accept(self, output: object, data: Sample, method: predbench.Method) -> Posterior:
        alpha = calling.valid_alpha(output)
        data = calling.fitted_on(data, method, alpha)
        return Posterior(data, alpha, calling.is_mean_field(method))

    def signature(self, fit: Posterior) -> float:
        return fit.alpha

    def reference_label(self, metrics: Sequence[str]) -> str | None:
        return ORACLE if PREDICTIVE.intersection(metrics) else None

    def reference(
        self, data: Sample, metrics: Sequence[predbench.Metric]
    ) -> list[float | predbench.Bounded]:
        """It is best for prediction only, so it is no yardstick for the other metrics."""
        best = Posterior(data, data.best_alpha())
        return [x.score(best, data) if x.name in PREDICTIVE else math.nan for x in metrics]

    def benchmarks_under(self, model: WorkingModel) -> Mapping[str, Mapping[str, object]]:
        if "gaussian" in model.groups:
            return {"small": _study(100, 2, 10), "large": _study(10_000, 10, 1)}
        if model.response not in PROCESSES:
            return {}
        process = PROCESSES[model.response]
        return {"small": _study(100, 2, 1, process), "large": _study(1000, 5, 1, process)}

    def examples_under(self, model: WorkingModel) -> SearchStrategy[Source]:
        return conformance.designs(model)

    def properties(self) -> Iterable[predbench.Property]:
        return conformance.PROPERTIES

    def model_properties(self) -> Iterable[predbench.Property]:
        return model_conformance.PROPERTIES

    def tables(self, scenario: predbench.ScenarioResult) -> Iterable[predbench.Table]:
        return regime_tables(scenario)

    def figures(
        self, scenario: predbench.ScenarioResult, style: predbench.Style
    ) -> Iterable[tuple[str, str, Figure]]:
        return figures(scenario, style)

    def claims(self, run: predbench.RunScenarios) -> Iterable[predbench.Claim]:
        return claims(run)
