"""Guards on the code that a method returns, a log density or a slab, which runs only later."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from predbench import Invalid, MethodError, Skip

# Of a log density. Code may size a sum by its array's largest value, and so differ a little.
POOLING_TOLERANCE = 1e-6
# Entries that are computed again alone, as shares of the way through a table. They are irregular,
# so that no symmetry puts all of them where pooling makes no difference.
SPOTS = (0.02, 0.57, 0.99)
UNDERFLOW = (-750, -690)  # the log of a density that is about to round to zero
UNDERFLOWS = "{} underflows to -inf in its tails; compute it in logs"


class _Declined(Skip, MethodError):
    """It is the method that declines, though a metric was running its code."""


def evaluated(
    what: str, function: Callable[..., ArrayLike], *arguments: ndarray | float
) -> ndarray:
    """Call a method's own code, and lay whatever goes wrong at the method's door.

    Args:
        what: What messages call the function.
        function: It should give a number for each entry of its broadcast arguments.
        *arguments: It gets copies, which it is free to overwrite.
    """
    copies = [each.copy() if isinstance(each, ndarray) else each for each in arguments]
    try:
        with np.errstate(all="ignore"):
            given = function(*copies)
    except Invalid, MethodError:
        raise
    except Skip as reason:
        raise _Declined(*reason.args) from reason
    except Exception as error:
        raise MethodError(f"{type(error).__name__}: {error}".removesuffix(": ")) from error
    shape = np.broadcast(*arguments).shape
    try:
        values = np.asarray(given, float)
        return values if values.shape == shape else np.broadcast_to(values, shape)
    except TypeError, ValueError:
        raise Invalid(f"{what} must broadcast over its arguments") from None


def require_same(what: str, together: ndarray, apart: ndarray) -> None:
    """Raise `Invalid` unless values stayed the same when their neighbours in the array changed.

    Args:
        what: What the message calls the function.
        together: Its values at some points, among others.
        apart: Its values at the same points, without those others.
    """
    with np.errstate(invalid="ignore"):
        near = np.abs(together - apart) <= POOLING_TOLERANCE * (1 + np.abs(together))
    near &= np.isfinite(together)
    same = near | (together == apart) | (np.isnan(together) & np.isnan(apart))
    if not same.all():
        raise Invalid(
            f"{what} pools over its array: one point gave {together[~same][0]:.7g}, and"
            f" {apart[~same][0]:.7g} when the other points changed. Each value must depend on"
            " its own point alone"
        )


def require_pointwise(what: str, function: Callable[..., ArrayLike], *arguments: ndarray) -> None:
    """Raise `Invalid` if a function's value at one point depends on the other points.

    The points at which a risk is integrated lie around θ, so pooling them would reveal it.

    Args:
        what: What the message calls the function.
        function: A method's own code.
        *arguments: Arrays that broadcast to a table of points.
    """
    together = evaluated(what, function, *arguments)
    places = [int(share * together.size) for share in SPOTS]
    tables = np.broadcast_arrays(*arguments)
    one_point = (1,) * together.ndim
    apart = []
    for place in places:
        point = [np.full(one_point, table.flat[place]) for table in tables]
        apart.append(evaluated(what, function, *point).item())
    require_same(what, together.flat[places], np.array(apart))


def log_density_values(function: Callable[..., ArrayLike], y: ndarray, x: ndarray) -> ndarray:
    """A method's log p(y | x), which may be −∞ but neither +∞ nor NaN."""
    values = evaluated("the log density", function, y, x)
    if values.size and not values.max() < np.inf:
        place = np.argmin(values < np.inf)
        bad_y, bad_x = (each.flat[place] for each in np.broadcast_arrays(y, x))
        raise Invalid(
            f"the log density is {values.flat[place]} at y = {bad_y:.6g}, x = {bad_x:.6g}"
        )
    return values
