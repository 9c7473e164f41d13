"""I(n, alpha), worked out in 50-digit arithmetic.

By the Funk-Hecke formula, I is pi times the sum over even k of (2k + 1) c_k^2 P_k(cos alpha), where
c_k is the integral of f P_k. With A = n pi, integrating (1 - t^2) f P'_(k+1) by parts gives

    c_k - c_(k+2) = -2 A (-1)^(n + k/2) j_(k+1)(A) (2k + 3) / ((k + 1)(k + 2)),

and c_k falls faster than any exponential once k is past A.
"""

import functools
from decimal import Decimal, getcontext

getcontext().prec = 50
PI = Decimal("3.14159265358979323846264338327950288419716939937511")


def cosine(angle: Decimal) -> Decimal:
    total, term = Decimal(0), Decimal(1)
    for k in range(2, 120, 2):
        total += term
        term *= -angle * angle / (k * (k - 1))
    return total


@functools.cache
def coefficients(n: int) -> list[Decimal]:
    """The Bessel functions are run downwards, which is stable, and scaled by the known j_1(A)."""
    argument, last = n * PI, 4 * n + 80
    bessel = [Decimal(0)] * last + [Decimal(1), Decimal(0)]
    for k in range(last, 1, -1):
        bessel[k - 1] = (2 * k + 1) * bessel[k] / argument - bessel[k + 1]
    c = [Decimal(0)] * (last + 1)
    for k in range(last - 2, -1, -2):
        step = 2 * bessel[k + 1] / bessel[1] * (2 * k + 3) / ((k + 1) * (k + 2))
        c[k] = c[k + 2] + (-step if k % 4 else step)
    return c


def exact(n: int, alpha: float) -> Decimal:
    x = cosine(Decimal(alpha))
    total, before, legendre = Decimal(0), Decimal(0), Decimal(1)
    for k, c in enumerate(coefficients(n)):
        total += (2 * k + 1) * c * c * legendre
        before, legendre = legendre, ((2 * k + 1) * x * legendre - k * before) / (k + 1)
    return PI * total
