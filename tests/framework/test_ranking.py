from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import predbench
from made_up import results, scenario
from predbench.ranking.cases import rank
from predbench.report.wide import wide_table

RUNS = 1500
SLACK = 2.5 * np.sqrt(0.05 * 0.95 / RUNS)  # of the simulation itself


def ranked(values, **options):
    made = scenario(dict(enumerate(values)), **options)
    return rank(made, made.cases[0], made.metric())


@pytest.mark.slow
@pytest.mark.parametrize("methods", [2, 5, 15])
def test_equal_methods_seldom_have_a_winner_and_intervals_cover(methods):
    rng, winners, misses, open_ranks = np.random.default_rng(methods), 0, 0, 0
    runs = RUNS if methods < 15 else RUNS // 3
    for _ in range(runs):
        entries = ranked(10 * rng.exponential(size=40) + rng.exponential(size=(methods, 40)))
        winners += entries[0].rank_high == 1
        misses += any(not x.difference_low <= 0 <= x.difference_high for x in entries[1:])
        open_ranks += all((x.rank_low, x.rank_high) == (1, methods) for x in entries)
    assert winners / runs <= 0.05 + SLACK
    assert 0.01 < misses / runs <= 0.05 + SLACK
    assert open_ranks / runs >= 0.95 - SLACK


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "means"),
    [
        ({}, [0.3, 0.32, 0.4, 0.7]),
        ({"direction": "higher"}, [0.3, 0.32, 0.4, 0.7]),
        ({"direction": "target", "target": 0.8}, [0.8, 0.75, 0.85, 0.6]),
    ],
)
def test_intervals_cover_true_differences_and_ranks(options, means):
    rng, covered = np.random.default_rng(0), 0
    truth = (
        np.abs(np.subtract(means, 0.8)).round(9)
        if "target" in options
        else np.multiply(means, -1 if options else 1)
    )
    for _ in range(RUNS):
        entries = ranked(rng.random((4, 150)) < np.array(means)[:, None], **options)
        gaps = truth - truth[entries[0].method]
        covered += all(
            x.difference_low <= gaps[x.method] <= x.difference_high for x in entries[1:]
        ) and all(x.rank_low <= 1 + np.sum(truth < truth[x.method]) <= x.rank_high for x in entries)
    assert covered / RUNS >= 0.95 - SLACK


def test_two_methods_get_the_paired_t_interval():
    rng = np.random.default_rng(0)
    values = 100 * rng.random(25) + rng.random((2, 25)) + [[0], [1]]
    first, second = ranked(values)
    expected = stats.ttest_rel(values[1], values[0]).confidence_interval()
    assert (second.difference_low, second.difference_high) == pytest.approx(expected)
    assert first.se == pytest.approx(stats.sem(values[0]))
    assert (first.rank, first.tied, second.rank) == (1, False, 2)


def test_ties():
    assert [x.rank for x in ranked([[1, 2, 3], [1, 2, 3], [5, 6, 7]])] == [1, 1, 3]
    assert [x.rank for x in ranked([[1], [9]])] == [1, 1]  # one replication shows nothing
    exact = ranked([[1.0], [1.0 + 1e-7], [1.001], [np.inf], [np.inf], [np.nan]], errors=1e-7)
    assert [x.rank for x in exact] == [1, 1, 3, 4, 4, None]
    assert [x.tied for x in exact] == [True, True, False, True, True, False]


def test_standings_ignore_scales_and_numbers_of_cases():
    def scores(scale, copies):
        first = scenario(
            *[{"a": [1 * scale], "b": [2 * scale], "c": [3 * scale]}] * copies,
            name="x",
            errors=1e-9,
        )
        second = scenario({"a": [3], "b": [1], "c": [2]}, name="y", errors=1e-9)
        return results(first, second).standings().set_index("method").score.to_dict()

    assert scores(1, 1) == scores(1e6, 7) == {"b": 0.75, "a": 0.5, "c": 0.25}


