"""What a network fails to learn from the coach, measured in minutes on stored states.

`best` plays validation games, and each state that is kept gets the merits of a few of its moves. A new
network regresses on those in one pass. Its regret is the merit that its favourite gives up, in other games.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from headway.policy.checkpoint import load_checkpoint
from headway.policy.config import NetworkConfig
from headway.policy.metro.network import ActorCritic
from headway.policy.networks import of_states
from headway.policy.optimiser import Losses, Optimiser
from headway.policy.shipped import checkpoint_path
from headway.ppo.extras.coach import candidates
from headway.sim.metro.engine.names import NONE
from headway.sim.metro.envs import States
from headway.sim.metro.games import Games
from headway.sim.metro.observe.features import FEATURES, WITHOUT_TIMETABLE
from headway.sim.metro.settings import GameSettings
from headway.sim.metro.snapshots import join, take
from headway.sim.seeds import game_seeds
from headway.teacher.metro.trials import judge

from .lab import Lab

MOVES, FUTURES, FROM_MINUTE = 6, 16, 7
_TRAINING_GAMES, _HELD_OUT_GAMES, _HELD_OUT_SHARE = 160, 64, 0.15
_TEMPERATURE, _WORST_MERIT, _RATE, _CHUNKS_A_STEP = 0.015, -0.16, 1.5e-2, 2
_WANTS = {"stations_ahead": [name for name in FEATURES["stations_ahead"] if name.startswith("want_")]}
VARIANTS: dict[str, tuple[Mapping[str, Sequence[str]], dict[str, int]]] = {
    "no timetable": (WITHOUT_TIMETABLE, {}),
    "no timetable, twice the width, three rounds": (
        WITHOUT_TIMETABLE,
        {"width": 64, "pair_width": 64, "rounds": 3},
    ),
    "no timetable, but queues by wanted shape": (WITHOUT_TIMETABLE | _WANTS, {}),
    "the default": (FEATURES, {}),
    "the default, twice the width, three rounds": (FEATURES, {"width": 64, "pair_width": 64, "rounds": 3}),
}


class Judged(NamedTuple):
    """States with (states, `MOVES`) actions and their merits, and the game that each came from."""

    states: np.ndarray
    actions: np.ndarray
    merits: np.ndarray
    games: np.ndarray


@torch.no_grad()
def judged(network: ActorCritic, seeds: range, share: float, futures: int) -> Judged:
    """Play some games by sampling, and judge the moves in a share of their late states."""
    games, rng, found = Games(GameSettings(), seeds), np.random.default_rng(seeds[0]), []
    view = States(states := games.states)
    while len(live := np.flatnonzero(~games.finished)):
        for rows in (live[chunk] for chunk in network.chunks(view, live)):
            policy = network.policy(*network.encode(view, rows))
            actions = candidates(policy, MOVES, rng)
            kept = (states["time_ms"][rows] > 60_000 * FROM_MINUTE) & (actions != NONE).all(1)
            kept &= rng.random(len(rows)) < share
            merits = judge(
                states, rows[kept], actions[kept], rng.integers(1 << 62, size=(kept.sum(), futures)), 36
            )
            found.append((take(states, rows[kept]), actions[kept], merits.clip(_WORST_MERIT), rows[kept]))
            games.step(policy.sample(torch.from_numpy(rng.random(len(rows)))).numpy(), rows)
    snapshots, *others = zip(*found, strict=True)
    return Judged(join(list(snapshots)), *map(np.concatenate, others))


def _log_probs(network: ActorCritic, data: Judged, rows: np.ndarray) -> Tensor:
    return network.policy(*network.encode(States(data.states), rows)).log_prob(
        torch.from_numpy(data.actions[rows])
    )


def fit(network: ActorCritic, data: Judged) -> None:
    """Regress the network's log-probabilities on the merits, up to a constant for each state."""

    def losses(rows: np.ndarray) -> Losses:
        errors = torch.from_numpy(data.merits[rows]) - _TEMPERATURE * _log_probs(network, data, rows)
        errors = errors - errors.mean(1, keepdim=True)
        return 1000 * torch.nn.functional.huber_loss(errors, 0 * errors.detach(), "none", 0.05).mean(1), {}

    optimiser, rng = Optimiser(network, "muon", 1), np.random.default_rng(0)
    order = rng.permutation(len(data.states))
    chunks = [order[chunk] for chunk in network.chunks(States(data.states), order)]
    steps = np.array_split(rng.permutation(len(chunks)), max(1, len(chunks) // _CHUNKS_A_STEP))
    for done, step in enumerate(steps):
        optimiser.set_rates(
            _RATE * min(1, (done + 1) / min(20, len(steps) / 15)) * (1 - done / len(steps)), 0
        )
        optimiser.step(losses, [chunks[i] for i in step], sum(len(chunks[i]) for i in step))


@torch.no_grad()
def regrets(network: ActorCritic, data: Judged) -> list[float]:
    """Return each game's mean regret, in thousandths of a merit."""
    lost = data.merits.max(1)
    for rows in network.chunks(States(data.states), np.arange(len(lost))):
        lost[rows] -= data.merits[rows, _log_probs(network, data, rows).argmax(1).numpy()]
    return [round(1000 * float(lost[data.games == game].mean()), 2) for game in np.unique(data.games)]


def measure(lab: Lab) -> dict[str, Any]:
    """Fit each of the `VARIANTS`, and give its regrets as its scores, beside those of `best`."""
    torch.set_num_threads(1)
    best = of_states(load_checkpoint(checkpoint_path("best", "city")).network)
    training = judged(best, game_seeds("validation", 5000, _TRAINING_GAMES), 1, 1)
    held_out = judged(best, game_seeds("validation", 6000, _HELD_OUT_GAMES), _HELD_OUT_SHARE, FUTURES)
    players = {}
    for name, (features, sizes) in VARIANTS.items():
        torch.manual_seed(0)
        network = ActorCritic(NetworkConfig.parse({"rounds": 1, "pair_layers": 2} | sizes, name), features)
        fit(network, training)
        players[name] = {"scores": regrets(network, held_out)}
    players["`best`"] = {"scores": regrets(best, held_out)}
    return {"players": players, "states": len(training.states), "held_out": len(held_out.states)}
