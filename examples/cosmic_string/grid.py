"""Where a candidate is tested."""

HARMONICS = range(1, 51)
ANGLES = (0.2, 0.9, 1.6, 2.5)
