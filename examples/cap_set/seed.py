# EVOLVE-BLOCK-START
def priority(vector: tuple[int, ...], n: int) -> float:
    zeros, ones = vector.count(0), vector.count(1)
    mirrored = sum(a == b for a, b in zip(vector, reversed(vector), strict=True))
    value = -0.5 * abs(zeros - 2.0) - 0.2 * abs(ones - 3.0)
    return value + 0.1 * mirrored + 0.05 * (ones % 2) + 0.02 * vector[0]


# EVOLVE-BLOCK-END
