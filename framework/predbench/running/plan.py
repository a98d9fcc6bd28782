"""A scenario with the methods that a run enters in it, and what is known of their code."""

from collections.abc import Sequence
from typing import NamedTuple

from ..caching import subjects
from ..caching.present import Present
from ..caching.subjects import Subject
from ..cases.case import Case
from ..cases.scenario import Scenario
from ..contracts.errors import InputError, located
from ..contracts.method import Method
from ..registry.discovery import Registry
from ..store.manifest import SOURCE

SEED = "the seed"


class Entrant(NamedTuple):
    """A method, or the reference line, which has none."""

    label: str
    method: Method | None = None
    subject: Subject | None = None
    options: str = ""  # their digest

    @classmethod
    def of(cls, method: Method, present: Present) -> Entrant:
        subject = subjects.method_subject(method, present)
        return cls(method.label, method, subject, subjects.options_digest(method, present))


class PlannedCase(NamedTuple):
    case: Case
    process: Subject
    data: dict[str, str]  # named digests

    @classmethod
    def of(cls, case: Case, task: str, seed: int, present: Present) -> PlannedCase:
        model = case.model.get("kind") if isinstance(case.model, dict) else case.model
        title = f"{task} process {case.process.name}" + (f" under {model}" if model else "")
        process, source = subjects.source_subject(title, case.source, present)
        files = {f"data file {case.data.get(key, key)}": each for key, each in case.files.items()}
        return cls(case, process, {SEED: str(seed), **files, SOURCE: source})


class Plan:
    def __init__(self, scenario: Scenario, methods: Sequence[Method], present: Present) -> None:
        self.scenario = scenario
        self.labels = [method.label for method in methods]
        self.entrants = [Entrant.of(method, present) for method in methods]
        self.reference = scenario.task.reference_label(scenario.metric_names)
        if self.reference in self.labels:
            raise InputError(f"'{self.reference}' names the reference line; relabel the method")
        self.task = subjects.task_subject(scenario.task, present)
        self.metrics = {x.name: subjects.metric_subject(x, present) for x in scenario.metrics}
        self.cases = [
            PlannedCase.of(case, scenario.task.name, scenario.seed, present)
            for case in scenario.cases
        ]


def methods_of(
    scenario: Scenario, asked: Sequence[str | Method] | None, registry: Registry
) -> list[Method]:
    """Those `asked` for that belong to the task; else the scenario's own; else every method.

    One that applies to none of the cases is left out.
    """
    if asked is None:
        chosen = scenario.methods or registry.methods(scenario.task.name).values()
    else:
        chosen = [method for each in asked for method in _meant(each, scenario, registry)]
    by_label: dict[str, Method] = {}
    for method in chosen:
        if by_label.setdefault(method.label, method) is not method:
            raise InputError(
                f"two methods are labelled '{method.label}'; relabel one with .using()"
            )
    methods = []
    for label, method in by_label.items():
        if any(scenario.task.applies(method, case.source) for case in scenario.cases):
            with located(f"method '{label}'"):
                methods.append(method.using())
    return methods


def _meant(asked: str | Method, scenario: Scenario, registry: Registry) -> list[Method]:
    if isinstance(asked, Method):
        entrant = registry.entrant(scenario.task.name, asked)
        return [entrant] if entrant else []
    own = scenario.methods or []
    installed = registry.methods(scenario.task.name).get(asked)
    by_label = [each for each in own if each.label == asked]
    by_name = [each for each in own if each.name == asked]
    return by_label or by_name or ([installed] if installed else [])
