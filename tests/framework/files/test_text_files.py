from pathlib import Path

import numpy as np
import pytest

from predbench import InputError, read_table


def read(text, columns=("y", "x"), **options):
    Path("data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table("data.csv", columns, **options)


def column(cells, separator=";", **options):
    rows = (f'"{cell}"{separator}{place}' for place, cell in enumerate(cells))
    return read("\n".join([f"y{separator}x", *rows]), **options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "7"], [1234.5, 7]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1.234.567", "1.200.000"], [1234567, 1200000]),
        (["0.123", "1.234"], [0.123, 1.234]),
        (["1,200", "812.5"], [1200, 812.5]),
        (["1\u202f234,5", "1'200"], [1234.5, 1200]),
        (["-$5.20", "($3)", "$1"], [-5.2, -3, 1]),
        (["5%", "0", "12,5 %"], [0.05, 0, 0.125]),
        (["−1.5e3", "+2", "'3"], [-1500, 2, 3]),
        (["1", "NA", ".", "", "#N/A"], [1, np.nan, np.nan, np.nan, np.nan]),
        (["TRUE", "false", "NA"], [1, 0, np.nan]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(column(cells).numbers("y"), expected)


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["4", "5%", "6"], ",", "line 3: y is '5%', and the column mixes percentages"),
        (["4%", "5", "6%"], ",", "line 3: y is '5', and the column mixes percentages"),
        (["$4", "€5"], ",", "line 3: .* mixes currencies"),
        (["(0.12)", "(0.3)"], ",", "line 2: .* brackets"),
        (["1.5", "2,5", "3.5"], ",", "line 3: y is '2,5', which is not a number"),
        (["12 34", "5"], ",", "line 2: .* not a number"),
        (["10²", "5"], ",", "line 2: .* not a number"),
        (["1", "#DIV/0!"], ",", "line 3: .* a spreadsheet's error"),
        (["1.234", "2.500"], "\t", "line 2: .*--decimal"),
        (["1,234", "2,500"], ",", "line 2: .*--decimal"),
        (["708", "1.263", "744"], ",", "line 3: .*--decimal"),
        (["0.512", "1,234", "2.75"], ",", "line 3: .*--decimal"),
    ],
)
def test_numbers_with_no_reading_or_with_two(cells, separator, message):
    with pytest.raises(InputError, match=message):
        column(cells, separator).numbers("y")


def test_what_settles_the_decimal_mark():
    assert column(["1.234", "2.500"], ",").numbers("y")[0] == 1.234
    assert column(["1.234", "2.500"], decimal=",").numbers("y")[0] == 1234
    text = "y;x\n1.234;1,5\n2.500;2\n"
    assert read(text).numbers("y")[0] == 1234
    with pytest.raises(InputError, match="--decimal"):
        read(text, ["y"]).numbers("y")


def test_labels_are_exact_unless_words_may_be_merged():
    sheet = column(["south", "South", "south.", "north", "south", "null", "NA"])
    assert list(sheet.labels("y").categories) == ["north", "null", "south", "South", "south."]
    assert list(sheet.column("y").categories) == ["north", "null", "south"]
    assert sheet.notes == ["In y, 'South' is read as 'south', 'south.' is read as 'south'."]
    assert list(column(["10", "9", "1.0", "1", "."]).labels("y").categories) == [
        "1",
        "1.0",
        "9",
        "10",
    ]


@pytest.mark.parametrize("cells", [["mM", "MM"], ["AABB", "aabb"], ["AbC", "abc"], ["1a", "2b"]])
def test_labels_that_leave_a_doubt_ask_for_factor(cells):
    with pytest.raises(InputError, match=r"factor\(y\)"):
        column(cells).column("y")


