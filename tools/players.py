"""From a PLAYER's name to a `Player`."""

from ..sim.player import Player
from ..teacher.players import load_teacher


def load_player(name: str) -> Player:
    return load_teacher(name)
