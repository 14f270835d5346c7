"""Starting or restoring many games in one call."""

from ...compiled.jit import entry
from ...compiled.records import Array
from .clock import begin
from .growth import redraw_future
from .state import Game


@entry
def begin_games(games: Array[Game], rows: Array[int], seeds: Array[int]) -> bool:
    """Start each of `rows`, which are blank. False if the city has no room for a game."""
    has_room = True
    for i in range(len(rows)):
        has_room &= begin(games[rows[i]], seeds[i], True)
    return has_room


@entry
def redraw_futures(games: Array[Game], rows: Array[int], seeds: Array[int]) -> None:
    for i in range(len(rows)):
        redraw_future(games[rows[i]], seeds[i])
