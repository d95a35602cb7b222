"""Thirty forms of curve that score the search beyond the kinds on which it was developed.

usage: python benchmarks/unseen_curves.py [FIRST_SEED [SEEDS]]

Each is fitted with no starting values, in random units, and judged as in lab_curves.py. A miss is silent unless the
fit is refused, or its summary doubts it. Score on seeds that you have not tuned the search to.
"""

import re
import sys
import warnings
from collections.abc import Iterator

import numpy as np
from lab_curves import Curve, optimum
from numpy import arctan, cos, exp, log, sin, sqrt, tanh
from scipy.special import erfc, gamma, j0, j1, voigt_profile

import lsqkit as lk
from lsqkit.common import Array

FORMS: dict[str, Curve] = {
    "Fano": lambda x, a, q, m, w, c: a * (q + (x - m) / w) ** 2 / (1 + ((x - m) / w) ** 2) + c,
    "Voigt": lambda x, a, m, s, g: a * voigt_profile(x - m, s, g),
    "peak with a tail": lambda x, a, m, s, t: (
        a * exp(s**2 / t**2 / 2 - (x - m) / t) * erfc((s / t - (x - m) / s) / 2**0.5)
    ),
    "log-normal": lambda x, a, m, s: a / x * exp(-(log(x / m) ** 2) / (2 * s**2)),
    "Airy disc": lambda x, a, k, m: a * (2 * j1(k * (x - m)) / (k * (x - m))) ** 2,
    "Bessel": lambda x, a, k, c: a * j0(k * x) + c,
    "chirp": lambda x, a, w, r, p: a * sin(w * x + r * x**2 + p),
    "Ramsey": lambda x, a, t, w, c: a * exp(-((x / t) ** 2)) * cos(w * x) + c,
    "etalon": lambda x, a, F, k, p: a / (1 + F * sin(k * x + p) ** 2),
    "Malus": lambda x, a, k, p, c: a * cos(k * x - p) ** 2 + c,
    "Planck": lambda x, a, b: a / x**5 / (exp(b / x) - 1),
    "Morse": lambda x, D, a, r, c: D * (1 - exp(-a * (x - r))) ** 2 + c,
    "Lennard-Jones": lambda x, e, s: 4 * e * ((s / x) ** 12 - (s / x) ** 6),
    "Langevin": lambda x, M, h, c: M * (1 / tanh(x / h) - h / x) + c * x,
    "Haldane": lambda x, V, K, Ki: V * x / (K + x + x**2 / Ki),
    "two sites": lambda x, a, K1, b, K2: a * x / (K1 + x) + b * x / (K2 + x),
    "BET": lambda x, v, c, p: v * c * x / ((p - x) * (1 + (c - 1) * x / p)),
    "Richards": lambda x, K, r, m, v: K / (1 + v * exp(-r * (x - m))) ** (1 / v),
    "Bass": lambda x, m, p, q: m * (1 - exp(-(p + q) * x)) / (1 + q / p * exp(-(p + q) * x)),
    "two steps": lambda x, a, m, b, n, w: a * tanh((x - m) / w) + b * tanh((x - n) / w),
    "gamma pulse": lambda x, a, k, t: a * (x / t) ** (k - 1) * exp(-x / t) / gamma(k),
    "Carreau": lambda x, a, b, t, n: b + (a - b) * (1 + (t * x) ** 2) ** ((n - 1) / 2),
    "Cole-Cole": lambda x, a, t, n, c: c + (a / (1 + (1j * x * t) ** n)).real,
    "correlation": lambda x, g, t, s, c: g / (1 + x / t) / sqrt(1 + x / (s**2 * t)) + c,
    "catenary": lambda x, a, w, m, c: a * np.cosh((x - m) / w) + c,
    "phase lag": lambda x, a, m, g, c: a * arctan((x**2 - m**2) / (g * x)) + c,
    "delayed rise": lambda x, a, d, t, c: c + a * (1 - exp(-np.maximum(x - d, 0) / t)),
    "order parameter": lambda x, a, T, b: a * np.maximum(1 - x / T, 0) ** b,
    "step response": lambda x, a, z, w: a * (1 - exp(-z * w * x) * cos(w * sqrt(1 - z**2) * x)),
    "peak on a power": lambda x, a, n, h, m, s: a * x**-n + h * exp(-(((x - m) / s) ** 2)),
}


