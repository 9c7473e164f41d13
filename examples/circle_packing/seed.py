import math

Point = tuple[float, float]


# EVOLVE-BLOCK-START
def centres() -> list[Point]:
    return [*ring(1, 0.0, 0.0), *ring(8, 0.21, 0.1), *ring(13, 0.41, 0.3), *corners(0.08)]


def pack() -> list[tuple[float, float, float]]:
    return inflate(centres())


# EVOLVE-BLOCK-END


def ring(count: int, radius: float, turn: float) -> list[Point]:
    angles = (turn + 2 * math.pi * i / count for i in range(count))
    return [(0.5 + radius * math.cos(angle), 0.5 + radius * math.sin(angle)) for angle in angles]


def corners(inset: float) -> list[Point]:
    return [(x, y) for x in (inset, 1 - inset) for y in (inset, 1 - inset)]


def inflate(points: list[Point]) -> list[tuple[float, float, float]]:
    """Gives each circle half the way to its neighbours, and then whatever room is left."""

    def room(i: int, taken: list[float]) -> float:
        x, y = points[i]
        gaps = (math.dist((x, y), other) - taken[j] for j, other in enumerate(points) if j != i)
        return min(x, y, 1 - x, 1 - y, *gaps)

    halves = ([math.dist(point, other) / 2 for other in points] for point in points)
    radii = [room(i, half) for i, half in enumerate(halves)]
    for i in range(len(points)):
        radii[i] = room(i, radii)
    return [(x, y, max(r - 1e-12, 0.0)) for (x, y), r in zip(points, radii, strict=True)]
