"""Printing a curve with as few digits as still reproduce it."""

import ast
import re
from collections.abc import Sequence

import numpy as np

from lsqkit.common import EPSILON, Array, Map

from . import quietly

PLACES = 41  # at which the formula is compared with the curve
ROUNDING = 4 * EPSILON  # the share of each value by which two ways of computing it may differ
DECIMAL = re.compile(r"\d+\.\d+(?:e[-+]\d+)?|\d+e[-+]\d+")


@quietly
def shortest(formulas: Sequence[str], curve: Map, x: Array, tolerance: float) -> str | None:
    """Round the first formula that can follow the curve over the data, to within `tolerance` of its rise."""
    if not formulas:
        return None
    x = np.linspace(x.min(), x.max(), PLACES)
    y = curve(x)
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    allowed = tolerance * (np.ptp(y) or abs(y).max()) + ROUNDING * abs(y)
    code = None
    for code in (_round(formula, digits) for formula in formulas for digits in range(5, 18)):
        # The formulas are the models' own text and numbers: nothing that a user wrote is evaluated.
        if (abs(eval(code, {"x": x, "np": np, "inf": np.inf, "nan": np.nan}) - y) <= allowed).all():
            break
    return code


def _round(formula: str, digits: int) -> str:
    code = DECIMAL.sub(lambda match: repr(float(f"{float(match[0]):.{digits}g}")), formula)
    code = ast.unparse(ast.parse(code.replace("+ -", "- ").replace("- -", "+ ")))  # drops needless brackets
    return code.replace(" * ", "*").replace(" ** ", "**").replace(" / ", "/")
