"""What each rank does in the tests of `torchrun`: `rank_jobs.py CLONE OUT`. Each writes what it saw."""

import json
import sys
from pathlib import Path

import numpy as np
from stage_scenes import BUSY, pretrain_config, train_config

from headway.corpus import CollectConfig, collect
from headway.policy.checkpoint import load_checkpoint
from headway.ppo.learner import Learner
from headway.ppo.trainer import train
from headway.ppo.update import update
from headway.pretrain import data
from headway.pretrain.trainer import pretrain
from headway.store import HeadwayError, ranks
from headway.teacher import load_teacher

UNEVEN = train_config(lanes=13, steps=12, batch_size=13 * 12)
"""The ranks get 6 lanes and 7, and an update is one minibatch."""


def learn(learner):
    """The gradients and the weights after one update on the learner's rollout."""
    learner.optimiser.set_rates(1e-3, 1e-3)
    parts = learner.network, learner.optimiser, learner.practice.rollout, learner.config
    update(*parts, np.random.default_rng(0), critic_only=False)
    parameters = list(learner.network.parameters())
    return {
        "gradients": np.concatenate([each.grad.numpy().ravel() for each in parameters]),
        "weights": np.concatenate([each.detach().numpy().ravel() for each in parameters]),
    }


def one_update(clone):
    learner = Learner(UNEVEN, load_checkpoint(clone))
    learner.begin(None)
    learner.practice.rollout.collect(
        learner.network, learner.practice.lanes, np.random.default_rng(ranks.rank())
    )
    buffers = {
        name: array for name, array in vars(learner.practice.rollout).items() if isinstance(array, np.ndarray)
    }
    return buffers | learn(learner)


def refusal(config, out):
    try:
        train(config, out)
    except HeadwayError as error:
        return str(error)


def main(clone, out):
    rank = ranks.rank()
    np.savez(out / f"update{rank}.npz", **one_update(clone))
    config = CollectConfig(game=BUSY, teacher="greedy", games=80, threads=1)
    corpus = collect(load_teacher("greedy"), config, out / "corpus")
    cloned = pretrain(corpus, pretrain_config(batch_size=256, validation_games=3), out / "clone")

    data._BLOCKS_AT_ONCE, stream = 1, np.random.default_rng(rank)
    minibatches = [
        np.stack([pool.rows["game"][rows], pool.states["decisions"][rows]], 1).tolist()
        for pool in data.pools([data.Part(corpus, range(len(corpus)))], stream, 1)
        for rows in pool.minibatches(500, stream)
    ]
    trained = [
        train(train_config(updates=updates, lanes=7), out / name, init=clone, resume=True).weights_sha256
        for name, updates in (("straight", 4), ("resumed", 2), ("resumed", 4))
    ]
    seen = {
        "corpus": corpus.id,
        "validation_score": cloned.validation_score,
        "minibatches": minibatches,
        "trained": trained,
        "early": train(train_config(updates=9, minutes=1e-9 if rank else 60), out / "early").updates,
        "other_seed": refusal(train_config(seed=rank), out / "refused"),
        "other_folder": refusal(train_config(), out / f"unshared{rank}"),
    }
    (out / f"seen{rank}.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
