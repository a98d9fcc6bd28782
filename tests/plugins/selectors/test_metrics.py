import numpy as np
import pytest
from scipy import integrate, linalg, stats

import predbench
from predbench_selectors import Posterior, asymptotics, metrics, select
from predbench_selectors.conformance import Design
from predbench_selectors.processes import contamination, noises, parts
from predbench_selectors.processes.linear import Linear
from predbench_selectors.sample import KNOWN_VARIANCE

BETA = (1.0, -0.5, 0.3)
PROCESSES = {
    "omitted": {"omit": (1,)},
    "omitted and correlated": {"omit": (2,), "covariates": parts.NormalCovariates(0.7)},
    "omitted and uniform": {"omit": (1,), "covariates": parts.UniformCovariates()},
    "heteroskedastic": {"noise": noises.NormalNoise(1.5, 0.8), "omit": (3,)},
    "student": {"noise": noises.StudentNoise(2.0, df=8)},
    "laplace": {"noise": noises.LaplaceNoise(0.7), "mean": parts.InteractionMean(2)},
    "quadratic": {"mean": parts.QuadraticMean(0.5), "covariates": parts.NormalCovariates(0.5)},
    "outliers": {"contamination": contamination.Outliers(0.1, 3)},
    "replaced": {"contamination": contamination.ReplacedResponses(0.4, 0.5)},
    "easy": {"contamination": contamination.EasyPoints(0.3)},
    "other variances": {"noise_variance": 4.0, "prior_variance": 0.25},
}


def linear(*arguments, model=KNOWN_VARIANCE, **keys):
    return Linear(*arguments, **keys).under(model)


def plain_posterior(sample, alpha, mean_field):
    precision = np.eye(sample.X.shape[1]) + alpha * sample.X.T @ sample.X
    mean = np.linalg.solve(precision, alpha * sample.X.T @ sample.y)
    return mean, np.linalg.inv(np.diag(np.diag(precision)) if mean_field else precision)


@pytest.mark.slow
@pytest.mark.parametrize("mean_field", [False, True])
@pytest.mark.parametrize("shape", [(20, 3, "none"), (20, 3, "duplicated column"), (3, 5, "none")])
@pytest.mark.parametrize("alpha", [0, 0.03, 7, np.inf])
def test_posterior_and_scores_equal_the_plain_formulas(shape, alpha, mean_field):
    sample = Design(*shape[:2], 1.0, shape[2])(np.random.default_rng(0))
    posterior, test = Posterior(sample, alpha, mean_field), sample.test
    mean, covariance = plain_posterior(sample, min(alpha, 1e8), mean_field)
    np.testing.assert_allclose(posterior.mean, mean, atol=1e-6)
    np.testing.assert_allclose(posterior.covariance, covariance, atol=1e-6)
    v = 1 + np.einsum("ij,jk,ik->i", test.X, covariance, test.X)
    kl = np.mean(np.log(v) + (1 + (test.mean - test.X @ mean) ** 2) / v - 1) / 2
    gap = mean - sample.beta
    assert metrics.kl_risk(posterior, sample) == pytest.approx(kl, abs=1e-5)
    assert metrics.mse(posterior, sample) == pytest.approx(gap @ gap, abs=1e-5)
    distance = gap @ np.linalg.solve(covariance, gap)
    assert metrics.coverage(posterior, sample) == (distance <= stats.chi2.ppf(0.95, len(gap)))
    if alpha < np.inf:
        assert posterior.distance(sample.beta) == pytest.approx(distance)


@pytest.mark.parametrize("name", PROCESSES)
def test_processes_know_their_own_truth(name):
    """The pseudo-true value and the expected log loss, against a large sample's own."""
    rng = np.random.default_rng(0)
    small = linear(30, BETA, test_size=400_000, **PROCESSES[name])(rng)
    large = linear(400_000, BETA, **PROCESSES[name])(rng)
    np.testing.assert_allclose(np.linalg.lstsq(large.X, large.y)[0], small.beta, atol=0.025)
    noise = PROCESSES[name].get("noise_variance", 1)
    prior = PROCESSES[name].get("prior_variance", 1)
    covariance = np.linalg.inv(np.eye(len(small.beta)) / prior + 0.1 * small.X.T @ small.X / noise)
    mean = covariance @ small.X.T @ small.y * 0.1 / noise
    sd = np.sqrt(noise + np.einsum("ij,jk,ik->i", large.X, covariance, large.X))
    expected = -stats.norm.logpdf(large.y, large.X @ mean, sd).mean()
    assert metrics.log_loss(Posterior(small, 0.1), small) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("alpha", [0, 0.3, 1e4, np.inf])
@pytest.mark.parametrize(
    ("keys", "density"),
    [
        ({"noise_variance": 0.3}, stats.norm().pdf),
        ({"noise": noises.NormalNoise(500.0)}, stats.norm(scale=500).pdf),
        ({"noise": noises.LaplaceNoise(2.0)}, stats.laplace(scale=2**0.5).pdf),
        ({"noise": noises.StudentNoise(df=3)}, stats.t(3, scale=3**-0.5).pdf),
        (
            {"contamination": contamination.Outliers(0.1, 10)},
            lambda e: 0.9 * stats.norm.pdf(e) + 0.1 * stats.norm.pdf(e, scale=101**0.5),
        ),
    ],
)
def test_a_student_predictive_is_scored_over_the_whole_law(keys, density, alpha):
    model = predbench.find_model("selector", "unknown-variance")
    sample = linear(12, BETA, test_size=2, model=model, **keys)(np.random.default_rng(0))
    given = {"noise_variance": keys.get("noise_variance", 1), "prior_variance": 1}
    chosen = select(
        sample.X, sample.y, "schedule", model="unknown-variance", gamma=0, c=alpha, **given
    )
    u = np.linspace(-24, 24, 48_001)[:, None]
    noise = np.sinh(u) / 10
    scores = -chosen.predictive(sample.test.X).logpdf(sample.test.mean + noise)
    expected = integrate.simpson(scores * density(noise) * np.cosh(u) / 10, u[:, 0], axis=0).mean()
    assert metrics.log_loss(Posterior(sample, alpha), sample) == pytest.approx(expected, abs=2e-6)


