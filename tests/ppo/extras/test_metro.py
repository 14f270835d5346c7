"""The shaped reward."""

import numpy as np
import pytest
from sim_scenes import CIRCLE, TRIANGLE, Scene, row
from stage_scenes import learner_from

from headway.ppo.extras.config import RewardConfig
from headway.ppo.extras.metro import shaped


@pytest.mark.parametrize(
    ("name", "start_ms", "end_ms", "expected"),
    [
        ("delivery", 30_000, 40_000, 3),
        ("week", 30_000, 40_000, 0),
        ("week", 55_000, 65_000, 1),
        ("crowding", 35_000, 45_000, -2 * 10),
        ("danger", 35_000, 45_000, -10 * 15 / 45),
        ("loss", 60_000, 70_000, 0),
        ("loss", 70_000, 80_000, -1),
    ],
)
def test_each_term_by_hand(name, start_ms, end_ms, expected):
    """From 30 s, two stations with no line are crowded, so the game is lost at 75 s."""
    scene = Scene(row(CIRCLE, CIRCLE, TRIANGLE)).until(30_000)
    for s in (0, 1):
        scene.arrive(s, *[TRIANGLE] * 7)
    before = scene.until(start_ms).games.snapshot()
    scene.until(end_ms).g["delivered"] += 3
    config = RewardConfig(**{"delivery": 0, name: 2})
    assert shaped(config, before, scene.states).tolist() == pytest.approx([2 * expected])


def test_training_earns_the_shaped_reward_and_still_scores_deliveries(clone):
    plain, doubled = (
        learner_from(clone, steps=150, reward={"delivery": weight}).rollout for weight in (1, 2)
    )
    for rollout in (plain, doubled):
        rollout.collect(np.random.default_rng(0))
    np.testing.assert_array_equal(doubled.rewards, 2 * plain.rewards)
    assert doubled.scores == plain.scores != []
