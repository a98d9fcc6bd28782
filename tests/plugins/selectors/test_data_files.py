"""From files to fits. All the files in data/ are made up, each for one kind of fault."""

import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import predbench
from commands import values
from predbench import InputError
from predbench_selectors.data.design import load_design

DATA = Path(__file__).parent / "data"
FORMULA = "log(wage) ~ education + experience + I(experience^2) + region"
WAGES = pd.read_csv(DATA / "wages.csv")
TEXT = (DATA / "wages.csv").read_text()


def design(source, formula=FORMULA, decimal=None):
    if not isinstance(source, Path):
        Path("data.csv").write_bytes(source if isinstance(source, bytes) else source.encode())
    return load_design(
        source if isinstance(source, Path) else Path("data.csv"), formula, None, decimal
    )


def assert_clean(found):
    levels = [WAGES.region == level for level in sorted(set(WAGES.region))[1:]]
    columns = [np.ones(len(WAGES)), WAGES.education, WAGES.experience, WAGES.experience**2, *levels]
    np.testing.assert_array_equal(found.X, np.column_stack(columns))
    np.testing.assert_allclose(found.y, np.log(WAGES.wage), rtol=1e-15)


@pytest.mark.parametrize(
    "name",
    ["wages.csv", "wages-semicolon.csv", "wages-title.csv", "wages-from-r.csv", "wages-utf16.txt"],
)
def test_the_same_data_saved_in_other_ways(name):
    assert_clean(design(DATA / name))


RESAVED = {
    "Windows lines": TEXT.replace("\n", "\r\n"),
    "old Mac lines": TEXT.replace("\n", "\r"),
    "cp1252": ("Enquête sur les salaires, année 1988 – résumé\n" + TEXT).encode("cp1252"),
    "separator hint": "sep=;\n" + TEXT.replace(",", ";"),
    "spaces after commas": (DATA / "wages-from-r.csv").read_text().replace(",", ", "),
    "pipes": TEXT.replace(",", " | "),
    "aligned columns": WAGES.to_string(index=False),
    "write.table": WAGES.to_csv(sep=" ", index_label=False),
    "empty rows": TEXT.replace("\n", "\n,,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "repeated header": TEXT.replace("\n894.3", f"\n{TEXT.splitlines()[0]}\n894.3"),
    "closing note": TEXT + "\nSource: made up\n",
    "total": TEXT + "1000,50,60,Total\n",
    "levels in other case": TEXT.replace("37,south", "37, South "),
    "full-width characters": TEXT.replace("269.32,11,37,south", "２６９．３２,１１,37,ｓｏｕｔｈ."),
    "currency": WAGES.assign(wage=WAGES.wage.map("${:,.2f}".format)).to_csv(index=False),
    "grouped": WAGES.assign(
        wage=WAGES.wage.map(lambda x: f"{x:_.2f}".replace(".", ",").replace("_", "."))
    ).to_csv(index=False, sep=";"),
}


@pytest.mark.parametrize("name", RESAVED)
def test_ordinary_resavings(name):
    assert_clean(design(RESAVED[name]))


def test_workbooks_and_parquet():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"about": ["a survey"]}).to_excel(book, sheet_name="notes")
        WAGES.to_excel(book, sheet_name="data", startrow=2, index=False)
    assert_clean(design(Path("book.xlsx")))
    WAGES.to_parquet("data.parquet")
    assert_clean(design(Path("data.parquet")))
    with pd.ExcelWriter("two.xlsx") as book:
        for name in "ab":
            WAGES.assign(wage=1.234).to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="--sheet"):
        design(Path("two.xlsx"))
    assert load_design(Path("two.xlsx"), "wage ~ education", "b", None).y[0] == 1.234


