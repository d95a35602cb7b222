"""The families of curves that `fit` knows. A model is fitted directly, in y, unless it is wrapped in `linearized`."""

from .curved import arrhenius, exponential, fixed_rate_logistic, logistic, power, saturation
from .linear import line, polynomial
from .splines import interpolant, smoothing_spline, spline
from .sums import basis, proportional
from .transformed import linearized, rung
