"""A competitor: a function, its name and its options."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

lazy import numpy as np

from .errors import InputError, Invalid
from .validation import signature_of, validated

# What the argument after the inputs may be called, if it is to get the generator.
GENERATOR_NAMES = ("rng", "rngs", "generator", "generators", "gen", "random_state", "_", "_rng")


@dataclass(frozen=True, eq=False)
class Method:
    """A function that competes in a task.

    Attributes:
        name: What scenarios and `--method` call it.
        task: The name of its task.
        function: Takes the task's inputs, then `rng` if it needs random numbers. Its other
            arguments are its options.
        arity: How many inputs it takes. By default, its arguments before `rng` or the first
            one with a default.
        citation: Shown in lists and reports.
        batched: Whether it takes each input stacked over replications, and a list of generators,
            and returns one output for each.
        depends: Files, relative to its own, that other programs read for it. Those that Python
            opens are noticed anyway.
        traits: For the task to interpret.
        options: The values of its options; set them with `using`.
        label: Its name on leaderboards; by default, `name`.
    """

    name: str
    task: str
    function: Callable[..., Any]
    arity: int | None = None
    citation: str = ""
    batched: bool = False
    depends: Sequence[str | Path] = ()
    traits: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""

    def __post_init__(self) -> None:
        if not self.label:
            object.__setattr__(self, "label", self.name)
        for text in (self.name, self.label):
            if not (isinstance(text, str) and text.strip() and text.isprintable()):
                raise InputError(
                    f'a method\'s name must be one line of text, as in @{self.task}("my-method"),'
                    f" not {text!r}"
                )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **{**self.options, **kwargs})

    def __repr__(self) -> str:
        return f"<{self.task} {self.label!r}>"

    @property
    def summary(self) -> str:
        return summary_of(self.function)

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(signature_of(self.function).parameters.values())

    @cached_property
    def _inputs(self) -> int:
        if self.arity is not None:
            return self.arity
        for place, each in enumerate(self._parameters):
            if place and (_is_generator(each) or not _is_required(each)):
                return place
        return len(self._parameters)

    @cached_property
    def _rng(self) -> inspect.Parameter | None:
        for place, each in enumerate(self._parameters):
            if each.name == "rng" or each.kind is each.VAR_POSITIONAL:
                return each
            if place == self._inputs and _is_required(each) and _is_generator(each):
                return each
        return None

    @property
    def random(self) -> bool:
        """Whether the function takes a generator."""
        return self._rng is not None

    @property
    def parameters(self) -> list[inspect.Parameter]:
        """The options that the function declares."""
        return [
            each
            for place, each in enumerate(self._parameters)
            if each is not self._rng
            and (place >= self._inputs or each.kind is each.KEYWORD_ONLY)
            and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ]

    def apply(self, inputs: Sequence[Any], rng: Any) -> Any:
        """Call the function as the runner does."""
        if self._rng is None:
            return self.function(*inputs, **self.options)
        if self._rng.name == "rng" and self._rng.kind is not self._rng.POSITIONAL_ONLY:
            return self.function(*inputs, rng=rng, **self.options)
        return self.function(*inputs, rng, **self.options)

    def apply_one(self, inputs: Sequence[Any], rng: Any) -> Any:
        """The output for one replication, whether or not the function is batched."""
        return self.apply_many([inputs], [rng])[0] if self.batched else self.apply(inputs, rng)

    def apply_many(self, inputs: Sequence[Sequence[Any]], rngs: list[Any]) -> list[Any]:
        """Call a batched function on several replications."""
        stacked = [_stacked(column) for column in zip(*inputs, strict=True)]
        for each in stacked:
            each.flags.writeable = False
        outputs = self.apply(stacked, rngs)
        if not np.iterable(outputs) or len(listed := list(outputs)) != len(inputs):
            raise Invalid("a batched method must return one output for each replication")
        return listed

    def using(self, label: str | None = None, /, **options: Any) -> Method:
        """The same method under another label or with other options.

        Args:
            label: Its name on leaderboards.
            **options: Values for its options, which are validated against their annotations.
        """
        given = {**self.options, **options}
        for each in self.parameters:
            if each.default is each.empty and each.name not in given:
                raise InputError(
                    f"{each.name}: this key is required. Arguments after a method's inputs are"
                    " options, and only one named `rng` gets the generator"
                )
        if given:
            values = validated(self.function, self.parameters, given).values
            given = {name: values[name] for name in given}
        return replace(self, label=label or self.label, options=given)

    def __getstate__(self) -> dict[str, Any]:
        # A decorated function's name leads to its Method, so pickle cannot find the function.
        state = {name: getattr(self, name) for name in self.__dataclass_fields__}
        module = getattr(self.function, "__module__", None) or "__main__"
        name = getattr(self.function, "__qualname__", "")
        holder = getattr(sys.modules.get(module), name, None)
        findable = getattr(sys.modules.get(module), "__spec__", None) and module != "__main__"
        if findable and isinstance(holder, Method) and holder.function is self.function:
            state["function"] = _Decorated(module, name)
        return state


def _stacked(values: Sequence[Any]) -> np.ndarray:
    has_masks = isinstance(values[0], np.ndarray) and hasattr(values[0], "mask")
    return np.ma.stack(values) if has_masks else np.stack(values)


def summary_of(function: object) -> str:
    """The first line of its docstring."""
    while isinstance(function, partial) and "__doc__" not in vars(function):
        function = function.func
    return (inspect.getdoc(function) or "").partition("\n")[0]


def _is_generator(parameter: inspect.Parameter) -> bool:
    return parameter.name in GENERATOR_NAMES or "Generator" in str(parameter.annotation)


def _is_required(parameter: inspect.Parameter) -> bool:
    positional = parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
    return positional and parameter.default is parameter.empty


@dataclass(frozen=True)
class _Decorated:
    module: str
    name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _undecorated, (self.module, self.name)


def _undecorated(module: str, name: str) -> Callable[..., Any]:
    return getattr(import_module(module), name).function
