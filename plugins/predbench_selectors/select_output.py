"""What `predbench select` prints."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import predbench
from predbench import Table

from .problem import Problem
from .selection import FOR_INTERVALS, Selection

WIDTH = 100
ACROSS = 3  # selectors in a line of the small table
BAYES = "bayes"
SCALE = "alpha = 1 is ordinary Bayes; less than 1 gives the data less weight and widens intervals."
ENDS = {
    0.0: "alpha = 0 means that the data was of no use: the posterior is the prior.",
    math.inf: "alpha = inf means no shrinkage: the posterior is a point, and has no intervals.",
}
REASONS = {
    FOR_INTERVALS: (
        "It makes the intervals about as wide as robust confidence intervals, or wider, so that"
        " they cover even if the model is wrong."
    ),
    "bcv": "It best predicts the law of each row from the others. Do not use its intervals.",
    "loocv": "It has the least loss on each row when that is left out. Do not use its intervals.",
}


@dataclass(frozen=True)
class Output:
    file: str
    formula: str
    problem: Problem
    selections: Mapping[str, Selection]
    level: float
    notes: Sequence[str]

    @property
    def _for_prediction(self) -> str:
        return "bcv" if self.problem.scaling.model.is_likelihood else "loocv"

    def advice(self, every_coefficient: bool) -> str:
        """One screen: what to use and why, and then what the other selectors say."""
        purposes = {FOR_INTERVALS: "intervals", self._for_prediction: "prediction"}
        leading = [self.selections[name] for name in purposes if name in self.selections]
        lines = [self._recommendation(each, purposes[each.method]) for each in leading]
        parts = [self._head(), _wrapped([*lines, SCALE])]
        if FOR_INTERVALS in self.selections and BAYES in self.selections:
            parts.append(self._beside_bayes().render())
        others = [each for each in self.selections.values() if each not in leading]
        parts.append(_alphas("The other selectors", others, leading))
        if every_coefficient:
            parts.append(self._coefficients().render())
        else:
            parts[-1] += "\nFor their coefficients, add --coefficients or --method NAME."
        return "\n\n".join(parts)

    def chosen_selectors(self) -> str:
        """Their α and their coefficients."""
        alphas = _alphas("Tempering", list(self.selections.values()))
        return "\n\n".join([self._head(), f"{alphas}\n{SCALE}", self._coefficients().render()])

    def records(self, style: str) -> str:
        """As `json` or `csv`, with every selector's coefficients."""
        design = self.problem.design
        assert design is not None
        scaling = self.problem.scaling
        facts = {
            "data": self.file,
            "formula": self.formula,
            "rows": len(design.y),
            "rows_left_out": design.dropped,
            "data_notes": " ".join([*design.notes, *self.notes]),
            "noise_variance": scaling.noise_sd**2 if scaling.model.has_noise_variance else None,
            "model": scaling.describe(),
            "level": self.level,
            "for_intervals": FOR_INTERVALS,
            "for_prediction": self._for_prediction,
        }
        found = self.selections.values()
        if style == "json":
            selectors = [_about(each) | {"coefficients": self._terms(each)} for each in found]
            return predbench.to_json(facts | {"selectors": selectors})
        return predbench.to_csv(
            [_about(each) | term | facts for each in found for term in self._terms(each)]
        )

    def _head(self) -> str:
        design = self.problem.design
        assert design is not None
        return _wrapped(
            [
                f"{self.file}: {self.formula}",
                f"{design.describe()} {_columns_read(design.columns_read)}",
                *design.notes,
                self.problem.scaling.describe(),
                *self.notes,
            ]
        )

    def _recommendation(self, selection: Selection, purpose: str) -> str:
        choice = f"For {purpose}, use alpha = {selection.alpha:.3g} ({selection.method})."
        return f"{choice} {REASONS[selection.method]} {_widening(selection)}"

    def _terms(self, selection: Selection) -> list[dict[str, object]]:
        """An interval of no width has NaN for its ends."""
        table = selection.table(self.level)
        no_width = (table.low == table.high) | (selection.alpha == math.inf)
        table.loc[no_width, ["low", "high"]] = math.nan
        return table.rename_axis("term").reset_index().to_dict("records")

    def _cells(self, selection: Selection) -> list[list[str]]:
        terms = self._terms(selection)
        return [[_number(term[key]) for key in ("mean", "low", "high")] for term in terms]

    def _title(self) -> str:
        return f"Posterior means and {100 * self.level:g}% credible intervals"

    def _beside_bayes(self) -> Table:
        chosen = self.selections[FOR_INTERVALS]
        columns = zip(
            chosen.names, self._cells(chosen), self._cells(self.selections[BAYES]), strict=True
        )
        rows = [[name, *tempered, "", *ordinary] for name, tempered, ordinary in columns]
        title = f"{self._title()}: at alpha = {chosen.alpha:.3g}, and by ordinary Bayes"
        return Table(title, ["term", "mean", "low", "high", "", "Bayes", "low", "high"], rows)

    def _coefficients(self) -> Table:
        rows = []
        for selection in self.selections.values():
            for place, cells in enumerate(self._cells(selection)):
                rows.append(["" if place else selection.method, selection.names[place], *cells])
        return Table(self._title(), ["selector", "term", "mean", "low", "high"], rows, left=2)


def _columns_read(phrases: Iterable[str]) -> str:
    """Columns that were read alike are named together."""
    names: dict[str, list[str]] = {}
    for phrase in phrases:
        name, _, how = phrase.partition(": ")
        names.setdefault(how, []).append(name)
    return " ".join(f"{', '.join(group)}: {how}." for how, group in names.items())


def _alphas(title: str, shown: Sequence[Selection], noted: Sequence[Selection] = ()) -> str:
    """A small table, with the notes on these selections and on those that are only `noted`."""
    height = max(1, math.ceil(len(shown) / ACROSS))
    across = math.ceil(len(shown) / height)
    longest = max((len(each.method) for each in shown), default=0)
    rows = []
    for line in range(height):
        cells = []
        for each in shown[line::height]:
            cells += [each.method.ljust(longest), f"{each.alpha:.4g}", ""]
        rows.append(cells + [""] * (3 * across - len(cells)))
    table = Table(title, ["selector", "alpha", ""] * across, rows, left=3 * across).render()
    notes = [_end_note(each) for each in (*noted, *shown) if each.alpha in ENDS]
    if capped := [each.method for each in shown if _is_capped(each)]:
        notes.append(f"At the top of their range: {', '.join(capped)}.")
    notes += [f"{each.method}: {_widening(each)}" for each in shown if _widening(each)]
    return "\n".join(filter(None, [table, _wrapped(dict.fromkeys(notes))]))


def _is_capped(selection: Selection) -> bool:
    return selection.alpha == selection.max_alpha < math.inf


def _end_note(selection: Selection) -> str:
    if _is_capped(selection):
        return f"{selection.method} is at the top of its range."
    return ENDS.get(selection.alpha, "")


def _widening(selection: Selection) -> str:
    factor = selection.scaling.widening
    if factor == 1:
        return ""
    return f"Its prior is {factor:.3g} times as wide, since the usual one would bias the intervals."


def _about(selection: Selection) -> dict[str, object]:
    note = f"{_end_note(selection)} {_widening(selection)}".strip()
    return {"method": selection.method, "alpha": selection.alpha, "note": note}


def _number(value: object) -> str:
    return "" if value != value else f"{value:.5g}"


def _wrapped(paragraphs: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(
        WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(_printable(each)) for each in paragraphs)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text).strip()
