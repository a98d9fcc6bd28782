"""Evaluations, one by one and as columns, on their way from a worker to the store."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..contracts.task import Bounded


class Row(NamedTuple):
    entrant: int
    replication: int
    status: int
    message: str = ""  # of a successful row: as JSON, the error of each metric that raised
    seconds: float = math.nan  # of a timeout: the limit
    scores: Sequence[float | Bounded] = ()
    detail: str = ""  # as JSON
    dataset: float = math.nan  # the signatures of the inputs
    fit: float = math.nan  # and of the fit, in a case's first replications


class Coded(NamedTuple):
    """A column of text."""

    codes: np.ndarray
    texts: Sequence[str]


class Rows(NamedTuple):
    entrant: np.ndarray
    replication: np.ndarray
    status: np.ndarray
    message: Sequence[str]
    seconds: np.ndarray
    values: np.ndarray  # rows × metrics
    errors: np.ndarray  # the same shape; NaN where a score came without an error bound
    detail: Sequence[str]
    dataset: np.ndarray
    fit: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Row], metrics: int) -> Rows:
        columns = list(zip(*rows, strict=True)) or [()] * len(Row._fields)
        column = dict(zip(Row._fields, columns, strict=True))
        no_scores = [math.nan] * metrics
        scores = [score for each in column["scores"] for score in each or no_scores]
        if any(isinstance(each, tuple) for each in scores):
            pairs = [each if isinstance(each, tuple) else (each, math.nan) for each in scores]
            values, errors = np.array(pairs, float).T
        else:
            values = np.array(scores, float)
            errors = np.full(len(scores), math.nan)
        return cls(
            entrant=np.array(column["entrant"], np.int32),
            replication=np.array(column["replication"], np.int32),
            status=np.array(column["status"], np.int8),
            message=column["message"],
            seconds=np.array(column["seconds"], float),
            values=values.reshape(len(rows), metrics),
            errors=errors.reshape(len(rows), metrics),
            detail=column["detail"],
            dataset=np.array(column["dataset"], float),
            fit=np.array(column["fit"], float),
        )
