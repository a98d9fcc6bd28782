"""What `predbench select` prints."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import predbench
from predbench import InputError, Table

from .calling import applies
from .data.design import load_design
from .problem import Problem
from .sample import KNOWN_VARIANCE
from .selection import Selection

ENDS = {
    0.0: "alpha = 0 means that this selector found no use in the data: the posterior is the prior.",
    math.inf: (
        "alpha = inf means that this selector asks for no tempering and no shrinkage. The means are"
        " those of least squares, and the posterior collapses onto them, so its intervals have no"
        " width and say nothing about uncertainty."
    ),
}


def advise(
    file: str,
    formula: str,
    methods: tuple[str, ...],
    style: str,
    noise_variance: float | None,
    prior_variance: float | None,
    level: float,
    seed: int,
    plot: str | None,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
    all_rows: bool,
    plugins: tuple[str, ...],
) -> tuple[str, bool]:
    """The output, and whether every selector gave an answer."""
    catalog = predbench.Registry(plugins).methods("selector")
    chosen = [catalog[name].using() for name in dict.fromkeys(methods or catalog)]
    chosen = [each for each in chosen if methods or applies(each, KNOWN_VARIANCE)]
    try:
        design = load_design(file, formula, sheet, decimal, encoding, all_rows)
    except predbench.Skip as reason:
        raise InputError(f"{file}: no such file, and {reason}") from None
    try:
        problem = Problem(design, KNOWN_VARIANCE, noise_variance, prior_variance)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    selections, ok = {}, True
    for method in chosen:
        try:
            selections[method] = Selection(problem, method, seed)
        except Exception as error:  # one faulty selector must not cost the others
            predbench.log.warning("warning: %s gave no alpha: %s", method.label, error)
            ok &= isinstance(error, predbench.Skip)
    if plot:
        from .loss_plot import save_losses

        save_losses(problem, selections, seed, Path(plot))
    facts = {
        "data": file,
        "formula": formula,
        "rows": len(design.y),
        "rows_left_out": design.dropped,
        "data_notes": " ".join(design.notes),
    }
    facts |= {"noise_variance": problem.scaling.noise_sd**2, "model": problem.scaling.describe()}
    found = [_record(each, level) for each in selections.values()]
    if style == "json":
        return predbench.to_json(facts | {"level": level, "selectors": found}), ok
    if style == "csv":
        rows = [
            {"method": x["method"], "alpha": x["alpha"], **term, "level": level, "note": x["note"]}
            | facts
            for x in found
            for term in x["coefficients"]
        ]
        return predbench.to_csv(rows), ok
    head = [
        f"{file}: {formula}",
        design.describe(),
        *design.notes,
        problem.scaling.describe(),
        *_rank_notes(problem),
    ]
    return "\n\n".join(["\n".join(head), *(each.render() for each in _tables(found, level))]), ok


def _record(selection: Selection, level: float) -> dict[str, Any]:
    terms = selection.table(level).rename_axis("term").reset_index().to_dict("records")
    capped = f"{selection.method} is at the top of its range: it sees no need to temper."
    note = ENDS.get(selection.alpha, capped if selection.alpha == selection.max_alpha else "")
    return {
        "method": selection.method,
        "alpha": selection.alpha,
        "note": note,
        "coefficients": terms,
    }


def _rank_notes(problem: Problem) -> list[str]:
    assert problem.design is not None
    matrix, notes = problem.scaling.matrix(), []
    if idle := [
        name for name, row in zip(problem.design.names, matrix, strict=True) if not row.any()
    ]:
        notes.append(f"Fixed at 0, since other terms already hold them: {', '.join(idle)}.")
    if problem.fits.spectrum.rank < problem.fits.X.shape[1]:
        notes.append("The data cannot tell all the coefficients apart; there, the prior decides.")
    return notes


def _tables(found: list[dict[str, Any]], level: float) -> list[Table]:
    notes = [
        "alpha = 1 is ordinary Bayes; less than 1 gives the data less weight and widens intervals."
    ]
    notes += dict.fromkeys(each["note"] for each in found if each["note"])
    alphas = [[each["method"], f"{each['alpha']:.6g}"] for each in found]
    rows = [
        [
            each["method"] * (not place),
            term["term"],
            *(f"{term[k]:.6g}" for k in ("mean", "low", "high")),
        ]
        for each in found
        for place, term in enumerate(each["coefficients"])
    ]
    title = f"Posterior means and {100 * level:g}% credible intervals"
    return [
        Table("Tempering", ["selector", "alpha"], alphas, notes),
        Table(title, ["selector", "term", "mean", "low", "high"], rows, left=2),
    ]
