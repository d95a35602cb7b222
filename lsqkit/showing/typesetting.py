"""A fit's equation, from Python to LaTeX."""

import re
from ast import Add, Attribute, BinOp, Call, Div, Mult, Name, Pow, Sub, UnaryOp, expr, unparse

OPERATORS = {"log": "ln", "maximum": "max"}  # NumPy's names that mathematicians write otherwise


def latex(node: expr) -> str:
    """Typeset a formula."""
    match node:
        case BinOp(left, Add(), right):
            return f"{latex(left)} + {_factor(right)}"
        case BinOp(left, Sub(), right):
            return f"{latex(left)} - {_factor(right)}"
        case UnaryOp(_, operand):
            return f"-{_factor(operand)}"
        case BinOp(left, Mult(), right):
            first = latex(left) if isinstance(left, UnaryOp) else _factor(left)
            second = _factor(right)
            return first + (r" \cdot " if second[0].isdigit() else r"\,") + second
        case BinOp(left, Div(), right):
            return rf"\dfrac{{{latex(left)}}}{{{latex(right)}}}"
        case BinOp(left, Pow(), right):
            base = left.id if isinstance(left, Name) else rf"\left({latex(left)}\right)"
            return f"{base}^{{{latex(right)}}}".replace("dfrac", "frac")
        case Call(Attribute(_, "exp"), [power]):
            return f"e^{{{latex(power)}}}".replace("dfrac", "frac")
        case Call(Attribute(_, name), arguments):
            inside = ", ".join(map(latex, arguments))
            if name == "sqrt":
                return rf"\sqrt{{{inside}}}"
            return rf"\operatorname{{{OPERATORS.get(name, name)}}}\left({inside}\right)"
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", unparse(node).removesuffix(".0"))


def _factor(node: expr) -> str:
    """Part of a product: a sum or a negative needs brackets there."""
    match node:
        case BinOp(_, Add() | Sub()) | UnaryOp():
            return rf"\left({latex(node)}\right)"
    return latex(node)
