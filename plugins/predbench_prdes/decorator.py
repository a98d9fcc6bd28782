"""Turn a function into a predictive density estimator, of either task."""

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
    return _decorator("prde", 2, name, citation, depends)


def adaptive(
    name: str, *, citation: str = "", depends: Sequence[str | Path] = ()
) -> Callable[[Callable[..., object]], Method]:
    """Decorate `f(x, variance, r, **options)`, which learns from a whole vector.

    Xᵢ ~ N(θᵢ, varianceᵢ) and Yᵢ ~ N(θᵢ, rᵢ × varianceᵢ), in units that make the median variance 1.
    `x` and `variance` are vectors. `r` is a number if the coordinates share it, and else a vector.

    It returns a `Prior`, for its Bayes predictive; or each coordinate's log density, as a function
    of `y` or of `(y, x)`. The last axis of `y` runs over the coordinates.

    Args:
        name: What scenarios and `--method` call it.
        citation: Shown in lists and reports.
        depends: Files, relative to its own, that other programs read for it.
    """
    return _decorator("adaptive", 3, name, citation, depends)


def _decorator(
    task: str, arity: int, name: str, citation: str, depends: Sequence[str | Path]
) -> Callable[[Callable[..., object]], Method]:
    if callable(name):
        raise InputError(f'give the estimator a name: @{task}("my-method")')
    return lambda function: Method(name, task, function, arity, citation, depends=depends)
