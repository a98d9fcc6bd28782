import math

import numpy as np
import pytest
from scipy import stats

import predbench
import slow_risk
from predbench_prdes import Atoms, Laplace, Normals, Prior, Slab, adaptive, prde, predictive, risk
from predbench_prdes.interpolation import interpolated

X = np.array([0.0, -3.0, 6.5, 9.0, -400.0])


def test_a_discrete_prior_gives_its_normal_mixture():
    law = predictive(X, "clustered", eta=0.01, past_variance=4, future_variance=0.8)
    positions, log_masses = slow_risk.atoms("clustered", 0.01, 0.2, 300)
    means = 2 * np.concatenate([[0], positions, -positions])[:, None]
    logs = np.concatenate([[math.log(0.99)], log_masses, log_masses])[:, None] + stats.norm.logpdf(
        X, means, 2
    )
    weights = np.exp(logs - logs.max(axis=0))
    weights /= weights.sum(axis=0)
    parts = stats.norm(means, math.sqrt(0.8))
    np.testing.assert_allclose(law.mean, np.sum(weights * means, axis=0), atol=1e-8)
    np.testing.assert_allclose(
        law.log_density(X + 1), np.log(np.sum(weights * parts.pdf(X + 1), axis=0))
    )
    levels = [1e-4, 0.3, 0.5, 0.975]
    for level, quantiles in zip(levels, law.quantile(levels), strict=True):
        np.testing.assert_allclose(np.sum(weights * parts.cdf(quantiles), axis=0), level, atol=1e-8)
    for column, draws in enumerate(law.sample(3000, seed=0).T):
        uniform = weights[:, column] @ parts.cdf(draws)
        assert stats.kstest(uniform, "uniform").pvalue > 0.001


def test_a_rule_given_as_a_density():
    law = predictive(X, "plugin", eta=0.01, past_variance=4, future_variance=1)
    large = np.abs(X) > 2 * math.sqrt(2 * math.log(100))
    expected = stats.norm(X * large, np.sqrt(1 + 4 * large))
    np.testing.assert_allclose(law.mean, expected.mean(), atol=1e-8)
    np.testing.assert_allclose(law.quantile(0.9), expected.ppf(0.9), atol=1e-7)


@pytest.mark.parametrize("method", list(predbench.Registry().methods("prde")))
def test_every_method_predicts(method):
    law = predictive(X.reshape(1, 5), method, eta=0.05, future_variance=0.3)
    low, high = law.quantile([0.001, 0.999])
    assert ((low < law.mean) & (law.mean < high)).all()
    assert law.sample(seed=1).shape == (1, 5)
    np.testing.assert_array_equal(law.sample(2, seed=1), law.sample(2, seed=1))


class Box(Slab):
    """A third party's slab, uniform on [1, 3], which takes one variance at a time."""

    mass, symmetric = 0.2, False

    def log_marginal(self, x, s):
        near, far = (np.abs(x - 2) + side for side in (-1, 1))
        upper, lower = (stats.norm.logsf(each / math.sqrt(s)) for each in (near, far))
        return math.log(0.1) + upper + np.log1p(-np.exp(lower - upper))


def fixed(output):
    return adaptive("fixed")(lambda x, variance, r: output)


THETA = np.linspace(-45, 45, 90_001)[:-1] + 0.0005
PRIORS = {
    "normals": (
        Normals([0.15, 0.05], [4, -2], [1, 0.25]),
        0.15 * stats.norm.pdf(THETA, 4) + 0.05 * stats.norm.pdf(THETA, -2, 0.5),
    ),
    "laplace": (Laplace(0.2, 0.7), 0.2 * stats.laplace.pdf(THETA, scale=1 / 0.7)),
    "box": (Box(), 0.2 * stats.uniform.pdf(THETA, 1, 2)),
}


@pytest.mark.parametrize("name", PRIORS)
def test_unequal_variances_against_bayes_theorem(name):
    slab, density = PRIORS[name]
    x, s, t = np.array([0.3, -3, 6, 12]), np.array([0.2, 1, 1, 9]), np.array([0.001, 4, 0.3, 9])
    law = predictive(x, fixed(Prior(0.8, slab)), past_variance=s, future_variance=t)
    theta = np.append(0, THETA)[:, None]
    joint = np.append(0.8, density / 1000)[:, None] * stats.norm.pdf(x, theta, np.sqrt(s))
    posterior, future = joint / joint.sum(axis=0), stats.norm(theta, np.sqrt(t))
    assert law.log_likelihood == pytest.approx(np.log(joint.sum(axis=0)).sum(), abs=1e-6)
    np.testing.assert_allclose(law.mean, np.sum(posterior * theta, axis=0), atol=1e-6)
    np.testing.assert_allclose(law.non_zero, 1 - posterior[0], atol=1e-6)
    expected = np.log(np.sum(posterior * future.pdf(x / 2), axis=0))
    np.testing.assert_allclose(law.log_density(x / 2), expected, atol=1e-5)
    for level in (0.02, 0.6):
        found = np.sum(posterior * future.cdf(law.quantile(level)), axis=0)
        np.testing.assert_allclose(found, level, atol=1e-6)


