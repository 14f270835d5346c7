"""How fast the game runs for a person."""

TICKS_A_SECOND = 60
HUMAN_SPEEDS = (1, 2, 4)
"""Those of the keys 1, 2 and 3."""


def milliseconds(ticks_before: int, ticks: int) -> int:
    """Return the length of some ticks, rounded so that no error builds up."""
    return (ticks_before + ticks) * 1000 // TICKS_A_SECOND - ticks_before * 1000 // TICKS_A_SECOND
