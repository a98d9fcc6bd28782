"""What `predbench new` writes for this task."""

METHOD = '''\
"""The adaptive predictive density ${name}."""

import numpy as np
import predbench
from predbench_prdes import Normals, Prior, adaptive


@adaptive("${name}", citation="")
def method(x, variance, r, threshold: float = 3.0):
    """A spike at zero and a normal slab, both estimated from the values that stand out.

    X[i] ~ N(theta[i], variance[i]), and the future has r times that variance; r is a number, or a
    vector if it differs. The median variance is 1. Return a Prior, for its Bayes predictive, or
    each coordinate's log density as a function of y. Keyword arguments, such as threshold, are
    options that a scenario can set.
    """
    large = x[np.abs(x) > threshold * np.sqrt(variance)]
    weight = (len(large) + 1) / (len(x) + 2)
    slab_variance = (np.sum(large**2) + threshold**2) / (len(large) + 1)
    return Prior(1 - weight, Normals(weight, 0, slab_variance))


@predbench.hookimpl
def predbench_methods():
    return [method]
'''

SCENARIO = """\
# Run with: predbench run ${name}.toml
task = "adaptive"
description = ""
seed = 1
replications = 50
metrics = ["kl_risk", "squared_error"]  # the first ranks; see `predbench list metrics`

# Left out, every adaptive method competes, and every prde as NAME-eb. A list can also give options:
# methods = ["clustered-eb", { name = "laplace", label = "a = 1", options = { rate = 1 } }]

[data]
process = "means"  # for your own file, "past-future", with the metric log_loss
n = 1000
size = 4
r = 1
# pattern = "normal"  # signals spread like a normal, whose standard deviation is `size`
# variance_spread = 4  # past variances from 1/4 to 4

[grid]  # any key of [data] can be swept here instead
signals = [5, 50]
"""
