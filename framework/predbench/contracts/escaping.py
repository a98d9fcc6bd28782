"""Users' text stays text in every format."""

import html
import re

GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu"
    " νnu ξxi πpi ρrho σsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta"
    " ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega"
)
SYMBOLS = (
    "±pm ∓mp ×times ✕times ∞infty ≤leq ≥geq ≠neq ≈approx ∼sim ∝propto √surd ℓell ∈in ∑Sigma"
    " ∂partial →rightarrow ←leftarrow ↑uparrow ↓downarrow ★star ☆circ"
)
# What pdfLaTeX cannot set as it is, as mathematics. Each word above is a character and its command.
MATHS = {
    **{word[0]: f"\\{word[1:]}" for word in f"{GREEK} {SYMBOLS}".split()},
    **{
        low: f"_{plain}"
        for low, plain in zip("₀₁₂₃₄₅₆₇₈₉₊₋ₑᵢⱼₖₙₚ", "0123456789+-eijknp", strict=True)
    },
    **{high: f"^{plain}" for high, plain in zip("⁰⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0456789+-n", strict=True)},
    "−": "-",
}
LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "–": "--",
    "′": "$'$",
    **{char: f"${command}$" for char, command in MATHS.items()},
}


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*|$~]|\](?=[(\[:])|(?<!\w)_|_(?!\w)|__+", _backslashed, printable(text))
    return html.escape(escaped, quote=False)


def _backslashed(match: re.Match[str]) -> str:
    return "".join(f"\\{char}" for char in match[0])


def latex_text(text: str) -> str:
    escaped = "".join(LATEX.get(char, char) for char in printable(text))
    return re.sub(r"(?<![\w.-])-(?=\d)", "$-$", escaped)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