def test_modes_far_apart_are_both_found():
    law = predictive([50.0, 0], fixed(Prior(0.5, Normals(0.5, 100))))
    np.testing.assert_allclose(law.quantile([0.25, 0.75])[:, 0], [0, 100], atol=1e-6)


@pytest.mark.parametrize(
    ("varying", "n"), [("nothing", 5000), ("past", 20_000), ("both", 20_000), ("apart", 120_000)]
)
def test_a_long_vector_is_interpolated_to_the_same_values(varying, n):
    rng = np.random.default_rng(0)
    s = np.exp(rng.uniform(-0.1, 0.1, n) * (varying != "nothing"))
    t = 0.5 * s * np.exp(rng.uniform(-0.1, 0.1, n) * (varying == "apart"))
    if varying == "past":
        t = np.full(n, 0.5)
    x = np.append(300, rng.uniform(-1, 4, n - 1))
    prior = Prior(0.9, Normals(0.1, 5))
    law = predictive(x, fixed(prior), past_variance=s, future_variance=t)
    x, s, t = (each[:100] for each in (x, s, t))
    in_own_units = law.prior.scaled(1 / math.sqrt(np.median(s)))
    short = predictive(x, fixed(in_own_units), past_variance=s, future_variance=t)
    np.testing.assert_allclose(law.mean[:100], short.mean, atol=3e-6)
    np.testing.assert_allclose(law.non_zero[:100], short.non_zero, rtol=3e-6)
    np.testing.assert_allclose(law.quantile(0.9)[:100], short.quantile(0.9), atol=3e-5)


@pytest.mark.parametrize("method", list(predbench.Registry().methods("adaptive")))
def test_units_do_not_matter(method):
    rng = np.random.default_rng(3)
    s, t = np.exp(rng.uniform(-1, 1, (2, 20)))
    x = np.sqrt(s) * rng.standard_normal(20) + 4 * (np.arange(20) < 4)
    one = predictive(x, method, past_variance=s, future_variance=t)
    unit = 3e-40
    other = predictive(unit * x, method, past_variance=unit**2 * s, future_variance=unit**2 * t)
    np.testing.assert_allclose(other.mean / unit, one.mean, atol=1e-6)
    np.testing.assert_allclose(other.quantile(0.1) / unit, one.quantile(0.1), atol=1e-6)
    np.testing.assert_allclose(other.log_density(0) + math.log(unit), one.log_density(0), atol=1e-6)
    if other.prior:
        expected = other.prior.log_marginal(unit * x, unit**2 * s).sum()
        assert other.log_likelihood == pytest.approx(expected)
        assert other.log_likelihood + 20 * math.log(unit) == pytest.approx(one.log_likelihood)


@pytest.mark.parametrize("n", [5, 1500])
def test_a_density_with_unequal_variances(n):
    """With many distinct ratios, they are rounded to within 0.1%."""
    rng = np.random.default_rng(4)
    s, t = np.exp(rng.uniform(-1, 1, (2, n)))
    x = np.linspace(-9, 9, n)
    law = predictive(x, "plugin", eta=0.01, past_variance=s, future_variance=t)
    large = np.abs(x) > np.sqrt(2 * s * math.log(100))
    np.testing.assert_allclose(law.mean, x * large)
    widths = law.quantile(stats.norm.cdf(1)) - law.mean
    np.testing.assert_allclose(widths, np.sqrt(t + s * large), rtol=1e-9 if n == 5 else 5.1e-4)
    assert law.prior is None
    assert np.isnan(law.non_zero).all()


def test_the_thresholded_rule_matches_its_own_density():
    density = prde("plain")(
        lambda eta, r: lambda y, x: predbench.find_method("prde", "thresholded")(eta, r)[0](y, x)
    )
    given = {"eta": 0.01, "past_variance": [1, 2, 4, 3, 1], "future_variance": 0.3}
    quick, plain = predictive(X, "thresholded", **given), predictive(X, density, **given)
    np.testing.assert_allclose(quick.mean, plain.mean, atol=1e-7)
    np.testing.assert_allclose(quick.quantile(0.8), plain.quantile(0.8), atol=1e-7)
    np.testing.assert_allclose(quick.log_density(X + 1), plain.log_density(X + 1))


