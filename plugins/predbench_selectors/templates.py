"""What `predbench new` writes for this task."""

METHOD = '''\
"""The selector ${name}."""

import numpy as np
import predbench
from predbench_selectors import selector


@selector("${name}", citation="")
def method(X, y, rng, power: float = 1.0):
    """One over the residual variance of least squares.

    X and y are read-only, and scaled to unit noise and a N(0, I) prior. Take any random numbers
    from rng. Return alpha in [0, inf], or a function that maps an array of alphas to losses.
    Keyword arguments, such as power, are options that a scenario can set.
    """
    coefficients, _, rank, _ = np.linalg.lstsq(X, y, rcond=None)
    if len(y) == rank:  # no residuals to learn from
        return 1.0
    variance = np.sum((y - X @ coefficients) ** 2) / (len(y) - rank)
    return variance**-power if variance > 0 else np.inf


@predbench.hookimpl
def predbench_methods():
    return [method]
'''

MODEL = '''\
"""The model ${name}."""

import numpy as np
from predbench_selectors import model


@model("${name}")
def loss(eta, y, width: float = 1.0):
    """A loss that is quadratic for small residuals, and linear for large ones.

    It must be convex in the linear predictor eta. It gets arrays, and returns a loss for each pair.
    Keyword arguments, such as width, are keys that a scenario can set. See help(model) for other
    kinds of response, and for losses with kinks.
    """
    return width * np.hypot(width, y - eta)
'''

SCENARIO = """\
# Run with: predbench run ${name}.toml
task = "selector"
description = ""
seed = 1
replications = 200
metrics = ["kl_risk", "mse", "coverage", "alpha"]  # the first ranks; see `predbench list metrics`

# The working model; see `predbench list models`.
# model = "unknown-variance"

# Left out, every selector competes. A list can also give labels and options:
# methods = ["bcv", { name = "train-test", label = "50-50", options = { share = 0.5 } }]

[data]
process = "linear"  # or "subsample", with a file and a formula; see `predbench list processes`
beta = [1.0, -0.5, 0.1]
omit = [1]  # covariates, from 1, that the working model lacks
# covariates = { kind = "normal", correlation = 0.5 }
# noise = { kind = "normal", sd = 2 }

[grid]  # any key of [data] can be swept here instead
n = [100, 1000]
"""
