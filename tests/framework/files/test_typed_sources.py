import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from predbench import InputError, read_table


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("book.xlsx")
    return read_table("book.xlsx", ["y", "x"])


def test_a_workbook_s_numbers_are_never_read_through_text():
    sheet = workbook([["y", "x"], [1.234, True], [1 / 3, False], ["2,5", None]])
    assert list(sheet.numbers("y")) == pytest.approx([1.234, 1 / 3, 2.5], rel=1e-15)
    assert list(sheet.column("x")) == [True, False, pd.NA]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("#DIV/0!", "a spreadsheet's error"),
        ("1.234", "--decimal"),
        ("5%", "mixes percentages"),
        (datetime.date(2024, 3, 1), "'2024-03-01', which is not a number"),
    ],
)
def test_a_workbook_s_other_cells_among_numbers(cell, message):
    with pytest.raises(InputError, match=f"sheet Sheet, row 3: y is .*{message}"):
        workbook([["y", "x"], [1.5, 1], [cell, 2], [2.5, 3]]).numbers("y")


def test_an_error_is_no_label_and_matters_only_where_it_is_used():
    sheet = workbook([["y", "x"], [1, "a"], [2, "#REF!"]])
    assert list(sheet.numbers("y")) == [1, 2]
    with pytest.raises(InputError, match="row 3: x is '#REF!'"):
        sheet.labels("x")


def test_merged_cells():
    rows = [["Trial"], ["y", "x"], [None, None], [1, "a"], [2, None], [4, None], [8, "b"]]
    sheet = workbook(rows, merged=["A1:B1", "A2:A3", "B2:B3", "B4:B5"])
    assert list(sheet.labels("x").codes) == [0, 0, -1, 1]
    assert "Given the value of a merged cell: row 5." in sheet.notes


@pytest.mark.parametrize("backend", ["numpy", "numpy_nullable", "pyarrow", "file"])
def test_types_are_kept(backend):
    table = pa.table(
        {
            "region": ["NA", "na", "South", "south", None],
            "id": [2**60 + 1, 2**60 + 2, 1, 1, 1],
            "flag": [True, False, None, True, True],
            "grade": pa.array(["z", "a", "z", "a", "a"]).dictionary_encode(),
            "price": [Decimal("1.234"), None, Decimal(2), Decimal(2), Decimal(2)],
            "small": pa.array([0.1, 0.1, 2, 2, float("nan")], pa.float32()),
            "day": [datetime.date(2024, 3, 1)] * 5,
        }
    )
    pyarrow.parquet.write_table(table, "data.parquet")
    source = "data.parquet"
    if backend == "numpy":
        source = table.to_pandas()
    elif backend != "file":
        source = pd.read_parquet("data.parquet", dtype_backend=backend)
    sheet = read_table(source, [])
    assert list(sheet.column("region").codes) == [1, 0, 3, 2, -1]
    assert list(sheet.labels("id").categories) == ["1", str(2**60 + 1), str(2**60 + 2)]
    assert list(sheet.column("flag")) == [True, False, pd.NA, True, True]
    assert list(sheet.column("grade").categories) == ["z", "a"]
    np.testing.assert_array_equal(sheet.column("price"), [1.234, np.nan, 2, 2, 2])
    assert list(sheet.labels("small").categories) == ["0.1", "2"]
    with pytest.raises(InputError, match=r"row 1: day is .* not a number.*factor\(day\)"):
        sheet.column("day")


def test_numbers_that_are_typed_as_text_are_not_guessed_at():
    frame = pd.DataFrame({"code": ["01", "02", "10"], "age": ["0-9", "10-19", "0-9"]})
    sheet = read_table(frame, [])
    with pytest.raises(InputError, match=r"numbers as text.*factor\(code\)"):
        sheet.column("code")
    assert list(sheet.numbers("code")) == [1, 2, 10]
    assert list(sheet.labels("code")) == ["01", "02", "10"]
    assert list(sheet.column("age")) == ["0-9", "10-19", "0-9"]


def test_a_slip_in_a_column_of_mixed_types_is_named():
    with pytest.raises(InputError, match="row 2: y is 'l2'"):
        read_table(pd.DataFrame({"y": [1.5, "l2", 3]}), []).column("y")


@pytest.mark.parametrize("name", ["data.parquet", "data.xlsx", "data.ods"])
def test_a_file_that_is_not_what_its_name_says(name, write):
    with pytest.raises(InputError, match=f"{name}: not a readable"):
        read_table(write(name, "y,x\n1,2\n"), ["y"])


@pytest.mark.parametrize(
    ("name", "cause"), [("w.csv.gz", "unpack it first"), ("w.dta", "save it as CSV")]
)
def test_a_format_that_is_not_read_is_named_as_the_cause(name, cause):
    getattr(pd.DataFrame({"x": [1.0, 2.0]}), "to_stata" if "dta" in name else "to_csv")(name)
    with pytest.raises(InputError, match=cause):
        read_table(name, ["x"])