def test_failing_is_never_better_than_losing():
    def score(hard):
        made = scenario(
            {"a": [1], "b": [2], "c": [3]}, {"a": [hard], "b": [2], "c": [3]}, errors=1e-9
        )
        return results(made).standings().set_index("method").score["a"]

    assert score(np.nan) == score(1e9) < score(2.5)


def test_compare_seldom_cries_wolf_and_sees_a_paired_change():
    rng = np.random.default_rng(0)

    def run(seed):
        return results(
            scenario(*({m: rng.normal(size=30) for m in "abc"} for _ in range(2)), seed=seed)
        )

    alarms = [(predbench.compare(run("1"), run("2")).verdict != "same").any() for _ in range(300)]
    assert np.mean(alarms) < 0.08
    base = rng.normal(size=30)
    after = {
        "a": base + 0.01 + rng.normal(0, 0.001, 30),
        "b": base - 0.01,
        "c": np.append(base[:-1], np.nan),
        "d": base,
    }
    found = predbench.compare(
        results(scenario(dict.fromkeys("abc", base))), results(scenario(after))
    )
    changed = found.query("verdict != 'same'")
    assert list(zip(changed.method, changed.verdict, strict=True)) == [
        ("a", "worse"),
        ("b", "better"),
        ("c", "worse"),
        ("d", "added"),
    ]


@pytest.mark.slow
def test_compare_command(cli, study):
    for out, gamma in (("a", 0.5), ("b", 0.5), ("c", 0.9)):
        listed = f'methods = ["mle", {{ name = "schedule", options = {{ gamma = {gamma} }} }}]'
        predbench.run(study(more=listed), out=out, report=False)
    assert cli("compare", "a", "b").stdout.startswith("0 changes")
    changed = cli("compare", "a", "c", code=1).stdout
    assert "schedule" in changed
    assert "mle" not in changed
    predbench.run(study(name="other.toml"), methods="mle", out="d", report=False)
    cli("compare", "a", "d", code=2)


def test_an_erratic_method_does_not_tie_for_first():
    noise = np.linspace(0, 0.01, 20)
    entries = ranked([1 + noise, 2 - noise, 3 + noise, np.append(1 + noise[1:], 1e6)])
    assert [x.rank for x in entries] == [1, 2, 3, 3]
    assert (entries[3].rank_low, entries[3].rank_high) == (1, 4)


def verdicts(before, after, **options):
    runs = [results(scenario({"a": each}, **options)) for each in (before, after)]
    return predbench.compare(*runs).set_index("metric").verdict.to_dict()


def test_compare_takes_its_direction_from_the_pairs():
    base = np.linspace(1, 9, 40)  # the later datasets are harder
    worse = base[:10] + 0.1 + np.tile([-0.01, 0.01], 5)
    assert verdicts(base, worse)["m"] == "worse"
    assert verdicts(worse, base)["m"] == "better"
    assert verdicts(base, worse, direction="higher")["m"] == "better"
    assert verdicts(base, worse, direction="target", target=0)["m"] == "worse"
    assert verdicts(base, np.append(worse, [np.nan] * 30))["m"] == "worse"


def test_compare_sees_what_a_t_test_cannot():
    base = np.random.default_rng(0).exponential(size=50)
    assert verdicts([1.0], [1e4])["m"] == "changed"
    assert verdicts([1.0], [1.0])["m"] == "same"
    assert verdicts([1, 5], [1e4, 5e4])["m"] == "changed"
    assert verdicts(base, np.append(1e4 * base[0], base[1:]))["m"] == "changed"
    assert verdicts(base, base[::-1])["m"] == "same"  # other random numbers

    after = scenario({"a": base})
    after.cases[0].values["m"][:] = np.nan
    found = predbench.compare(results(scenario({"a": base})), results(after))
    assert found.set_index("metric").verdict["m: undefined rate"] == "worse"


