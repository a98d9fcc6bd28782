"""Turn a function into a selector."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Sequence
from pathlib import Path

import predbench

EVERY_MODEL = "all"


def selector(
    name: str,
    *,
    citation: str = "",
    models: str | Sequence[str] | None = None,
    batched: bool = False,
    mean_field: bool = False,
    for_intervals: bool = False,
    depends: Sequence[str | Path] = (),
) -> Callable[[Callable[..., object]], predbench.Method]:
    """Decorate `f(fits, rng, **options)` or `f(X, y, rng, **options)`; `rng` may be left out.

    `fits` is a `Fits`: a model with a dataset. X and y are its read-only arrays, which are scaled
    to a N(0, I) prior and unit noise. The function returns α in [0, ∞]. Or it returns a `Loss`, or
    a function from an array of α to losses, to have the global minimum found.

    Args:
        name: What scenarios and `--method` call it.
        citation: Shown in lists and reports.
        models: Those that it runs under: their names, or `gaussian`, `convex`,
            `exponential-family` or `all`. By default `all` if it takes `fits`, else `gaussian`.
        batched: Whether it takes X and y stacked over replications, and a list of generators.
        mean_field: Whether it is scored on the mean-field posterior, which only the Gaussian
            models have.
        for_intervals: Whether its aim is coverage. A prior that is scaled to the data is then
            adjusted, where it would bias the intervals.
        depends: Files, relative to its own, that other programs read for it.
    """
    if callable(name):
        raise predbench.InputError('give the selector a name: @selector("my-method")')

    def decorate(function: Callable[..., object]) -> predbench.Method:
        takes_fits = _takes_fits(function)
        if takes_fits and batched:
            raise predbench.InputError(f"{name}: a batched selector takes X and y, not fits")
        asked = models or (EVERY_MODEL if takes_fits else "gaussian")
        traits = {
            "mean_field": mean_field,
            "for_intervals": for_intervals,
            "takes_fits": takes_fits,
            "models": (asked,) if isinstance(asked, str) else tuple(asked),
        }
        arity = 1 if takes_fits else 2
        return predbench.Method(
            name, "selector", function, arity, citation, batched, depends, traits
        )

    return decorate


def _takes_fits(function: Callable[..., object]) -> bool:
    for first in inspect.signature(
        function, annotation_format=Format.FORWARDREF
    ).parameters.values():
        names = (getattr(first.annotation, each, None) for each in ("__name__", "__forward_arg__"))
        return first.name == "fits" or "Fits" in (*names, first.annotation)
    return False
