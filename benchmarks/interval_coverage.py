"""How often 95% intervals hold the truth: `python benchmarks/interval_coverage.py [TRIALS] [WORD]`.

Each built-in model is fitted to made-up data at 8, 200 and 2,000 points, with and without error bars. Then each other
kind of interval is tried. WORD keeps only the cases whose names hold it.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import lsqkit as lk
from lsqkit import models

Random = np.random.Generator
Trial = Callable[[Random], dict[str, bool]]

# The span of x, the true curve and its parameters. The noise is 3% of the curve's range.
CURVES: dict[str, tuple[Any, tuple[float, float], Callable[..., Any], dict[str, float]]] = {
    "line": (models.line, (0, 10), lambda x: 2 * x + 1, {"slope": 2, "intercept": 1}),
    "proportional": (models.proportional, (0, 10), lambda x: 2 * x, {"k": 2}),
    "polynomial": (models.polynomial(2), (0, 4), lambda x: 1 - x + x**2, {"a0": 1, "a1": -1, "a2": 1}),
    "basis": (models.basis(a=np.sqrt, b=1), (0, 9), lambda x: 3 * np.sqrt(x) + 1, {"a": 3, "b": 1}),
    "saturation": (models.saturation, (0.5, 10), lambda x: x / (0.5 * x + 1), {"a": 0.5, "b": 1}),
    "power": (models.power, (2, 10), lambda x: 2 * x**1.2, {"a": 2, "b": 1.2}),
    "exponential": (models.exponential, (0, 8), lambda x: 10 * np.exp(-0.2 * x), {"a": 10, "b": -0.2}),
    "years": (models.exponential, (1980, 2020), lambda x: 1e-35 * np.exp(0.04 * x), {"a": 1e-35, "b": 0.04}),
    "arrhenius": (models.arrhenius, (300, 325), lambda x: 1e10 * np.exp(-7000 / x), {"a": 1e10, "b": -7000}),
    "fixed_rate_logistic": (models.fixed_rate_logistic, (0, 5), lambda x: 1 / (1 + 4 * np.exp(-x)), {"a": 1, "b": 4}),
    "logistic": (models.logistic, (0, 10), lambda x: 9 / (1 + np.exp(5 - x)), {"K": 9, "r": 1, "x0": 5}),
}
STRAIGHTENED = [models.saturation, models.power, models.exponential, models.arrhenius, models.fixed_rate_logistic]


def held(fit: lk.Fit, truth: dict[str, float]) -> dict[str, bool]:
    ends = fit.confint()
    return {name: ends[name][0] <= value <= ends[name][1] for name, value in truth.items()}


def inside(interval: Any, value: float) -> bool:
    return bool(interval.low <= value <= interval.high)


def built_in(name: str, n: int, bars: bool, straightened: bool, random: Random) -> dict[str, bool]:
    model, span, curve, truth = CURVES[name]
    x = np.linspace(*span, n)
    sigma = 0.03 * np.ptp(curve(x))
    y = curve(x) + sigma * random.normal(size=n)
    if straightened and not bars:  # with no error bars, such a fit takes the noise to be even on its own scale
        reciprocal = name in ("saturation", "fixed_rate_logistic")
        y = 1 / (1 / curve(x) + 0.03 * random.normal(size=n)) if reciprocal else curve(x) * random.lognormal(0, 0.05, n)
    return held(lk.fit(x, y, models.linearized(model) if straightened else model, sigma=sigma if bars else None), truth)


def several_predictors(random: Random) -> dict[str, bool]:
    data = {"a": random.normal(size=20), "g": np.tile(["u", "v"], 10)}
    y = 1 + 2 * data["a"] + (data["g"] == "v") * (3 - data["a"]) + random.normal(size=20)
    fit = lk.fit(["a", "g", "a:g"], y, data=data)
    new = {"new": inside(fit.predict({"a": 1, "g": "v"}), 5 + random.normal())}
    return held(fit, {"intercept": 1, "a": 2, "g[v]": 3, "a:g[v]": -1}) | new


def weights(random: Random) -> dict[str, bool]:
    x = np.geomspace(1, 100, 8)
    fit = lk.fit(x, 1 + 2 * x + 0.1 * x * random.normal(size=8), weights=x**-2)
    sigma = 20 * np.sqrt(fit.objective / fit.dof)  # the scatter at weight 1, over the root of the new reading's weight
    new = {"new": inside(fit.predict(20, sigma=sigma), 41 + 2 * random.normal())}
    return held(fit, {"slope": 2, "intercept": 1}) | new


def counts(random: Random) -> dict[str, bool]:
    x = np.arange(30.0)
    fit = lk.fit(x, random.poisson(150 * np.exp(-0.25 * x)), models.exponential, criterion="poisson")
    mean = 150 * np.exp(-0.5)
    curve = {"band": inside(fit.band(2), mean), "new": inside(fit.predict(2), random.poisson(mean))}
    return held(fit, {"a": 150, "b": -0.25}) | curve


def errors_in_x(random: Random) -> dict[str, bool]:
    x = np.linspace(0, 10, 15)
    fit = lk.fit(x + 0.6 * random.normal(size=15), 1 + 2 * x + 0.5 * random.normal(size=15), sigma=0.5, sigma_x=0.6)
    return held(fit, {"slope": 2, "intercept": 1})


def fixed_and_derived(random: Random) -> dict[str, bool]:
    x = np.linspace(0, 10, 12)
    y = 9 / (1 + np.exp(5 - x)) + 0.3 * random.normal(size=12)
    fit = lk.fit(x, y, models.logistic, fixed={"K": 9}, bounds={"r": (0, None)})
    return held(fit, {"r": 1, "x0": 5}) | {"derived": inside(fit.derive(lambda r, x0: x0 + 2 / r), 7)}


def mean_of_readings(random: Random) -> dict[str, bool]:
    x = np.arange(8.0)
    fit = lk.fit(x, 1 + 2 * x + 0.3 * random.normal(size=8))
    return {"x": inside(fit.inverse(7 + 0.3 * random.normal(size=4).mean(), readings=4), 3)}


def cases() -> Iterator[tuple[str, Trial]]:
    for name, (model, *_) in CURVES.items():
        for straightened in (False, True) if model in STRAIGHTENED else (False,):
            for n in (8, 200, 2000):
                for bars in (False, True):
                    label = f"{'linearized ' if straightened else ''}{name}, {n} points{', sigma' if bars else ''}"
                    yield label, partial(built_in, name, n, bars, straightened)
    for trial in (several_predictors, weights, counts, errors_in_x, fixed_and_derived, mean_of_readings):
        yield f"kind: {trial.__name__}", trial


def coverage(trial: Trial, trials: int, seed: int = 0) -> dict[str, float]:
    random = np.random.default_rng(seed)
    results = defaultdict(list)
    for _ in range(trials):
        for name, hit in trial(random).items():
            results[name].append(hit)
    return {name: float(np.mean(hits)) for name, hits in results.items()}


def main(trials: str = "1000", word: str = "") -> None:
    warnings.simplefilter("ignore", lk.FitWarning)
    shares: dict[str, float] = {}
    for seed, (label, trial) in enumerate(cases()):
        if word in label:
            found = coverage(trial, int(trials), seed)
            print(f"{label}:", ", ".join(f"{name} {share:.1%}" for name, share in found.items()), flush=True)
            shares |= {f"{name} in {label}": share for name, share in found.items()}
    for which, pick in (("Lowest", min), ("Highest", max)):
        label = pick(shares, key=shares.__getitem__)
        print(f"{which} of {len(shares)}: {shares[label]:.1%}, for {label}")


if __name__ == "__main__":
    main(*sys.argv[1:])
