"""What can be said of a method, a process, a task or a metric before it has run."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..contracts.errors import InputError, one_line
from ..contracts.method import Method
from ..contracts.streams import digest
from ..contracts.task import Metric, Task
from ..registry.plugin_files import is_plugin_file, path_of
from .definitions import Definition, define
from .packages import BUILT_IN, FILE, LIBRARY
from .present import EVALUATION, Present
from .statements import statements
from .uses import Use

ALWAYS_USED = ("numpy", "scipy")  # other libraries compute with them too


class Subject(NamedTuple):
    title: str
    definition: str  # a digest
    uses: list[Use]  # known without running it
    modules: frozenset[str]  # where to watch for more: these modules
    functions: frozenset[str]  # and these functions
    third_party: bool
    code: str = ""


def method_subject(method: Method, present: Present) -> Subject:
    """Its options are left out, so that one version serves every setting of them."""
    whole = _defined(method, f"'{method.label}'", present)
    bare = _defined(replace(method, options={}), f"'{method.label}'", present)
    files = _depends(method)
    own = whole._replace(digest=digest([bare.digest, [str(each) for each in method.depends]]))
    uses = [Use(FILE, str(path), str(path)) for path in files]
    return _subject(f"{method.task} method {method.name}", own, present, uses)


def options_digest(method: Method, present: Present) -> str:
    return define(dict(sorted(method.options.items())), present.packages).digest


def task_subject(task: Task, present: Present) -> Subject:
    uses = [Use(BUILT_IN, EVALUATION), *(Use(LIBRARY, name) for name in ALWAYS_USED)]
    return _subject(f"task {task.name}", _defined(task, "the task", present), present, uses)


def metric_subject(metric: Metric, present: Present) -> Subject:
    definition = _defined(metric.score, f"the metric {metric.name}", present)
    subject = _subject(f"{metric.task} metric {metric.name}", definition, present)
    function = getattr(metric.score, "score", metric.score)
    return subject._replace(code=statements(function, present.packages))


def source_subject(title: str, source: object, present: Present) -> tuple[Subject, str]:
    """The code behind a case's source of data, and the digest of that source itself.

    What the process read while it was built is in the source, so that needs no watching.
    """
    definition = _defined(source, f"the {title}", present, paths_by_name=True)
    return _subject(title, definition._replace(digest="any"), present), definition.digest


def _defined(thing: object, title: str, present: Present, **how: bool) -> Definition:
    try:
        return define(thing, present.packages, **how)
    except Exception as error:
        raise InputError(f"{title} cannot be sent to a worker: {one_line(error)}") from None


def _subject(
    title: str, definition: Definition, present: Present, known: Sequence[Use] = ()
) -> Subject:
    uses = list(known)
    texts = []
    for module in sorted(definition.modules | definition.homes):
        kind = present.packages.kind_of_loaded(module)
        source = present.snapshot.sources.get(module)
        if source and is_plugin_file(module):  # its text counts, wherever the file is
            texts.append(digest(source.text))
            uses.append(Use(FILE, str(path_of(module)), str(path_of(module))))
        elif kind == LIBRARY:
            uses.append(Use(LIBRARY, module.partition(".")[0]))
        elif kind and source and module in definition.modules:
            uses.append(Use(kind, module, source.path))
    return Subject(
        title=title,
        definition=digest([definition.digest, sorted(texts)]),
        uses=uses,
        modules=definition.modules,
        functions=definition.functions,
        third_party=definition.is_third_party(present.packages),
    )


def _depends(method: Method) -> list[Path]:
    if not method.depends:
        return []
    function = inspect.unwrap(getattr(method.function, "func", method.function))
    home = Path(inspect.getfile(function if hasattr(function, "__code__") else type(function)))
    folder = home.parent if home.is_file() else Path()
    paths = [(folder / name).absolute() for name in method.depends]
    for path in paths:
        try:
            path.open("rb").close()
        except OSError as error:
            raise InputError(f"'{method.label}' depends on {path}: {error.strerror}") from None
    return paths
