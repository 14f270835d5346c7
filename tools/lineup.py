"""Loading several players, and choosing the one game that they all play."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ..policy.own_game import Game, announce_game, games_of, inherited_game
from ..policy.shipped import BEST, BUILT_IN
from ..sim.colony.bots.code import Bot
from ..sim.colony.settings import ColonySettings
from ..sim.games import AnyGame, parse_game
from ..sim.gym.maker import maker_of
from ..sim.gym.settings import EnvSettings
from ..sim.metro.player import Player
from ..store.errors import HeadwayError
from ..store.paths import user_path
from ..teacher.metro.players import PIXEL_TEACHERS, is_teacher
from ..teacher.tasks import name_of
from .metro.search_names import guide_named
from .players import PlayerLike, load_player


class Lineup(NamedTuple):
    """Players by name, and their game."""

    players: dict[str, Player]
    game: AnyGame


def _goes_by_the_rules(player: object) -> bool:
    """Whether this names `best` or a built-in teacher, of which each game has its own."""
    typed = player.strip() if isinstance(player, str) else ""
    name = (guide_named(typed) or typed).lower().removeprefix(BUILT_IN)
    return name == BEST or (is_teacher(name) and name not in PIXEL_TEACHERS)


def line_up(
    players: Mapping[str, PlayerLike],
    given: Game,
    *,
    sample: bool = False,
    on_game: Callable[[AnyGame], None] = lambda game: None,
) -> Lineup:
    """Load the players, and fill in the game settings that are not `given` from the players' own games.

    A line on stderr says what was filled in. `best` has no say: it is the shipped network for the rules
    that come out. `on_game` is told the game before that network loads, which takes seconds.
    """
    loaded = {
        name: load_player(each, sample=sample)
        for name, each in players.items()
        if not _goes_by_the_rules(each)
    }
    own = {name: games_of(player) for name, player in loaded.items()}
    game = parse_game({**inherited_game(own, given), **given}, "")
    on_game(game)
    loaded = {
        name: loaded[name] if name in loaded else load_player(each, sample=sample, rules=game.rules)
        for name, each in players.items()
    }
    if isinstance(game, EnvSettings):  # an env that cannot be made is not announced
        maker_of(game)
    announce_game(game, own, given)
    if isinstance(game, ColonySettings) and all(isinstance(each, Bot) for each in loaded.values()):
        game = Bot.game_for(game)
    return Lineup(loaded, game)


def game_of_networks(names: Iterable[Any], given: Game) -> dict[str, Any]:
    """Return `given`, with the rest filled in from those of the named players that are files or folders."""
    paths = [
        name
        for name in names
        if isinstance(name, str) and user_path(guide_named(name.strip()) or name.strip()).exists()
    ]
    loaded = {name: load_player(name) for name in paths if not _goes_by_the_rules(name)}
    own = {name: games_of(player) for name, player in loaded.items()}
    game = {**inherited_game(own, given), **given}
    if any(isinstance(player, Bot) for player in loaded.values()):
        game.setdefault("start", "empty")  # a bot seldom knows what to do with a creep that it did not spawn
    if own:
        announce_game(parse_game(game, ""), own, given)
    return game


def each_once(names: Iterable[str]) -> dict[str, str]:
    """Return the names as a mapping to themselves, and refuse one that is repeated."""
    found: dict[str, str] = {}
    for name in names:
        if name in found:
            raise HeadwayError(f"the player {name!r} is named twice; name each once")
        found[name] = name
    return found


def by_name(players: Any) -> dict[str, PlayerLike]:
    """Give each of one player, a list or a dictionary of them a name that no other has."""
    if isinstance(players, Mapping):
        return {str(name): player for name, player in players.items()}
    found: dict[str, PlayerLike] = {}
    for player in players if isinstance(players, Iterable) and not isinstance(players, str) else [players]:
        named = isinstance(player, str | os.PathLike)
        name = os.fspath(player) if named else name_of(load_player(player), None)[:23]
        found[f"{name} ({len(found) + 1})" if name in found else name] = player
    return found
