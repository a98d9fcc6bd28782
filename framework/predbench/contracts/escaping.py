"""Users' text stays text in every format."""

import html
import re

SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋ₑᵢⱼₖₙₚ", "0123456789+-eijknp", strict=True))
SUPERSCRIPTS = dict(zip("⁰⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0456789+-n", strict=True))
# What pdfLaTeX cannot set as it is, as mathematics.
MATHS = {
    "α": r"\alpha",
    "β": r"\beta",
    "γ": r"\gamma",
    "δ": r"\delta",
    "ε": r"\varepsilon",
    "ϵ": r"\epsilon",
    "ζ": r"\zeta",
    "η": r"\eta",
    "θ": r"\theta",
    "ι": r"\iota",
    "κ": r"\kappa",
    "λ": r"\lambda",
    "μ": r"\mu",
    "µ": r"\mu",
    "ν": r"\nu",
    "ξ": r"\xi",
    "π": r"\pi",
    "ρ": r"\rho",
    "σ": r"\sigma",
    "τ": r"\tau",
    "υ": r"\upsilon",
    "φ": r"\varphi",
    "ϕ": r"\phi",
    "χ": r"\chi",
    "ψ": r"\psi",
    "ω": r"\omega",
    "Γ": r"\Gamma",
    "Δ": r"\Delta",
    "Θ": r"\Theta",
    "Λ": r"\Lambda",
    "Ξ": r"\Xi",
    "Π": r"\Pi",
    "Σ": r"\Sigma",
    "Φ": r"\Phi",
    "Ψ": r"\Psi",
    "Ω": r"\Omega",
    "±": r"\pm",
    "∓": r"\mp",
    "×": r"\times",
    "✕": r"\times",
    "∞": r"\infty",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "∼": r"\sim",
    "∝": r"\propto",
    "√": r"\surd",
    "ℓ": r"\ell",
    "∈": r"\in",
    "∑": r"\Sigma",
    "∂": r"\partial",
    "→": r"\rightarrow",
    "←": r"\leftarrow",
    "↑": r"\uparrow",
    "↓": r"\downarrow",
    "★": r"\star",
    "☆": r"\circ",
    "−": "-",
    "′": "'",
    **{char: f"_{plain}" for char, plain in SUBSCRIPTS.items()},
    **{char: f"^{plain}" for char, plain in SUPERSCRIPTS.items()},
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
    pieces = re.split(r"(?<=-)(?=-)", printable(text))  # two hyphens would become a dash
    escaped = "{}".join("".join(LATEX.get(char, char) for char in each) for each in pieces)
    return re.sub(r"(?<![\w.-])(?<!-\{\})-(?=\d)", "$-$", escaped)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