def test_outliers_on_other_noise_keep_their_moments():
    keys = {"noise": noises.LaplaceNoise(2.0), "contamination": contamination.Outliers(0.1, 5)}
    test = linear(5, BETA, test_size=3, **keys)(np.random.default_rng(0)).test
    nodes = test.law.nodes(test.mean, np.ones(3))
    np.testing.assert_allclose(
        nodes.expected((nodes.values - test.mean[nodes.rows]) ** 2), 6.5, 1e-5
    )
    np.testing.assert_allclose(test.variance, 6.5)


def test_entropies():
    assert noises.StudentNoise(df=5).entropy() == pytest.approx(
        stats.t(5, scale=0.6**0.5).entropy()
    )
    assert noises.LaplaceNoise().entropy() == pytest.approx(stats.laplace(scale=0.5**0.5).entropy())
    sample = linear(5, BETA, omit=(2,), covariates=parts.NormalCovariates(0.7))(
        np.random.default_rng(0)
    )
    left = 0.25 * (1 - 0.49) / (1 + 0.49)  # of the middle term of an AR(1), given its neighbours
    assert sample.test.entropy == pytest.approx(stats.norm(scale=np.sqrt(1 + left)).entropy())


def test_kl_risk_is_refused_where_the_truth_is_unknown(write):
    text = """
        task = "selector"
        metrics = ["kl_risk"]
        data = { process = "linear", n = 9, beta = [1], contamination = "outliers" }
    """
    with pytest.raises(predbench.InputError, match="use log_loss or regret"):
        predbench.run(write("a.toml", text))


@pytest.mark.parametrize("mean_field", [False, True])
def test_regret_is_measured_from_the_best_alpha(mean_field):
    sample = linear(40, BETA, omit=(1,))(np.random.default_rng(1))
    risks = [
        metrics.kl_risk(Posterior(sample, a, mean_field), sample) for a in np.logspace(-4, 4, 4001)
    ]
    posterior = Posterior(sample, 1.0, mean_field)
    expected = metrics.kl_risk(posterior, sample) - min(risks)
    assert metrics.regret(posterior, sample) == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mean", "variance"),
    [
        ((0.3, -1), (0.5, 0.9)),
        ((0, 0), (0.99, 0.999)),
        ((2, 5), (1e-3, 1)),
        ((0.01, 0), (1, 1)),
        ((0.2, 0.1), (0.4, 1.7)),
    ],
)
def test_total_variation(mean, variance):
    """The first coordinate is integrated on a fine grid, and so is the second."""
    axes = [np.linspace(-9, 12, count) for count in (9001, 2001)]
    p = np.outer(
        *(stats.norm.pdf(x, m, v**0.5) for x, m, v in zip(axes, mean, variance, strict=True))
    )
    gap = np.abs(p - np.outer(*map(stats.norm.pdf, axes))) / 2
    expected = integrate.trapezoid(integrate.trapezoid(gap, axes[1]), axes[0])
    assert asymptotics.total_variation(np.array(mean), np.array(variance)) == pytest.approx(
        expected, rel=2e-5
    )


@pytest.mark.parametrize("mean_field", [False, True])
def test_distances_to_the_normal_limit(mean_field):
    sample, alpha = (
        linear(25, BETA, covariates=parts.NormalCovariates(0.6))(np.random.default_rng(2)),
        0.08,
    )
    posterior, scale = Posterior(sample, alpha, mean_field), 25 * alpha
    mean, S = plain_posterior(sample, alpha, mean_field)
    mle, limit = (
        np.linalg.lstsq(sample.X, sample.y)[0],
        np.linalg.inv(alpha * sample.X.T @ sample.X),
    )
    root = linalg.sqrtm(limit)
    squared = np.sum((mean - mle) ** 2) + np.trace(S + limit - 2 * linalg.sqrtm(root @ S @ root))
    p, q = stats.multivariate_normal(mean, S), stats.multivariate_normal(mle, limit)
    draws = p.rvs(400_000, random_state=0)
    expected = {
        "bvm_wasserstein": (np.sqrt(scale * squared), 1e-9),
        "mle_gap": (5 * np.linalg.norm(mean - mle), 1e-9),
        "scaled_mean": (np.sqrt(scale) * np.linalg.norm(mean - mle), 1e-9),
        "scaled_variance": (np.trace(np.linalg.solve(limit, S)) / 3, 1e-9),
        "bvm_tv": (np.mean(np.maximum(1 - q.pdf(draws) / p.pdf(draws), 0)), 0.005),
    }
    for name, (value, tolerance) in expected.items():
        assert getattr(asymptotics, name)(posterior, sample) == pytest.approx(
            value, rel=tolerance
        ), name
    assert np.isnan([asymptotics.bvm_tv(Posterior(sample, a), sample) for a in (0, np.inf)]).all()
