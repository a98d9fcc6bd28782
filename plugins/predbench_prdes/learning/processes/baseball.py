"""Batting averages from one season to the next, 1975 to 1995: a dense vector.

With h hits in ab at-bats, the value is arcsin √((h + ¼)/(ab + ½)), and its variance 1/(4ab). The
past season's precision-weighted mean is taken off both. The data are `baseball` of the R package
plyr.
"""

import numpy as np
lazy import pandas as pd

import predbench

from ..vector import Vector
from .pairs import Pairs

DATASET = "plyr::baseball"
PAST_SEASONS = range(1975, 1995)
FEWEST_AT_BATS = 11  # in both seasons; with fewer, the transformed average is far from normal


def baseball() -> Pairs:
    """Each season's batting averages, to predict the next's."""
    sheet = predbench.read_table(DATASET, ["year", "h", "ab"])
    stints = pd.DataFrame({name: sheet.numbers(name) for name in ("year", "h", "ab")})
    stints["id"] = sheet.labels("id").codes
    seasons = stints.groupby(["year", "id"])[["h", "ab"]].sum()
    seasons = seasons[seasons.ab >= FEWEST_AT_BATS]
    seasons = seasons.assign(
        value=np.arcsin(np.sqrt((seasons.h + 0.25) / (seasons.ab + 0.5))),
        variance=1 / (4 * seasons.ab),
    )
    vectors = []
    for year in PAST_SEASONS:
        past, future = seasons.loc[year].align(seasons.loc[year + 1], join="inner", axis=0)
        centre = np.average(past.value, weights=1 / past.variance)
        y = future.value.to_numpy() - centre
        vectors.append(Vector(past.value - centre, past.variance, future.variance, y=y))
    note = f"{len(vectors)} pairs of seasons of {DATASET}, each fitted apart and counted equally."
    return Pairs(vectors, note)
