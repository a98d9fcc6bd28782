"""The adaptive task."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy import ndarray
lazy from hypothesis.strategies import SearchStrategy

import predbench

from ..arrays import Real
from ..methods.horseshoe import horseshoe
from ..methods.spike_laplace import spike_laplace
from ..methods.uniform import uniform
from . import templates
from .estimated import with_estimated_eta
from .metrics import NEED_THE_TRUTH
from .processes.pairs import Pairs
from .vector import Vector
lazy from ..prediction.laws import Laws
lazy from ..prediction.outputs import as_laws
lazy from .conformance import PROPERTIES, sources
lazy from .oracle import oracle_scores

Source = Pairs | Callable[[np.random.Generator], Vector]

ORACLE = "separable-oracle"
LISTED_ALREADY = (spike_laplace, horseshoe, uniform)  # as `laplace`, and under their own names
SIGNATURE_FUTURES = np.array([[-1.0], [0.5]])  # y − x, at which two fits are compared


def _benchmark(replications: int, **data: float) -> dict[str, object]:
    return {
        "metrics": ["kl_risk", "squared_error"],
        "replications": replications,
        "data": {"process": "means", "size": 4, "pattern": "normal", "r": 1, **data},
    }


class AdaptiveTask(predbench.Task):
    name = "adaptive"
    input_names = ("x", "variance", "r")
    benchmarks = {  # noqa: RUF012
        "small": _benchmark(5, n=1000, signals=50),
        "large": _benchmark(1, n=4000, signals=200, variance_spread=4),
    }
    templates = {"method": templates.METHOD, "scenario": templates.SCENARIO}  # noqa: RUF012

    def adopt(self, method: predbench.Method) -> predbench.Method | None:
        if method.task != "prde":
            return None
        if not method.options and any(method.function is x.function for x in LISTED_ALREADY):
            return None
        return with_estimated_eta(method)

    def validate(self, source: Source, metrics: Sequence[str]) -> None:
        for name in NEED_THE_TRUTH:
            if name in metrics and isinstance(source, Pairs):
                raise predbench.InputError(
                    f"metrics: {name} needs the true means; on real data use log_loss"
                )

    def describe(self, source: Source) -> str:
        return source.note if isinstance(source, Pairs) else ""

    def fixed_datasets(self, source: Source) -> Sequence[Vector] | None:
        return source.vectors if isinstance(source, Pairs) else None

    def inputs(self, data: Vector) -> tuple[ndarray, ndarray, Real]:
        return data.observed.inputs()

    def accept(self, output: object, data: Vector, method: predbench.Method) -> Laws:
        return as_laws(output, data.observed)

    def signature(self, fit: Laws) -> ndarray:
        return fit.log_density(fit.observed.x + SIGNATURE_FUTURES)

    def reference_label(self, metrics: Sequence[str]) -> str | None:
        return ORACLE if any(name in metrics for name in NEED_THE_TRUTH) else None

    def reference(
        self, data: Vector, metrics: Sequence[predbench.Metric]
    ) -> list[float | predbench.Bounded]:
        return oracle_scores(data, metrics)

    def examples(self) -> SearchStrategy[Source]:
        return sources()

    def properties(self) -> Iterable[predbench.Property]:
        return PROPERTIES
