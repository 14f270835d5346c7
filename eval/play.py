"""Fresh games, played to the end."""

from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path

import numpy as np

from ..sim.metro.actions.space import ACTIONS, Verb, factors
from ..sim.metro.engine.names import Ending
from ..sim.metro.games import Games
from ..sim.metro.player import Player, plays_pixels
from ..sim.metro.settings import GameSettings
from ..sim.seeds import game_seeds
from ..sim.threads import run_all, slices
from ..store import ranks
from ..store.progress import Progress
from .config import EvalConfig
from .results import Evaluation, PlayerResult

_MOST_GAMES_AT_ONCE = 256
_ENDINGS = {Ending.PLAYING: "truncated", Ending.OVERCROWDED: "overcrowded", Ending.QUEUE_FULL: "queue_full"}


def _outcomes(states: np.ndarray) -> np.ndarray:
    outcomes = [states[key] for key in ("delivered", "time_ms", "ending", "illegal_actions")]
    return np.stack([*outcomes, states["classic"]["lost_riders"]])


def _by_name(kinds: type[IntEnum], played: np.ndarray) -> dict[str, int]:
    return {kind.name.lower(): int((played == kind).sum()) for kind in kinds}


def play(name: str, player: Player, config: EvalConfig, progress: Progress | None = None) -> PlayerResult:
    seeds = game_seeds(config.split, config.first_seed, config.games)

    def play_batch(part: slice) -> tuple[np.ndarray, dict[str, int]]:
        games, played = Games(config.game, seeds[part]), []
        rows = np.arange(len(games))
        while len(rows):
            played.append(player.act(games, rows))
            games.step(played[-1], rows)
            over = games.finished[rows]
            rows = rows[~over]
            if progress and over.any():
                progress.advance(int(over.sum()), name)
        actions = np.concatenate(played)
        verbs = factors()[actions[(actions >= 0) & (actions < ACTIONS)], 0]
        return _outcomes(games.states), _by_name(Verb, verbs)

    def play_by_hand(part: slice) -> tuple[np.ndarray, dict[str, int]]:
        from ..sim.metro.pixels.game import played_by_hand
        from ..sim.metro.pixels.hand import ActionKind
        from ..sim.metro.scenario.format import Scenario

        assert plays_pixels(player)
        game, _ = played_by_hand(player, Scenario.fresh(config.game, seeds[part.start]))
        if progress:
            progress.advance(1, name)
        kinds = _by_name(ActionKind, np.array(game.gestures)[:, 0])
        return _outcomes(game.match.games.states), {"wait": kinds.pop("noop")} | kinds

    batches = config.threads * -(-config.games // (config.threads * _MOST_GAMES_AT_ONCE))
    work, batches = (play_by_hand, config.games) if plays_pixels(player) else (play_batch, batches)
    outcomes, counts = zip(*run_all(work, slices(config.games, batches), config.threads), strict=True)
    scores, time_ms, endings, illegal, lost_riders = np.concatenate(outcomes, axis=1)
    return PlayerResult(
        name=name,
        scores=scores.tolist(),
        seconds=(time_ms / 1000).tolist(),
        endings=[_ENDINGS[ending] for ending in endings],
        illegal_actions=int(illegal.sum()),
        lost_riders=int(lost_riders.sum()),
        verbs={verb: sum(each[verb] for each in counts) for verb in counts[0]},
    )


def validation_mean(player: Player, game: GameSettings, games: int, threads: int) -> float:
    """Each rank plays a share of the games, and all get the same mean."""
    scores = []
    if own := ranks.own_share(range(games)):
        config = EvalConfig(
            game=game, games=len(own), first_seed=own.start, split="validation", threads=threads
        )
        scores = play("", player, config).scores
    return float(ranks.joined(np.array(scores, np.int64)).mean())


def evaluate(players: Mapping[str, Player], config: EvalConfig, *, log: Path | None = None) -> Evaluation:
    """Play every player on the same seeds. `log` is a folder for TensorBoard."""
    results = []
    with Progress("eval", config.games * len(players), log) as progress:
        for name, player in players.items():
            results.append(play(name, player, config, progress))
            progress.log({f"eval/{name}": results[-1].mean})
    return Evaluation(config, results)
