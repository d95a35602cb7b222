"""Double-double arithmetic, with about 32 digits. A number is high + low, where low holds what high rounded away.
A plain 0 may stand for a low part.

Reference: Dekker (1971), Numerische Mathematik 18, 224–242. Lesson 11 teaches rounding error.
"""

from lsqkit.common import Array, Pair

SPLITTER = 2.0**27 + 1  # cuts the 53 bits of a float in two


def add(a: Array, b: Array | float) -> Pair:
    """Return a + b and its rounding error (Knuth)."""
    total = a + b
    b_kept = total - a
    a_kept = total - b_kept
    return total, (a - a_kept) + (b - b_kept)


def _halves(a: Array) -> Pair:
    """Split each number in two, each half so short that the product of two halves is exact (Veltkamp)."""
    high = a * SPLITTER
    high -= high - a
    return high, a - high


def multiply(a: Pair, b: Pair | Array) -> Pair:
    """Multiply two pairs (Dekker)."""
    a_high, a_low = a
    b_high, b_low = b
    a1, a2 = _halves(a_high)
    b1, b2 = _halves(b_high)
    product = a_high * b_high
    error = a1 * b1
    error -= product
    error += a1 * b2
    error += a2 * b1
    error += a2 * b2
    error += a_high * b_low
    error += a_low * b_high
    return product, error


def total(a: Pair, axis: int) -> Pair:
    """Sum along an axis. Adding and removing a large number rounds the terms to one grid, where they add exactly."""
    high, low = a
    large = 4 * abs(high).sum(axis, keepdims=True)
    coarse = high + large
    coarse -= large
    fine = high - coarse
    fine += low
    return coarse.sum(axis), fine.sum(axis)


def combine(c: Pair, terms: Pair) -> Pair:
    """Work out c @ terms."""
    column = c[0][:, None], c[1][:, None]
    return total(multiply(terms, column), axis=0)
