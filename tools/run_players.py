"""Noticing that a run's teacher or student has changed under the same name."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..corpus.reader import Corpus
from ..policy.config import NETWORKS
from ..ppo.extras.config import LOSSES
from ..sim.gym.maker import maker_of
from ..sim.gym.settings import EnvSettings
from ..sim.metro.player import Player
from ..sim.metro.settings import GameSettings
from ..store.errors import HeadwayError
from ..store.plugins import digest_of
from ..teacher.identity import code_digest
from ..teacher.metro.players import is_teacher
from ..teacher.scripts import ScriptPlayer
from .run_config import RunConfig

_COLUMNS = {"teacher": "label", "student": "action"}
_ROWS_TO_ASK_AGAIN = 2000


def code_digests(players: Mapping[str, Player | None]) -> dict[str, str]:
    """Return the digest of each player that is the user's own code, by its role."""
    return {role: digest for role, player in players.items() if player and (digest := code_digest(player))}


def _answers_as_stored(script: ScriptPlayer, corpus: Corpus, column: str) -> bool:
    states, rows = corpus.read_block(0)
    asked = np.arange(min(len(states), _ROWS_TO_ASK_AGAIN))
    return np.array_equal(script.decide(corpus.task.view(states).observe(asked)).actions, rows[column][asked])


def check_players(
    out: Path, corpus: Corpus, players: Mapping[str, Player | None], digests: Mapping[str, str]
) -> None:
    """Refuse to go on with the run in `out` unless these players, by role, are those that made its corpus.

    A network is known by its weights, and a script by its entry in `digests`. An older run has no such
    entry, so its script must give the corpus's first answers again.
    """
    for role, player in players.items():
        name = getattr(corpus.config, role)
        if role in digests:
            same = code_digest(player) == digests[role]
            how = "has been edited, or a module that it imports has"
        elif (
            isinstance(player, ScriptPlayer)
            and not player.has_memory
            and isinstance(corpus.config.game, GameSettings)
        ):
            same, how = _answers_as_stored(player, corpus, _COLUMNS[role]), "no longer plays as it did"
        else:
            origin = str(getattr(player, "origin", name))
            same, how = not name or is_teacher(name) or origin == name, f"has been replaced by {origin:.23}"
        if not same:
            raise HeadwayError(
                f"{out} holds a different run: its {role}, {name:.40}, {how}. "
                f"Choose another --out, or delete {out / 'corpus'} and what was made from it"
            )


def own_code(config: RunConfig) -> dict[str, dict[str, str]]:
    """Return the digests of the user's own env, network and loss, by the first stage that uses each."""
    game, network, loss = config.collect.game, config.pretrain.network.module, config.train.loss
    return {
        "collect": {"the env's code": maker_of(game).digest} if isinstance(game, EnvSettings) else {},
        "pretrain": {"the network's code": digest_of(NETWORKS.find(network))} if network else {},
        "train": {"the loss's code": digest_of(LOSSES.find(loss))} if loss else {},
    }
