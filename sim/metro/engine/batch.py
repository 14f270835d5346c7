"""Starting or restoring many games in one call."""

from ...compiled.jit import entry
from ...compiled.records import Array
from .clock import begin
from .growth import redraw_future
from .state import Game


@entry
def begin_games(games: Array[Game], rows: Array[int], seeds: Array[int]) -> bool:
    """Start the blank games in `rows`, and return whether all found room for their first stations."""
    has_room = True
    for i in range(len(rows)):
        has_room &= begin(games[rows[i]], seeds[i], True)
    return has_room


@entry
def redraw_futures(games: Array[Game], rows: Array[int], seeds: Array[int]) -> None:
    """Draw a new future for each game in `rows`, from its seed."""
    for i in range(len(rows)):
        redraw_future(games[rows[i]], seeds[i])