@pytest.mark.parametrize(
    ("header", "name", "matches"),
    [
        ("Years of exp.", "years_of_exp", True),
        ("miles/hour", "miles.hour", True),
        ("Follow-up", "follow up", True),
        ("Wage ($)", "wage", True),
        ("CD4+", "CD4", False),
        ("CD4-", "CD4+", False),
        ("HLA-B-", "HLA-B", False),
        ("age<5", "age>5", False),
        ("dose 1.5", "dose15", False),
        ("change %", "change", False),
    ],
)
def test_names_match_unless_a_sign_differs(header, name, matches):
    sheet = read(f"y,{header}\n1,2\n", ["y", name])
    if matches:
        assert sheet.numbers(name) == [2]
    else:
        with pytest.raises(InputError, match="no column"):
            sheet.numbers(name)


def test_all_that_is_left_out_is_named_with_its_line():
    sheet = read(
        'Survey\n\ny,x,text\n1,2,"two\nlines"\n,,\ny,x,text\n# check\nNA,5,\n4,9,\nSource: us\n'
    )
    kept = sheet.complete_rows({"y": sheet.numbers("y")})
    assert list(sheet.lines[kept]) == [4, 10]
    assert sheet.notes == [
        "Left out above the header: line 1 (Survey).",
        "Left out as a repeat of the header: line 7 (y x text).",
        "Left out as a note: 2 rows, at lines 8 (# check), 11 (Source: us).",
        "Left out as empty: line 6.",
        "Left out for a missing y: line 9 (NA).",
    ]


def test_line_breaks_and_commas_inside_quotes_are_text():
    sheet = read('y,x,"comment\n(free, long)"\n1,2,"fine\nlate, 2, wet, cold"\n3,5,\n')
    assert list(sheet.lines) == [3, 5]


def test_a_last_row_of_words_is_data_if_it_has_what_is_wanted():
    assert len(read("y,x,a,b\nno,p,1,2\nyes,q,,\n")) == 2


@pytest.mark.parametrize(
    "text",
    ['"y","x"\n"Mazda",1,2\n"Fiat",3,5\n', "y\tx\n1\t1\t2\n2\t3\t5\n", "y,x\n1,2,\n3,5,\n"],
)
def test_one_cell_more_than_the_header(text):
    assert list(read(text).numbers("x")) == [2, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,y,x\na,1,2,0\nb,3,5,1\n", "line 2: 4 cells under 3 names"),
        ("id\ty\tx\n1\t1\t2\t0\n2\t3\t5\t1\n", "line 2: 4 cells under 3 names"),
        ('"y","x"\n"1.5","2","0"\n"3.5","5","1"\n', "line 2: 3 cells under 2 names"),
        ("y,x,note\n5,1,\n1,521,2,\n7,3,\n", "line 3: 4 cells under 3 names"),
        ('y,g,x\n1,a,2\n3,",4\n5,",6\n', "line 3: a quote is opened"),
        ('y,x\n1,2\n"3,4\n' + "5,6\n" * 50_000, "line 3: a quote is opened"),
        ("y,x,note\n1,521,2,\n1,610,3,\n708,4,\n", "line 2: 4 cells under 3 names"),
        ("y,x\n", "no rows"),
        ("\n\n", "no rows"),
    ],
    ids=lambda text: text[:20],
)
def test_cells_that_may_have_shifted(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_late_accent_in_unicode_and_western_text(encoding):
    text = "y,x\n" + f"1,{'a' * 100}\n" * 5000 + "2,Zürich €\n"
    assert read(text.encode(encoding)).labels("x")[-1] == "Zürich €"


@pytest.mark.parametrize(("name", "encoding"), [("доход", "cp1251"), ("収入、円", "cp932")])
def test_other_encodings_are_asked_for(name, encoding):
    data = f"{name},x\n1,2\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(data, [name]).numbers(name)
    assert read(data, [name], encoding=encoding).numbers(name) == [1]
    for wrong in ("utf-8", "no-such"):
        with pytest.raises(InputError, match=wrong):
            read(data, [name], encoding=wrong)
