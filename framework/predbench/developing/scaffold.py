"""Write a new plugin package or scenario from templates."""

import re
from pathlib import Path
from string import Template

from ..contracts.errors import InputError
from ..registry.discovery import Registry

TEMPLATES = Path(__file__).with_name("templates")
FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "asv.conf.json": "asv.conf.json",
    "gitignore": ".gitignore",
    "conformance.py": "tests/test_${module}.py",
    "benchmarks.py": "benchmarks/methods.py",
}


def _template(task: str, kind: str, name: str, registry: Registry) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or len(name) > 60:
        raise InputError(
            f"'{name}': use a letter, then letters and digits with single - or _ between"
        )
    if kind not in registry.tasks[task].templates:
        raise InputError(f"the task '{task}' has no template for a {kind}")
    return registry.tasks[task].templates[kind]


def new_scenario(task: str, name: str) -> Path:
    name = name.removesuffix(".toml")
    text, path = _template(task, "scenario", name, Registry()), Path(f"{name}.toml")
    if path.exists():
        raise InputError(f"{path} exists already")
    path.write_text(Template(text).substitute(name=name), encoding="utf-8")
    return path


def new_package(task: str, name: str) -> Path:
    registry, folder = Registry(), Path(name)
    method = _template(task, "method", name, registry)
    word = name.lower().replace("-", "_")
    values = {"name": name, "task": task, "module": f"predbench_{task}_{word}".replace("-", "_")}
    values["package"] = values["module"].replace("_", "-")
    if name in registry.methods(task):
        raise InputError(f"there is a {task} named '{name}' already")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already")
    texts = {to: (TEMPLATES / f"{of}.in").read_text(encoding="utf-8") for of, to in FILES.items()}
    texts |= {"src/${module}/__init__.py": method, "benchmarks/__init__.py": ""}
    for target, text in texts.items():
        path = folder / Template(target).substitute(values)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(values), encoding="utf-8")
    return folder
