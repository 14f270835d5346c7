"""A network as a `Player`: one forward pass a decision, with nothing behind it."""

import numpy as np
import torch

from ...sim.metro.actions.space import ACTIONS
from ...sim.metro.envs import States
from ...sim.metro.games import Games
from ..weights import origin_of
from .batches import chunks
from .network import ActorCritic


def _own_uniforms(states: np.ndarray, rows: np.ndarray) -> torch.Tensor:
    """Each game's random numbers are its own, so the batch that it is played in does not matter."""
    keys = zip(states["dice"][rows].tolist(), states["decisions"][rows].tolist(), strict=True)
    return torch.tensor([np.random.default_rng(key).random() for key in keys], dtype=torch.float64)


class NetworkPlayer:
    """Plays the argmax, factor by factor, unless it is told to sample."""

    def __init__(self, network: ActorCritic, *, sample: bool = False) -> None:
        self.network, self.sample = network, sample
        torch.set_num_threads(1)  # callers run a batch of games on each of their own threads

    def sampling(self) -> "NetworkPlayer":
        """Return a player of the same network that samples its actions."""
        return NetworkPlayer(self.network, sample=True)

    @property
    def origin(self) -> str:
        """What a corpus calls this player."""
        return origin_of(self.network)

    @torch.inference_mode()
    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        rows, device = games.checked(rows), self.network.device
        actions = np.empty(len(rows), np.int64)
        for chunk in chunks(games.states, rows, device):
            policy = self.network.policy(*self.network.encode(States(games.states), rows[chunk]))
            if self.sample:
                chosen = policy.sample(_own_uniforms(games.states, rows[chunk]).to(device))
            else:
                chosen = policy.mode()
            actions[chunk] = chosen.cpu().numpy()
        return actions

    @torch.inference_mode()
    def explain(self, games: Games, row: int) -> tuple[np.ndarray, float]:
        """Return the probability of every action, and the deliveries that the critic expects to come."""
        graph, mask = self.network.encode(States(games.states), games.checked([row]))
        policy = self.network.policy(graph, mask)
        probabilities = np.zeros(ACTIONS, np.float32)
        probabilities[policy.actions.cpu().numpy()] = policy.probabilities()[0].cpu().numpy()
        return probabilities, float(self.network.value(graph)[0])
