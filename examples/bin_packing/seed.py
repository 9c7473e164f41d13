# EVOLVE-BLOCK-START
def priority(item: int, room: int) -> float:
    gap = room - item
    score = -1.0 * gap
    if 12.0 < gap < 16.0:
        score -= 30.0
    return score


# EVOLVE-BLOCK-END
