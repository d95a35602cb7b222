"""The checker's rules, on exercises made for the purpose, and the misjudgements that learners have met."""

import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from numpy.linalg import solve as ready_made

import lsqkit as lk
from lsqkit.exercises.answers import EXACT, Decimals, Significant, agree
from lsqkit.exercises.checking import SOLVERS, Exercise, Unusable

X, Y = np.array([0.0, 1, 2]), np.array([1.0, 2, 6])


def made(code, mistakes=(), **fields):
    return Exercise("0.9", code, "Because.", "Good.", ["first", "second"], mistakes, **fields)


def said(number, answer):
    verdict = lk.exercise(number).check(answer)
    assert verdict.status == "wrong"
    return repr(verdict)


@pytest.mark.parametrize(
    ("key", "digits", "right", "wrong"),
    [
        (5.4615, Decimals(2), [5.46, 5.47, 5.4615, "5.46", Decimal("5.46"), np.float32(5.46), [5.46]], [5.45, 5.5]),
        (0.00196, Significant(2), [0.0019, 0.002], [0.0021, 0]),
        (83.33, Decimals(0), [83, 83.3], [84, 82]),
        (89, Decimals(1), [89, 89.0, np.int8(89), 88.999999999], [88.95, 88.6]),
        (1234, Significant(3), [1234, 1230], [1235]),
        (1, EXACT, [1, Fraction(2, 2)], [True, 1.001, "one", 1j]),
        (0, EXACT, [0, -0.0, 1e-15], [1e-4]),
        (3, Decimals(2, slack=0.1), [3.1], [3.12]),
        ((-1, 1406.9), (EXACT, Significant(3)), [(-1, 1410), "−1, 1407"], [(-1.001, 1410), (-1, 1420), -1]),
        (("absolute", "squares"), EXACT, [("L1", "Least Squares"), "LAD, ols"], [("L2", "L1")]),
    ],
)
def test_what_agrees(key, digits, right, wrong):
    assert [answer for answer in right if not agree(answer, key, digits)] == []
    assert [answer for answer in wrong if agree(answer, key, digits)] == []


@given(st.floats(1e-3, 1e4), st.integers(0, 5))
def test_rounding_as_asked_passes_and_two_units_more_fails(value, places):
    assert agree(float(f"{value:.{places}f}"), value, Decimals(places))
    assert agree(float(f"{-value:.{places}e}"), -value, Significant(places + 1))
    assert not agree(value + 2 * 10.0**-places, value, Decimals(places))


def test_a_fit_passes_by_the_names_of_its_parameters():
    exercise = made("z = (0.5, 2.5)", names=["a intercept", "b slope"])
    line = lk.fit(X, Y)
    assert all(map(exercise.check, [line, line.params, {"b": 2.5, "a": 0.5}, {"p": 0.5, "q": 2.5}.values()]))
    assert not exercise.check({"slope": 0.5, "intercept": 2.5})


def test_the_nearest_mistake_wins_after_rounding():
    exercise = made(
        "z = 0.3077", [(10, "ten"), (9.692, "less"), (46.36, "large")], digits=Decimals(2), also_right=[0.5]
    )
    for answer, diagnosis in [(10, "ten"), (9.7, "less"), (9.69, "less"), (46, "large"), (9.9, "none of the usual")]:
        assert diagnosis in repr(exercise.check(answer))
    assert exercise.check(0.5) and "2 decimal places" in repr(made("z = 5.4615", digits=Decimals(2)).check(5.5))


def test_what_is_forbidden_is_seen_through_aliases_and_helpers():
    exercise = made("def f(z):\n  return z / 2", inputs=[(X,)], forbids={SOLVERS: "By hand."})

    def helper(z):
        return ready_made(2 * np.eye(3), z)

    def solve(z):  # the learner's own, whatever its name
        return 0.5 * z

    for function in [helper, lambda z: helper(z), lambda z: np.linalg.inv(2 * np.eye(3)) @ z]:
        assert "By hand." in repr(exercise.check(function))
    assert exercise.check(lambda z: solve(z))


def test_what_is_required_must_be_used():
    exercise = made("def f(z):\n  return np.exp(np.log(z))", inputs=[(Y,)], requires={"log log10": "Take logs."})
    assert "Take logs." in repr(exercise.check(lambda z: z))
    assert exercise.check(lambda z: 10 ** np.log10(z))


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x, y: np.ones((3, 2)) @ y, "shapes are (3, 2) and (3,)"),
        (lambda x, y: x * y[1:], "entry by entry"),
        (lambda x, y: x <= y & y <= x, "brackets round each"),
        (lambda x, y: x <= y <= x, "one truth value"),
        (lambda x, y: x[not x > y], "write `~a`"),
        (lambda x, y: np.arange(1, 4) ** -1, "floats first"),
        (lambda x, y: y[3], "index"),
        (lambda x, y: xy, "product without"),  # noqa: F821
        (lambda x, y: np.polyfit(x, y[1:], 1), "`polyfit` could not work"),
        (lambda x: x, "It takes `x, y`"),
        (lambda x, y: X @ y + 1, "takes `X` from the notebook"),
    ],
)
def test_an_error_is_diagnosed_by_its_cause(function, advice):
    assert advice in repr(made("def f(x, y):\n  return x @ y", inputs=[(X, Y)]).check(function))


def test_a_refusal_by_the_kit_is_not_blamed_on_shapes():
    def held_out_rmse(x, y, hidden, degree):
        return lk.fit(x[~hidden], y[~hidden], degree).rmse

    assert "is not a model" in said("8.2", held_out_rmse) and "shapes" not in said("8.2", held_out_rmse)


