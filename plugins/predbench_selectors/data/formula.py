"""R's model formulas, checked before any data is read."""

from predbench import InputError, Sheet

from .functions import check_variable
from .syntax import Call, Dot, Name, Node, parse
from .terms import Terms


class Formula:
    """A formula that uses nothing but what is allowed.

    Args:
        text: Such as "log(y) ~ x + z".

    Attributes:
        columns: The names of the columns that it mentions.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        response, covariates = parse(text, column_called=str)
        if isinstance(response, Call) and response.function in ("poly", "offset"):
            raise InputError(f"formula: {response.text} cannot be the response")
        terms = Terms(covariates, dot=[Name(".", ".")])  # a stand-in, until the data is known
        for variable in (response, *terms.variables, *terms.offsets):
            check_variable(variable)
        self.columns = list(dict.fromkeys(response.columns + covariates.columns))

    def applied_to(self, sheet: Sheet) -> tuple[Node, Terms]:
        """The response and the terms, with the sheet's own names and with `.` written out."""
        response, covariates = parse(self.text, column_called=sheet.name_of)
        dot = []
        if any(isinstance(node, Dot) for node in covariates.walk()):
            dot = [Name(name, name) for name in sheet.others(response.columns)]
        terms = Terms(covariates, dot)
        if any(response in term for term in terms.terms):
            raise InputError(f"formula: the response {response.text} is also among the covariates")
        return response, terms
