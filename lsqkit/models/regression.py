"""Multiple regression: an intercept, and a term for each predictor, indicator and product. Lesson 12 teaches it."""

from functools import partial, reduce
from itertools import product
from operator import mul

from lsqkit import text
from lsqkit.common import Array, FitError, Values, thinned
from lsqkit.points import Points
from lsqkit.tables.table import find_column

from .sums import Sum

SAMPLE = 1000  # points enough to find the middle of a term


class Regression(Sum):
    def __init__(self, terms: list[list], points: Points):
        """Each of the `terms` lists the predictors that are multiplied in it."""
        functions: dict = {"intercept": 1}
        for term in terms:
            for factors in product(*(_factors(str(name), points) for name in term)):
                name = ":".join(label for label, _, _ in factors)
                if name in functions:
                    raise FitError(f"The term {name} comes twice. Give each once; the intercept is always there.")
                functions[name] = partial(_multiplied, factors)
        super().__init__(text.listing((":".join(map(str, term)) for term in terms), joint=" + ") or "mean", functions)

    def centres(self, x: Array, held: Values) -> Array:
        """Centred terms are far from parallel to the constant, so they lose fewer digits."""
        means = self.terms(thinned(x, SAMPLE)).mean(axis=1)
        means[[name == "intercept" or name in held or "intercept" in held for name in self.parameters]] = 0
        return means


def _multiplied(factors: tuple, x: Array) -> Array:
    return reduce(mul, (x[:, j] == level if level else x[:, j] for _, j, level in factors))


def _factors(name: str, points: Points) -> list[tuple]:
    """A column of numbers stands for itself. Groups become an indicator for each level but the first.

    Each factor is a name, a column of x, and the number of the level that it indicates, if any.
    """
    names = [predictor.name for predictor in points.predictors]
    try:
        column = names.index(find_column(names, name))
    except KeyError:
        raise FitError(f"The term {name!r} is not among the predictors in x, which are {points.x_name}.") from None
    levels = points.predictors[column].levels
    if not levels:
        return [(name, column, None)]
    if len(levels) in (1, points.n):
        problem = "the same level in every row" if len(levels) == 1 else "a different level in every row"
        raise FitError(
            f"{name} is text with {problem}, such as {levels[0]!r}, so it makes no groups to compare. "
            "Leave it out, or turn it into numbers if that is what it holds."
        )
    return [(f"{name}[{level}]", column, i) for i, level in enumerate(levels) if i]