def test_a_method_with_fewer_replications_is_compared_on_those():
    hardness = np.linspace(1, 9, 40)
    noise = np.tile([-0.01, 0.01], 20)
    made = scenario({"many": hardness, "few": (hardness + 0.1 + noise)[:10]})
    many, few = rank(made, made.cases[0], made.metric())
    assert few.mean < many.mean
    assert (many.method, many.rank, few.rank) == ("many", 1, 2)
    expected = stats.ttest_1samp(0.1 + noise[:10], 0).confidence_interval()
    assert (few.difference_low, few.difference_high) == pytest.approx(expected)


def test_a_mean_that_rests_on_a_few_replications_is_flagged():
    rng = np.random.default_rng(0)
    skewed = rng.chisquare(1, (40, 300))
    assert not any(each.fragile for each in ranked(skewed))
    skewed[0, 7] = 1e3
    assert [each.method for each in ranked(skewed) if each.fragile] == [0]
    assert "!" in repr(results(scenario({"a": skewed[0], "b": skewed[1]})))


@pytest.mark.slow
@pytest.mark.parametrize(
    "gaps",
    [(0, 0, 0, 0), (0, 0.02, 0.04, 0.06), (0, 0.2, 0.4, 0.6), (0, 0, 0.5, 2), (0, 0.5, 1, 1.5)],
    ids=str,
)
def test_the_standings_intervals_cover(gaps):
    """The truth is the standing that endless replications would give."""
    rng = np.random.default_rng(0)
    means = np.array([gaps, gaps, gaps[::-1]])  # of each case and method
    made = scenario(*(dict(zip("abcd", each[:, None], strict=True)) for each in means), errors=1e-9)
    truth = results(made).standings().set_index("method")
    covered = []
    for _ in range(150):
        values = means[..., None] + rng.normal(size=(3, 1, 50)) + rng.normal(size=(3, 4, 50))
        made = scenario(*(dict(zip("abcd", each, strict=True)) for each in values))
        found = results(made).standings().set_index("method").loc[truth.index]
        covered += list(
            truth.score.between(found.score_low, found.score_high)
            & truth["rank"].between(found.rank_low, found.rank_high)
        )
    assert np.mean(covered) >= 0.95


def test_the_standings_intervals_close_in():
    rng = np.random.default_rng(0)
    made = scenario({name: gap + rng.normal(size=5000) for gap, name in enumerate("abc")})
    found = results(made).standings()
    assert list(found.score_low) == list(found.score_high) == [1, 0.5, 0]
    assert list(found.rank_low) == list(found.rank_high) == [1, 2, 3]


def test_prediction_and_calibration_have_their_own_standings():
    risk = scenario({"a": [1], "b": [2]}, name="x", errors=1e-9)
    rate = scenario({"a": [0.5], "b": [0.9]}, name="y", direction="target", target=1, errors=1e-9)
    winners = results(risk, rate).standings().query("rank == 1")
    assert dict(zip(winners.aspect, winners.method, strict=True)) == {
        "accuracy": "a",
        "calibration": "b",
    }


def test_compare_looks_behind_two_infinite_means():
    base = np.append(np.linspace(1, 2, 39), np.inf)
    assert set(verdicts(base, base).values()) == {"same"}
    assert verdicts(base, np.full(40, np.inf))["m: infinite rate"] == "changed"
    assert verdicts(base, base + 1)["m: finite values"] == "worse"


def test_compare_sees_a_change_of_alpha_at_any_size():
    base = np.linspace(90, 110, 40)
    for factor, verdict in ((1 + 1e-12, "same"), (2, "changed"), (1e9, "changed")):
        found = verdicts(base, factor * base, direction="descriptive", ends=(0, np.inf))
        assert found["m"] == verdict


