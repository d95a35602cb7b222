"""Printing a curve with as few digits as still reproduce it."""

import ast
import re
from itertools import product

import numpy as np

from lsqkit.common import EPSILON, largest, quietly

from .estimate import Estimate

DIGITS = range(5, 18)  # from the fewest worth printing to all that a float holds
PLACES = 41  # at which the formula is compared with the curve
ROUNDING = 4 * EPSILON  # the share of each value by which two ways of computing it may differ
DECIMAL = r"\d+\.\d+(?:e[-+]\d+)?|\d+e[-+]\d+"


@quietly
def shortest(fit: Estimate, tolerance: float) -> str | None:
    """Round the first formula that can follow the curve over the data, to within `tolerance` of its rise."""
    if not fit.curve.formulas:
        return None
    x = np.linspace(fit.points.x.min(), fit.points.x.max(), PLACES)
    x = x[np.isfinite(fit.evaluate(x))]
    y = fit.evaluate(x)
    allowed = tolerance * (np.ptp(y) or largest(y)) + ROUNDING * abs(y)
    for formula, digits in product(fit.curve.formulas, DIGITS):
        code = _round(formula, digits)
        # The formulas are the models' own text and numbers: nothing that a user wrote is evaluated.
        if (abs(eval(code, {**vars(np), "np": np, "x": x}) - y) <= allowed).all():
            break
    return code


def _round(formula: str, digits: int) -> str:
    code = re.sub(DECIMAL, lambda match: repr(float(f"{float(match[0]):.{digits}g}")), formula)
    code = ast.unparse(ast.parse(code.replace("+ -", "- ").replace("- -", "+ ")))  # drops needless brackets
    return re.sub(r" ([*/]+) ", r"\1", code)  # only + and − keep their spaces
