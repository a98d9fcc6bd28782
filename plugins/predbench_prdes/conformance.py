"""The settings and the properties that `predbench check` tries on an estimator."""

import numpy as np
from hypothesis import strategies as st

from predbench import Property, Trial

from .densities import Density
from .integration.bayes_risk import BayesRule
from .integration.density_risk import DensityRule
from .integration.panels import refine, spaced
from .integration.peak import SCAN_MARGIN
from .integration.tabulation import require_mass_one
from .metrics import l0_risk
from .processes import Problem, sparse_means

# A jump is found by refinement, which closes in on it until it lies in a panel
JUMP_WIDTH = 1e-7  # narrower than this,
JUMP_HEIGHT = 1e-4  # across which the log density moves by more than this share
JUMP_TOLERANCE = 1e-12  # of that refinement
JUMP_FUTURES = np.array([-2.7, 0.0, 0.6, 1.9])  # the y that are watched, in standard deviations
LOWEST_LOG = -1e6  # stands for −∞, where a density vanishes


def problems() -> st.SearchStrategy[Problem]:
    """η from 0.2 down to 1e-12, and r from 0.02 to 10. The simplest is η = 0.01, r = 1."""
    etas = st.integers(-13, 100).map(lambda k: 10 ** (-2 - k / 10))
    ratios = st.integers(-17, 10).map(lambda k: 10 ** (k / 10))
    return st.builds(sparse_means, etas, ratios)


def _eighths(low: int, high: int) -> st.SearchStrategy[float]:
    """Numbers that print exactly."""
    return st.integers(8 * low, 8 * high).map(lambda k: k / 8)


def _integrates(trial: Trial) -> None:
    rule = trial.fit.rule
    x = trial.draw("x", _eighths(-50, 50))
    require_mass_one(rule.log_density, np.array([x]), rule.setting)


def _no_hidden_jump(trial: Trial) -> None:
    rule = trial.fit.rule
    y = JUMP_FUTURES * np.sqrt(rule.setting.r)

    def log_densities(x: np.ndarray) -> np.ndarray:
        return np.maximum(rule.log_density(y[None, :], x[:, None]), LOWEST_LOG)

    limit = 4 * rule.setting.lambda_e + SCAN_MARGIN
    lopsided = 0.123  # so that no edge falls on a jump at 0 by chance
    edges = spaced(-limit - lopsided, limit, 1, rule.jumps)
    panels = refine(log_densities, edges, JUMP_TOLERANCE)
    moves = np.abs(panels.values[:, -1] - panels.values[:, 0]).max(axis=1)
    sizes = 1 + np.abs(panels.values).max(axis=(1, 2))
    jumps = np.where(panels.widths < JUMP_WIDTH, moves / sizes, 0)
    x = panels.middles[jumps.argmax()]
    assert jumps.max() < JUMP_HEIGHT, (
        f"the log density has an undeclared jump at x = {x:.6g}; return Density(f, jumps=[...])"
    )


def _risk_is_sound(trial: Trial) -> None:
    rule = trial.fit.rule
    theta = trial.draw("theta", _eighths(0, 20))
    both_signs = np.unique([-theta, theta])
    risks, errors = rule.curve(both_signs)(both_signs)  # `risk` would take symmetry for granted
    assert np.all(risks >= -errors - 1e-12), f"the KL risk is negative: {risks.min():g}"
    assert rule.origin_risk.value >= 0, f"the KL risk at 0 is negative: {rule.origin_risk.value:g}"
    assert np.isclose(risks[0], risks[-1], rtol=1e-8, atol=1e-10 + errors.sum()), (
        f"the risk is not even: {risks}"
    )


def _shortcut_agrees(trial: Trial) -> None:
    rule = trial.fit.rule
    if isinstance(rule, BayesRule):
        theta = np.array([trial.draw("theta", _eighths(0, 12))])
        direct, _ = DensityRule(Density(rule.log_density, rule.jumps), rule.setting).risk(theta)
        shortcut, _ = rule.risk(theta)
        assert np.allclose(shortcut, direct, rtol=1e-6, atol=1e-14), (
            f"{shortcut} from the prior, {direct} directly"
        )


def _above_the_bound(trial: Trial) -> None:
    risk = l0_risk(trial.fit, trial.data)
    bound = trial.data.lower_bound
    assert risk.value + risk.error >= bound.value - bound.error, (
        f"l0_risk is {risk.value:.8g}, below the bound {bound.value:.8g}"
    )


PROPERTIES = (
    Property("has a density that integrates to 1", _integrates),
    Property("declares its jumps in x", _no_hidden_jump, 0.5),
    Property("has a KL risk that is even and not negative", _risk_is_sound, 0.5),
    Property("has the same risk from its prior as from its density", _shortcut_agrees, 0.15),
    Property("does not beat the minimax lower bound", _above_the_bound, 0.2),
)
