"""`ClassicAgent` sees only observations, so it is also shown them as another engine would give them."""

import enum
import hashlib

import numpy as np
import pytest

from headway.policy.shipped import checkpoint_path
from headway.sim import Games, GameSettings, MiniMetroEnv
from headway.sim.seeds import game_seeds
from headway.store.errors import HeadwayError
from headway.teacher import load_teacher
from headway.tools import ClassicAgent

TheirShape = enum.Enum("TheirShape", {f"SHAPE_{code}": code for code in "1234567"})
SEEDS = game_seeds("validation", 0, 3)


def opaque(name):
    return hashlib.md5(name.encode()).hexdigest()


def foreign(value, key=""):
    """With other ids, another enum class, and lists for positions."""
    if isinstance(value, dict):
        return {name: foreign(item, name) for name, item in value.items() if name != "index"}
    if isinstance(value, list | tuple):
        return [foreign(item, key) for item in value]
    if isinstance(value, enum.Enum):
        return TheirShape(value.value)
    return opaque(value) if isinstance(value, str) and key.endswith(("id", "ids")) else value


def play(agent, seed, until_ms, dt_ms=16, disguise=False):
    """The last observation, and every action that was not `noop`."""
    env, actions = MiniMetroEnv(dt_ms), []
    seen = env.reset(seed)["structured"]
    while not seen["is_game_over"] and seen["time_ms"] < until_ms:
        action = agent.act({"structured": foreign(seen) if disguise else seen})
        if disguise and "path_id" in action:
            action["path_id"] = {opaque(path["id"]): path["id"] for path in seen["paths"]}[action["path_id"]]
        actions += [action] * (action["type"] != "noop")
        observation, _, _, info = env.step(action)
        assert info["action_ok"]
        seen = observation["structured"]
    return seen, actions


def test_it_scores_what_its_player_does_on_the_state_itself():
    planner, games = load_teacher("planner"), Games(GameSettings(rules="classic", max_seconds=360), SEEDS)
    while len(rows := np.flatnonzero(~games.finished)):
        games.step(planner.act(games, rows), rows)
    agent = ClassicAgent("planner")
    played = [play(agent, seed, 360_000) for seed in SEEDS]
    assert [seen["deliveries"] for seen, _ in played] == pytest.approx(games.scores, rel=0.05)
    assert {"type": "buy_line"} in played[0][1]


def test_a_redraw_is_a_removal_and_then_a_drawing():
    _, actions = play(ClassicAgent("planner"), SEEDS[0], 100_000, dt_ms=100)
    assert [action["type"] for action in actions[:3]] == ["create_path", "remove_path", "create_path"]


def test_ids_enums_and_earlier_games_make_no_difference():
    fresh, used = ClassicAgent("planner"), ClassicAgent("planner")
    play(used, SEEDS[1], 100_000, dt_ms=100, disguise=True)
    assert play(used, SEEDS[0], 200_000, 100, disguise=True) == play(fresh, SEEDS[0], 200_000, 100)


def test_a_game_beyond_the_classic_rules_is_refused():
    observation = MiniMetroEnv().reset(0)
    [station, *_] = stations = observation["structured"]["stations"]
    stations += [station | {"id": n} for n in range(20)]
    with pytest.raises(HeadwayError, match="up to 20 stations"):
        ClassicAgent("planner").act(observation)


def test_reset_forgets_the_actions_that_were_still_to_come():
    env, agent = MiniMetroEnv(100), ClassicAgent("planner")
    observation = env.reset(SEEDS[0])
    while (action := agent.act(observation))["type"] != "remove_path":
        observation = env.step(action)[0]
    agent.reset(observation)
    assert agent.act(observation) == ClassicAgent("planner").act(observation)


@pytest.mark.parametrize("dt_ms", [None, 1000 / 60])
@pytest.mark.parametrize(("counter", "value"), [("line_credits", 1000), ("deliveries", 500)])
def test_its_actions_are_accepted_after_a_program_sets_a_counter(dt_ms, counter, value):
    env, agent = MiniMetroEnv(dt_ms), ClassicAgent("planner")
    env.reset(SEEDS[0])
    setattr(env.mediator, counter, value)
    observation = env.observe()
    for _ in range(1500):
        observation, _, _, info = env.step(agent.act(observation))
        assert info["action_ok"]
    assert observation["structured"]["paths"]


def test_a_checkpoint_may_be_given_as_a_path():
    observation = MiniMetroEnv().reset(0)
    assert ClassicAgent(checkpoint_path("best", "classic")).act(observation)["type"] == "create_path"
