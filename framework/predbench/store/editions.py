"""Tell apart the different methods that a folder's scenarios hold under one label."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from pathlib import PurePath

from ..contracts.axes import case_title
from .manifest import MERGED, Dependency, Manifest, MethodRecord, Version, View


class Change(Enum):
    """What is known to have happened to a metric."""

    NONE_KNOWN = auto()
    POSSIBLE = auto()  # predbench has rewritten it, or a user has edited code around it
    EDIT = auto()  # a user has edited its own code, or a file that it reads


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
    ignored = ("library", "built-in") if one.third_party else ("library",)
    return all(each.kind in ignored for each in _differing(one, other))


def _differing(one: Version, other: Version) -> Iterator[Dependency]:
    """What both use, in different states. Between two people's folders, a file goes by its name."""
    elsewhere = defaultdict(set)
    for title, each in other.dependencies.items():
        if each.kind == "file" and title not in one.dependencies:
            elsewhere[PurePath(each.name).name].add(each.digest)
    for title, each in one.dependencies.items():
        if title in other.dependencies:
            digests = {other.dependencies[title].digest}
        else:
            digests = elsewhere[PurePath(each.name).name] if each.kind == "file" else set()
        if digests and each.digest not in digests:
            yield each


def change_of_metric(first: str, second: str, versions: Mapping[str, Version]) -> Change:
    """Between two of its versions, by id."""
    if same_code(first, second, versions) or first not in versions or second not in versions:
        return Change.NONE_KNOWN
    one = versions[first]
    other = versions[second]
    if not (one.third_party or other.third_party):
        return Change.NONE_KNOWN if one.code == other.code else Change.POSSIBLE
    files = [each.name for each in _differing(one, other) if each.kind == "file"]
    reads_other_data = any(not name.endswith(".py") for name in files)
    pythons = {each.code.rpartition(":")[0] for each in (one, other)}
    is_rewritten = one.code != other.code and len(pythons) == 1 and "" not in pythons
    return Change.EDIT if is_rewritten or reads_other_data else Change.POSSIBLE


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
