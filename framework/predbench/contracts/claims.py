"""A published claim, to be set beside our own value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .results import ScenarioResult


@dataclass(frozen=True)
class Claim:
    """A published value or statement.

    Attributes:
        source: The publication.
        claim: What is compared.
        published: What the publication says.
        ours: Our value. A word agrees if it equals `published`.
        low: A number agrees from this value...
        high: ...up to this one.
    """

    source: str
    claim: str
    published: str
    ours: float | str
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def near(
        cls, source: str, claim: str, published: float, ours: float, tolerance: float
    ) -> Claim:
        """A claim that agrees if `ours` is within `tolerance` of the `published` number."""
        low = published - tolerance
        high = published + tolerance
        return cls(source, claim, f"{published:.6g}", ours, low, high)

    def record(self) -> dict[str, Any]:
        """The claim as a row of a table, with its verdict."""
        if isinstance(self.ours, str):
            agrees = self.ours == self.published
            numbers = {"low": math.nan, "high": math.nan}
        else:
            agrees = self.low <= self.ours <= self.high
            numbers = {"ours": float(self.ours), "low": float(self.low), "high": float(self.high)}
        verdict = "agrees" if agrees else "differs"
        if not isinstance(self.ours, str) and math.isnan(self.ours):  # as from too few replications
            verdict = "undetermined"
        return vars(self) | numbers | {"verdict": verdict}


class Run(Protocol):
    """Results, as far as claims need them."""

    @property
    def scenarios(self) -> Mapping[str, ScenarioResult]: ...


class RunScenarios(Protocol):
    """Runs bundled scenarios for `Task.claims`."""

    def __call__(self, *scenarios: str, methods: Sequence[str] | None = None) -> Run: ...
