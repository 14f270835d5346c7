"""A network as a player."""

import numpy as np
import pytest
from stage_scenes import BUSY, small_network, some_games

from headway.eval.config import EvalConfig
from headway.eval.play import play
from headway.policy.checkpoint import load_checkpoint
from headway.policy.metro.player import NetworkPlayer
from headway.sim.metro.scenario.drivers import played_by
from headway.sim.metro.scenario.format import Scenario

both_ways = pytest.mark.parametrize("sample", [False, True], ids=["argmax", "sampled"])


@both_ways
def test_an_untrained_network_chooses_only_legal_actions(sample):
    games, rows = some_games(300), np.arange(300)
    actions = NetworkPlayer(small_network(), sample=sample).act(games, rows)
    assert games.observe()["action_mask"][rows, actions].all()


@both_ways
def test_an_evaluation_is_legal_and_repeats_exactly(clone, sample):
    player = NetworkPlayer(load_checkpoint(clone.policy).network, sample=sample)
    first, second = (play("clone", player, EvalConfig(game=BUSY, games=4, threads=1)) for _ in range(2))
    assert first == second
    assert first.illegal_actions == 0


@both_ways
def test_decisions_agree_across_batchings(clone, sample):
    player = NetworkPlayer(load_checkpoint(clone.policy).network, sample=sample)
    games, rows = some_games(1000), np.arange(1000)
    in_parts = np.concatenate([player.act(games, part) for part in np.split(rows, 50)])
    assert (player.act(games, rows) == in_parts).mean() >= 0.999


def test_the_game_that_a_video_shows_is_legal_and_is_the_evaluations(clone):
    player = NetworkPlayer(load_checkpoint(clone.policy).network)
    match = played_by(player, Scenario.fresh(BUSY, 5))
    assert match.games.states["illegal_actions"][0] == 0
    assert [match.score] == play("", player, EvalConfig(game=BUSY, games=1, first_seed=5, threads=1)).scores


def test_an_explanation_spreads_all_probability_over_the_legal_actions():
    games = some_games(5)
    probabilities, _ = NetworkPlayer(small_network()).explain(games, 2)
    np.testing.assert_array_equal(probabilities > 0, games.observe()["action_mask"][2])
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)