def test_the_words_of_an_error_diagnose_nothing():
    def score(a, b, x, y):
        raise TypeError("ufunc 'bitwise_xor' is not defined")

    assert "stopped with an error.\n" in said("1.1", score)

    def best_line(x, y):
        A = np.column_stack([x, np.ones(len(x))])
        return np.linalg.solve(A @ A.T, A @ y)

    assert "right now" not in said("1.5", best_line) and "`@` needs" in said("1.5", best_line)


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("2.6", (50, 88.6)),
        ("5.7", 651.75),
        ("6.2", (84, 33)),
        ("8.5", 2.46),
        ("9.3", (10.1, 41)),
        ("9.7", (100, 211)),
        (
            "4.1",
            lambda z, power: {2: z**2, 1: z, 0.5: z**0.5, 0: np.log(z), -0.5: -(z**-0.5), -1: -1 / z, -2: -1 / z**2}[
                power
            ],
        ),
        ("10.1", lambda path, column: lk.read(path, decimal=",")[column][-1]),
        (
            "10.8",
            lambda x, y, sigma: [
                (fit := lk.fit(x, y, lk.models.exponential, sigma=sigma)).params["b"],
                fit.stderr["b"],
            ],
        ),
        ("11.5", lambda R, z: np.linalg.solve(R, z)),
    ],
)
def test_a_near_miss_is_wrong(number, answer):
    assert lk.exercise(number).check(answer).status == "wrong"


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("1.2", lambda: lk.fit(X, Y).params),
        ("2.1", lambda: "5.46"),
        ("3.3", lambda: lambda x, y, degree: lk.fit(x, y, lk.models.polynomial(degree)).params),
        ("5.1", lambda: lambda x, y: lk.fit(1 / x, 1 / y).params),
        ("6.6", lambda: ("L1", "minimax", "least squares")),
    ],
)
def test_any_sensible_form_is_right(number, answer):
    assert lk.exercise(number).check(answer())


@pytest.mark.parametrize(("number", "answer"), [("2.1", 0.18), ("2.7", 9.7), ("4.4", 46), ("9.2", 0.08)])
def test_a_rounded_mistake_gets_its_own_diagnosis(number, answer):
    _, diagnosis = min(lk.exercise(number).mistakes, key=lambda mistake: abs(mistake[0] - answer))
    assert diagnosis in lk.exercise(number).check(answer).markdown


def test_only_a_rounded_result_is_called_rounded():
    assert "round" not in said("1.3", lambda x, y: (y[-1] - y[0]) / (x[-1] - x[0]))


def test_an_error_in_our_own_code_is_not_the_learners():
    def view(result):
        if result == 5:
            raise Unusable("Five will not do.")
        return result[0]

    exercise = made("def f(z):\n  return [z]", inputs=[(1,)], view=view)
    assert "Error" not in repr(exercise.check(lambda z: 3)) and "Five will" in repr(exercise.check(lambda z: 5))
    with pytest.raises(ZeroDivisionError):
        made("def f(z):\n  return 1 / 0", inputs=[(1,)]).check(lambda z: z)


def test_inputs_are_shown_with_the_digits_that_tell_them_apart():
    verdict = made("def f(z):\n  return z[0]", inputs=[(1e9 + X,)]).check(lambda z: 2 * z[0])
    assert "z = [1000000000.0, 1000000001.0, 1000000002.0]" in repr(verdict)


@pytest.mark.parametrize(
    ("cell", "count"),
    [("e.check(1)", 1), ("e.check(1)\nk = 2", 1), ("e.hint()\ne.solution()\ne.check(2)", 3), ("v", 1), ("v\nk = 2", 0)],
)
def test_a_message_shows_once_from_any_line(cell, count, monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell.instance(user_ns={"e": made("z = 1")})
    try:
        shell.run_cell("v = e.check(1)", store_history=True)
        with capture_output() as captured:
            shell.run_cell(cell, store_history=True).raise_error()
    finally:
        InteractiveShell.clear_instance()
    assert len([output for output in captured.outputs if "text/markdown" in output.data]) == count


def test_help_is_folded_under_a_verdict_that_is_not_right():
    exercise = made("z = 1")
    for verdict in map(exercise.check, [..., 2]):
        opened = verdict._repr_markdown_().split("</details>")[0].split("<details>")
        assert "first" in opened[1] and "second" in opened[2] and "z = 1" in opened[3]
        assert "z = 1" not in repr(verdict)
    assert "<details>" not in exercise.check(1)._repr_markdown_()


def test_the_checker_needs_only_numpy():
    code = "import sys; sys.modules.update(scipy=None, matplotlib=None, IPython=None); import lsqkit as lk\n"
    code += "assert lk.exercise('1.2').check((2.5, 0.5)) and not lk.exercise('1.1').check(lambda a, b, x, y: x ^ 2)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_hints_come_one_at_a_time():
    exercise = made("z = 1")
    assert "second" not in exercise.hint().markdown
    for _ in range(2):
        assert "second" in exercise.hint().markdown


def test_a_learners_error_is_quoted_as_text():
    def broken(a, b, x, y):
        raise ValueError("<script>$x$")

    verdict = lk.exercise("1.1").check(broken)
    assert verdict.status == "wrong" and "&lt;script&gt;<span>$</span>" in verdict.markdown


def test_a_function_that_changes_its_input_does_no_harm():
    def score(a, b, x, y):
        y -= a * x + b
        return y @ y

    assert lk.exercise("1.1").check(score) and lk.exercise("1.1").check(score)


def test_an_unknown_exercise_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"1\.1, 1\.2"):
        lk.exercise("1.99")
