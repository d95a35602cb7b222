"""Numerical rank by the singular value decomposition: which combinations of the parameters do the data determine?

Divide each column of A by its own error, and write the result as U·diag(s)·Vᵀ. A row of Vᵀ whose s is not well above 1
moves the curve by no more than those errors could. The others give the covariance, V·diag(1/s²)·Vᵀ.

Reference: Golub and Van Loan, Matrix Computations, section 5.4. Lesson 11 teaches conditioning.
"""

import numpy as np

from lsqkit.common import Array, Pair

TINY = 1e-300  # a column shorter than this has all but underflowed, and counts as zero
USABLE = 1e-3  # a Jacobian's column with a greater relative error than this says nothing
CLEAR = 10  # a singular value must be so many times the columns' error to count towards the rank
TAKES_PART = 1e-4  # a parameter with a smaller share in an undetermined direction is there only by rounding


def lengths_of(matrices: Array) -> Array:
    """The length of each column. Nothing is squared, so nothing overflows."""
    return np.hypot.reduce(matrices, axis=-2)


def resolve(r: Array, errors: Array | float, usable: float = USABLE) -> Pair:
    """Given the R factor of [A, y] and the relative error of each column of A, return a root of the covariance.

    It has a column for each direction that stands clear of those errors. Also mark the parameters that take part in
    any other direction: the data leave those undetermined.
    """
    columns = r[:, :-1]
    lengths = lengths_of(columns)
    noise = np.where((lengths > TINY) & (errors < usable), lengths * errors, np.inf)
    _, s, vt = np.linalg.svd(columns / noise)
    clear = s > CLEAR
    root = vt[clear].T / s[clear] / noise[:, None]
    null = abs(vt[~clear])
    share = null / np.fmin(errors, 1)  # as for columns of equal length
    takes_part = share > TAKES_PART * share.max(axis=1, keepdims=True)
    beyond_error = null > CLEAR / s[clear].min(initial=1e9)
    return root, (takes_part & beyond_error).any(axis=0) | (noise == np.inf)
