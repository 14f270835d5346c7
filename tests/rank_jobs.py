"""What each rank does in the tests of `torchrun`: `rank_jobs.py CLONE OUT`. Each writes what it saw."""

import itertools
import json
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
from stage_scenes import BUSY, actions_of, learner_from, pretrain_config, train_config, watched

from headway.corpus import CollectConfig, collect
from headway.ppo.trainer import train
from headway.pretrain import data
from headway.pretrain.trainer import pretrain
from headway.store import HeadwayError, ranks
from headway.teacher import load_teacher

UNEVEN = {"lanes": 13, "steps": 12, "batch_size": 13 * 12}
"""The ranks get 6 lanes and 7, and an update is one minibatch."""


def learn(learner):
    """The gradients and the weights after one update on the learner's rollout."""
    learner.optimiser.set_rates(1e-3, 1e-3)
    learner.learn(np.random.default_rng(0))
    parameters = list(learner.network.parameters())
    return {
        "gradients": np.concatenate([each.grad.numpy().ravel() for each in parameters]),
        "weights": np.concatenate([each.detach().numpy().ravel() for each in parameters]),
    }


def one_update(clone):
    """Its rollout, with the states that it saw, and what it learnt."""
    learner = learner_from(SimpleNamespace(policy=clone), **UNEVEN)
    states = watched(learner)
    learner.rollout.collect(np.random.default_rng(ranks.rank()))
    buffers = {name: array for name, array in vars(learner.rollout).items() if isinstance(array, np.ndarray)}
    return buffers | {"states": states, "actions": actions_of(learner.rollout)} | learn(learner)


def stopped_early(out):
    """Only rank 1's clock says that the time is up."""
    clock = SimpleNamespace(perf_counter=itertools.count(step=3600 if ranks.rank() else 1).__next__)
    with mock.patch("headway.ppo.trainer.time", clock):
        return train(train_config(updates=9, minutes=10), out).updates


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

    data._BLOCKS_AT_ONCE, rng = 1, np.random.default_rng(rank)
    minibatches = [
        np.stack([pool.rows["game"][rows] % (1 << 40), pool.view.states["decisions"][rows]], 1).tolist()
        for pool in data.pools([data.Part(corpus, range(len(corpus)))], rng, 1)
        for [rows] in pool.minibatches(500, 1, rng)
    ]
    trained = [
        train(
            train_config(updates=updates, lanes=7, target_kl=0.01), out / name, init=clone, resume=True
        ).weights_sha256
        for name, updates in (("straight", 4), ("resumed", 2), ("resumed", 4))
    ]
    seen = {
        "corpus": corpus.id,
        "validation_score": cloned.validation_score,
        "minibatches": minibatches,
        "trained": trained,
        "early": stopped_early(out / "early"),
        "other_seed": refusal(train_config(seed=rank), out / "refused"),
        "other_folder": refusal(train_config(), out / f"unshared{rank}"),
    }
    (out / f"seen{rank}.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
