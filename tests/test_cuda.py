"""The stages on a GPU, against the CPU. Without a CUDA device these are skipped."""

import functools

import numpy as np
import pytest
import torch
import torch.distributed as dist
from stage_scenes import (
    actions_of,
    encode,
    outputs,
    pretrain_config,
    small_network,
    some_states,
    train_config,
)
from stage_scenes import learner_from as learner_on_the_cpu

from headway.corpus.collector import collect
from headway.policy.checkpoint import load_checkpoint
from headway.policy.metro.distribution import MaskedDistribution
from headway.policy.optimiser import Optimiser
from headway.ppo.extras.coach import candidates
from headway.ppo.trainer import train
from headway.pretrain.trainer import pretrain
from headway.sim.metro.actions.space import WAIT, action_count
from headway.store import ranks
from headway.teacher import load_teacher
from headway.tools.run_config import run_config

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


learner_from = functools.partial(learner_on_the_cpu, device="cuda")


def gradients(learner):
    return [each.grad.cpu() for each in learner.network.parameters()]


@pytest.mark.parametrize("shape", [{}, {"body": "transformer"}, {"critic": "scalar"}, {"blind": True}])
def test_the_outputs_are_the_cpus(shape):
    network, states = small_network(**shape), some_states(100)
    expected = outputs(network, states)
    found = outputs(network.cuda(), states)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4, check_device=False)


def test_threads_observe_what_one_does():
    network, states, rows = small_network().cuda(), some_states(200), np.arange(200)
    torch.testing.assert_close(encode(network, states, rows, 4), encode(network, states, rows))


def test_the_coach_draws_actions_by_their_odds():
    logits = torch.zeros(20_000, action_count(1, 1), device="cuda")
    logits[:, 2] = np.log(3) / 0.7
    mask = (torch.arange(logits.shape[1], device="cuda") < 3).expand_as(logits)
    policy = MaskedDistribution(logits, mask, 1, 1)
    first, again, other = (candidates(policy, 2, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert (first[:, 0] == WAIT).all()
    assert (first[:, 1] == int(policy.actions[2])).mean() == pytest.approx(0.75, abs=0.02)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("options", [{}, {"compile": True}])
def test_an_update_is_the_cpus(clone, options):
    sizes = {"steps": 30, "batch_size": 180, "coach": {"weight": 0}}  # a GPU draws other trials
    here, there = learner_from(clone, device="cpu", **sizes), learner_from(clone, **sizes, **options)
    expected, found = here.advance(), there.advance()
    np.testing.assert_array_equal(actions_of(there.rollout), actions_of(here.rollout))
    assert found["losses/value_loss"] == pytest.approx(expected["losses/value_loss"], rel=1e-3)
    torch.testing.assert_close(gradients(there), gradients(here), rtol=1e-2, atol=1e-4)


def test_chunks_side_by_side_play_what_one_thread_does(clone):
    sizes = {"lanes": 4200, "steps": 2, "batch_size": 8400}
    one, many = (learner_from(clone, threads=threads, **sizes) for threads in (1, 3))
    one.advance()
    many.advance()
    np.testing.assert_array_equal(actions_of(many.rollout), actions_of(one.rollout))
    torch.testing.assert_close(gradients(many), gradients(one), rtol=1e-2, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"mixed_precision": True},
        {"compile": True, "pull": 0.1, "warmup_updates": 1},
        {"optimiser": "adamw", "self_imitation": 0.1, "pull": 0.1, "curriculum": {"every": 1, "games": 1}},
    ],
)
def test_a_run_moves_from_the_gpu_to_the_cpu_and_back(clone, options, tmp_path):
    seen = {clone.weights_sha256}
    for updates, device in ((2, "cuda"), (3, "cpu"), (4, "cuda")):
        own = options | {"compile": options.get("compile", False) and device == "cuda"}
        config = train_config(updates=updates, device=device, threads=2, **own)
        manifest = load_checkpoint(
            train(config, tmp_path, init=clone.policy, resume=updates > 2).policy
        ).manifest
        assert manifest.details["updates"] == updates
        seen.add(manifest.id)
    assert len(seen) == 4


def test_a_clone_plays_as_well_as_the_cpus(clone, greedy_corpus, tmp_path):
    same = {"epochs": 2, "validation_games": 4, "learning_rate": 0.01, "network": {"width": 16}}
    found = pretrain(greedy_corpus, pretrain_config(device="cuda", threads=2, **same), tmp_path)
    assert found.validation_score > 0.7 * clone.validation_score > 0


def test_a_network_for_pixels_is_cloned_and_trained(tmp_path):
    small = {
        "observation": "pixels",
        "device": "cuda",
        "threads": 2,
        "pixels": {"max_episode_steps": 40},
        "collect": {"games": 4},
        "pretrain": {"batch_size": 64, "validation_games": 2, "network": {"cnn": {"channels": 4}}},
        "train": {"lanes": 20, "steps": 16, "batch_size": 64, "updates": 4, "warmup_updates": 1},
    }
    config = run_config("quick", None, small)
    corpus = collect(load_teacher("loops"), config.collect, tmp_path / "corpus")
    clone = pretrain(corpus, config.pretrain, tmp_path / "clone")
    result = train(config.train, tmp_path / "ppo", init=clone.policy, corpus=corpus)
    manifest = load_checkpoint(result.policy).manifest
    assert (manifest.details["updates"], manifest.id == clone.weights_sha256) == (4, False)


def test_gradients_pass_through_nccl_unchanged_in_a_group_of_one(monkeypatch, tmp_path):
    states, rows = some_states(20), np.arange(20)

    def step():
        network = small_network().cuda()

        def losses(rows):
            graph, mask = encode(network, states, rows)
            loss = network.policy(graph, mask).entropy() + network.value(graph)
            return loss, {"loss": loss}

        metrics = Optimiser(network, "adamw", 1).step(losses, [rows], len(rows))
        return torch.tensor(metrics["loss"]), [each.grad for each in network.parameters()]

    alone = step()
    dist.init_process_group("cpu:gloo,cuda:nccl", store=dist.HashStore(), rank=0, world_size=1)
    try:
        monkeypatch.setattr(ranks, "count", lambda: 2)
        before = ranks.seconds_sharing()
        torch.testing.assert_close(step(), alone, rtol=1e-3, atol=1e-5)
        assert ranks.seconds_sharing() > before
    finally:
        dist.destroy_process_group()
