"""How the commands print a score."""


def figure(score: float) -> str:
    """Four decimals, or four significant digits where those would leave too few."""
    return format(score, "#.4g" if 0 < abs(score) < 0.01 else ".4f")
