"""From a sweep to a paper's table and figure."""

import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import made_up
import predbench
from commands import values
from predbench.contracts.escaping import LATEX, latex_text

SWEEP = """
task = "selector"
replications = 30
metrics = ["kl_risk", "mse", "coverage", "alpha"]
methods = ["bayes", "mle", { name = "schedule", grid = { gamma = [0.25, 0.5, 1] } }]
data = { process = "linear", beta = [1.0, -0.5] }

[grid]
"noise.heteroskedastic" = [0, 0.5, 0.9]
n = [10, 40, 400]
"""
LABELS = ["bayes", "mle", "schedule(gamma=0.25)", "schedule(gamma=0.5)", "schedule(gamma=1)"]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "sweep.toml").write_text(SWEEP)
    options = {"out": folder / "out", "report": False, "replications": 30}
    predbench.run("sparse-misjudged", methods=["uniform", "e-grid"], **options)
    predbench.run(folder / "sweep.toml", **options)
    return predbench.load(folder / "out")


@pytest.mark.slow
def test_a_nested_key_gives_the_datasets_of_the_table_written_out(swept, write):
    assert swept.scenarios["sweep"].methods == LABELS
    plain = """
        task = "selector"
        replications = 30
        metrics = ["kl_risk"]
        methods = [{ name = "schedule", options = { gamma = 1 } }]
        [data]
        process = "linear"
        beta = [1.0, -0.5]
        n = 40
        noise = { kind = "normal", heteroskedastic = 0.5 }
    """
    (expected,) = predbench.run(write("s.toml", plain)).scenarios["s"].cases
    case = swept.scenarios["sweep"].cases[4]
    assert case.axes == {"noise.heteroskedastic": 0.5, "n": 40}
    np.testing.assert_array_equal(
        case.of(LABELS[-1], "kl_risk"), expected.of("schedule", "kl_risk")
    )


@pytest.mark.slow
def test_spellings_of_a_nested_key(write):
    def run(data, grid):
        text = f"""
            task = "selector"
            metrics = ["mse"]
            data = {{ process = "linear", beta = [1.0], n = 9{data} }}
            [grid]
            {grid} = [4, 5]
        """
        return values(predbench.run(write("s.toml", text), methods="mle", replications=2))

    assert run(', noise = "student"', "noise.df") == run(
        ', noise = { kind = "student" }', '"noise.df"'
    )
    with pytest.raises(predbench.InputError, match=r"grid\.noise\.df: also set in"):
        run(', noise = { kind = "student", df = 3 }', "noise.df")


@pytest.mark.slow
def test_the_wide_table_agrees_with_the_leaderboards(swept, cli):
    words = ["leaderboard", swept.folder, "--scenario", "sweep", "--wide", "--format"]
    both = ["--metric", "mse", "--metric", "coverage"]
    rows = json.loads(cli(*words, "json", *both).stdout)
    wide = {(row["metric"], row["method"]): row for row in rows}
    board = swept.leaderboard(["mse", "coverage"], scenario="sweep")
    assert len(wide) == 2 * 5
    assert len(board) == 2 * 5 * 9
    for row in board.to_dict("records"):
        case = f"noise.heteroskedastic = {row['noise.heteroskedastic']:g}, n = {row['n']}: "
        found = [wide[row["metric"], row["method"]][case + key] for key in ("mean", "se", "best")]
        assert found == [row["mean"], row["se"], row["rank"] == 1]
    leaders = (board["rank"] == 1).sum()
    assert cli(*words, "table", *both).stdout.count(" *") == leaders + 1  # and the note
    assert cli(*words, "markdown", *both).stdout.count("| **") == leaders
    assert cli(*words, "latex", *both).stdout.count(r"& \textbf") == leaders
    assert len(list(csv.DictReader(io.StringIO(cli(*words, "csv").stdout)))) == 4 * 5


