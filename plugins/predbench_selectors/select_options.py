"""`--option KEY=VALUE`, shared out among a model and the selectors."""

import tomllib
from collections.abc import Sequence

import predbench
from predbench import InputError


class Options:
    """A bare KEY goes to the model if it has one, and otherwise to every selector that has.

    `NAME.KEY` goes to the model or selector of that name alone.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.unused = dict(map(_parsed, texts))
        self.for_selectors = dict(self.unused)
        self.known: list[str] = []

    def of_model(self, model: predbench.Model) -> dict[str, object]:
        keys = predbench.model_keys("selector", model)
        taken = self._take(model.name, keys)
        for key in keys:
            self.for_selectors.pop(key, None)
        return taken

    def applied_to(self, method: predbench.Method, level: float) -> predbench.Method:
        """One with the option `level` gets that of the intervals, unless it is told another."""
        keys = [each.name for each in method.parameters]
        taken = {"level": level} if "level" in keys else {}
        try:
            return method.using(**taken | self._take(method.name, keys))
        except InputError as error:
            raise InputError(f"--option, for {method.name}: {error}") from None

    def _take(self, name: str, keys: Sequence[str]) -> dict[str, object]:
        taken = {}
        for key in keys:
            for spelling in (key, f"{name}.{key}"):
                self.known.append(spelling)
                if spelling in self.for_selectors:
                    taken[key] = self.for_selectors[spelling]
                    self.unused.pop(spelling, None)
        return taken

    def require_all_used(self) -> None:
        for key in self.unused:
            raise InputError(
                f"--option {key}: neither the model nor a chosen selector has it;"
                f" {predbench.suggestion(key, self.known)}"
            )


def _parsed(text: str) -> tuple[str, object]:
    """The value is read as in a scenario file or, failing that, as text."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--option {text}: write it as KEY=VALUE")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except ValueError, RecursionError:
        return key.strip(), value.strip()
