"""Lesson 10: your own data."""

from importlib.resources import files

import numpy as np

import lsqkit as lk
from lsqkit.common import Array
from lsqkit.exercises.answers import Decimals
from lsqkit.exercises.checking import Exercise

# Its rows are in no order, and its two columns peak in different rows, so no fixed row can pass for the largest.
PENDULUM = str(files("lsqkit.notebooks") / "files" / "pendulum.tsv")
WITH_BARS = [
    (np.array([1.0, 2, 3, 4]), np.array([205.0, 392, 830, 1590]), np.array([4.0, 4, 6, 8])),
    (np.array([0.0, 5, 10, 20, 40]), np.array([520.0, 410, 305, 190, 71]), np.array([3.0, 2, 2, 1.5, 1.5])),
]
LENGTHS = np.array([20.0, 35, 50, 70, 90, 120])
SWINGS = [(LENGTHS, 2 * np.pi * np.sqrt((LENGTHS + extra) / 100 / g)) for g, extra in [(9.81, 2), (1.62, 4), (3.71, 3)]]


def _rate(x: Array, y: Array, bars_of_log: Array | None) -> tuple[float, float]:
    line = lk.fit(x, np.log(y), sigma=bars_of_log)
    return line.params["slope"], line.stderr["slope"]


def _g_with_extra(length: Array, period: Array) -> float:
    """The square of the period is a line in the length, and its slope holds g."""
    return 4 * np.pi**2 / lk.fit(length, period**2).params["slope"]


