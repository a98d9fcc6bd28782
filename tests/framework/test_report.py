import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from playwright.sync_api import expect, sync_playwright

import predbench
from made_up import scenario
from predbench.contracts.escaping import latex_text
from predbench_prdes import prde
from predbench_selectors import selector

pytestmark = pytest.mark.slow

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
ODD = ["<b>x</b>", "</script><img src=http://127.0.0.1:9/x onerror=alert(1)>", r"_$\oops{$"]


def figure_texts(results, name):
    """The words in each figure of a scenario."""
    from matplotlib.text import Text

    from predbench.report.figures import common_figures

    scenario = results.scenarios[name]
    style, task = predbench.Style(scenario.methods), predbench.Registry().tasks[scenario.task]
    with style.settings():
        figures = [*common_figures(scenario, style), *task.figures(scenario, style)]
        return {
            kind: {x.get_text().strip() for x in figure.findobj(Text)}
            for kind, _, figure in figures
        }


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    methods = [selector(name)(lambda X, y, i=i: 10.0**-i) for i, name in enumerate(ODD)]
    methods += [selector("fails")(lambda X, y: float("<i>no</i>")), "loocv", "mle", "sus"]
    methods += [prde("theirs")(lambda eta, r: predbench.find_method("prde", "e-grid")(eta, r))]
    out = tmp_path_factory.mktemp("report")
    return predbench.run(
        "heavy-tails", "sparse-misjudged", methods=methods, replications=10, out=out
    )


def test_third_party_methods_are_in_every_figure(results):
    for name, method, kinds in (
        ("heavy-tails", ODD[2], ["differences", "alpha"]),
        ("sparse-misjudged", "theirs", ["differences", "risk", "priors"]),
    ):
        texts = figure_texts(results, name)
        assert set(kinds) <= set(texts)
        assert all(method in each for each in texts.values())
        for kind in kinds:
            assert (
                (results.folder / "figures" / f"{name}-{kind}.pdf").read_bytes().startswith(b"%PDF")
            )
    assert "lower bound" in texts["risk"] & texts["differences"]


def test_cases_with_the_same_curves_share_a_panel():
    """A risk curve depends on the sparsity, and not on where a vector's signals lie."""
    results = predbench.run("sparse-vectors", methods=["e-grid"])
    assert len(results.scenarios["sparse-vectors"].cases) == 6
    texts = figure_texts(results, "sparse-vectors")["risk"]
    assert "KL risk" in texts
    assert not any("pattern" in each for each in texts)


def test_figures_mark_what_the_table_marks():
    from predbench.report.figures import common_figures

    noise = np.linspace(0, 0.01, 20)
    values = {"a": 1 + noise, "tied": 1.01 - noise, "b": 2 + noise, "far": 90 + noise}
    values["erratic"] = np.append(1 + noise[1:], 50)  # not significantly behind, and yet not first
    values["lazy"] = np.append(0.1, [np.nan] * 19)
    made = scenario(values)
    style = predbench.Style(made.methods)
    figures = {kind: figure.axes[0] for kind, _, figure in common_figures(made, style)}

    (markers,) = (x for x in figures["differences"].collections if isinstance(x, PathCollection))
    is_hollow = (markers.get_facecolor() == 1).all(axis=1)
    rows = markers.get_offsets()[is_hollow, 1]
    assert {made.methods[int(row)] for row in rows} == {"a", "tied"}
    assert "logarithmic" in figures["differences"].get_xlabel()
    colours = {line.get_color() for line in figures["time"].lines}
    assert {x for x in values if style.colour(x) in colours} == set(values) - {"lazy"}
    made.cases[0].values["seconds"][:] = 1e-5
    assert [kind for kind, _, _ in common_figures(made, style)] == ["differences"]


def test_no_text_is_cut_off_or_runs_into_another_panel(results):
    from predbench.report.figures import common_figures

    for shown in results.scenarios.values():
        style = predbench.Style(shown.methods)
        task = predbench.Registry().tasks[shown.task]
        with style.settings():
            figures = [*common_figures(shown, style), *task.figures(shown, style)]
            for kind, _, figure in figures:
                FigureCanvasAgg(figure).draw()
                boxes = [each.get_tightbbox() for each in (*figure.axes, *figure.legends)]
                for place, box in enumerate(boxes):
                    assert all(figure.bbox.padded(1).contains(*end) for end in (box.min, box.max))
                    assert not box.padded(-2).count_overlaps(boxes[:place]), (shown.name, kind)


