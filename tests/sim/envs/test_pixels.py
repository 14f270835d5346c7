import hashlib
import itertools
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from headway.sim import ActionKind, PlayerPixelEnv
from headway.sim.metro.draw.network import routes_of
from headway.sim.metro.engine.clock import run_until
from headway.sim.metro.pixels.paint import ALARM, CURSOR, PALETTE, PRESSED, glyphs
from headway.teacher import Demonstrator, load_teacher

pytestmark = pytest.mark.slow
NOOP, MOTION, DOWN, UP, SPACE, KEY_1, KEY_2, KEY_3 = ActionKind
BUTTONS = [(84, 102), (92, 102)]


@pytest.fixture
def env():
    env = PlayerPixelEnv()
    env.reset(seed=0)
    return env


def at(env, station):
    place = env.desk.match.state["stations"][station]
    return round(int(place["x"]) * 191 / 1919), round(int(place["y"]) * 107 / 1079)


def do(env, kind, place=(0, 0)):
    return env.step(np.array([kind, *place]))


def drag(env, *places):
    for kind, place in zip([DOWN, *[MOTION] * (len(places) - 2), UP], places, strict=True):
        do(env, kind, at(env, place) if isinstance(place, int) else place)
    return routes_of(env.desk.match.state)[0]


def shown(frame, colour):
    return (frame == PALETTE[colour][:, None, None]).all(0)


def digest():
    env, sha = PlayerPixelEnv(), hashlib.sha256()
    sha.update(env.reset(seed=3)[0])
    demonstrator = Demonstrator(load_teacher("greedy"), env)
    for _ in range(400):
        sha.update(env.step(demonstrator.act())[0])
    return sha.hexdigest()


@pytest.mark.parametrize(("profile", "shape"), [("fast", (3, 108, 192)), ("fidelity", (3, 180, 320))])
def test_it_is_a_gymnasium_env(profile, shape):
    env = gymnasium.make("Headway/Pixels-v1", render_profile=profile, render_mode="rgb_array").unwrapped
    check_env(env)
    assert (env.reset()[0].shape, env.render().shape) == (shape, (1080, 1920, 3))
    assert env.action_space.nvec.tolist() == [8, shape[2], shape[1]]


def test_recurrent_ppo_trains_on_it():
    from sb3_contrib import RecurrentPPO

    sizes = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "policy_kwargs": {"lstm_hidden_size": 8}}
    model = RecurrentPPO("CnnLstmPolicy", PlayerPixelEnv(max_episode_steps=10), device="cpu", seed=0, **sizes)
    before = model.policy.parameters_to_vector()
    assert (model.learn(24).policy.parameters_to_vector() != before).any()


@pytest.mark.parametrize(
    ("places", "route"),
    [((0, 2, 1), ((0, 2, 1), False)), ((1, 0, 2, 1), ((1, 0, 2), True)), ((0, 1, (2, 2)), ((), False))],
    ids=["line", "loop", "cancelled"],
)
def test_a_drag_draws_a_line(env, places, route):
    assert drag(env, *places) == route


def test_a_button_removes_its_line_and_the_next_one_costs_credits():
    env = PlayerPixelEnv(reward_mode="display_score_delta")
    env.reset(seed=0)
    drag(env, 0, 1)
    assert not drag(env, BUTTONS[0], BUTTONS[0]).stops
    state = env.desk.match.state
    state["classic"]["credits"] = 100
    do(env, DOWN, BUTTONS[1])
    assert (do(env, UP, BUTTONS[1])[1], state["line_count"]) == (-90, 2)


def test_keys_pause_and_set_the_speed(env):
    times = [
        do(env, kind) and env.desk.match.time_ms for kind in (NOOP, SPACE, NOOP, SPACE, KEY_2, KEY_3, KEY_1)
    ]
    assert times == [100, 100, 100, 200, 400, 800, 900]


