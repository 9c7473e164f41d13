"""The classic rule, to compare with: the bin that the item leaves fullest."""


def priority(item: int, room: int) -> float:
    return item - room
