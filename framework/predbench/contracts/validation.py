"""Check values that a user typed against the annotations of the function that will get them."""

import inspect
import typing
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, NamedTuple

lazy from pydantic import ConfigDict, TypeAdapter, ValidationError
lazy from pydantic_core import core_schema

from .errors import InputError, suggestion


class ByKind:
    """Marks a union of dataclasses, each with a class attribute `kind`, as a choice in a scenario.

    Users write `noise = "laplace"` or `noise = { kind = "student", df = 3 }`.
    """

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        kinds = {each.kind: each for each in typing.get_args(source) or [source]}

        def choose(value: Any) -> Any:
            if isinstance(value, tuple(kinds.values())):
                return value
            given = dict(value) if isinstance(value, dict) else {"kind": value}
            if "kind" not in given:
                raise InputError(f"this table needs the key `kind`; {suggestion('', kinds)}")
            kind = str(given.pop("kind"))
            if kind not in kinds:
                raise InputError(f"unknown kind '{kind}'; {suggestion(kind, kinds)}")
            return kinds[kind](**validated(kinds[kind], keywords(kinds[kind]), given).values)

        return core_schema.no_info_plain_validator_function(choose)


class Validated(NamedTuple):
    values: dict[str, Any]  # every keyword, defaults included
    chosen: dict[str, Any]  # those that differ from their defaults, as plain data


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Its annotations may hold names that only a type checker can resolve."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def keywords(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = signature_of(function).parameters.values()
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def plain(value: Any) -> Any:
    """A validated value as lists, tables, numbers and text, without defaults."""
    if is_dataclass(value) and hasattr(value, "kind"):
        given = {f.name: getattr(value, f.name) for f in fields(value)}
        changed = {
            f.name: plain(given[f.name]) for f in fields(value) if given[f.name] != f.default
        }
        return {"kind": value.kind, **changed} if changed else value.kind
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    return value if isinstance(value, str | int | float | None) else str(value)


def unquoted(typed: Any, read: Any) -> Any:
    """What a user typed, with a number wherever validation has `read` its text as one."""
    if isinstance(typed, str):
        return read if isinstance(read, int | float) else typed
    if isinstance(typed, Mapping):
        table = read if isinstance(read, Mapping) else getattr(read, "__dict__", {})
        return {key: unquoted(each, table.get(key)) for key, each in typed.items()}
    if isinstance(typed, list) and isinstance(read, list | tuple) and len(read) == len(typed):
        return list(map(unquoted, typed, read, strict=True))
    return typed


def validated(
    function: Callable[..., Any],
    parameters: Iterable[inspect.Parameter],
    given: Mapping[str, Any],
    prefix: Callable[[str], str] = str,
) -> Validated:
    """Validate `given`; errors name the key, as `prefix` spells it."""
    known = {each.name: each for each in parameters}
    for key in given:
        if key not in known:
            raise InputError(f"{prefix(key)}: unknown key; {suggestion(key, known)}")
    values, chosen = {}, {}
    for key, parameter in known.items():
        if key in given:
            values[key] = _value(function, key, given[key], prefix(key))
            if parameter.default is parameter.empty or plain(values[key]) != plain(
                parameter.default
            ):
                chosen[key] = plain(values[key])
        elif parameter.default is parameter.empty:
            raise InputError(f"{prefix(key)}: this key is required")
        else:
            values[key] = parameter.default
    return Validated(values, chosen)


@cache
def _adapter(function: Callable[..., Any], key: str) -> Any:
    try:
        hint = inspect.signature(function, eval_str=True).parameters[key].annotation
    except NameError:  # an annotation that only a type checker can resolve
        hint = Any
    if hint is inspect.Parameter.empty:
        hint = Any
    return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True))


def _has_boolean(value: object) -> bool:
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(_has_boolean, value))
    return isinstance(value, bool)


def _shown(value: object) -> str:
    try:
        return repr(value)[:80]
    except ValueError:  # Python refuses to write thousands of digits
        return "a huge number"


def _value(function: Callable[..., Any], key: str, value: Any, place: str) -> Any:
    try:
        result = _adapter(function, key).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            raise InputError(f"{place}: {cause}") from None
        text = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        text = text.replace("valid tuple", "list").replace("valid dictionary", "table")
        for bound in first.get("ctx", {}).values():
            if isinstance(bound, float) and "e" in repr(bound):  # pydantic writes out every zero
                text = f"{text.rpartition(' ')[0]} {bound:g}"
        raise InputError(f"{place}: {text}, got {_shown(first['input'])}") from None
    if _has_boolean(value) and not _has_boolean(result):  # pydantic reads `true` as 1
        raise InputError(f"{place}: should be a number, got {_shown(value)}")
    return result
