"""The game that a network was trained on, which it plays unless the user names another.

A game is a dict of its settings here, and it may lack some: an old ONNX file knows only its rules.
`load_player` gives each network's player its games as the attribute `trained_on`.
"""

import contextlib
import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..sim.games import AnyGame, game_class, parse_game
from ..sim.gym.settings import plain_name
from ..sim.metro.player import plays_pixels
from ..sim.metro.settings import GameSettings
from ..store import ranks
from ..store.errors import HeadwayError
from ..store.manifest import Manifest

Game = Mapping[str, Any]


def stored_games(manifest: Manifest) -> list[Game]:
    """Return a checkpoint's games as JSON, one for each city that it was trained in, its main one first."""
    game = manifest.settings.get("game") or manifest.details.get("game")
    if not isinstance(game, Mapping):
        return [{"rules": manifest.rules.rpartition("-")[0]}]
    games: list[Game] = [{**game, "city": city} for city in manifest.settings.get("cities") or ()]
    return sorted(games, key=lambda each: each != game) or [game]


def parse_games(stored: Sequence[Game], source: str) -> list[Game]:
    """Validate stored games, keeping to the settings that each one has. A refusal names `source`."""
    parsed = [parse_game(game, source, stored=True) for game in stored]
    return [{key: getattr(game, key) for key in keys} for game, keys in zip(parsed, stored, strict=True)]


def decode_games(text: str, source: str) -> list[Game]:
    """Read a list of stored games from JSON, as an ONNX file or a server gives it."""
    with contextlib.suppress(ValueError, TypeError):
        games: list[Game] = list(json.loads(text))
        if all(isinstance(game, dict) and "rules" in game for game in games):
            return games
    raise HeadwayError(f"cannot read which game {source} was trained on; export or serve it again")


def games_of(player: object) -> Sequence[Game]:
    """Return a player's own games. A teacher or a script has none, unless it plays from pixels."""
    return getattr(player, "trained_on", [{"rules": "classic"}] if plays_pixels(player) else [])


def _in_words(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(getattr(value, "name", value))


def _agreed(key: str, own: Mapping[str, Sequence[Game]]) -> dict[str, Any]:
    """Return the value of one setting that suits every player, or nothing if none of them has one."""
    wishes = {name: [game[key] for game in games] for name, games in own.items() if key in games[0]}
    everyones = [value for values in wishes.values() for value in values]
    if key in ("max_seconds", "max_steps") and everyones:  # a longer game is fair to all
        return {} if None in everyones else {key: max(everyones)}
    for value in everyones:
        if all(value in values for values in wishes.values()):
            return {key: value}
    if wishes:
        each = ", ".join(f"{name} has {_in_words(values[0])}" for name, values in wishes.items())
        fix = (
            f"choose with --{key}"
            if key not in ("kwargs", "masks")
            else "choose in a settings file, with --config"
        )
        raise HeadwayError(f"the players' own games differ in their {key} ({each}); {fix}")
    return {}


def inherited_game(own: Mapping[str, Sequence[Game]], given: Game) -> dict[str, Any]:
    """Return the settings that the players' `own` games, by name, add to those that the user has `given`.

    Players that disagree on a setting which is not given are refused. A player has no say under other
    rules than its own, and naming a city means the city rules.
    """
    own = {name: games for name, games in own.items() if games}
    found = {} if {"rules", "city", "env", "map", "start"} & set(given) else _agreed("rules", own)
    kind = game_class({**found, **given})
    for name, games in own.items():
        if (theirs := game_class(games[0]).kind) != kind.kind:
            raise HeadwayError(f"{name} plays {theirs}, not {kind.kind}; give it its own game")
    rules = str({**found, **given}.get("rules", kind.model_fields["rules"].default)).strip().lower()
    own = {name: games for name, games in own.items() if games[0]["rules"] == rules}
    if "env" in given:
        env = plain_name(given["env"])
        own = {name: games for name, games in own.items() if games[0]["env"] == env}
    for key in kind.model_fields:
        if key not in ("rules", *given, *getattr(kind, "never_inherited", ())):
            found |= _agreed(key, own)
    return found


def announce_game(game: AnyGame, own: Mapping[str, Sequence[Game]], given: Game) -> None:
    """Say on stderr which game is played, if a player's own has had a part in choosing it."""
    names = [name for name, games in own.items() if games and games[0]["rules"] == game.rules]
    if not names or not ranks.writes():
        return
    if not isinstance(game, GameSettings):
        if not {"env", "rules"} & set(given) or game != parse_game(given, ""):
            print(f"game: {game.words()}, as for {' and '.join(names)}", file=sys.stderr)
        return
    usual = GameSettings(rules=game.rules)
    words = {"rules": f"the {game.rules} rules", "city": game.city.name if game.rules == "city" else ""}
    if game.difficulty != usual.difficulty:
        words["difficulty"] = f"difficulty {game.difficulty:g}"
    if game.max_seconds != usual.max_seconds:
        words["max_seconds"] = f"at most {game.max_seconds:,} s"
    settled = {*given, "rules"} if "city" in given else set(given)
    if taken := [text for key, text in words.items() if text and key not in settled]:
        print(f"game: {', '.join(taken)}, as for {' and '.join(names)}", file=sys.stderr)
