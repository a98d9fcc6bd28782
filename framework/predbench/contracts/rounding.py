"""Numbers as text, with no more digits than they deserve."""

import math

MOST_DIGITS = 12
SMALLEST_PLAIN = -5  # the lowest power of ten that is written without an exponent


def rounded(value: float, error: float = math.nan, digits: int = 4) -> str:
    """`value` down to the second digit of `error`; without one, to `digits` significant digits."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    if not 0 < error < math.inf:
        return f"{value:.{digits}g}"
    last = math.floor(math.log10(float(f"{error:.1e}"))) - 1
    first = math.floor(math.log10(max(abs(value), error)))
    last = max(last, first - MOST_DIGITS + 1)
    if first >= SMALLEST_PLAIN and last <= 0:
        return f"{value:z.{-last}f}"
    if abs(round(value / 10.0**first, first - last)) >= 10:  # it rounds up to the next power
        first += 1
    return f"{value / 10.0**first:z.{max(first - last, 0)}f}e{first}"


def with_error(value: float, error: float) -> str:
    if not (math.isfinite(value) and 0 <= error < math.inf):
        return rounded(value)
    return f"{rounded(value, error)} ± {rounded(error, error)}"


def duration(seconds: float) -> str:
    for scale, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if seconds >= scale or (unit == "µs" and seconds >= 0):
            return f"{float(f'{seconds / scale:.2g}'):g} {unit}"
    return ""
