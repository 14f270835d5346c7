"""Fresh games, played to the end."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..sim.actions.space import ACTIONS, Verb, factors
from ..sim.engine.names import Ending
from ..sim.games import Games
from ..sim.player import Player
from ..sim.settings import game_seeds
from ..sim.threads import run_all, slices
from ..store.progress import Progress
from .config import EvalConfig
from .results import Evaluation, PlayerResult

_MOST_GAMES_AT_ONCE = 256
_ENDINGS = {Ending.PLAYING: "truncated", Ending.OVERCROWDED: "overcrowded", Ending.QUEUE_FULL: "queue_full"}


def play(name: str, player: Player, config: EvalConfig, progress: Progress | None = None) -> PlayerResult:
    seeds = game_seeds(config.split, config.first_seed, config.games)

    def play_batch(part: slice) -> tuple[np.ndarray, np.ndarray]:
        games, played = Games(config.game, seeds[part]), []
        rows = np.arange(len(games))
        while len(rows):
            played.append(player.act(games, rows))
            games.step(played[-1], rows)
            over = games.finished[rows]
            rows = rows[~over]
            if progress and over.any():
                progress.advance(int(over.sum()), name)
        outcomes = [games.states[key] for key in ("delivered", "time_ms", "ending", "illegal_actions")]
        outcomes.append(games.states["classic"]["lost_riders"])
        actions = np.concatenate(played)
        verbs = factors()[actions[(actions >= 0) & (actions < ACTIONS)], 0]
        return np.stack(outcomes), np.bincount(verbs, minlength=len(Verb))

    batches = config.threads * -(-config.games // (config.threads * _MOST_GAMES_AT_ONCE))
    outcomes, counts = zip(*run_all(play_batch, slices(config.games, batches), config.threads), strict=True)
    scores, time_ms, endings, illegal, lost_riders = np.concatenate(outcomes, axis=1)
    return PlayerResult(
        name=name,
        scores=scores.tolist(),
        seconds=(time_ms / 1000).tolist(),
        endings=[_ENDINGS[ending] for ending in endings],
        illegal_actions=int(illegal.sum()),
        lost_riders=int(lost_riders.sum()),
        verbs={
            verb.name.lower(): int(count) for verb, count in zip(Verb, np.sum(counts, axis=0), strict=True)
        },
    )


def evaluate(players: Mapping[str, Player], config: EvalConfig, log: Path | None = None) -> Evaluation:
    """Play every player on the same seeds. `log` is a folder for TensorBoard."""
    results = []
    with Progress("eval", config.games * len(players), log) as progress:
        for name, player in players.items():
            results.append(play(name, player, config, progress))
            progress.log({f"eval/{name}": results[-1].mean})
    return Evaluation(config, results)
