"""Method: Taylor series

Write the numerator of f as the sum of g_m t^(2m). Dividing by 1 - t^2 takes running sums, so f has
the coefficients f_m = g_0 + ... + g_m.

For a Gaussian vector R, the mean of (R.z)^(2m) (R.a)^(2j) follows from Isserlis' theorem: if 2k
factors of each kind pair across, each such pair gives cos(alpha), and the rest pair among
themselves. The mean of |R|^(2m + 2j) is (2m + 2j + 1)!!, and dividing by it leaves the mean over
the sphere.
"""

import itertools
import math

TERMS = 24


def odd_factorial(k: int) -> int:
    return math.prod(range(k, 0, -2))


def integral(n: int, alpha: float) -> float:
    g = [
        -((-1) ** (n + m)) * (n * math.pi) ** (2 * m) / math.factorial(2 * m) for m in range(TERMS)
    ]
    g[0] += 1
    f = list(itertools.accumulate(g))
    radial = [float(odd_factorial(2 * m + 1)) for m in range(2 * TERMS)]
    total = 0.0
    for k in range(TERMS):
        side = {
            m: f[m] * math.comb(2 * m, 2 * k) * odd_factorial(2 * (m - k) - 1)
            for m in range(k, TERMS)
        }
        pairs = sum(side[m] * side[j] / radial[m + j] for m in side for j in side)
        total += math.factorial(2 * k) * math.cos(alpha) ** (2 * k) * pairs
    return 4 * math.pi * total
