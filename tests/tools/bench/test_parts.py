"""Each part runs at a tiny scale and reports its figures. Nothing here asserts a speed."""

import json
import math
import sys

import numpy as np
import pytest
from cli_scenes import check_promised_keys
from colony_rule_scenes import needs_node

from headway.sim import Games, GameSettings
from headway.tools.bench import timing
from headway.tools.cli import main


def test_a_rate_is_the_median_of_the_repeats_after_a_warm_up():
    amounts, ticks = iter([1000, 10, 60, 40]), iter([0, 2, 2, 4, 4, 6])
    assert timing.rate(lambda: next(amounts), lambda: next(ticks)) == 20


@pytest.mark.parametrize(
    ("part", "key"),
    [
        ("sim", "game_seconds_per_cpu_second"),
        ("env", "decisions_per_second"),
        ("classic", "mini_metro_env_steps_per_second"),
        ("pixels", "multiscale_10_megabytes_per_env"),
        ("teachers", "planner_games_per_cpu_second"),
        pytest.param("colony", "official_ticks_per_cpu_second", marks=needs_node),
        ("corpus", "rows_read_per_second"),
        ("learning", "ppo_inference_cpu_us_per_decision"),
        ("onnx", "same_action_percent"),
        ("ranks", "all_reduce_percent"),
        ("size", "memory_ratio"),
        ("size_env", "memory_ratio"),
        ("size_colony", "memory_ratio"),
        ("sb3", "cartpole_times_sb3"),
        ("grpc", "batch_1_stream_speedup"),
        ("peer", "maskable_ppo_decisions_per_second"),
    ],
)
def test_a_part_reports_finite_figures(part, key, capsys):
    threads = "1" if part == "sb3" else "2"  # torch's own threads crawl when other tests have the cores
    assert main(["bench", part, "--scale", "0.001", "--threads", threads, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    check_promised_keys(result, f"bench {part}")
    figures = result[part]
    assert figures[key] > 0
    assert all(math.isfinite(value) and value >= 0 for value in figures.values())


def test_the_peer_plays_the_same_distribution_as_the_network_inside_it():
    import torch

    from headway.policy.metro.player import NetworkPlayer
    from headway.ppo import TrainConfig
    from headway.tools.bench.maskable import maskable_ppo

    model, network = maskable_ppo(TrainConfig(threads=1))
    games = Games(GameSettings(), [3])
    observation = games.observe()
    with torch.no_grad():
        tensors, _ = model.policy.obs_to_tensor(observation)
        theirs = model.policy.get_distribution(tensors, observation["action_mask"]).distribution.probs[0]
    np.testing.assert_allclose(theirs.numpy(), NetworkPlayer(network).explain(games, 0)[0], atol=1e-6)


def test_sb3_gets_the_same_layers_and_the_same_number_of_gradient_steps():
    from headway.policy.config import NetworkConfig
    from headway.policy.networks import new_network
    from headway.tools.bench.sb3 import equal_settings, sb3_ppo

    config = equal_settings("CartPole-v1", 1, 0.1)
    ours, theirs = new_network(NetworkConfig(), 0, config), sb3_ppo(config)
    assert sorted(each.shape for each in ours.parameters()) == sorted(
        each.shape for each in theirs.policy.parameters()
    )
    assert (theirs.n_envs, theirs.n_steps, theirs.n_epochs, theirs.batch_size) == (
        config.lanes,
        config.steps,
        config.epochs,
        config.batch_size,
    )
    assert config.warmup_updates == 0  # or ours would skip the actor


def test_without_node_the_colony_is_timed_alone(capsys, caplog, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert main(["bench", "colony", "--scale", "0.001", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["colony"]) == ["ticks_per_cpu_second"]
    assert "install Node.js" in caplog.text


def test_an_unknown_part_is_refused_with_the_nearest_name(capsys):
    assert main(["bench", "teacher"]) == 1
    assert "did you mean 'teachers'?" in capsys.readouterr().err


def test_a_missing_extra_gives_its_install_command(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    assert main(["bench", "peer"]) == 1
    assert "pip install '.[sb3]'" in capsys.readouterr().err


def test_the_gpu_part_is_refused_without_a_gpu(capsys, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert main(["bench", "gpu"]) == 1
    assert "leave out `gpu`" in capsys.readouterr().err
