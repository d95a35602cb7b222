"""A fit's equation, from Python to LaTeX. It holds only numbers, x and NumPy's functions: never a user's text."""

import re

FLAT = r"[^()]*"
NESTED = rf"(?:[^()]|\({FLAT}\))*"
BRACKETED = rf"\(((?:[^()]|\({NESTED}\))*)\)"  # brackets, with up to two more pairs one inside another
REWRITES = {  # in order
    rf"^([^/ ]+)/{BRACKETED}$": r"\\dfrac{\1}{\2}",
    r"(?<=\d)\.0\b": "",
    rf"\*\*(?:{BRACKETED}|([\d.]+(?:e[-+]\d+)?))": r"^{\1\2}",
    r"(?<=\d)e\+?(-?)0*(\d+)": r" \\times 10^{\1\2}",
    rf"np\.exp{BRACKETED}": r"e^{\1}",
    rf"np\.sqrt{BRACKETED}": r"\\sqrt{\1}",
    r"np\.log\b": r"\\ln",
    r"np\.maximum": r"\\max",
    r"np\.(\w+)": r"\\operatorname{\1}",
    r"\*(?=[-\d])": r" \\cdot ",
    r"\*": r"\\,",
}


def latex(formula: str) -> str:
    for python, typeset in REWRITES.items():
        formula = re.sub(python, typeset, formula)
    return formula
