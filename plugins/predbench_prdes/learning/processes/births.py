"""Daily births in the United States, 1969 to 1988: a sparse vector, whose signals are holidays.

Washington's days predict Minnesota's. With k a day's count, let b be the mean of k in its year and
month, and μ be b times the mean of k/b in its year and weekday. The value is k/μ − 1, and its
variance 1/μ. The data are `Birthdays` of the R package mosaicData.
"""

lazy import pandas as pd

import predbench

from ..vector import Vector
from .pairs import Pairs, fitted_whole

DATASET = "mosaicData::Birthdays"
PAST_STATE = "WA"
FUTURE_STATE = "MN"


def births() -> Pairs:
    """Washington's daily births, to predict Minnesota's."""
    sheet = predbench.read_table(DATASET, ["births"])
    table = pd.DataFrame({name: sheet.labels(name) for name in ("state", "date")})
    table["births"] = sheet.numbers("births")
    past = _days(table, PAST_STATE)
    future = _days(table, FUTURE_STATE).loc[past.index]
    vector = Vector(past.value, past.variance, future.variance, y=future.value.to_numpy())
    note = f"{len(past):,} days of {DATASET}, fitted whole. Standard errors are over years."
    return Pairs(fitted_whole(vector, past.year.to_numpy()), note)


def _days(table: pd.DataFrame, state: str) -> pd.DataFrame:
    rows = table[table.state == state]
    # Impossible dates, such as 31 April, appear as repeats of a real date, with few births.
    counts = rows.births.groupby(pd.to_datetime(rows.date.astype(str))).max()
    dates = pd.DatetimeIndex(counts.index)
    monthly = counts.groupby([dates.year, dates.month]).transform("mean")
    weekly = (counts / monthly).groupby([dates.year, dates.day_of_week]).transform("mean")
    expected = monthly * weekly
    columns = {"value": counts / expected - 1, "variance": 1 / expected, "year": dates.year}
    return pd.DataFrame(columns)
