"""Moving between difficulties."""

from types import SimpleNamespace

import numpy as np
from stage_scenes import small_network, train_config

from headway.ppo.extras.curriculum import Curriculum
from headway.ppo.learner import Learner
from headway.teacher import load_teacher

GAME = {"difficulty": 1}


def test_the_level_follows_the_share_of_the_planners_score_and_stays_within_its_ends(monkeypatch):
    shares, splits = iter([0.1, 0.8, 0.9, 0.6, 0.4, 1, 1, 1, 1, 1]), set()

    def play(name, player, config):
        splits.add(config.split)
        share = 1 if player is load_teacher("planner") else next(shares)
        return SimpleNamespace(scores=[round(1000 * config.game.difficulty * share)])

    monkeypatch.setattr("headway.eval.play.play", play)
    course, network = Curriculum(train_config(game=GAME, curriculum={"every": 2})), small_network()
    logged = [course.review(network, updates).get("curriculum/difficulty") for updates in range(1, 21)]
    assert logged[1::2] == [4, 3, 2, 2, 3, 2, 1.5, 1.25, 1, 1]
    assert (set(logged[::2]), splits) == ({None}, {"validation"})


def test_new_games_are_at_the_present_level():
    learner = Learner(train_config(game=GAME, curriculum={"every": 1}), small_network())
    lanes = learner.lanes
    lanes.restart(np.arange(3), np.random.default_rng(0))
    learner.options.curriculum.level += 2
    lanes.restart(np.arange(3, 6), np.random.default_rng(0))
    assert lanes.envs.states["rules"]["difficulty"].tolist() == [4, 4, 4, 2, 2, 2]


def test_a_sweep_scores_every_level_and_moves_none():
    course = Curriculum(train_config(game=GAME, curriculum={"sweep_every": 5, "games": 1}))
    assert course.review(small_network(), 4) == {}
    names = [name.removeprefix("sweep/difficulty_") for name in course.review(small_network(), 5)]
    assert (names, course.difficulty) == (["4", "3", "2", "1.5", "1.25", "1"], 1)
