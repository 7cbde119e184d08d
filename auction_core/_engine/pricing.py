"""What a level costs. A null that was refused at `floor` has a p-value spread over (floor, 1]."""


def level_bought(bid: float, floor: float) -> float:
    """The level at which such a null is accepted with probability `bid`."""
    return floor + bid * (1 - floor)


def price(level: float, floor: float) -> float:
    """The bid that buys `level`."""
    return (level - floor) / (1 - floor)