@pytest.mark.parametrize("order", list(permutations(["noisy", "best", "few"])), ids="-".join)
def test_a_method_with_fewer_replications_is_placed_beside_its_likest(order):
    """On its few replications, the noisy method happens to be far behind."""
    rng = np.random.default_rng(0)
    best = rng.normal(size=1000)
    noisy = best + 1 + 3 * rng.normal(size=1000)
    noisy[:20] += 3
    values = {"noisy": noisy, "best": best, "few": best[:20] + 0.1 + 0.01 * rng.normal(size=20)}
    made = scenario({name: values[name] for name in order})
    entries = rank(made, made.cases[0], made.metric())
    assert [(x.method, x.rank) for x in entries] == [("best", 1), ("few", 2), ("noisy", 3)]
    assert list(results(made).standings().method) == ["best", "few", "noisy"]
    assert "(20 replications)" in wide_table(made, [made.metric()]).render()


def test_pairs_that_contradict_each_other_still_leave_a_leader():
    wiggle = np.tile([-1.0, 1.0], 100)
    second = 1 + wiggle
    second[:10] -= 9
    made = scenario({"first": np.zeros(200), "second": second, "few": -0.1 + wiggle[:10] / 100})
    few, first, second = rank(made, made.cases[0], made.metric())
    assert (few.method, few.rank, first.rank, second.rank) == ("few", 1, 2, 2)
    assert second.difference_low < 0 == second.difference_high


@pytest.mark.parametrize("scale", [1e-170, 1e160])
def test_ranks_and_errors_do_not_depend_on_the_scale(scale):
    values = np.random.default_rng(0).normal(size=(3, 50)) + np.array([[0], [0.01], [5]])
    for usual, scaled in zip(ranked(values), ranked(scale * values), strict=True):
        assert (scaled.method, scaled.rank, scaled.fragile) == (usual.method, usual.rank, False)
        assert scaled.se / scale == pytest.approx(usual.se)
        assert scaled.difference_low / scale == pytest.approx(usual.difference_low, nan_ok=True)


def verdicts_on_other_data(before, after):
    runs = [results(scenario({"a": x}, seed=str(i))) for i, x in enumerate((before, after))]
    return set(predbench.compare(*runs).verdict)


def test_compare_does_not_trust_a_small_sample_without_spread():
    many = np.arange(1000) < 950
    assert verdicts_on_other_data(np.ones(20), many) == {"same"}
    assert verdicts_on_other_data(np.arange(20) < 10, many) == {"same", "worse"}


def test_compare_takes_one_infinite_value_on_other_data_for_chance():
    base = np.linspace(1, 2, 100)
    once = np.append(base[1:], np.inf)
    assert verdicts_on_other_data(base, once) == {"same"}
    assert "worse" in verdicts_on_other_data(base, once + 1)
    assert "changed" in verdicts_on_other_data(base, np.append(base[::2], [np.inf] * 50))
    assert verdicts(base, once)["m"] == "worse"


def test_an_infinite_value_counts_only_against_those_that_had_its_dataset():
    base = np.linspace(1, 2, 40)
    rare = np.append(base[:-1], np.inf)
    assert [x.rank for x in ranked([rare, base[:5]])] == [1, 1]
    assert [(x.method, x.rank) for x in ranked([rare, base[:5] - 1])] == [(1, 1), (0, 2)]
    assert [(x.method, x.rank) for x in ranked([rare[::-1], base[:5] + 1])] == [(1, 1), (0, 2)]
    twins = results(scenario({"rare": rare, "twin": base[:5]})).standings()
    assert list(twins.score) == [0.5, 0.5]


def test_compare_says_what_it_could_not_test():
    assert verdicts_on_other_data([1, 1], [0, 0]) == {"same"}
    assert verdicts_on_other_data([1.5], [1e6]) == {"same", "untested"}
    after = scenario({"a": [1.0, 2.0]})
    after.metrics = {"other": after.metrics["m"]._replace(name="other")}
    found = predbench.compare(results(scenario({"a": [1.0, 2.0]})), results(after))
    assert found.set_index("metric").verdict[["m", "other"]].tolist() == ["removed", "added"]
