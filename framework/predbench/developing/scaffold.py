"""Write a new plugin package or scenario from templates."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from ..contracts.errors import InputError
from ..registry.discovery import Registry

TEMPLATES = Path(__file__).with_name("templates")
FILES = {  # each template, and where it goes
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "asv.conf.json": "asv.conf.json",
    "gitignore": ".gitignore",
    "conformance.py": "tests/test_${module}.py",
    "benchmarks.py": "benchmarks/methods.py",
}
NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
LONGEST_NAME = 60


def new_scenario(task: str, name: str) -> Path:
    name = name.removesuffix(".toml")
    text = _template(task, "scenario", name, Registry())
    path = Path(f"{name}.toml")
    if path.exists():
        raise InputError(f"{path} exists already")
    path.write_text(Template(text).substitute(name=name), encoding="utf-8")
    return path


def new_method(task: str, name: str) -> Path:
    registry = Registry()
    code = _template(task, "method", name, registry)
    if name in registry.methods(task):
        raise InputError(f"there is a {task} named '{name}' already")
    return _write_package(name, kind=task, code=code, effect=f"puts it on every {task} leaderboard")


def new_model(task: str, name: str) -> Path:
    registry = Registry()
    code = _template(task, "model", name, registry)
    if name in registry.models(task):
        raise InputError(f"there is a model named '{name}' already")
    return _write_package(name, kind="model", code=code, effect="lets any scenario name it")


def new_task(name: str) -> Path:
    _check_name(name)
    registry = Registry()
    if name in registry.tasks or name in registry.scenarios:
        raise InputError(f"there is a task or a scenario named '{name}' already")
    scenario = {"src/${module}/${name}.toml": _own_template("task.toml")}
    effect = f"adds the task, its two methods and the scenario {name}"
    checked = ["means", "clipped"]
    return _write_package(name, "task", _own_template("task.py"), effect, checked, scenario)


def _check_name(name: str) -> None:
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise InputError(
            f"'{name}': use a letter, then letters and digits with single - or _ between"
        )


def _own_template(name: str) -> str:
    return (TEMPLATES / f"{name}.in").read_text(encoding="utf-8")


def _template(task: str, kind: str, name: str, registry: Registry) -> str:
    _check_name(name)
    if kind not in registry.tasks[task].templates:
        raise InputError(f"the task '{task}' has no template for a {kind}")
    return registry.tasks[task].templates[kind]


def _write_package(
    name: str,
    kind: str,
    code: str,
    effect: str,
    checked: Sequence[str] = (),
    more: Mapping[str, str] | None = None,
) -> Path:
    """`code` is the template of its one module, and `effect` is what installing it does.

    Its test tries `checked`, or else what `name` names. `more` holds further templates by place.
    """
    folder = Path(name)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already")
    module = f"predbench_{kind}_{name.lower()}".replace("-", "_")
    package = module.replace("_", "-")
    values = {"name": name, "kind": kind, "module": module, "package": package, "effect": effect}
    values["checked"] = ", ".join(f'"{each}"' for each in checked or [name])
    texts = {"src/${module}/__init__.py": code, "benchmarks/__init__.py": "", **(more or {})}
    for template, target in FILES.items():
        texts[target] = _own_template(template)
    for target, text in texts.items():
        path = folder / Template(target).substitute(values)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(values), encoding="utf-8")
    return folder
