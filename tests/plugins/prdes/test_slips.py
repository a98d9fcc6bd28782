"""Slips in a researcher's own slab or density are refused, and never scored."""

import numpy as np
import pytest
from scipy import special, stats

import predbench
from predbench_prdes import Atoms, Normals, Prior, Slab, adaptive, prde, predictive, risk
from predbench_prdes.learning.vector import Vector
from predbench_prdes.prediction.outputs import as_laws


class Given(Slab):
    reach = 8.0

    def __init__(self, mass, function):
        self.mass = mass
        self.function = function

    def log_marginal(self, x, s):
        return self.function(x, s)


def cauchy(x, s):
    return np.log(special.voigt_profile(x, s**0.5, 1))


def one_sided(x, s):
    return np.log(0.1 * 0.5) - x / 2 + s / 8 + special.log_ndtr((x - s / 2) / s**0.5)


def uniform(x, s):
    return np.log(0.1 / 16 * (special.ndtr((8 - x) / s**0.5) - special.ndtr((-8 - x) / s**0.5)))


@pytest.mark.parametrize("function", [cauchy, one_sided])
def test_a_slab_without_its_mass_or_wrongly_symmetric(function):
    with pytest.raises(predbench.Invalid, match="declares the mass"):
        Prior(0.9, Given(0.1, function))


def test_a_slab_that_underflows_where_it_counts():
    prior = Prior(0.9, Given(0.1, uniform))
    rule = prde("uniform-slab")(lambda eta, r: prior)
    assert risk(rule, 3.0, eta=0.1, r=1) < 2
    with pytest.raises(predbench.Invalid, match="underflows"):
        risk(rule, 12.0, eta=0.1, r=0.01)
    with pytest.raises(predbench.Invalid, match="underflows"):
        predictive([0, 1, 60], adaptive("uniform-slab")(lambda x, variance, r: prior))


def test_an_infinite_loss_comes_only_from_a_density_that_ends():
    observed = Vector([0.0, 1.0], future_variance=0.01).observed
    theta = np.array([0.0, 9.0])
    ending = as_laws(lambda y: stats.uniform.logpdf(y, -2, 4), observed)
    assert np.isinf(ending.kl_losses(theta)).tolist() == [False, True]
    underflowing = as_laws(lambda y: np.log(stats.norm.pdf(y, 0, 0.1)), observed)
    with pytest.raises(predbench.Invalid, match="underflows"):
        underflowing.kl_losses(theta)


def test_mirrored_normals_have_a_bayes_risk_and_a_flat_curve_peaks_at_zero(write):
    methods = [
        prde("normals")(lambda eta, r: Prior(1 - eta, Normals(eta / 2, [-3, 3]))),
        prde("atoms")(lambda eta, r: Prior(1 - eta, Atoms(3, np.log(eta / 2)))),
        prde("flat")(lambda eta, r: lambda y, x: stats.norm.logpdf(y, x + 1, 2)),
    ]
    text = 'task = "prde"\nmetrics = ["bayes_risk", "peak_theta"]\n'
    file = write("s.toml", text + 'data = { process = "sparse-means", eta = 0.01, r = 0.25 }')
    (case,) = predbench.run(file, methods=methods).scenarios["s"].cases
    assert case.of("normals", "bayes_risk") == pytest.approx(case.of("atoms", "bayes_risk"))
    assert case.of("flat", "peak_theta") == [0]
