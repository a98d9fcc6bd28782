"""Formulas against R.

data/formulas/data.csv is made up. lm.csv has the rank and residual sum of squares of R's
`lm(formula, read.csv("data.csv"))`, and further.R says how further.csv was made.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from predbench import InputError
from predbench_selectors import select
from predbench_selectors.data.design import load_design
from predbench_selectors.data.frames import frame_design

DATA = Path(__file__).parent / "data"
FILE = DATA / "formulas" / "data.csv"
FRAME = pd.read_csv(FILE)
WAGES = (DATA / "wages.csv").read_text()
LM = pd.read_csv(DATA / "formulas" / "lm.csv", dtype={"rank": str}).set_index("formula")
FURTHER = pd.read_csv(DATA / "formulas" / "further.csv").set_index("formula")
REFUSED = {
    "y ~ (x + z)^1": "from 2 up",
    "y ~ (x + z)^0": "from 2 up",
    "y ~ (x + z)^2^2": "from 2 up",
    "y ~ I(x<-1)": "<- at character 8",
    "y ~ x:1": "no variable",
    "y ~ x*y": "also among the covariates",
    'y ~ I(a > "i")': "only be compared by ==",
    "y ~ log(x)": r"log\(x\) is nan",
}
IN_ANOTHER_CASE = {"y ~ X": ["Intercept", "X"], "y ~ x + z - X": ["Intercept", "z"]}


def design_of(frame, formula):
    return frame_design(frame, None, formula, intercept=True)


def design_of_text(text, formula):
    Path("data.csv").write_text(text)
    return load_design(Path("data.csv"), formula)


def least_squares(X, y):
    coefficients, _, rank, _ = np.linalg.lstsq(X, y, rcond=1e-10)
    return coefficients, rank, np.sum((y - X @ coefficients) ** 2)


@pytest.mark.parametrize("formula", LM.index.difference([*REFUSED, *IN_ANOTHER_CASE]))
def test_the_model_is_that_of_lm_from_a_file_and_from_a_frame(formula):
    found = load_design(FILE, formula)
    _, rank, rss = least_squares(found.X, found.y)
    assert rank == int(LM["rank"][formula])
    assert rss == pytest.approx(LM.rss[formula], rel=1e-9)
    framed = design_of(FRAME, formula)
    assert framed.names == found.names
    np.testing.assert_array_equal(framed.X, found.X)


@pytest.mark.parametrize("formula", REFUSED)
def test_the_other_formulas_are_refused_with_the_cause(formula):
    with pytest.raises(InputError, match=REFUSED[formula]):
        load_design(FILE, formula)


@pytest.mark.parametrize("formula", IN_ANOTHER_CASE)
def test_a_name_in_another_case_is_the_same_variable(formula):
    assert load_design(FILE, formula).names == IN_ANOTHER_CASE[formula]


@pytest.mark.parametrize("formula", FURTHER.index)
def test_columns_fits_and_predictions_are_those_of_lm(formula):
    expected = FURTHER.loc[formula]
    found = design_of(FRAME.assign(y=FRAME.y.drop([2, 3]))[:100], formula)
    new = FRAME[100:].drop(columns="y")
    offset = new_offset = 0
    if "offset" in formula:
        offset = found.offset
        new_offset = found.offset_of(new)
    else:
        assert found.offset is found.offset_of(new) is None
    coefficients, _, rss = least_squares(found.X, found.y - offset)
    assert len(found.names) == expected["columns"]
    assert np.abs(found.X).sum() == pytest.approx(expected["size"], rel=1e-10)
    assert rss == pytest.approx(expected["rss"], rel=1e-9)
    predicted = found.matrix(new) @ coefficients + new_offset
    assert predicted.sum() == pytest.approx(expected["predicted"], rel=1e-8)


def test_names_of_columns():
    assert load_design(FILE, "y ~ b:a + l + a + b + poly(x, 2)").names == [
        *["Intercept", "l", "a[lo]", "a[mid]", "b[q]", "poly(x,2)[1]", "poly(x,2)[2]"],
        *["b[q]:a[lo]", "b[q]:a[mid]"],
    ]
    assert load_design(FILE, "y ~ 0 + l").names == ["l[FALSE]", "l[TRUE]"]


def test_how_the_columns_were_read():
    assert load_design(FILE, "y ~ x + I(x^2) + l + a + factor(k)").columns_read == [
        "y: number",
        "x: number",
        "l: logical",
        "a: factor with levels hi (reference), lo, mid",
        "factor(k): factor with levels 2 (reference), 10, 33",
    ]


@pytest.mark.parametrize(
    "formula", ["y ~ poly(x, 3) * a", "y ~ scale(x) * scale(z)", "y ~ poly(x, 2) + I(scale(z)^2)"]
)
def test_alpha_ignores_units_and_origins_under_poly_and_scale(formula):
    moved = FRAME.assign(x=2000 - 12 * FRAME.x, z=FRAME.z / 1e4 + 3, y=7 * FRAME.y - 100)
    expected = select(FRAME, formula=formula, method="lyddon").alpha
    assert select(moved, formula=formula, method="lyddon").alpha == pytest.approx(expected)


def test_poly_gives_the_posterior_of_plain_powers():
    orthogonal = select(FRAME, formula="y ~ poly(z, 2) * b", method="bayes")
    plain = select(FRAME, formula="y ~ (z + I(z^2)) * b", method="bayes")
    np.testing.assert_allclose(orthogonal.predict(FRAME[:1]), plain.predict(FRAME[:1]))


@pytest.mark.parametrize(
    ("response", "levels", "ones"),
    [
        ("b", ("p", "q"), FRAME.b == "q"),
        ("l", ("FALSE", "TRUE"), FRAME.l),
        ("x > 0", ("FALSE", "TRUE"), FRAME.x > 0),
        ("factor(k > 10)", ("FALSE", "TRUE"), FRAME.k > 10),
        ("I(1 * l)", None, FRAME.l),
    ],
)
def test_a_response_with_two_levels_is_coded_as_by_glm(response, levels, ones):
    found = load_design(FILE, f"{response} ~ z")
    assert found.response_levels == levels
    np.testing.assert_array_equal(found.y, ones)


def test_a_categorical_response_keeps_its_order():
    outcome = FRAME.b.astype(pd.CategoricalDtype(["q", "unused", "p"]))
    assert frame_design(FRAME[["x"]], outcome, None, True).response_levels == ("q", "p")


@pytest.mark.parametrize("fitted", ["category", "int64"])
@pytest.mark.parametrize("new", ["category", "int64", "float64", "str", "object"])
def test_a_column_keeps_its_meaning_in_new_rows_whatever_its_type(fitted, new):
    chosen = select(FRAME.astype({"k": fitted}), formula="y ~ k", method="mle")
    expected = np.polyval(np.polyfit(FRAME.k, FRAME.y, 1), [33, 10])
    if fitted == "category":
        expected = FRAME.groupby("k").y.mean()[[33, 10]]
    np.testing.assert_allclose(chosen.predict(pd.DataFrame({"k": [33, 10]}).astype(new)), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": "top"}, "row 1: a has the new level 'top'"),
        ({"l": 2}, "not TRUE or FALSE"),
        ({"x": np.nan}, "missing, for x"),
    ],
)
def test_new_rows_that_do_not_fit(change, message):
    with pytest.raises(InputError, match=message):
        design_of(FRAME, "y ~ a + l + x").matrix(FRAME.assign(**change))


def test_without_a_formula_logical_columns_are_taken_as_they_are():
    found = frame_design(FRAME[["l", "x"]], FRAME.y, None, intercept=False)
    np.testing.assert_array_equal(found.X, FRAME[["l", "x"]].astype(float))


def test_functions_give_what_r_gives():
    text = "y,x,years.exp,odd name\n1,100000,1,2\n2,4,10,3\n4,9,100,2\n3,4,5,7\n"
    found = design_of_text(
        text, "y ~ sqrt(x) + factor(x) + log(years.exp) + I(x^4) + I(-`odd name`^2) + I(x > 5) - 1"
    )
    columns = dict(zip(found.names, found.X[0], strict=True))
    assert columns == {
        "sqrt(x)": 100000**0.5,
        "factor(x)[4]": 0,
        "factor(x)[9]": 0,
        "factor(x)[100000]": 1,
        "log(years.exp)": 0,
        "I(x^4)": 1e20,
        "I(-odd name^2)": -4,
        "I(x>5)": 1,
    }
    assert (
        design_of_text(WAGES, "wage ~ (education + experience)^2").names[-1]
        == "education:experience"
    )
    south = design_of_text(WAGES, 'wage ~ I(region == "south")').X[:, 1]
    np.testing.assert_array_equal(south, pd.read_csv(DATA / "wages.csv").region == "south")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("wage ~ experience + experience^2", r"write I\(experience\^2\)"),
        ("wage ~ (experience)**2", r"write I\(experience\^2\)"),
        ("wage ~ open('made', 'w')", "the function open is not allowed"),
        ("wage ~ I(open('made', 'w'))", "the function open is not allowed"),
        ("wage ~ I(__import__('os').system('touch made'))", "not allowed"),
        ("wage ~ I((education).real)", "not allowed"),
        ("wage ~ education.to_csv('made')", "not allowed"),
        ("wage ~ {open('made', 'w')}", "not allowed"),
        ("wage ~ I(education[0])", "not allowed"),
        ("wage ~ np.log(education)", "did you mean 'log'"),
        ("wage ~ 2 * education", r"inside I\(\)"),
        ("wage ~ 1/education", r"inside I\(\)"),
        ("wage ~ education > 12", r"inside I\(\)"),
        ("wage ~ region:offset(education)", "can only be added"),
        ("wage ~ region - offset(education)", "can only be added"),
        ("wage ~ log(poly(education, 2))", "not allowed"),
        ("wage ~ log(education, 2, 3)", r"do not fit log\(x, base\)"),
        ("wage ~ I(" + "-" * 500 + "x)", "nested"),
        ("", "one ~"),
        ("wage education", "one ~"),
        ("wage ~ log(education", "brackets"),
        ("wage ~ " + "(" * 500 + "x" + ")" * 500, "nested"),
        ("wage ~ " + "*".join(f"x{i}" for i in range(30)), "at most"),
    ],
)
def test_formulas_are_refused_before_the_file_is_opened(formula, message):
    with pytest.raises(InputError, match=message):
        load_design(Path("absent.csv"), formula)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("wage ~ I(education^9^9^9)", "is inf"),
        ("wage ~ log(region)", "which is not a number"),
        ("factor(education) ~ wage", "must be numeric"),
        ("wage ~ education +", "cannot read"),
        ("wage ~ education experience", "cannot read"),
        ("wage ~ poly(education, 19)", "needs 20 distinct values"),
        ("wage ~ poly(education, experience)", "the degree must be"),
        ("wage ~ I(log(-education) > 0)", "line 2"),
        ('wage ~ I(region == "suoth")', "did you mean 'south'"),
        ("wage ~ education + Wage", "also among the covariates"),
        ("wage ~ 0", "no covariate"),
    ],
)
def test_formulas_that_do_not_fit_the_data(formula, message):
    with pytest.raises(InputError, match=message):
        design_of_text(WAGES, formula)