def test_row_numbers_are_not_a_covariate():
    expected = design(DATA / "wages.csv", "log(wage) ~ .").names
    assert expected[:3] == ["Intercept", "education", "experience"]
    assert design(DATA / "wages-from-r.csv", "log(wage) ~ .").names == expected
    assert design(WAGES.to_csv(), "log(wage) ~ .").names == expected
    assert design(WAGES.to_csv(index_label="X"), "log(wage) ~ .").names == expected
    assert "education:experience" in design(TEXT, "log(wage) ~ .^2").names
    assert design(WAGES.to_csv(), "log(wage) ~ . - region").names == expected[:3]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (DATA / "wages-typo.csv", r"wages-typo.csv, line 8: education is 'l2'"),
        (DATA / "wages-zero.csv", r"wages-zero.csv, line 5: log\(wage\) is -inf"),
        (Path("absent.csv"), "absent.csv: No such file"),
        (TEXT.replace("671.85,15", "671,85,15"), "line 5: 5 cells under 4 names"),
        (TEXT.replace("671.85,15,", "671.85,"), "line 5: 3 cells under 4 names"),
        (TEXT.replace("671.85", '"671.85'), "line 5: a quote is opened"),
        (
            TEXT.replace("16,north\n894.3,16,14,north", '16,"north\n894.3,16,14,north"'),
            "line 5: a quote",
        ),
        (TEXT.replace("671.85", '"671,85"'), "line 5: wage is '671,85'"),
        (TEXT.replace("education", "educaton"), "no column 'education'; did you mean 'educaton'"),
        (
            TEXT.replace("region", "Experience ").replace("experience", "EXPERIENCE"),
            "could each be",
        ),
        (WAGES.assign(education=WAGES.education.astype(str) + " years").to_csv(), "factor"),
        ("", "no rows"),
        (b"\x00\x01\x02" * 50, "data.csv: not"),
    ],
)
def test_faults_are_named(source, message):
    with pytest.raises(InputError, match=message):
        design(source)


def test_an_ambiguous_decimal_mark_is_not_guessed():
    text = "y;x\n1.234;1\n2.500;2\n3.750;3\n"
    with pytest.raises(InputError, match=r"line 2: y is '1\.234'.*--decimal"):
        design(text, "y ~ x")
    assert design(text, "y ~ x", ",").y[0] == 1234
    assert design(text.replace(";2", ";2,5"), "y ~ x").y[0] == 1234


def test_short_codes_that_differ_in_case():
    text = "y,g\n1,AA\n2,Aa\n3,aa\n4,AA\n"
    with pytest.raises(InputError, match=r"factor\(g\)"):
        design(text, "y ~ g")
    assert design(text, "y ~ factor(g)").X.shape == (4, 3)


def fit(name, formula="y ~ x", **options):
    found = load_design(DATA / "files" / name, formula, **options)
    return found, np.linalg.lstsq(found.X, found.y)[0]


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("base.csv", "^$"),
        ("subtotals.csv", r"4 rows, at lines 22 \(Subtotal\), 43 .* 65 \(Total\)"),
        ("total_top.csv", r"line 2 \(Total\)"),
        ("mean_sd.csv", r"62 \(Total\), 63 \(SD\)"),
        ("euro_cp1252.csv", "cp1252"),
        ("pound_cp1252.csv", "cp1252"),
    ],
)
def test_files_that_give_the_clean_fit(name, note):
    found, coefficients = fit(name)
    assert len(found.y) == 60
    np.testing.assert_allclose(coefficients, [2.450, 2.105], atol=5e-4)
    assert re.search(note, " ".join(found.notes))


@pytest.mark.parametrize(
    ("name", "formula", "message"),
    [
        ("extra_cell.csv", "y ~ x", "line 2: 3 cells under 2 names"),
        ("unquoted_comma.csv", "y ~ x", "line 2: 3 cells under 2 names"),
        ("thousands_tab.tsv", "y ~ x", "line 4: .*--decimal"),
        ("version_column.csv", "y ~ x", "line 2: .*--decimal"),
        ("version_column.csv", "y ~ x + factor(lots)", "line 2: .*--decimal"),
        ("version_column.csv", "y ~ . - lots", "line 2: .*--decimal"),
        ("units_case.csv", "y ~ x + geno", r"factor\(geno\)"),
        ("error_column.xlsx", "y ~ .", "row 2: z is '#REF!'"),
        ("error_rows.xlsx", "y ~ x", "row 7: y is '#REF!'"),
        ("signs.csv", "y ~ `CD4-`", "no column 'CD4-'"),
    ],
)
def test_files_that_are_refused(name, formula, message):
    with pytest.raises(InputError, match=message):
        fit(name, formula)


