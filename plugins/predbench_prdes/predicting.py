"""The work behind `predbench predict`: from a user's table to each row's prediction."""

import math
from dataclasses import dataclass

import click
from numpy import ndarray

import predbench
from predbench import InputError, Method, Sheet

from .api import DEFAULT_ADAPTIVE, DEFAULT_TOLD, predictive
from .learning.columns import Columns, column_names
from .prediction.predictive import Predictive
lazy from .shrinkage_figure import save_shrinkage

SE_DIGITS = 3  # a table shows numbers down to this digit of the smallest standard error
CHANCE_DECIMALS = 3


@dataclass(frozen=True)
class Request:
    """The command's arguments."""

    file: str
    value: str
    se: str
    future_se: str | None
    labels: tuple[str, ...]
    method: str | None
    eta: float | None
    level: float
    style: str
    plot: str | None
    sheet: str | None
    decimal: str | None
    encoding: str | None
    all_rows: bool
    plugins: tuple[str, ...]


def predict_table(request: Request) -> str:
    """The text to print. In CSV and JSON, the notes go to standard error."""
    method = _method(request)
    sheet = _read(request)
    future_name = request.future_se or request.se
    columns = Columns(sheet)
    x = columns.values(request.value)
    se = columns.standard_errors(request.se)
    future_se = columns.standard_errors(future_name)
    labels = {name: sheet.labels(name) for name in request.labels}
    rows = columns.complete_rows()
    if len(rows) == 1 and request.eta is None:
        raise sheet.error(rows[0], "a prior cannot be learnt from this one row alone; give --eta")

    x, se, future_se = (each[rows] for each in (x, se, future_se))
    names = {"x": request.value, "past_variance": request.se, "future_variance": future_name}
    with columns.by_line(rows, names):
        law, numbers = _predicted(request, method, x, se, future_se)
    if request.plot:
        save_shrinkage(request.plot, law, x, se, request.value)

    texts = {"line": sheet.lines[rows].tolist()}
    for name, column in labels.items():
        own_name = f"{name} (label)" if name in texts or name in numbers else name
        texts[own_name] = [each if isinstance(each, str) else "" for each in column[rows]]
    notes = [*_about(law, request.level), *sheet.notes]
    if request.style == "table":
        title = f"{request.value} in {sheet.source}: {len(rows):,} rows, by {method.label}"
        return _table(title, texts, numbers, notes)
    for note in sheet.notes:
        predbench.log.info("%s", note)
    output = texts | {name: values.tolist() for name, values in numbers.items()}
    records = [dict(zip(output, row, strict=True)) for row in zip(*output.values(), strict=True)]
    return predbench.to_csv(records) if request.style == "csv" else predbench.to_json(records)


def _method(request: Request) -> Method:
    registry = predbench.Registry(request.plugins)
    adaptive = registry.methods("adaptive")
    prdes = registry.methods("prde")
    if request.eta is None:
        name = request.method or DEFAULT_ADAPTIVE
        return (adaptive.get(name) or prdes.get(name) or adaptive[name]).using()
    name = request.method or DEFAULT_TOLD
    return (prdes.get(name) or adaptive.get(name) or prdes[name]).using()


def _read(request: Request) -> Sheet:
    quantities = [request.value, *column_names([request.se, request.future_se or request.se])]
    try:
        sheet = predbench.read_table(
            request.file,
            [*quantities, *request.labels],
            sheet=request.sheet,
            decimal=request.decimal,
            encoding=request.encoding,
            all_rows=request.all_rows,
        )
    except predbench.Skip as reason:
        raise InputError(f"{request.file}: no such file, and {reason}") from None
    sheet.expect_numbers(quantities)
    return sheet


def _predicted(
    request: Request, method: Method, x: ndarray, se: ndarray, future_se: ndarray
) -> tuple[Predictive, dict[str, ndarray]]:
    """The laws, and the output's columns of numbers."""
    tail = (1 - request.level) / 2
    try:
        law = predictive(
            x, method, eta=request.eta, past_variance=se**2, future_variance=future_se**2
        )
        low, high = law.quantile([tail, 1 - tail])
        numbers = {"mean": law.mean, "low": low, "high": high, "non_zero": law.non_zero}
    except InputError:
        raise
    except Exception as error:
        kind = "" if isinstance(error, predbench.MethodError) else f"{type(error).__name__}: "
        raise click.ClickException(f"{method.label} failed: {kind}{error}") from None
    return law, {"value": x, "se": se, **numbers}


def _about(law: Predictive, level: float) -> list[str]:
    notes = [f"mean: shrunken. low, high: the {100 * level:g}% predictive interval of a repeat."]
    if law.prior:
        notes.append(
            f"non_zero: the chance that the true mean is not 0. The prior has mass"
            f" {law.prior.mass_at_zero:.3g} at 0, and the log likelihood {law.log_likelihood:.2f}."
        )
    return notes


def _table(
    title: str, texts: dict[str, list[object]], numbers: dict[str, ndarray], notes: list[str]
) -> str:
    decimals = max(SE_DIGITS - 1 - math.floor(math.log10(numbers["se"].min())), 0)
    columns = [[str(each) for each in column] for column in texts.values()]
    for name, values in numbers.items():
        form = f"z.{CHANCE_DECIMALS if name == 'non_zero' else decimals}f"
        columns.append(["" if math.isnan(x) else format(x, form) for x in values.tolist()])
    rows = list(zip(*columns, strict=True))
    return predbench.Table(title, [*texts, *numbers], rows, notes, left=len(texts)).render()
