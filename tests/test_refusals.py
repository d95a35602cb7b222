"""Requests that cannot be met, through the public names: each is refused with its cause."""

from datetime import date

import numpy as np
import pytest

import lsqkit as lk
from lsqkit import models

X = np.arange(1.0, 9)
Y = np.array([2.1, 3.9, 6.2, 7.8, 10.3, 11.9, 14.2, 15.8])
TABLE = {"x": X, "z": np.sin(X), "y": Y}


def line(**options):
    return lk.fit(X, Y, **options)


def counts():
    return lk.fit(X, Y.round(), criterion="poisson")


REQUESTS = {
    "level must lie between 0 and 1": lambda: line().confint(95),
    "level must lie.*'0.95'": lambda: line().predict(3, "0.95"),
    "within must be two different": lambda: line().inverse(8, within=(2, 2)),
    r"within must be two.*\(1, 2, 3\)": lambda: line().inverse(8, within=(1, 2, 3)),
    "readings.*whole number.*2.5": lambda: line().inverse(8, readings=2.5),
    "one for each of the 2 new readings, not 3": lambda: line().predict([1, 2], sigma=[1, 2, 3]),
    "sigma cannot be combined with.*poisson": lambda: counts().predict(3, sigma=1),
    "derived quantity is nan": lambda: line().derive(lambda slope: np.log(-slope)),
    "bootstrap needs a model with parameters": lambda: line(model=models.spline).bootstrap(),
    "more points than parameters": lambda: lk.fit([1, 2], [1, 3]).bootstrap(),
    "resamples could be fitted": lambda: lk.fit(np.arange(16), np.sin(range(16)), models.polynomial(14)).bootstrap(),
    "fixed must give slope a finite number": lambda: line(fixed={"slope": "2"}),
    "fixed must be a dict": lambda: line(fixed=["slope"]),
    r"A has shape \(7, 2\)": lambda: lk.solve(np.vander(X[1:], 2), Y),
    r"A has shape \(8, 9\)": lambda: lk.solve(np.vander(X, 9), Y),
    r"A has shape \(8,\)": lambda: lk.solve(X, Y),
    "f_test takes two fits": lambda: lk.f_test(models.line, line()),
    "not nested": lambda: lk.f_test(line(model=models.rung(y=0)), line(model=models.polynomial(2))),
    "list of models": lambda: lk.compare(X, Y, []),
    "horizon cannot be combined": lambda: lk.compare(["x", "z"], "y", [["x"]], data=TABLE, horizon=2),
    "nothing to draw": lambda: lk.compare(X, Y, [models.polynomial(9)]).plot(),
    "Give basis named terms": lambda: models.basis(a="x"),
    "A rung is a power": lambda: models.rung(y="log"),
    "cannot be straightened": lambda: models.linearized(models.logistic),
    "mixes dates and numbers": lambda: lk.fit([date(2025, 1, 1), 2, 3], Y[:3]),
    "holds dates, but must be given as numbers": lambda: line()(date(2025, 1, 1)),
}


@pytest.mark.parametrize("cause", REQUESTS)
def test_a_bad_request_is_refused_with_its_cause(cause):
    with pytest.raises(lk.FitError, match=cause):
        REQUESTS[cause]()


@pytest.mark.parametrize(
    ("options", "cause"), [({"decimal": ";"}, "decimal must be"), ({"header": 2}, "Row 2 is empty")]
)
def test_a_bad_option_of_read_is_refused_with_its_cause(tmp_path, options, cause):
    (tmp_path / "data.csv").write_text("Run 1\n\nx,y\n1,2\n3,4\n")
    with pytest.raises(ValueError, match=cause):
        lk.read(tmp_path / "data.csv", **options)
