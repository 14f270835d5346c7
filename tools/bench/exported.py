"""An exported policy against the network that it came from."""

import functools
import tempfile
from pathlib import Path

import numpy as np

from ...corpus.episodes import play_episodes
from ...policy.checkpoint import load_checkpoint
from ...policy.metro.player import NetworkPlayer
from ...policy.networks import of_states
from ...sim.metro.games import Games
from ...sim.metro.player import Player
from ...sim.metro.settings import GameSettings
from ...sim.metro.snapshots import join
from ...sim.metro.task import StateTask
from ...sim.seeds import game_seeds
from ...sim.threads import slices
from ...store.extras import require_extra
from ...teacher.metro.players import TEACHERS
from .learning import collect_and_clone, quick
from .timing import rate

_CORPUS_GAMES = 200
_STATES, _TIMED_STATES, _AT_ONCE = 10_000, 500, 250


def _real_states(count: int) -> Games:
    task, found = StateTask(GameSettings()), list[np.ndarray]()
    while sum(map(len, found)) < count:
        seeds = game_seeds("validation", 8 * len(found), 8)
        found.append(play_episodes(task, TEACHERS["planner"], seeds).records)
    games = Games(GameSettings(), range(count))
    games.restore(join(found)[:count], range(count))
    return games


def _one_at_a_time(player: Player, games: Games) -> float:
    rows = np.linspace(0, len(games) - 1, min(len(games), _TIMED_STATES)).astype(np.intp)
    for row in rows[:, None]:
        player.act(games, row)
    return len(rows)


def measure_onnx(threads: int, scale: float) -> dict[str, float]:
    """Time an exported clone of `planner`, on states from its teacher's games.

    A decision's time includes computing its features.
    """
    require_extra("onnx")
    from ...policy.metro.onnx_player import OnnxPlayer
    from ...policy.metro.onnx_writer import write_onnx

    with tempfile.TemporaryDirectory() as name:
        _, clone = collect_and_clone(quick(threads, round(_CORPUS_GAMES * scale)), Path(name))
        checkpoint, path = load_checkpoint(clone.policy), Path(name, "policy.onnx")
        write_onnx(checkpoint, path)
        players: dict[str, Player] = {
            "torch": NetworkPlayer(of_states(checkpoint.network)),
            "onnx": OnnxPlayer(path),
        }

    games = _real_states(round(_STATES * scale))
    same = illegal = 0
    for part in slices(len(games), -(-len(games) // _AT_ONCE)):
        rows = np.arange(len(games))[part]
        wanted, chosen = (player.act(games, rows) for player in players.values())
        same += int((wanted == chosen).sum())
        illegal += int((~games.observe(rows)["action_mask"][np.arange(len(rows)), chosen]).sum())
    latencies = {
        f"{name}_ms_per_decision": 1000 / rate(functools.partial(_one_at_a_time, player, games))
        for name, player in players.items()
    }
    return {
        "states": len(games),
        "same_action_percent": 100 * same / len(games),
        "illegal_actions": illegal,
    } | latencies
