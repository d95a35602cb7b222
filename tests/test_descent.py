"""Descents with bounds, fixed parameters and several predictors, against SciPy's solvers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog, lsq_linear

from lsqkit.solvers.jacobian import rough
from lsqkit.solvers.multistart.batch import descend_together
from lsqkit.solvers.nonlinear import descend_by
from lsqkit.solvers.precision.derivatives import fine
from lsqkit.solvers.problem import Problem
from lsqkit.solvers.rank import resolve

every_criterion = pytest.mark.parametrize("criterion", ["squares", "absolute", "minimax"])


@pytest.fixture(autouse=True)
def as_fit_calls_them():
    with np.errstate(all="ignore"):
        yield


def bounded_optimum(criterion, A, y, low, high):
    n, k = A.shape
    if criterion == "squares":
        return lsq_linear(A, y, (low, high), "bvls", tol=1e-14).x
    slack = np.eye(n) if criterion == "absolute" else np.ones((n, 1))
    costs = np.r_[np.zeros(k), np.ones(slack.shape[1])]
    bounds = [*zip(low, high), *[(0, None)] * slack.shape[1]]
    return linprog(costs, np.block([[A, -slack], [-A, -slack]]), np.r_[y, -y], bounds=bounds).x[:k]


def cubed_plane(seed):
    """A plane in four alike predictors, with coefficients p + p³: curved in p, yet with one known optimum."""
    random = np.random.RandomState(seed)
    A = random.randn(30, 4) + 2 * random.randn(30, 1)
    y = A @ random.uniform(-4, 4, 4) + random.randn(30)
    low, high = random.choice([-np.inf, -1, 0], 4), random.choice([0.3, 1, np.inf], 4)

    def curve(x, p):
        assert ((low <= p) & (p <= high)).all()
        return (p + p**3) @ x.T

    return Problem(A, y, None, curve, bounds=(low, high)), random.uniform(-1, 1, (1, 4)).clip(low, high)


@every_criterion
@pytest.mark.parametrize("seed", range(15))
def test_a_descent_stays_within_bounds_and_lands_on_those_that_bind(criterion, seed):
    problem, start = cubed_plane(seed)
    low, high = (end + end**3 for end in problem.bounds)
    best = bounded_optimum(criterion, problem.x, problem.y, low, high)
    for posed in (rough(problem), fine(problem, start)):
        end = descend_by(criterion, posed, start)
        found = (end.p + end.p**3)[0]
        assert end.arrived
        assert_allclose(found, best, atol=1e-6)
        binds = np.isclose(best, low) | np.isclose(best, high)
        assert list((found == low) | (found == high)) == list(binds)


@pytest.mark.parametrize("seed", range(5))
def test_many_starts_reach_the_bounded_optimum(seed):
    problem, _ = cubed_plane(seed)
    best = bounded_optimum("squares", problem.x, problem.y, *(end + end**3 for end in problem.bounds))
    with np.errstate(all="ignore"):
        ends, _ = descend_together(rough(problem), np.random.RandomState(0).randn(10, 4), 60)
    assert_allclose(ends + ends**3, np.tile(best, (10, 1)), atol=1e-5)


@every_criterion
@pytest.mark.parametrize("linear", [(), (0,)])
def test_a_fixed_parameter_is_never_moved(criterion, linear):
    x = np.linspace(0, 3, 20)
    y = 2 * np.exp(-x) + 1 + 0.1 * np.random.RandomState(0).randn(20)

    def curve(x, p):
        assert (p[:, 1] == 0.9).all()
        return p[:, [0]] * np.exp(-p[:, [1]] * x) + p[:, [2]]

    start, A = np.array([[1, 0.9, 0.5]]), np.c_[np.exp(-0.9 * x), np.ones(20)]
    problem = fine(Problem(x, y, None, curve, linear=linear, fixed=(1,)), start)
    best = bounded_optimum(criterion, A, y, [-np.inf] * 2, [np.inf] * 2)
    assert_allclose(descend_by(criterion, problem, start).p[0, [0, 2]], best, 1e-8)

    end = descend_by(criterion, rough(problem._replace(linear=(), fixed=(0, 1, 2))), start)
    assert end.arrived
    assert (end.p == start).all()


def test_a_sample_of_several_predictors_keeps_the_extremes_of_each():
    x = np.random.RandomState(0).rand(5000, 3)
    problem = Problem(x, x.sum(axis=1), None)
    assert_allclose(np.ptp(problem.sample(50).x, axis=0), np.ptp(x, axis=0))
    assert not problem.far_from_origin()
    assert problem._replace(x=x + [0, 2000, 0]).far_from_origin()


def test_a_column_that_has_underflowed_is_undetermined():
    root, undetermined = resolve(np.diag([2, 1e-320, 1]), 1e-10)
    assert undetermined.tolist() == [False, True]
    assert_allclose(abs(root), [[0.5], [0]])