@pytest.mark.slow
def test_no_format_drops_a_metric(swept, cli):
    words = ["leaderboard", swept.folder, "--scenario", "sweep", "--format"]
    first = next(csv.DictReader(io.StringIO(cli(*words, "csv").stdout)))
    mse = swept.scenarios["sweep"].cases[0].of(first["method"], "mse")
    assert (float(first["mse.mean"]), float(first["mse.se"])) == pytest.approx(
        (mse.mean(), stats.sem(mse))
    )
    assert {"coverage.mean", "alpha.median", "alpha.share_high"} < first.keys()
    assert cli(*words, "latex").stdout.count("mse & coverage & alpha") == 9
    assert "did you mean 'sweep'" in cli(*words[:3], "swep", code=2).stderr


needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")


def compiled_log(text, packages="booktabs"):
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}"
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}{text}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)
    return Path("paper.log").read_text()


@needs_latex
@pytest.mark.slow
def test_the_latex_compiles_and_fits_the_page(swept, cli):
    text = cli("leaderboard", swept.folder, "--wide", "--format", "latex").stdout
    assert r"Overfull \hbox" not in compiled_log(text)


@needs_latex
def test_tall_and_empty_tables_and_symbols_compile():
    rows = [[char, "1"] for char in LATEX]
    tables = [predbench.Table("tall", ["a", "b"], rows), predbench.Table("empty", [], [])]
    assert "Overfull" not in compiled_log("\n".join(each.render("latex") for each in tables))


@needs_latex
def test_a_table_with_long_labels_shrinks_to_the_line():
    text = predbench.Table("wide", ["a", "b"], [["label " * 30, "1"]]).render("latex")
    assert "Overfull" in compiled_log(text)
    assert "Overfull" not in compiled_log(text, "booktabs,graphicx")


def test_a_tall_table_is_split_but_never_between_a_mean_and_its_error():
    rows = [["first", "1"]] + [["method", "1"], ["", "(0.1)"]] * 60
    parts = predbench.Table("tall", ["a", "b"], rows).render("latex").split(r"\midrule")[1:]
    assert [part.split()[0] for part in parts] == ["first", "method", "method"]
    assert sum(part.count("(0.1)") for part in parts) == 60


def test_greek_letters_and_signs_become_mathematics():
    assert latex_text("50--50") == "50-{}-50"
    assert latex_text("σ₁ ≤ −√τ") == r"$\sigma$$_1$ $\leq$ $-$$\surd$$\tau$"


def test_a_further_metric_counts_the_replications_that_it_lacks():
    scenario = made_up.scenario({"a": [1, 2, 3]})
    scenario.metrics["more"] = scenario.metric()._replace(name="more")
    scenario.cases[0].values["more"] = np.array([[1, np.nan, 5]])
    (row,) = made_up.results(scenario).leaderboard().to_dict("records")
    assert (row["undefined"], row["more.undefined"], row["more.mean"]) == (0, 1, 3)


def test_a_claim_without_a_value_is_not_said_to_differ():
    assert predbench.Claim.near("", "", 1, np.nan, 0.1).record()["verdict"] == "undetermined"


@pytest.mark.parametrize(
    ("grid", "scale", "ticks"),
    [
        ([10_000, 10_500, 12_500], "linear", ["1e4", "1.05e4", "1.25e4"]),
        ([10, 12_500, 15_000], "log", ["10", "1.25e4", ""]),
        ([0, 0.01, 1, 100], "symlog", ["0", "0.01", "1", "100"]),
    ],
)
def test_ticks_give_the_swept_values_legibly(grid, scale, ticks):
    scenario = made_up.scenario(*[{"a": [1, 2]}] * len(grid))
    for case, n in zip(scenario.cases, grid, strict=True):
        case.axes["n"] = n
    (axes,) = made_up.results(scenario).plot("s", "n").axes
    assert axes.get_xscale() == scale
    assert [each.get_text() for each in axes.get_xticklabels()] == ticks


def test_a_logarithmic_axis_holds_the_bands_and_the_figure_its_legend():
    label = "a long label " * 7
    cases = [{label: [0.001, 0.01, 1, 2, 3]}, {label: [50, 60, 70, 900, 1000]}]
    figure = made_up.results(made_up.scenario(*cases, ends=(0, np.inf))).plot("s", "n")
    low, high = figure.axes[0].get_ylim()
    assert figure.axes[0].get_yscale() == "log"
    assert low < 0.01
    assert high > 900
    assert figure.legends[0].get_window_extent().width < figure.bbox.width