def test_the_decimal_option_settles_a_file():
    assert fit("thousands_tab.tsv", decimal=",")[1][1] == pytest.approx(82.90, abs=5e-3)
    np.testing.assert_allclose(fit("version_column.csv", decimal=".")[1], [1.344, 2.105], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "variable", "levels"),
    [
        ("ids16.csv", "factor(batch)", ["2024010100000002", "2024010100000003"]),
        ("codes.csv", "factor(item)", ["1.10", "1.2"]),
        ("units_case.csv", "factor(geno)", ["AaBb", "AABB"]),
        ("na_level.parquet", "region", ["EU", "NA"]),
    ],
)
def test_levels_are_kept_apart(name, variable, levels):
    found, coefficients = fit(name, f"y ~ x + {variable}")
    assert found.X.shape == (60, 4)
    assert found.names[2:] == [f"{variable}[{level}]" for level in levels]
    if name == "ids16.csv":
        np.testing.assert_allclose(coefficients[2:], [5.550, 10.424], atol=5e-4)


def test_an_index_is_a_column_and_a_merged_cell_fills_its_rows():
    np.testing.assert_array_equal(fit("indexed.parquet", "y ~ year")[0].X[:, 1], range(1960, 2020))
    assert fit("indexed.parquet", "y ~ .")[0].names == ["Intercept", "x"]
    doses = fit("merged_dose.xlsx", "y ~ dose")[0].X[:, 1]
    assert len(doses) == 60
    np.testing.assert_array_equal(doses, np.repeat(doses[::4], 4))


def test_a_removed_column_costs_no_rows_and_the_difference_from_r_is_noted():
    found = design(TEXT.replace("16,14,north", "16,14,"), "wage ~ . - region")
    assert len(found.y) == len(WAGES)
    assert "region" in found.notes[0]


@pytest.mark.slow
def test_select_command(cli):
    Path("gaps.csv").write_text(
        TEXT.replace("671.85,15", "671.85,NA").replace("16,14,north", "16,14,")
    )
    words = ["select", "gaps.csv", "--formula", FORMULA]
    text = cli(*words, "--plot").stdout
    assert "2 left out for a missing value" in text
    assert "estimated from the least-squares residuals" in text
    assert "alpha = inf means" in text
    assert Path("losses.png").read_bytes().startswith(b"\x89PNG")
    found = json.loads(cli(*words, "--format", "json").stdout, parse_constant=pytest.fail)
    assert (found["rows"], found["rows_left_out"]) == (len(WAGES) - 2, 2)
    assert {each["method"]: each["alpha"] for each in found["selectors"]}["mle"] == "inf"
    table = pd.read_csv(io.StringIO(cli(*words, "--format", "csv", "--method", "bcv").stdout))
    assert (table.low < table["mean"]).all()
    assert "line 8" in cli("select", DATA / "wages-typo.csv", "--formula", FORMULA, code=2).stderr


@pytest.mark.slow
def test_a_scenario_on_a_data_file(write, capsys):
    def scenario(folder, name):
        Path(folder).mkdir()
        shutil.copy(DATA / name, folder)
        text = f"""
            task = "selector"
            metrics = ["log_loss", "mse", "regret"]
            replications = 30
            data = {{ process = "subsample", file = "{name}", formula = "{FORMULA}", n = 15 }}
        """
        return write(f"{folder}/wages.toml", text)

    clean = scenario("one", "wages.csv")
    expected = values(predbench.run(clean, methods=["bcv", "mle"], out="out", report=False))
    assert (
        values(predbench.run(scenario("two", "wages-semicolon.csv"), methods=["bcv", "mle"]))
        == expected
    )

    Path("one/wages.csv").write_text(TEXT.replace("671.85", ""))
    changed = predbench.run(clean, methods=["bcv", "mle"], out="out", report=False)
    assert "data file wages.csv" in capsys.readouterr().err
    assert values(changed) != expected
    assert "1 left out for a missing value" in repr(predbench.load("out"))
    assert (
        predbench.replay("out", "bcv", replication=3)["mse"]
        == changed.scenarios["wages"].cases[0].of("bcv", "mse")[3]
    )