def cases(seed: int) -> Iterator[tuple[str, Array, Array, Array]]:
    """Yield (name, x, y, true parameters) for each form."""
    random = np.random.RandomState(seed)
    u = random.uniform
    n = random.randint(60, 300)
    X, Y = 10 ** u(-7, 7, 2)  # the units
    t = np.linspace(0.005, 1, n) if random.rand() < 0.6 else np.sort(u(0.005, 1, n))
    x, decades = X * t, X * 10 ** (5 * t)
    middle, width, level, power = X * u(0.35, 0.65), X * u(0.03, 0.08), Y * u(-2, 2), u(0.5, 1.5)
    truths = [
        (x, [Y, u(1, 3), middle, width, level]),
        (x, [Y * X, middle, width, width * u(0.4, 1.5)]),
        (x, [Y, 0.6 * middle, width, width * u(1, 3)]),
        (x, [Y * X, 0.5 * middle, u(0.3, 0.8)]),
        (x, [Y, u(15, 40) / X, middle]),
        (x, [Y, u(15, 50) / X, level]),
        (x, [Y, u(10, 30) / X, u(10, 30) / X**2, u(-3, 3)]),
        (x, [Y, middle, u(25, 70) / X, level]),
        (x, [Y, u(3, 20), u(8, 16) / X, u(0, 3)]),
        (x, [Y, u(4, 12) / X, u(0, 3), level]),
        (x + 0.1 * X, [Y * X**5, X * u(1, 2)]),
        (x + 0.3 * X, [Y, u(4, 6) / X, X * u(0.45, 0.55), level]),
        (X * (0.97 + 1.5 * t), [Y, X * u(0.98, 1.05)]),
        (x, [Y, width, Y / X * u(-0.2, 0.2)]),
        (decades, [Y, X * u(10, 100), X * u(1000, 10_000)]),
        (decades, [Y, X * u(5, 30), Y * u(0.5, 2), X * u(1000, 10_000)]),
        (x, [Y, u(20, 100), X * u(1.2, 1.6)]),
        (x, [Y, u(10, 20) / X, middle, u(0.5, 3)]),
        (x, [Y, u(0.1, 0.5) / X, u(6, 12) / X]),
        (x, [Y, 0.5 * middle, Y * u(0.4, 2), X * u(0.6, 0.8), width]),
        (x, [Y, u(2, 5), X * u(0.06, 0.12)]),
        (decades, [Y, Y * u(0.02, 0.1), 1 / X / u(30, 300), u(0.2, 0.6)]),
        (decades, [Y, 1 / X / u(100, 1000), u(0.6, 0.95), level]),
        (decades, [Y, X * u(30, 300), u(1.5, 3), level]),
        (x, [Y, X * u(0.15, 0.3), middle, level]),
        (x, [Y, middle, 2 * width, level]),
        (x, [Y, 0.5 * middle, 3 * width, level]),
        (x, [Y, X * u(0.6, 0.9), u(0.3, 0.6)]),
        (x, [Y, u(0.08, 0.3), u(20, 50) / X]),
        (x + 0.1 * X, [Y * X**power, power, Y * u(1, 4), middle, width]),
    ]
    for (name, f), (at, true) in zip(FORMS.items(), truths, strict=True):
        clean = f(at, *true)
        yield name, at, clean + np.ptp(clean) * u(0.002, 0.03) * random.randn(n), np.array(true)


def outcome(f: Curve, x: Array, y: Array, true: Array) -> str:
    try:
        with warnings.catch_warnings(action="ignore", category=lk.FitWarning):
            fit = lk.fit(x, y, f)
    except lk.FitError as error:
        return f"refused ({error})"
    ratio = fit.sse / optimum(f, x, y, true)
    if ratio <= 1 + 1e-6:
        return "reached"
    doubted = re.search("autocorrelated|cannot determine", repr(fit))
    return f"missed {'with a note' if doubted else 'in silence'}, with {ratio:.6g} times the least sum of squares"


def main(first: int = 0, count: int = 10) -> None:
    reached = 0
    for seed in range(first, first + count):
        for name, *data in cases(seed):
            result = outcome(FORMS[name], *data)
            reached += result == "reached"
            if result != "reached":
                print(f"{name}, seed {seed}: {result}")
        print(f"{reached} of {(seed + 1 - first) * len(FORMS)} reached the optimum", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
