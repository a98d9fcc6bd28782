"""Random tables in random dialects give the same fit or a refusal, and never another fit."""

import csv
import os
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from predbench import InputError
from predbench_selectors.data.design import load_design

pytestmark = pytest.mark.slow

TABLES = int(os.environ.get("PREDBENCH_RANDOM_TABLES", "120"))
LEVELS = (
    ["north", "south", "west"],
    ["Genève", "Zürich"],
    ["a, b", "c; d", 'e "f"'],
    ["no", "yes"],
)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_numbers(rng, rows):
    """The values, and how many decimals they are written with."""
    decimals = pick(rng, 0, 0, 1, 2, 3, 3, 5)
    scale = pick(rng, 10, 100, 2000, 1e6)
    values = scale * rng.uniform(pick(rng, -1, 0, 0.2), 1, rows)
    return values.round(decimals), decimals


def spelling(rng, decimals, mark, separator):
    """One way to write the numbers of a column."""
    group = pick(rng, "", "", {".": ",", ",": "."}[mark], "\u00a0")
    if separator == "," and group == "." and not decimals:
        group = ""  # between commas, 448.189 is a decimal: these are an ordinary CSV file's bytes
    dress = pick(rng, "{}", "{}", "{}", "{} €", " {} ")
    trim = decimals and rng.random() < 0.3

    def spell(value):
        text = f"{value:_.{decimals}f}"
        if trim:
            text = text.rstrip("0").rstrip(".")
        return dress.format(text.replace(".", mark).replace("_", group))

    return spell


def random_table(rng, separator):
    """The rows of a file, and the design and response in them. A workbook has no separator."""
    count = int(rng.integers(12, 60))
    mark = pick(rng, ".", ",")
    y, y_decimals = random_numbers(rng, count)
    x, x_decimals = random_numbers(rng, count)
    levels = pick(rng, *LEVELS)
    group = rng.permutation(np.arange(count) % len(levels))
    spell_y = spelling(rng, y_decimals, mark, separator)
    spell_x = spelling(rng, x_decimals, mark, separator)
    if not separator:
        spell_y = pick(rng, float, spell_y)
        spell_x = float
    unused = pick(rng, "{},1", "{}.10", "s{}", "{}")
    rows = [
        [unused.format(row), spell_y(y[row]), spell_x(x[row]), levels[group[row]]]
        for row in range(count)
    ]
    kept = np.ones(count, bool)
    caption = pick(rng, "Total", "Gesamt", "Yhteensä", "All shops", "")
    total = [caption, spell_y(y.sum()), spell_x(x.sum()), ""]
    if rng.random() < 0.3:
        total[3] = levels[0]
        rows.insert(pick(rng, 0, count, count // 2), total)
    elif rng.random() < 0.3:
        rows[3][2] = pick(rng, "", "NA", "n/a")
        kept[3] = False
    header = ["shop", pick(rng, "y", "Y", " y "), "x", pick(rng, "g", "G")]
    for extra in ([""] * 4, header):
        if rng.random() < 0.2:
            rows.insert(rng.integers(len(rows)), extra)
    order = rng.permutation(4)
    rows = [[row[place] for place in order] for row in (header, *rows)]
    if rng.random() < 0.3:
        rows = [["Survey of y and x, 2024"], [], *rows, [], ["Source: made up"]]
    X = np.column_stack([np.ones(count), x, *(group == k for k in range(1, len(levels)))])
    return rows, X[kept], y[kept]


def write_text(rng, rows, separator):
    """Some writers do not quote, so that a separator inside a cell shifts the row."""
    ending = pick(rng, "\n", "\r\n", "\r")
    encoding = pick(rng, "utf-8", "utf-8-sig", "utf-16", "cp1252")
    quoting = pick(rng, csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL, None)
    with open("data.csv", "w", encoding=encoding, newline="") as file:
        if quoting is None:
            file.writelines(separator.join(row) + ending for row in rows)
        else:
            csv.writer(file, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(
                rows
            )
    return Path("data.csv")


def write_workbook(rng, rows):
    book = openpyxl.Workbook()
    margin = [None] * rng.integers(2)
    for row in rows:
        book.active.append(margin + row)
    book.save("data.xlsx")
    return Path("data.xlsx")


def test_the_same_fit_or_a_refusal():
    read = 0
    for seed in range(TABLES):
        rng = np.random.default_rng(seed)
        separator = pick(rng, ",", ",", ";", "\t", "|", None)
        rows, X, y = random_table(rng, separator)
        path = write_text(rng, rows, separator) if separator else write_workbook(rng, rows)
        try:
            found = load_design(path, "y ~ x + g")
        except InputError as error:
            assert str(error).startswith(path.name)
            continue
        np.testing.assert_allclose(found.X, X, rtol=1e-12, err_msg=f"seed {seed}")
        np.testing.assert_allclose(found.y, y, rtol=1e-12, err_msg=f"seed {seed}")
        read += 1
    assert read > 0.7 * TABLES  # refusing everything would be no test
