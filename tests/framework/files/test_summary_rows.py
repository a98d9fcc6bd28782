import numpy as np
import pandas as pd
import pytest

from predbench import InputError, read_table

RNG = np.random.default_rng(0)
SHOPS = pd.DataFrame(
    {"y": RNG.normal(13, 6, 60), "x": RNG.uniform(0, 10, 60), "z": RNG.normal(0, 40, 60)},
    index=[f"s{place}" for place in range(60)],
)
THIRDS = [SHOPS[:15], SHOPS[15:40], SHOPS[40:]]


def summary(rows, statistic, caption):
    return rows.agg([statistic]).set_axis([caption])


def read(pieces, captions=True, **options):
    pd.concat(pieces).round(2).to_csv("data.csv", index=captions, index_label="shop")
    return read_table("data.csv", ["y", "x"], **options)


def each_with(statistic, caption, order=1):
    return [
        piece for rows in THIRDS for piece in (rows, summary(rows, statistic, caption))[::order]
    ]


LAYOUTS = {
    "total last": [SHOPS, summary(SHOPS, "sum", "Yhteensä")],
    "total first": [summary(SHOPS, "sum", "Nationwide"), SHOPS],
    "total in the middle": [SHOPS[:20], summary(SHOPS, "sum", "s60"), SHOPS[20:]],
    "mean": [SHOPS, summary(SHOPS, "mean", "Ø")],
    "sd": [SHOPS, summary(SHOPS, "std", "Streuung")],
    "mean and sd": [SHOPS, summary(SHOPS, "mean", "Ø"), summary(SHOPS, "std", "±")],
    "subtotals": each_with("sum", "Region"),
    "subtotals first": each_with("sum", "Region", order=-1),
    "subtotals and total": [*each_with("sum", "Region"), summary(SHOPS, "sum", "Country")],
    "means of groups": each_with("mean", "Region"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_summaries_are_found_by_their_numbers(layout):
    sheet = read(LAYOUTS[layout])
    np.testing.assert_array_equal(sheet.numbers("y"), SHOPS.y.round(2))
    assert sheet.notes[0].startswith("Left out as a summary")
    assert len(read(LAYOUTS[layout], all_rows=True)) == sum(map(len, LAYOUTS[layout]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_summaries_without_any_caption_are_never_data(layout):
    try:
        assert len(read(LAYOUTS[layout], captions=False)) == len(SHOPS)
    except InputError as error:
        assert "--all-rows" in str(error)


def test_a_footer_of_statistics_and_a_total_that_is_out_of_date():
    assert len(read([SHOPS, SHOPS.describe()])) == len(SHOPS)
    assert len(read([SHOPS, summary(SHOPS[:50], "sum", "Total")])) == len(SHOPS)


@pytest.mark.parametrize(
    ("pieces", "line"),
    [
        ([SHOPS[:30], summary(SHOPS[10:30], "sum", "Q2 stores"), SHOPS[30:]], 32),
        ([SHOPS, summary(SHOPS[:9], "mean", "Mean")], 62),
        ([SHOPS, summary(SHOPS, "sum", "Total"), summary(SHOPS, "skew", "Skewness")], 63),
    ],
)
def test_a_doubt_stops_the_reading(pieces, line):
    with pytest.raises(InputError, match=f"line {line}: this row .*--all-rows"):
        read(pieces)


def test_a_caption_may_stand_in_a_column_of_numbers():
    ages = SHOPS.set_axis(RNG.integers(20, 70, 60))
    with pytest.raises(InputError, match=r"line 62: this row \(Mean\)"):
        read([ages, summary(SHOPS[:9], "mean", "Mean")])


def test_a_category_that_sums_the_others_is_not_data():
    women = SHOPS[:30].reset_index(drop=True).abs().round(2)
    men = SHOPS[30:].reset_index(drop=True).abs().round(2)
    with pytest.raises(InputError, match=r"line 62: this row \(both\)"):
        read(
            [
                women.rename(lambda _: "f"),
                men.rename(lambda _: "m"),
                (women + men).rename(lambda _: "both"),
            ]
        )


def test_rows_that_only_have_the_name_of_a_summary_are_data():
    names = ["".join(RNG.choice(list("bcdfghk"), 6)) for _ in range(60)]
    names[10] = "Total"
    names[20] = "SD"
    names[30] = "Total Recall"
    names[59] = "Max"
    assert len(read([SHOPS.set_axis(names)])) == 60
    assert len(read([SHOPS.set_axis(["Poor", "Average", "Good"] * 20)])) == 60


def test_a_mean_in_place_of_a_missing_value_and_a_centre_point_are_data():
    imputed = SHOPS.assign(x=SHOPS.x.mask(SHOPS.index == "s59", SHOPS.x[:59].mean()))
    assert len(read_table(imputed, [])) == 60
    corners = pd.DataFrame({"a": [1.5, 1.5, 4.5, 4.5, 3], "b": [10, 30, 10, 30, 20]})
    assert len(read_table(corners.assign(y=[5.21, 6.1, 9.08, 13.68, 7.9]), [])) == 5


def test_plain_data_of_many_kinds_loses_no_row():
    rng = np.random.default_rng(1)
    for _ in range(20):
        z = rng.standard_normal((rng.integers(4, 80), rng.integers(1, 7)))
        z += rng.standard_normal((len(z), 1))
        for values in (
            z,
            z.round(),
            np.exp(2 * z).round(),
            z.cumsum(axis=0).round(1),
            np.sort(z, 0),
        ):
            assert len(read_table(pd.DataFrame(values), [])) == len(z)


def test_a_data_frame_loses_its_total_too():
    sheet = read_table(pd.concat(LAYOUTS["total last"]), [])
    assert sheet.notes == ["Left out as a summary of other rows: row 61."]
