"""A network and an extra loss of your own, plugged in from Python. On the command line, that is:

headway run --env CartPole-v1 --teacher own_network:balance --network own_network:Residual \
    --loss own_network:symmetry --out runs/pole
"""

import tempfile
from pathlib import Path

from gymnasium.spaces import flatdim
from torch import nn

from headway.corpus import CollectConfig, collect
from headway.eval import EvalConfig, evaluate
from headway.ppo import TrainConfig, train
from headway.pretrain import PretrainConfig, pretrain


def balance(observation):
    """A poor teacher for CartPole, which minds only the pole's angle."""
    return int(observation[2] > 0)


class Residual(nn.Module):
    """Headway makes one for the actor and one for the critic, and says how many outputs each needs."""

    def __init__(self, observation_space, outputs):
        super().__init__()
        self.first, self.head = nn.Linear(flatdim(observation_space), 64), nn.Linear(64, outputs)
        self.block = nn.Sequential(nn.LayerNorm(64), nn.Linear(64, 64), nn.GELU(), nn.Linear(64, 64))

    def forward(self, observation):
        features = self.first(observation)
        return self.head((features + self.block(features)).tanh())


def symmetry(batch):
    """The game is the same left and right, so over a minibatch the policy should push each way equally."""
    return 0.1 * (batch.policy.probabilities()[:, 0].mean() - 0.5) ** 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        work, game = Path(name), {"env": "CartPole-v1"}
        corpus = collect(balance, CollectConfig(game=game, games=100), work / "corpus")
        clone = pretrain(corpus, PretrainConfig(network={"module": Residual}, epochs=3), work / "clone")
        result = train(TrainConfig(loss=symmetry, updates=15), work / "ppo", init=clone.policy, corpus=corpus)
        players = {"teacher": balance, "clone": clone.policy, "ppo": result.policy}
        for player in evaluate(players, EvalConfig(games=20, split="validation")).players:
            print(f"{player.name}: {player.mean:.0f}")
