"""The weekly choice, by a fixed order of liking that was picked on validation games."""

from ...sim.compiled.jit import kernel
from ...sim.metro.engine.growth import offer_pending
from ...sim.metro.engine.names import Ending, Upgrade
from ...sim.metro.engine.state import Game


@kernel
def must_choose(g: Game) -> bool:
    """Return whether a game that is still in play waits for the week's upgrade to be chosen."""
    return offer_pending(g) and g.ending == Ending.PLAYING


@kernel
def liking(g: Game, offer: int, lines_over_interchanges: bool) -> int:
    """Return how much a teacher wants one of the week's offers, where more is better.

    It prefers tunnels when there are none, then a carriage, then a line or an interchange, and then more
    tunnels.
    """
    upgrade = g.offers[offer]
    if upgrade == Upgrade.TUNNELS:
        return 5 if g.stock.tunnels == 0 else 1
    if upgrade == Upgrade.CARRIAGE:
        return 4
    if upgrade == Upgrade.NOTHING:
        return 0
    return 3 if (upgrade == Upgrade.LINE) == lines_over_interchanges else 2
