"""The damped Gauss–Newton step: the d that minimises ‖r − Jd‖² + λ‖d‖², for residuals r and Jacobian J.

Each column of J is first scaled to length 1, so that units do not matter. If then J = U·diag(s)·Vᵀ,

    d = V · diag(s / (s² + λ)) · Uᵀr.

A damping λ of 0 gives the Gauss–Newton step, and a large one gives a short step straight downhill.

Reference: Nocedal and Wright, Numerical Optimization, chapter 10. Lesson 05 derives the undamped step.
"""

from typing import Any, NamedTuple

import numpy as np

from lsqkit.common import Array

from .rank import TINY, lengths_of


class Step(NamedTuple):
    change: Array  # in the parameters
    move: Array  # how far it should move the curve, ‖Jd‖
    least_damping: Array  # the least λ that would much shorten it


def damped_step(r: Array, damping: Any, jacobian_error: float, movable: Any = True, skip: int = 0) -> Step:
    """The step in the movable parameters, given the R factor of [J, r]; or one step for each of a stack of factors.

    The first `skip` rows belong to parameters that are solved for apart from the step.
    """
    lengths = lengths_of(r[..., :-1])
    moving = movable & (lengths > TINY)
    scales = moving / (lengths + TINY)
    jacobian = r[..., skip:, :-1] * scales[..., None, :]
    residuals = r[..., None, skip:, -1]
    u, s, vt = np.linalg.svd(jacobian, full_matrices=False)
    resolved = s >= jacobian_error
    s[~resolved] = np.inf  # make no move in a direction that the Jacobian cannot resolve
    moves = resolved * np.vecdot(u.mT, residuals)
    moves /= 1 + damping / s**2
    amounts = moves / s
    change = np.vecdot(vt.mT, amounts[..., None, :])
    return Step(
        change=change * scales,
        move=np.hypot.reduce(moves, axis=-1),
        least_damping=s.min(axis=-1) ** 2,
    )
