"""Turn a function into a predictive density estimator."""

from collections.abc import Callable, Sequence
from pathlib import Path

from predbench import InputError, Method


def prde(
    name: str, *, citation: str = "", depends: Sequence[str | Path] = ()
) -> Callable[[Callable[..., object]], Method]:
    """Decorate `f(eta, r, **options)`, for X ~ N(θ, 1) and Y ~ N(θ, r).

    It returns log p(y | x) as a function of `(y, x)` that broadcasts; or a `Density`, to declare
    jumps in x; or a `Prior`, for its Bayes predictive.

    Args:
        name: What scenarios and `--method` call it.
        citation: Shown in lists and reports.
        depends: Files, relative to its own, that other programs read for it.
    """
    if callable(name):
        raise InputError('give the estimator a name: @prde("my-method")')
    return lambda function: Method(name, "prde", function, 2, citation, depends=depends)
