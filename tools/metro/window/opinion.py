"""What a player thinks of a game, in words and as marks on the map."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ....sim.metro.actions.moves import make_move
from ....sim.metro.actions.space import Action, Place, Verb
from ....sim.metro.draw.hud import OFFERS
from ....sim.metro.draw.network import Route, routes_of
from ....sim.metro.draw.theme import LINE_NAMES
from ....sim.metro.engine.names import NONE, Shape, Upgrade
from ....sim.metro.games import Games
from ....sim.metro.player import Player, Ranker

SHOWN = 5
_WORDS = {
    Verb.WAIT: "Wait",
    Verb.BUY_LINE: "Buy a line",
    Verb.CHOOSE_UPGRADE: "Choose the {offer}",
    Verb.OPEN_LINE: "Start a line at a {shape}",
    Verb.INTERCHANGE: "Make a {shape} an interchange",
    Verb.TOGGLE_LOOP: "{toggle} the {line} loop",
    Verb.UNTANGLE: "Untangle {line}",
    Verb.REMOVE_LINE: "Remove {line}",
    Verb.ADD_TRAIN: "Put a train on {line}",
    Verb.TAKE_TRAIN: "Take a train off {line}",
    Verb.ADD_CARRIAGE: "Put a carriage on {line}",
    Verb.TAKE_CARRIAGE: "Take a carriage off {line}",
    Verb.ADD_STOP: "Add a {shape} to {line}{place}",
    Verb.DROP_STOP: "Take a {shape} off {line}",
    Verb.MOVE_STOP: "Move a {shape} along {line}",
}


@runtime_checkable
class Explainer(Player, Protocol):
    """A player that can say how likely each of its moves is, as a network can."""

    def explain(self, games: Games, row: int) -> tuple[np.ndarray, float]:
        """Return every action's probability, and an estimate of the deliveries still to come."""
        ...


class Option(NamedTuple):
    """One move as the panel lists it."""

    action: Action
    words: str
    figure: str = ""
    share: float | None = None
    """The length of its bar, from 0 to 1."""


class Opinion(NamedTuple):
    """A player's next move, the options that it weighed, and its forecast if it makes one."""

    move: Option
    routes: tuple[Route, ...]
    """The lines as that move would leave them."""
    heading: str
    options: list[Option]
    value: float | None


def in_words(action: Action, state: np.void) -> str:
    """Describe an action for a person, as the hint shows it."""
    verb, line, station, option = action
    ends: dict[int, str] = {Place.HEAD: "'s head", Place.TAIL: "'s tail"}
    offer = OFFERS.get(Upgrade(state["offers"][option])) if verb == Verb.CHOOSE_UPGRADE else None
    return _WORDS[verb].format(
        line=LINE_NAMES[line],
        shape=Shape(state["stations"][station]["shape"]).name.lower() if station != NONE else "",
        toggle="Open" if state["lines"][line]["loop"] else "Close",
        place=ends.get(option, ""),
        offer=offer[1].lower() if offer else "upgrade",
    )


def opinion_of(player: Player, games: Games) -> Opinion:
    """Ask a player about the first of `games`, which is left as it is."""
    state, rows = games.states[0], np.zeros(1, np.intp)

    def option(index: int, figure: str = "", share: float | None = None) -> Option:
        action = Action.from_index(index)
        return Option(action, in_words(action, state), figure, share)

    move, value = option(int(player.act(games, rows)[0])), None
    heading, options = "Its move", [move]
    if isinstance(player, Explainer):
        odds, value = player.explain(games, 0)
        likeliest = [index for index in np.argsort(-odds, kind="stable")[:SHOWN] if odds[index] > 0]
        heading = "Likeliest moves"
        options = [option(i, f"{odds[i]:.0%}" if odds[i] >= 0.005 else "<1%", odds[i]) for i in likeliest]
    elif isinstance(player, Ranker):
        ranked = player.rank(games, rows)
        used = ranked.actions[0] != NONE
        actions, scores = ranked.actions[0][used][:SHOWN], ranked.scores[0][used][:SHOWN]
        low = min(0, scores.min())
        shares = (scores - low) / max(scores.max() - low, 1e-9)
        heading = "Best moves, by its own score"
        options = [
            option(i, f"{score:z.3f}", share) for i, score, share in zip(actions, scores, shares, strict=True)
        ]

    after = games.snapshot()[0]
    make_move(after, int(move.action.verb), *map(int, move.action[1:]))
    return Opinion(move, routes_of(after), heading, options, value)
