"""The separable oracle against the Bayes rule of every true mean, summed plainly."""

import numpy as np
import pytest
from scipy import special, stats

from predbench.registry.discovery import Registry


@pytest.mark.parametrize(
    "keys",
    [
        {"signals": 50, "size": 3},
        {"signals": 400, "size": 3},
        {"signals": 400, "size": 3, "variance_spread": 4},
        {"signals": 400, "size": 150, "centre": 5000},
        {"signals": 400, "size": 1000, "r": 0.1},
    ],
)
def test_its_scores(keys):
    registry = Registry()
    task = registry.tasks["adaptive"]
    build = registry.processes("adaptive")["means"].build
    source = build(**{"n": 850, "pattern": "normal", "r": 1} | keys)
    data = task.draw(source, np.random.default_rng(0))
    x, s, r = np.broadcast_arrays(*data.observed)
    theta = data.theta
    atoms, counts = np.unique(theta, return_counts=True)

    log_weights = np.log(counts) - (x[:, None] - atoms) ** 2 / (2 * s[:, None])
    log_weights -= special.logsumexp(log_weights, axis=1, keepdims=True)
    squared_error = np.sum((np.exp(log_weights) @ atoms - theta) ** 2) * data.unit**2
    kl_risk = 0
    sd = np.sqrt(r * s)
    for z in np.arange(-6, 6.1, 0.25):
        gaps = ((theta + sd * z)[:, None] - atoms) / sd[:, None]
        log_ratios = -z * z / 2 - special.logsumexp(log_weights - gaps**2 / 2, axis=1)
        kl_risk += 0.25 * stats.norm.pdf(z) * log_ratios.sum()

    metrics = [registry.metric("adaptive", name) for name in ("kl_risk", "squared_error")]
    assert task.reference(data, metrics) == pytest.approx([kl_risk, squared_error], rel=1e-4)
