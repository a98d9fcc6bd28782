"""Any prde as an adaptive method, told η = min(w, ½), with w the weight that `laplace` fits.

η is not fitted under the prde's own prior. In the minimax priors it also sets the tails, so its
likelihood follows the signals' size and not their number.
"""

import inspect
from annotationlib import Format
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy import ndarray

from predbench import Method

from ..arrays import Real
from .methods.laplace import laplace
lazy from ..prediction.prde_laws import told

SUFFIX = "-eb"
MAX_ETA = 0.5  # beyond it a vector is not sparse, and the prdes' thresholds fall towards 0
INPUTS = ("past_values", "past_variances", "variance_ratios")  # unlikely names for an option


class _Estimated:
    """The function of such a method. It has the prde's options and summary."""

    def __init__(self, prde: Method) -> None:
        self.prde = prde
        self.__doc__ = prde.summary

    def __call__(
        self,
        x: ndarray,
        variance: ndarray,
        r: Real,
        /,
        rng: np.random.Generator | None = None,
        **options: object,
    ) -> object:
        eta = min(laplace(x, variance, r).slabs[0].mass, MAX_ETA)
        prde = replace(self.prde, options=options) if options else self.prde
        return told(prde, eta, r, len(x), rng)

    @property
    def __signature__(self) -> inspect.Signature:
        Parameter = inspect.Parameter
        try:
            declared = inspect.signature(self.prde.function, eval_str=True).parameters
        except NameError:  # an annotation that only a type checker can resolve
            declared = inspect.signature(
                self.prde.function, annotation_format=Format.FORWARDREF
            ).parameters
        parameters = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in INPUTS]
        if self.prde.random:
            parameters.append(Parameter("rng", Parameter.KEYWORD_ONLY))
        for option in self.prde.parameters:
            parameters.append(declared[option.name].replace(kind=Parameter.KEYWORD_ONLY))
        return inspect.Signature(parameters)


def with_estimated_eta(prde: Method) -> Method:
    """The adaptive method NAME-eb."""
    return Method(
        prde.name + SUFFIX,
        "adaptive",
        _Estimated(prde),
        arity=len(INPUTS),
        citation=prde.citation,
        depends=[_folder(prde) / each for each in prde.depends],
        options=prde.options,
        label=prde.label + SUFFIX,
    )


def _folder(prde: Method) -> Path:
    """Where the prde's own files are found from: beside its source, or here for a notebook's."""
    code = getattr(inspect.unwrap(prde.function), "__code__", None)
    source = Path(code.co_filename if code else "")
    return source.absolute().parent if source.is_file() else Path.cwd()
