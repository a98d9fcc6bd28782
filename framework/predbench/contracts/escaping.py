"""Users' text stays text in every format."""

import html
import re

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
    "±": r"$\pm$",
    "–": "--",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "µ": r"$\mu$",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "γ": r"$\gamma$",
    "η": r"$\eta$",
    "θ": r"$\theta$",
    "λ": r"$\lambda$",
    "★": r"$\star$",
    "☆": r"$\circ$",
    "✕": r"$\times$",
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
