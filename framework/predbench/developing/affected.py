"""Which benchmarks the difference between two commits can affect."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from ..caching.definitions import define
from ..caching.packages import installed_packages
from ..registry.discovery import Registry
from .benchmarks import subjects_by_class

PROSE = (".md", ".rst", ".png", ".svg")
Holding = Callable[[str], list[str]]  # the Python files, at either commit, that match a pattern


def unaffected(changed: Sequence[str], benchmarks: str, holding: Holding) -> list[str]:
    """The classes of the methods and models that the changed files cannot make slower.

    That can be said only where each file holds methods and is used by no other code. A method's
    own benchmark then stands for it under every model. `benchmarks` is their folder.
    """

    def counts(file: str) -> bool:
        path = PurePosixPath(file)
        is_test = path.parts[0] == "tests" and not path.is_relative_to(benchmarks)
        return not is_test and path.suffix not in PROSE

    subjects = subjects_by_class(Registry())
    methods = {name: each.methods[0] for name, each in subjects.items() if not each.is_model}
    homes = {name: getattr(each.function, "__module__", "") for name, each in methods.items()}
    edited = set()
    for file in filter(counts, changed):
        module = next((x for x in homes.values() if x and _is_file_of(file, x)), None)
        if module is None:
            return []
        own = [methods[name].name for name, home in homes.items() if home == module]
        importers = holding(rf"^\s*(from|import) .*\b{module.rpartition('.')[2]}\b")
        callers = holding("|".join(rf"find_method\(.*[\"']{name}[\"']" for name in own))
        if any(each != file and counts(each) for each in (*importers, *callers)):
            return []
        edited.add(module)
    affected = {
        name
        for name, method in methods.items()
        if define(method, installed_packages()).modules & edited or homes[name] in edited
    }
    return [name for name in subjects if name not in affected]


def _is_file_of(file: str, module: str) -> bool:
    return f"/{file}".endswith(f"/{module.replace('.', '/')}.py")
