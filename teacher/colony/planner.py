"""`planner`: miners stand at the sources, haulers bring their energy to a depot, and workers there use it.

It works everything out afresh at each step, so it can label a game that another player has brought about.
"""

from ...sim.colony.actions.state import Game
from ...sim.compiled.jit import entry
from ...sim.compiled.records import Array, local
from .building import direct_workers, place_sites
from .hauling import direct_haulers
from .mining import direct_claimers, direct_miners
from .spawning import direct_spawn
from .survey import SURVEY, Survey, take_survey
from .telling import Actions


@entry
def choose_by_plan(games: Array[Game], rows: Array[int], actions: Actions) -> None:
    """Write the actions for the game at `rows[i]` into `actions[i]`."""
    survey: Survey = local(SURVEY)
    for i in range(len(rows)):
        g, own = games[rows[i]], actions[i]
        take_survey(g, survey)
        direct_miners(g, survey, own)
        claimer_wanted = direct_claimers(g, survey, own)
        direct_haulers(g, survey, own)
        direct_workers(g, survey, own)
        place_sites(g, survey, own)
        direct_spawn(g, survey, own, claimer_wanted)
