"""Tell apart the different methods that a folder's scenarios hold under one label."""

from collections import defaultdict
from collections.abc import Mapping

from ..contracts.axes import case_title
from .manifest import MERGED, Manifest, MethodRecord, Version, View


def same_code(first: str, second: str, versions: Mapping[str, Version]) -> bool:
    """Whether two versions, by id, differ at most in the releases of their libraries."""
    if first == second:
        return True
    if first not in versions or second not in versions:
        return False
    one = versions[first]
    other = versions[second]
    if not one.definition or one.definition != other.definition or one.outdated or other.outdated:
        return False
    for title in one.dependencies.keys() & other.dependencies.keys():
        dependency = one.dependencies[title]
        is_library = dependency.kind == "library" or (
            dependency.kind == "built-in" and one.third_party
        )
        if not is_library and dependency.digest != other.dependencies[title].digest:
            return False
    return True


def editions(manifest: Manifest) -> dict[str, dict[str, str]]:
    """For each scenario and label, what sets its method apart from others of that label, if any."""
    holders: dict[tuple[str, str], dict[str, MethodRecord]] = defaultdict(dict)
    for name, record in manifest.scenarios.items():
        for label in {label for case in record.view.cases for label in case.shown}:
            if label in record.methods:
                holders[record.view.task, label][name] = record.methods[label]
    age = {version: place for place, version in enumerate(manifest.versions)}
    marks: dict[str, dict[str, str]] = {name: {} for name in manifest.scenarios}
    for (_, label), methods in holders.items():
        settings = {(each.name, case_title(each.options)) for each in methods.values()}
        for name, method in methods.items():
            words = []
            if len({name for name, _ in settings}) > 1:
                words.append(method.name)
            if len(settings) > 1 and method.options:
                words.append(case_title(method.options))
            versions = [each.version for each in methods.values() if each.name == method.name]
            newest = max(versions, key=lambda each: age.get(each, -1))
            if not same_code(method.version, newest, manifest.versions):
                words.append("older")
            marks[name][label] = ", ".join(words)
    return marks


def superseded(manifest: Manifest, view: View) -> list[str]:
    """Third parties' metrics and processes behind a view, if a later run had them changed."""
    ids = [each.version for each in view.metrics] + [each.context.process for each in view.cases]
    newest = {version.subject: found for found, version in manifest.versions.items()}
    subjects = []
    for found in filter(manifest.versions.__contains__, dict.fromkeys(ids)):
        version = manifest.versions[found]
        is_own = version.third_party and version.definition and version.home != MERGED
        if is_own and not same_code(found, newest[version.subject], manifest.versions):
            subjects.append(version.subject.removeprefix(f"{view.task} "))
    return subjects