def test_a_lone_point_has_its_interval():
    (axes,) = made_up.results(made_up.scenario({"a": [1, 2, 6]})).plot("s", "n").axes
    (bar,) = axes.collections[-1].get_segments()
    assert tuple(bar[:, 1]) == pytest.approx(stats.ttest_1samp([1, 2, 6], 0).confidence_interval())


def test_the_figure_draws_the_means_and_their_intervals(swept):
    figure = swept.plot("sweep", "n", "mse", methods=["mle", "schedule"])
    assert [axes.get_title() for axes in figure.axes] == [
        f"noise.heteroskedastic = {each}" for each in (0, 0.5, 0.9)
    ]
    assert figure.get_figwidth() <= 3.5
    lines = figure.axes[1].lines
    assert len({(x.get_marker(), x._unscaled_dash_pattern.__repr__()) for x in lines}) == 4
    samples = [case.of("mle", "mse") for case in swept.scenarios["sweep"].cases[3:6]]
    expected = [(n, each.mean()) for n, each in zip((10, 40, 400), samples, strict=True)]
    np.testing.assert_allclose(lines[0].get_xydata(), expected)
    band = figure.axes[1].collections[0].get_paths()[0].vertices
    at_40 = band[band[:, 0] == 40, 1]
    interval = stats.ttest_1samp(samples[1], 0).confidence_interval()
    assert (at_40.min(), at_40.max()) == pytest.approx(interval)


def test_a_method_looks_the_same_in_every_figure(swept):
    def looks(metric, methods):
        (legend,) = swept.plot("sweep", "n", metric, methods=methods).legends
        names = [each.get_text().split()[0] for each in legend.texts]
        marks = [(each.get_color(), each.get_marker()) for each in legend.legend_handles]
        return dict(zip(names, marks, strict=True))

    assert looks("mse", ["mle", "bayes"]) == looks("alpha", ["bayes", "mle"])


def test_the_figure_says_what_its_medians_leave_out(swept):
    figure = swept.plot("sweep", "n", "alpha", methods=["mle", "bayes"])
    assert figure.get_supylabel() == "median alpha, without 0 and ∞"
    legend = [each.get_text().strip() for each in figure.legends[0].texts]
    assert legend == ["mle (up to 100% at the ends; gaps)", "bayes"]


def test_the_figure_along_a_methods_option(swept):
    axes = swept.plot("sweep", "gamma", "mse", methods=["schedule", "mle"]).axes[0]
    case = swept.scenarios["sweep"].cases[0]
    swept_line, level = axes.lines
    assert list(swept_line.get_xdata()) == [0.25, 0.5, 1]
    assert list(swept_line.get_ydata()) == [case.of(each, "mse").mean() for each in LABELS[2:]]
    assert set(level.get_ydata()) == {case.of("mle", "mse").mean()}


@pytest.mark.slow
def test_the_plot_command(swept, cli):
    words = ["plot", swept.folder, "--scenario", "sweep", "--x"]
    cli(*words, "noise.heteroskedastic", "--metric", "alpha", "--out", "f.pdf")
    assert b"/Type3" not in Path("f.pdf").read_bytes()
    assert "did you mean 'gamma'" in cli(*words, "gama", "--out", "f.pdf", code=2).stderr
    assert "an ending such as" in cli(*words, "n", "--out", "figure.pgf", code=2).stderr
    assert "absent/f.pdf" in cli(*words, "n", "--out", "absent/f.pdf", code=2).stderr


@pytest.mark.slow
def test_a_run_of_several_scenarios_prints_the_answer_first(cli, study):
    files = [study(), study(["kl_risk"], name="other.toml")]
    lines = cli(
        "run", *files, "--method", "mle", "--method", "bayes", "--no-report"
    ).stdout.splitlines()
    assert lines[0] == "Standings"
    assert [line.split()[0] for line in lines[-4:-2]] == ["study", "other"]
    assert lines[-1].startswith("For more: predbench leaderboard results --scenario")
    assert len(lines) < 16