EXERCISES = [
    Exercise(
        "10.1",
        code="""
            def largest(path, column):
                table = lk.read(path, decimal=",")
                return np.nanmax(table[column])
        """,
        reasoning=(
            "A pendulum 50 cm long swings in a second or two, so 1,452 is about 1.5: the comma marks decimals. "
            "The missing period is NaN, and any sum or maximum that includes a NaN is NaN too. `np.nanmax` skips it."
        ),
        praise="The file could not say what its comma meant, but you could. Check values against common sense.",
        hints=[
            "The error message names an option of `lk.read`. Does a pendulum swing in about 1 second, or about 1,000?",
            "Show the table in a new cell. One period is missing, and `np.nanmax` is the maximum that skips gaps.",
        ],
        mistakes=[
            (
                lambda path, column: np.nanmax(lk.read(path, decimal=".")[column]),
                "That makes one swing last over half an hour. `decimal` names the mark that the *file* uses.",
            ),
            (
                lambda path, column: np.max(lk.read(path, decimal=",")[column]),
                "The file is read now, but the answer is NaN, because one period is missing. Skip the gap.",
            ),
        ],
        inputs=[(PENDULUM, "period"), (PENDULUM, "length")],
        bug=lambda path, column: np.max(lk.read(path)[column]),
    ),
    Exercise(
        "10.2",
        code="""
            r, bars = np.array([0.2, -0.4, -0.2, 0.4]), np.array([0.1, 0.2, 0.1, 0.2])
            chi2_and_dof = (float(np.sum((r / bars) ** 2)), 4 - 2)
        """,
        reasoning="Every point misses by two of its own error bars, and so adds 4. A line has two parameters.",
        praise="`stats.chi2.sf(16, 2)` is 0.0003. The residuals look small, but beside their error bars they are not.",
        hints=[
            "Divide each residual by its own error bar. Then square, and add.",
            "The degrees of freedom are the number of points minus the number of parameters.",
        ],
        mistakes=[
            ((0.4, 2), "That is the SSE. Measure each residual in its own error bars first."),
            ((2.4, 2), "That is Σr²/σ. The error bar is squared too."),
            ((8, 2), "Either you have not squared, or you have divided by the degrees of freedom. Give the plain sum."),
            ((16, 4), "χ² is right. But each fitted parameter uses up one point."),
            ((16, 3), "χ² is right. But a line has *two* parameters."),
        ],
    ),
    Exercise(
        "10.3",
        code='verdict = "b"',
        reasoning=(
            "χ² should be near 10, and 90 is far beyond chance. Either the curve is wrong or the error bars are too "
            "small, and χ² cannot say which. A pattern in the residuals points to the curve."
        ),
        praise="A bend in the residuals blames the model; shapeless scatter blames the error bars.",
        hints=[
            "About what should χ² be, with 10 degrees of freedom? Which assumptions went into that?",
            "R² never looks at the error bars. And is a small p good news here, as it was for a slope?",
        ],
        mistakes=[
            ("a", "R² compares the line with a flat one. It does not know how small the error bars are."),
            (
                "c",
                "That is how the p of F is read. For χ² the claim on trial is *our model*, so a small p is bad news.",
            ),
            ("d", "Tripling the bars would bring χ² to 10 whatever the cause, and would hide a wrong model."),
        ],
    ),
    Exercise(
        "10.4",
        code="""
            def gravity(length, period):
                def swing(length, g, extra):
                    return 2 * np.pi * np.sqrt((length + extra) / 100 / g)

                return lk.fit(length, period, swing).params["g"]
        """,
        reasoning="The unknown distance becomes a second parameter. Dividing by 100 turns centimetres into metres.",
        praise="An offset that you cannot measure can often be fitted. Left out, it would have made g too small.",
        hints=[
            "Write `def swing(length, g, extra):`, with x first and then the parameters. Use `np.sqrt` and `np.pi`.",
            'Then `lk.fit(length, period, swing).params["g"]` is the answer, if `swing` turns the lengths into metres.',
        ],
        mistakes=[
            (_g_with_extra, "That is g in cm/s². Turn the lengths into metres."),
            (
                lambda length, period: (
                    (2 * np.pi / lk.fit(np.sqrt(length / 100), period, lk.models.proportional).params["k"]) ** 2
                ),
                "That leaves out the extra length, so g comes out too small. Make it a parameter.",
            ),
            (
                lambda length, period: _g_with_extra(length, period) / 100 / (4 * np.pi**2),
                "The factor 2π is missing.",
            ),
            (
                lambda length, period: (2 * np.pi / lk.fit(np.sqrt(length / 100), period).params["slope"]) ** 2,
                "That adds an unknown *time* to the period. The unknown is a length, so it goes under the root.",
            ),
        ],
        inputs=SWINGS,
        rtol=1e-3,
    ),
    Exercise(
        "10.5",
        code='next_step = "d"',
        reasoning=(
            "The standards show that the response is straight up to an absorbance of about 1, and say nothing beyond. "
            "Diluted to a third, the sample falls among them. Multiply the result, and its interval, by 3."
        ),
        praise="Bring the sample to the calibration. No interval can allow for a bend that was never measured.",
        hints=[
            "What is the largest absorbance among the standards?",
            "Every interval assumes that the line is right. Where has that been tested?",
        ],
        mistakes=[
            ("a", "`within` will give a number, but its interval assumes a straight line where none was measured."),
            ("b", "χ² tested the line only at the standards. Many instruments flatten out at high readings."),
            ("c", "A parabola's bend would be set by noise in the standards, and then magnified beyond them."),
        ],
    ),
    Exercise(
        "10.6",
        code="""
            # 0.04618 to two digits is 0.046, which ends at the third decimal place.
            reported = (9.814, 0.046)
        """,
        reasoning="Round the uncertainty first, to two significant digits. Then round the value at the same place.",
        praise="g = 9.814 ± 0.046 m/s². Both numbers end at the same place.",
        hints=[
            "Zeros at the front are not significant. The first two significant digits of 0.04618 are the 4 and the 6.",
            "The rounded uncertainty has three decimal places. So should the value.",
        ],
        mistakes=[
            ((9.8, 0.046), "The value is rounded to the same *place* as the uncertainty, not to as many digits."),
            (
                (9.81, 0.05),
                "Some laboratories do keep one digit of the uncertainty. Here, keep two *significant* ones.",
            ),
            ((9.81, 0.046), "The value should end at the same decimal place as the uncertainty."),
            ((9.813, 0.046), "Round, and do not just cut off: the next digit is a 7."),
            ((9.81372, 0.046), "The uncertainty is right. Now round the value at the same place."),
            ((9.8137, 0.046), "The value has four decimal places, and the uncertainty three. They should match."),
            ((9.8137, 0.0462), "0.0462 has three significant digits. Keep two."),
            ((9.814, 0.05), "The value is right. But zeros at the front are not significant, so 0.05 has one digit."),
            ((9.81372, 0.04618), "Nothing is rounded yet. Start with the uncertainty."),
        ],
    ),
    Exercise(
        "10.7",
        code="""
            w1, w2 = 1 / 1**2, 1 / 3**2
            combined = ((w1 * 20 + w2 * 25) / (w1 + w2), 1 / np.sqrt(w1 + w2))
        """,
        reasoning="The weights 1 and 1/9 give shares of 0.9 and 0.1. The variance is 0.9² × 1² + 0.1² × 3² = 0.9.",
        praise="The poor reading helps, but only a little. A plain mean would be ± 1.6: worse than the good one alone.",
        hints=[
            "The weights are 1/1² and 1/3². Divide each by their sum to get its share.",
            "With shares u and 1 − u, the variance is u²σ₁² + (1 − u)²σ₂². The standard error is its square root.",
        ],
        mistakes=[
            ((22.5, np.sqrt(2.5)), "That is the plain mean, which is less certain than the first reading alone."),
            ((21.25, np.sqrt(1.125)), "Those shares come from 1/σ. The weights are 1/σ²."),
            ((21.25, np.sqrt(0.75)), "Square each error bar before you turn it upside down."),
            ((20.5, 0.9), "The value is right, and 0.9 is its variance. Take the square root."),
            ((20.5, 1.2), "The value is right. But it is variances that add, not standard deviations."),
            ((24.5, np.sqrt(7.3)), "The *smaller* error bar should get the larger share."),
        ],
        digits=Decimals(2),
    ),
    Exercise(
        "10.8",
        code="""
            def growth_rate(x, y, sigma):
                line = lk.fit(x, np.log(y), sigma=sigma / y)
                return line.params["slope"], line.stderr["slope"]
        """,
        reasoning="The slope of ln y is 1/y, so an error of σ in y is an error of about σ/y in ln y.",
        praise="Transform a reading, and you must transform its error bar. `models.linearized` does that for you.",
        hints=[
            "A reading of 100 ± 1 runs from 99 to 101. How far does its logarithm run?",
            "A small change in y changes ln y by that much times the derivative of ln y.",
        ],
        mistakes=[
            (
                lambda x, y, s: _rate(x, y, np.log(s)),
                "The error of the log is not the log of the error. Multiply σ by the derivative of ln y.",
            ),
            (lambda x, y, s: _rate(x, y, s * y), "The derivative of ln y is 1/y, so divide by y."),
            (lambda x, y, s: _rate(x, y, None), "That throws the error bars away. Turn them into error bars of ln y."),
            (lambda x, y, s: _rate(x, y, s / np.log(y)), "Divide by y itself, not by its logarithm."),
        ],
        inputs=WITH_BARS,
        bug=_rate,
        rtol=0.02,  # the error bars of ln y may be taken from the readings, or from the fitted curve
        requires={
            "log log10 log2 linearized": "A direct fit is sound, but keep the logarithms: mend their error bars."
        },
    ),
]
