"""Decide which of a folder's scenarios a scenario file is: its name alone does not tell."""

from collections.abc import Collection
from itertools import count

from ..cases.scenario import Scenario
from ..contracts.logs import log
from ..store.folder import RunFolder
from ..store.manifest import BUNDLED, ScenarioRecord

UNDER = " under "  # in an origin, before the model that a run put in place of the scenario's own


def origin_of(scenario: Scenario, folder: RunFolder) -> str:
    file = BUNDLED if scenario.bundled else folder.relative(scenario.path)
    return file + UNDER + scenario.given_model if scenario.given_model else file


def place(scenario: Scenario, folder: RunFolder, taken: Collection[str]) -> str:
    """The name to store it under. A renamed scenario takes over its earlier record.

    `taken` are the names of the run's other scenarios.
    """
    records = folder.manifest.scenarios
    origin = origin_of(scenario, folder)
    for name, record in records.items():
        if record.origin == origin and (name == scenario.name or not scenario.bundled):
            return name
    name = scenario.name
    if name in records:
        longer = f"{BUNDLED if scenario.bundled else scenario.path.resolve().parent.name}/{name}"
        names = (f"{longer}-{number}" if number > 1 else longer for number in count(1))
        longer = next(
            x for x in names if x not in records or _is_moved(records[x], scenario, folder)
        )
        if longer in records:
            return longer
        if _is_moved(records[name], scenario, folder):
            return name
        log.info("%s is stored as %s, beside the folder's other one", scenario.path, longer)
        return longer
    for old_name, record in records.items():
        if old_name not in taken and _is_renamed(record, scenario, folder):
            log.info("%s takes over the results of %s", name, old_name)
            records[name] = records.pop(old_name)
            break
    return name


def _is_moved(record: ScenarioRecord, scenario: Scenario, folder: RunFolder) -> bool:
    """Of one name, but from another place."""
    if record.origin == origin_of(scenario, folder):
        return True
    if record.view.text == scenario.text and not any(case.files for case in scenario.cases):
        return True
    if scenario.bundled and not record.origin:
        return True
    stored = {case.key for case in record.view.cases}
    is_related = any(case.key in stored for case in scenario.cases)
    return is_related and (not record.origin or _is_gone(record, folder))


def _is_renamed(record: ScenarioRecord, scenario: Scenario, folder: RunFolder) -> bool:
    """Nothing of the earlier one may be lost by saying so."""
    view = record.view
    is_gone = _is_gone(record, folder) if record.origin else view.text == scenario.text
    cases = {(case.key, case.seed) for case in scenario.cases}
    return (
        is_gone
        and view.task == scenario.task.name
        and all((case.key, case.seed) in cases for case in view.cases)
        and all(metric.name in scenario.metric_names for metric in view.metrics)
    )


def _is_gone(record: ScenarioRecord, folder: RunFolder) -> bool:
    if record.origin.startswith(BUNDLED):
        return False
    files = {record.origin, record.origin.rpartition(UNDER)[0] or record.origin}
    return not any(folder.absolute(file).exists() for file in files)
