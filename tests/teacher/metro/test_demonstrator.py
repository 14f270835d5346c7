import gymnasium
import numpy as np
import pytest

from headway.eval import EvalConfig, evaluate
from headway.sim import GameSettings, PlayerPixelEnv
from headway.teacher import Demonstrator, load_teacher

pytestmark = pytest.mark.slow
SECONDS, GAMES = 240, 6


def scores(name, controls, slips=0.0):
    env, stream, found = PlayerPixelEnv(fixed_ticks=12, controls=controls), np.random.default_rng(0), []
    demonstrator = Demonstrator(load_teacher(name), env)
    for seed in range(GAMES):
        env.reset(seed=seed)
        while not env.desk.match.finished and env.desk.match.time_ms < 1000 * SECONDS:
            action = demonstrator.act()
            if action[0] and stream.random() < slips:
                action[1:] = stream.integers(60, 100, 2)
            env.step(action)
        found.append(env.desk.match.score)
    return sum(found)


def direct(name):
    config = EvalConfig(game=GameSettings(rules="classic", max_seconds=SECONDS), games=GAMES, threads=1)
    return sum(evaluate({name: load_teacher(name)}, config).players[0].scores)


@pytest.mark.parametrize("name", ["greedy", "planner"])
def test_gestures_score_nearly_what_the_player_does_and_the_same_with_either_controls(name):
    assert scores(name, 2) == scores(name, 1) >= 0.9 * direct(name) > 0


@pytest.mark.parametrize("controls", [1, 2])
def test_it_puts_slips_of_the_hand_right(controls):
    assert scores("planner", controls, slips=0.2) >= 0.9 * direct("planner")


def test_it_reaches_the_env_through_gymnasiums_wrappers_and_refuses_another_env():
    env = gymnasium.make("Headway/Pixels-v1")
    demonstrator = Demonstrator(load_teacher("greedy"), env)
    env.reset(seed=0)
    assert sum(env.step(demonstrator.act())[1] for _ in range(400)) > 0
    with pytest.raises(ValueError, match="give a PlayerPixelEnv"):
        Demonstrator(load_teacher("greedy"), gymnasium.make("Headway/City-v1"))
