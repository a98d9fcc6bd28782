"""What `predbench select` does."""

import sys
from dataclasses import dataclass
from pathlib import Path

import predbench
from predbench import InputError

from . import select_output
from .calling import applies, require_applies
from .compiling import is_first_use
from .data.design import load_design
from .models.working import WorkingModel
from .problem import Problem, model_hint
from .sample import KNOWN_VARIANCE
from .select_options import Options
from .selection import Selection
lazy from .loss_plot import save_losses


@dataclass(frozen=True)
class Request:
    """The command's arguments."""

    file: str
    formula: str
    model: str | None
    methods: tuple[str, ...]
    options: tuple[str, ...]
    coefficients: bool
    style: str
    noise_variance: float | None
    prior_variance: float | None
    level: float
    seed: int
    plot: str | None
    sheet: str | None
    decimal: str | None
    encoding: str | None
    all_rows: bool
    plugins: tuple[str, ...]


def answer(request: Request) -> tuple[str, bool]:
    """The output, and whether every selector gave an α or declined."""
    model, methods = _model_and_methods(request)
    problem = _problem(request, model)
    if is_first_use() and sys.stderr.isatty():
        predbench.log.info(
            "compiling the selectors' loops, which takes some seconds the first time"
        )
    selections = {}
    ok = True
    for method in methods:
        try:
            selections[method] = Selection(problem, method, request.seed)
        except Exception as error:  # one faulty selector must not cost the others
            predbench.log.warning("warning: %s gave no alpha: %s", method.label, error)
            ok &= isinstance(error, predbench.Skip)
    if request.plot:
        save_losses(problem, selections, request.seed, Path(request.plot))

    notes = problem.notes()
    assert problem.design is not None
    if "gaussian" in model.groups and (hint := model_hint(problem.design.y, "--model {}")):
        notes.append(hint)
    notes += filter(None, (each.note_on_means() for each in selections.values()))
    found = {each.method: each for each in selections.values()}
    output = select_output.Output(
        request.file, request.formula, problem, found, request.level, notes
    )
    if request.style != "table":
        return output.records(request.style), ok and bool(found)
    if request.methods:
        return output.chosen_selectors(), ok and bool(found)
    return output.advice(request.coefficients), ok


def _model_and_methods(request: Request) -> tuple[WorkingModel, list[predbench.Method]]:
    registry = predbench.Registry(request.plugins)
    options = Options(request.options)
    try:
        kind = registry.models("selector")[request.model or KNOWN_VARIANCE.name]
        model, _ = registry.build_model("selector", {"kind": kind, **options.of_model(kind)})
    except InputError as error:
        raise InputError(f"--model: {error}") from None
    catalog = registry.methods("selector")
    if request.methods:
        methods = [catalog[name] for name in dict.fromkeys(request.methods)]
        for method in methods:
            require_applies(method, model)
    else:
        methods = [each for each in catalog.values() if applies(each, model)]
    methods = [options.applied_to(each, request.level) for each in methods]
    options.require_all_used()
    return model, methods


def _problem(request: Request, model: WorkingModel) -> Problem:
    reading = request.sheet, request.decimal, request.encoding, request.all_rows
    try:
        design = load_design(request.file, request.formula, *reading)
    except predbench.Skip as reason:
        raise InputError(f"{request.file}: no such file, and {reason}") from None
    try:
        return Problem(design, model, request.noise_variance, request.prior_variance)
    except InputError as error:
        raise InputError(f"{request.file}: {error}") from None