def test_info_holds_nothing_of_the_game_until_its_end(env):
    _, first = env.reset(seed=5)
    assert first == PlayerPixelEnv().reset(seed=6)[1]
    assert (first["cursor"], first["decision"], first["termination_reason"]) == ((960, 540), 0, None)
    info = do(env, DOWN, (191, 107))[4]
    assert info == first | {"cursor": (1919, 1079), "pointer_down": True, "decision": 1}
    while not (last := do(env, NOOP))[2]:
        assert set(last[4]) == set(first)
    assert (last[3], last[4]["termination_reason"]) == (False, "game_over")
    assert last[4]["game_episode"] == {
        "deliveries": 0,
        "display_score": 0,
        "seed": 5,
        "simulation_time_ms": 40_000,
    }
    for kind in (gymnasium.error.ResetNeeded, RuntimeError):
        with pytest.raises(kind, match="has ended"):
            do(env, NOOP)


def test_the_horizon_truncates_and_is_part_of_the_task(env):
    short = PlayerPixelEnv(max_episode_steps=1)
    short.reset()
    *_, lost, truncated, info = do(short, NOOP)
    assert (lost, truncated, info["termination_reason"]) == (False, True, "horizon")
    assert {key for key, value in env.reset()[1].items() if "fingerprint" in key and value != info[key]} == {
        "task_fingerprint"
    }


@pytest.mark.parametrize(
    "action",
    [
        [8, 0, 0],
        [1, 192, 0],
        [1, 0, -1],
        [1, 0],
        [1.5, 0, 0],
        None,
        [1, 9, False],
        [np.True_, 0, 0],
        [1, [0], 0],
        [1 << 70, 0, 0],
        "abc",
    ],
)
def test_an_action_outside_the_space_is_refused(env, action):
    with pytest.raises(ValueError, match="expected an action in"):
        env.step(action)


@pytest.mark.parametrize(
    ("name", "unknown", "mistyped"),
    [
        ("render_profile", "huge", 3),
        ("reward_mode", "x", None),
        ("fixed_ticks", 0, True),
        ("max_episode_steps", -1, 2.0),
        ("controls", 3, "2"),
    ],
)
def test_a_bad_argument_is_refused_by_name(name, unknown, mistyped):
    for value, kind in ((unknown, ValueError), (mistyped, TypeError)):
        with pytest.raises(kind, match=name):
            PlayerPixelEnv(**{name: value})


def test_it_plays_only_between_reset_and_close():
    env = PlayerPixelEnv(render_mode="rgb_array")
    for _ in range(2):
        for call in (lambda: do(env, NOOP), env.render):
            with pytest.raises(RuntimeError, match="call reset"):
                call()
        env.reset()
        assert do(env, NOOP)[4]["decision"] == 1
        env.close()


def test_it_renders_nothing_without_a_mode(env):
    assert env.render() is None


def test_the_fingerprints_are_attributes_too_and_follow_the_controls(env):
    first = PlayerPixelEnv(controls=1)
    for name in ("protocol_fingerprint", "task_fingerprint"):
        assert env.reset()[1][name] == getattr(env, name) != getattr(first, name)
    assert (first.protocol_fingerprint[:16], first.task_fingerprint[:16]) == (
        "f6de3ce44be3111b",
        "1054ec4be24d44a7",
    )


@pytest.mark.parametrize("width", [192, 320])
def test_any_two_shapes_differ_by_four_pixels(width):
    assert min((a != b).sum() for a, b in itertools.combinations(glyphs(width), 2)) >= 4


def test_stations_queues_lateness_and_the_cursor_can_be_read_from_a_frame(env):
    frame, state = do(env, MOTION, (20, 30))[0], env.desk.match.state
    assert np.argwhere(shown(frame, CURSOR))[0].tolist() == [30, 20]
    for s, station in enumerate(state["stations"][:3]):
        x, y = at(env, s)
        assert (
            shown(frame, station["shape"])[y - 3 : y + 4, x - 3 : x + 4] == glyphs(192)[station["shape"]]
        ).all()
        assert shown(frame, station["queue"][0])[y - 4, x + 5]
    assert not shown(frame, ALARM).any()
    run_until(state, 31_000, 0)
    frame = do(env, DOWN, (20, 30))[0]
    assert shown(frame, ALARM).any()
    assert shown(frame, PRESSED)[30, 20]


def test_a_fresh_process_with_no_display_gives_the_same_bytes():
    plain = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and "SDL" not in key}
    command = [
        sys.executable,
        "-c",
        f"import runpy; print(runpy.run_path({str(Path(__file__))!r})['digest']())",
    ]
    assert subprocess.run(command, env=plain, capture_output=True, text=True).stdout.split()[-1] == digest()