def test_shapes():
    law = predictive(X.reshape(5, 1), past_variance=np.arange(1, 6).reshape(5, 1))
    y = np.array([0.0, 1.0, 2.0])
    expected = np.hstack([law.log_density(each) for each in y])
    np.testing.assert_allclose(law.log_density(y), expected)
    assert law.quantile([[0.1, 0.9]]).shape == (1, 2, 5, 1)
    single = predictive(2.0, eta=0.1)
    assert isinstance(single.mean, float)
    assert single.log_density(y).shape == (3,)
    for method in ("clustered", "plugin", "uniform"):
        empty = predictive([], method, eta=0.1)
        assert empty.mean.shape == empty.quantile(0.5).shape == empty.log_density(0).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [1, np.nan, 2]}, r"x\[1\]: should be a number.*got nan"),
        ({"x": np.ma.array([1, 2, 3], mask=[0, 0, 1])}, r"x\[2\]: should be a number"),
        ({"x": ["a", "b"]}, "x: should be numbers"),
        ({"x": []}, "takes 2 values or more, got 0"),
        ({"x": [3.0]}, "got 1; with fewer, give eta"),
        ({"past_variance": [1, 0, 1]}, r"past_variance\[1\]: should be a positive number, got 0"),
        ({"future_variance": 0}, "future_variance: should be a positive number"),
        ({"future_variance": [1, 1, 1e-9]}, r"future_variance\[2\].*got 1e-09 times"),
        ({"past_variance": [1, 2]}, r"shape of x, \(3,\), not \(2,\)"),
        ({"method": "npmle", "eta": 0.1}, "npmle learns its prior"),
        ({"method": "npmel"}, "did you mean 'npmle'"),
        ({"method": "laplace", "floor": 2}, "floor: should be less than"),
        ({"method": "plugin", "future_variance": 1e4}, "plugin needs r from"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(predbench.InputError, match=message):
        predictive(**{"x": [0, 1, 5]} | arguments)


@pytest.mark.parametrize(
    "prior",
    [
        Prior(0.9, Normals(0.1, 0, 9)),
        Prior(0, Normals([0.9, 0.1], 0, [0, 9])),
        Prior(0.5, Atoms(0, math.log(0.2)), Normals(0.1, 0, 9)),
    ],
)
def test_a_mass_at_zero_counts_wherever_it_is_written(prior):
    law = predictive(X[:4], adaptive("fixed")(lambda x, variance, r: prior))
    slab = 0.1 * stats.norm.pdf(X[:4], 0, math.sqrt(10))
    np.testing.assert_allclose(law.non_zero, slab / (slab + 0.9 * stats.norm.pdf(X[:4])))
    assert law.prior.mass_at_zero == pytest.approx(0.9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["normal", "npmle-raw"])
def test_a_prior_that_is_all_at_zero(method):
    np.testing.assert_allclose(predictive(np.zeros(20), method).non_zero, 0, atol=1e-12)


def test_the_horseshoe_has_no_mass_at_zero():
    law = predictive([0.0, 0.3], "horseshoe", eta=1e-7, past_variance=4)
    assert law.non_zero.tolist() == [1, 1]
    assert law.prior.mass_at_zero == 0


@pytest.mark.parametrize(("x", "variance"), [([0.3, 20, 50], [1e-4, 1, 4]), ([0.3, -1, 3000], 1)])
def test_a_density_whose_mode_is_not_between_zero_and_x(x, variance):
    @adaptive("halfway")
    def halfway(x, variance, r):
        return stats.norm((x + x.mean()) / 2, np.sqrt(variance * (0.5 + r))).logpdf

    law = predictive(x, halfway, past_variance=variance, future_variance=variance)
    np.testing.assert_allclose(law.mean, (x + np.mean(x)) / 2)


@prde("two-modes")
def two_modes(eta, r):
    def log_density(y, x):
        parts = stats.norm.logpdf(y, 0, r**0.5), stats.norm.logpdf(y, x, (1 + r) ** 0.5)
        return np.logaddexp(*parts) - math.log(2)

    return log_density


@pytest.mark.slow
def test_a_density_with_two_modes_far_apart():
    x = np.array([1.0, 50.0, 1e5])
    law = predictive(x, two_modes, eta=0.1, future_variance=0.5)
    np.testing.assert_allclose(law.mean, x / 2)
    np.testing.assert_allclose(law.quantile([0.25, 0.75])[:, 1:], [[0, 0], x[1:]], atol=1e-5)
    # Far out, it is half of the flat prior's rule, whose risk is ½ log(1 + 1/r).
    assert risk(two_modes, 100, 0.1, 0.5) == pytest.approx(math.log(2) + math.log(3) / 2)
    predbench.check(two_modes, examples=5)


@pytest.mark.slow
def test_rounding_takes_no_ratio_beyond_the_limits():
    ratios = np.geomspace(1e-3, 1e3, 1001)
    assert not predictive(np.zeros(1001), "plugin", eta=0.1, future_variance=ratios).mean.any()


def test_a_steep_stretch_gets_a_finer_grid_and_a_jump_the_function_itself():
    asked = []

    def steep(x):
        asked.append(len(x))
        return (np.tanh(10 * x) + (x > 1))[None]

    x = np.random.default_rng(0).normal(size=100_000)
    found = interpolated(steep, [x], [1 / 32], 1e-6)
    assert sum(asked) < len(x) / 20
    np.testing.assert_allclose(found, steep(x), rtol=0, atol=1e-6)


@pytest.mark.parametrize("far", [1e17, 1e300, math.inf, math.nan])
def test_a_point_beyond_any_grid_gets_the_function_itself(far):
    x = np.append(np.linspace(-1, 1, 10_000), far)
    found = interpolated(lambda u: np.tanh(u)[None], [x], [1 / 96], 1e-9)
    np.testing.assert_allclose(found[0], np.tanh(x), rtol=0, atol=1e-9)