@pytest.fixture(scope="module")
def browser():
    if not BROWSER and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def page(request, browser, results):
    """The report, away from its folder. It must raise no error and fetch nothing."""
    address = Path(shutil.copy(results.folder / "report.html", ".")).resolve().as_uri()
    context = browser.new_context(offline=True, viewport={"width": request.param, "height": 800})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = context.new_page()
    problems = []
    requests = []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda each: problems.append(each))
    page.on("request", lambda each: requests.append(each.url))
    page.goto(address)
    yield page
    assert not problems
    assert [each for each in requests if not each.startswith("data:")] == [address]
    context.close()


def shown(page, selector):
    return page.locator(selector).locator("visible=true")


def test_a_cell_leads_to_its_scenario(page):
    expect(shown(page, "h2")).to_have_text("Who wins where")
    grid = shown(page, ".heat").filter(has_text="heavy-tails").first
    expect(grid.locator("tr", has_text="fails").locator("td").last).to_have_text("✕")
    assert grid.locator("tbody tr").first.locator("td").last.inner_text() in "★☆"
    grid.locator("td[class]").first.click()
    expect(shown(page, "h2")).to_have_text("heavy-tails")
    assert "behind the leader" in shown(page, "img").first.get_attribute("alt")
    assert all(page.evaluate("[...document.images].map(each => each.naturalWidth > 0)"))
    page.go_back()
    expect(shown(page, "h2")).to_have_text("Who wins where")


def test_every_section_fits_the_width_and_keeps_text_as_text(page, results):
    for anchor in page.eval_on_selector_all("main > section", "all => all.map(each => each.id)"):
        page.evaluate("anchor => location.hash = anchor", anchor)
        expect(page.locator(f"#{anchor}")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), anchor
    assert page.locator("b, i").count() == 0
    assert set(ODD) < set(page.locator("td").all_text_contents())
    page.get_by_role("link", name="Failures").click()
    expect(page.locator("#failures")).to_contain_text("<i>no</i>")
    page.get_by_role("link", name="Methods and metrics").click()
    expect(page.locator("#glossary")).to_contain_text("KL divergence from the true law")
    assert str(results.folder) not in page.content()


def test_the_controls_by_keyboard(page):
    def press(locator, key="Enter"):
        locator.focus()
        page.keyboard.press(key)

    page.get_by_label("Metric").focus()
    page.keyboard.type("mse")
    expect(shown(page, ".grids")).to_have_attribute("data-metric", "mse")
    press(shown(page, ".heat a").filter(has_text="heavy-tails").first)
    table = shown(page, "table").first
    expect(table.locator("caption")).to_contain_text("heavy-tails: mse")

    press(page.locator("#chooser summary"))
    press(page.get_by_label("loocv"), "Space")
    names = table.locator("td:first-child").locator("visible=true")
    assert set(names.all_inner_texts()) == {*ODD, "fails", "mle"}

    cells = table.locator("td:last-child").locator("visible=true")
    for descending in (False, True):
        press(table.locator("thead th").last)
        numbers = [float(text.split()[0]) for text in cells.all_inner_texts() if "±" in text]
        assert numbers == sorted(numbers, reverse=descending)
        assert len(set(numbers)) == 4

    press(shown(page, "button").first)
    expect(shown(page, "button").first).to_have_text("Copied")
    latex = page.evaluate("navigator.clipboard.readText()")
    assert "loocv" not in latex
    assert all(latex_text(each) + " & " in latex for each in [*ODD, "mle"])
    assert r"\textbf{" in latex

    press(page.get_by_label("loocv"), "Space")
    assert "loocv" in names.all_inner_texts()
    press(shown(page, "main summary").first)
    expect(shown(page, "th").filter(has_text="behind the leader").first).to_be_visible()


def test_size_does_not_grow_with_replications(study):
    sizes = []
    for count in (50, 5000):
        predbench.run(study(replications=count), methods=["bayes", "mle"], out="out")
        sizes.append(Path("out/report.html").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]
