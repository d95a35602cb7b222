"""Printing a curve with as few digits as still reproduce it.

The first formula that can follow the curve over the data, to within a tolerance of its rise, is the one to be rounded.
"""

import ast
import re
from itertools import product

import numpy as np

from lsqkit.common import EPSILON, largest, quietly

from .estimate import Estimate

FAITHFUL = 1e-9  # `Fit.equation` follows the curve to this share of its rise, so it can stand in for the fit
DECIMALS = range(4, 17)  # after the first digit: from the fewest worth printing to all that a float holds
PLACES = 41  # at which the formula is compared with the curve
ROUNDING = 4 * EPSILON  # the share of each value by which two ways of computing it may differ
FLOAT = r"\d+\.\d+(?:e[-+]\d+)?|\d+e[-+]\d+"


@quietly
def shortest(fit: Estimate, tolerance: float = FAITHFUL) -> str | None:
    """The curve as Python in `x` and `np`, with enough digits to reproduce it; None if it has no formula."""
    formulas = fit.curve.formulas()
    if not formulas:
        return None
    x = fit.points.x
    x = np.linspace(x.min(), x.max(), PLACES)
    x = x[np.isfinite(fit.evaluate(x))]
    y = fit.evaluate(x)
    allowed = tolerance * (np.ptp(y) or largest(y)) + ROUNDING * abs(y)
    for formula, decimals in product(formulas, DECIMALS):
        code = re.sub(FLOAT, lambda match: f"{float(match[0]):.{decimals}e}", formula)  # noqa: B023
        code = ast.unparse(ast.parse(code.replace("+ -", "- ").replace("- -", "+ ")))  # drops needless () and zeros
        # The formulas are the models' own text and numbers: nothing that a user wrote is evaluated.
        if (abs(eval(code, {**vars(np), "np": np, "x": x}) - y) <= allowed).all():
            break
    return re.sub(r" ([*/]+) ", r"\1", code)  # only + and − keep their spaces
