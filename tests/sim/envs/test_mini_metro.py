"""`MiniMetroEnv`."""

import copy
from fractions import Fraction

import numpy as np
import pytest
from classic_scenes import create
from hypothesis import given, settings
from hypothesis import strategies as st

from headway.sim import MiniMetroEnv
from headway.sim.envs.mini_metro_view import View
from headway.sim.metro.invariants import broken
from headway.sim.metro.snapshots import state_sha256

KINDS = ["noop", "pause", "resume", "create_path", "remove_path", "buy_line"]


class Touchy:
    def _refuse(self, *_):
        raise RuntimeError("no")

    __eq__ = __bool__ = __int__ = __index__ = __iter__ = __len__ = __getitem__ = _refuse
    __hash__ = object.__hash__


class TouchyDict(dict):
    get = __getitem__ = Touchy._refuse


ODD = [Touchy(), TouchyDict(), object, np.array(1), np.zeros((2, 2), int), np.array([0, 1]), np.float64(1)]
SMALL = st.integers(-1, 4)
ATOMS = st.sampled_from([None, *KINDS, "Path-0", *ODD]) | SMALL | st.integers() | st.floats()
ANYTHING = st.recursive(
    ATOMS | st.booleans() | st.text(max_size=3) | st.binary(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)
NEARLY_RIGHT = st.fixed_dictionaries(
    {"type": st.sampled_from(KINDS) | ANYTHING},
    optional={
        "stations": st.lists(SMALL, max_size=5) | ANYTHING,
        "loop": st.booleans() | ANYTHING,
        "path_index": SMALL | ANYTHING,
        "path_id": ATOMS,
    },
)


def started(seed=0, **arguments):
    env = MiniMetroEnv(**arguments)
    env.reset(seed)
    return env


def running(credits=0, **arguments):
    """Five seconds into a game with one line."""
    env = started(**arguments)
    env.mediator.line_credits = credits
    env.step(create(0, 1, 2), 5000)
    return env


def accepts(env, action):
    return env.step(action)[3] == {"action_ok": True}


def seen(env):
    return env.observe()["structured"]


@pytest.mark.filterwarnings("ignore:create_path was rejected")
@settings(max_examples=250, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(NEARLY_RIGHT | ANYTHING, st.none() | ATOMS), max_size=4))
def test_step_never_raises_and_a_rejection_changes_nothing(steps):
    env = running(credits=90, dt_ms=700)
    for action, dt_ms in steps:
        state, before = env._states.tobytes(), env.observe()
        observation, reward, done, info = env.step(action, dt_ms)
        assert (type(reward), type(done), type(info["action_ok"])) == (int, bool, bool)
        if not info["action_ok"]:
            assert (env._states.tobytes(), reward) == (state, 0)
            np.testing.assert_equal(observation, before)


@pytest.mark.parametrize(
    "action",
    [
        *("noop", 0, [], {}, {"type": "fly"}, {"type": None}, {"type": "create_path"}),
        *(
            create(*stops)
            for stops in [(), (0,), (0, 0), (0, 3), (-1, 0), (1, 1, 1), (0, 1, 0, 3), (True, 2)]
        ),
        *(create(0.0, 1), create(0, 1 << 70), create(1, 1, loop=True), create(0, 1, 2, loop="yes")),
        *({"type": "remove_path", "path_index": index} for index in (None, -1, 1, False, "0")),
        {"type": "remove_path", "path_id": "nobody's", "path_index": 0},
        {"type": "remove_path", "path_id": None, "path_index": 0},
        {"type": "buy_line"},
    ],
    ids=str,
)
def test_a_bad_action_is_rejected_and_takes_no_time(action):
    env = running(credits=90, dt_ms=16)
    env.step({"type": "buy_line"}, 0)
    assert (accepts(env, action), seen(env)["time_ms"]) == (False, 5000)


def test_one_line_through_the_first_three_stations_delivers_as_many_as_in_the_original():
    env, scores = MiniMetroEnv(), []
    for seed in range(200):
        env.reset(seed)
        _, reward, done, _ = env.step(create(0, 1, 2), 3_600_000)
        assert done
        scores.append(reward)
    assert 17 <= np.mean(scores) <= 21


def test_time_comes_from_the_call_or_else_the_constructor_and_stands_still_in_a_pause():
    still, env = started(), started(dt_ms=16)
    assert still.step()[0]["structured"]["time_ms"] == 0
    steps = [(None, None), ({"type": "noop"}, 100), ({"type": "pause"}, 50), (create(0, 1), None)]
    clocks = [env.step(*step)[0]["structured"] for step in [*steps, ({"type": "resume"}, None)]]
    assert [(each["time_ms"], each["steps"], each["is_paused"]) for each in clocks] == [
        *((16, 1, False), (116, 2, False), (116, 2, True), (116, 2, True), (132, 3, False))
    ]


def test_after_the_end_every_step_is_rejected_until_a_reset():
    env = started()
    assert env.step(None, 50_000)[1:] == (0, True, {"action_ok": True})
    assert env.step(None, 16)[1:] == env.step(create(0, 1))[1:] == (0, True, {"action_ok": False})
    assert (seen(env)["time_ms"], env.reset()["structured"]["is_game_over"]) == (40_000, False)


def test_a_seed_repeats_its_game_and_no_seed_does_not():
    np.testing.assert_equal(running().observe(), running().observe())
    assert len({MiniMetroEnv().reset()["arrays"]["station_positions"].tobytes() for _ in range(3)}) == 3


@pytest.mark.parametrize("stations", [[0, 1, 2, 0], np.array([0, 1, 2, 0]), (np.int32(0), 1, np.uint8(2), 0)])
def test_a_list_that_returns_to_its_first_station_is_a_loop(stations):
    arrays = started().step({"type": "create_path", "stations": stations})[0]["arrays"]
    assert (arrays["path_is_looped"].tolist(), arrays["path_station_indices"][0].tolist()) == ([1], [0, 1, 2])


def test_lines_are_bought_in_order_listed_oldest_first_and_removed_by_id_before_index():
    env = running(credits=90, reward_mode="line_credits_delta")
    assert not accepts(env, create(0, 1))
    assert not accepts(env, {"type": "buy_line", "path_index": 2})
    assert env.step({"type": "buy_line", "path_index": np.int64(1)})[1] == -90
    for action in (create(0, 1), {"type": "remove_path", "path_index": 0}, create(1, 2)):
        assert accepts(env, action)
    assert [stops.tolist() for stops in env.observe()["arrays"]["path_station_indices"]] == [[0, 1], [1, 2]]
    older, newer = seen(env)["paths"]
    assert accepts(env, {"type": "remove_path", "path_index": 0, "path_id": newer["id"]})
    assert seen(env)["paths"] == [older]


def test_the_mediator_has_both_names_for_each_counter():
    env = running(credits=7)
    env.step(None, 30_000)
    mediator, shown = env.mediator, seen(env)
    assert mediator.deliveries == mediator.total_travels_handled == shown["deliveries"] > 0
    assert mediator.line_credits == mediator.score == shown["score"] == shown["deliveries"] + 7
    env.reset(0)
    env.mediator.max_waiting_passengers = 4
    assert env.mediator.overdue_passenger_threshold == 4
    assert 50_500 <= env.step(None, 99_000)[0]["structured"]["time_ms"] <= 59_500
    with pytest.raises(ValueError, match="1 passenger or more"):
        env.mediator.overdue_passenger_threshold = 0


@pytest.mark.parametrize(
    "arguments", [{"reward_mode": "score"}, {"dt_ms": -1}, {"dt_ms": "16"}, {"dt_ms": np.nan}]
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        MiniMetroEnv(**arguments)


def test_the_arrays_say_what_the_structured_half_says():
    observation = running().observe()
    shown, arrays = observation["structured"], observation["arrays"]
    stations, metros, passengers, index = (
        shown[key] for key in ("stations", "metros", "passengers", "index")
    )
    assert {each["location"][0] for each in passengers} == {"station", "metro"}

    def holders(kind):
        return [index[f"{kind}_id_to_index"].get(each["location"][1], -1) for each in passengers]

    expected = {
        "station_positions": np.float32([each["position"] for each in stations]),
        "metro_positions": np.float32([each["position"] for each in metros]),
        "station_shape_types": [int(each["shape_type"].value) for each in stations],
        "station_passenger_counts": [len(each["passenger_ids"]) for each in stations],
        "path_is_looped": [0],
        "metro_path_indices": [index["path_id_to_index"][each["path_id"]] for each in metros],
        "passenger_destination_types": [int(each["destination_shape_type"].value) for each in passengers],
        "passenger_station_indices": holders("station"),
        "passenger_metro_indices": holders("metro"),
    }
    assert set(arrays) == {*expected, "path_station_indices"}
    for name, values in expected.items():
        np.testing.assert_array_equal(arrays[name], np.asarray(values), strict=True)
    assert started().observe()["arrays"]["metro_positions"].shape == (0, 2)


def test_the_kept_observation_equals_one_made_afresh_whatever_the_caller_did_to_the_last():
    env = running(dt_ms=160)
    for step in range(300):
        action = {100: {"type": "remove_path", "path_index": 0}, 101: create(2, 0, 1)}.get(step)
        observation = env.step(action)[0]
        shown = observation["structured"]
        assert shown == View().observation(env._states[0], shown["steps"], False)["structured"]
        kept = copy.deepcopy(observation["arrays"])
        shown["stations"][0]["passenger_ids"].append("stowaway")
        shown["index"]["station_id_to_index"].clear()
        observation["arrays"]["station_positions"][:] = 0
    np.testing.assert_equal(env.observe()["arrays"], kept)


@pytest.mark.parametrize(
    ("listed", "loop", "stops", "looped"),
    [
        ([2, 1], True, [2, 1], True),
        ([0, 1, 0], False, [0, 1], True),
        ([0, 0, 2], False, [0, 2], False),
        ([0, 1, 1, 2, 2], False, [0, 1, 2], False),
        ([0, 1, 2, 0, 0], True, [0, 1, 2], True),
        ([0, 1, 0, 1], False, [0, 1], True),
        ([0, 1, 0, 2], False, [0, 1, 2], True),
        ([0, 1, 0, 2, 2], False, [0, 1, 2], False),
        ([0] * 30 + [1] * 30 + [2], False, [0, 1, 2], False),
    ],
)
def test_a_list_of_stations_draws_the_route_that_it_does_in_the_original(listed, loop, stops, looped):
    observation, _, _, info = started(dt_ms=16).step(create(*listed, loop=loop))
    arrays = observation["arrays"]
    assert (info["action_ok"], observation["structured"]["time_ms"]) == (True, 16)
    assert (arrays["path_station_indices"][0].tolist(), arrays["path_is_looped"][0]) == (stops, looped)


def test_a_two_stop_loop_carries_passengers_both_ways():
    env = started()
    shapes = env.observe()["arrays"]["station_shape_types"]
    other = int(np.flatnonzero(shapes != shapes[0])[0])
    env.mediator.overdue_passenger_threshold = 99
    env.step(create(0, other, loop=True))
    carried = set()
    for _ in range(400):
        riders = env.step(None, 500)[0]["arrays"]
        carried.update(riders["passenger_destination_types"][riders["passenger_metro_indices"] == 0])
        assert broken(env._states) == []
    assert carried == {shapes[0], shapes[other]}
    assert env.mediator.deliveries > 0


def test_a_line_that_revisits_a_station_is_rejected_with_one_warning():
    env = started(dt_ms=16)
    with pytest.warns(UserWarning, match="revisits a station") as caught:
        verdicts = [accepts(env, create(0, 1, 2, 1)) for _ in range(3)]
    assert (verdicts, len(caught), caught[0].filename) == ([False] * 3, 1, __file__)


@pytest.mark.parametrize("dt_ms", [1000 / 60, 0.25, np.float32(12.5), Fraction(25, 2)], ids=str)
def test_fractions_of_a_millisecond_add_up(dt_ms):
    env, whole = started(dt_ms=dt_ms), started()
    env.step(create(0, 1, 2))
    for _ in range(600):
        env.step()
    assert seen(env)["time_ms"] == pytest.approx(601 * float(dt_ms))
    whole.step(create(0, 1, 2), int(601 * dt_ms))
    assert state_sha256(env._states) == state_sha256(whole._states)


def test_a_step_of_no_time_is_counted():
    assert started().step(None, 0)[0]["structured"]["steps"] == 1


def test_the_reward_mode_may_change_in_a_game_but_only_to_a_known_one():
    env = running(credits=90)
    with pytest.raises(ValueError, match="reward_mode of deliveries or line_credits_delta, got 'delivery'"):
        env.reward_mode = "delivery"
    env.reward_mode = "line_credits_delta"
    assert env.step({"type": "buy_line"})[1] == -90


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("deliveries", "deliveries"),
        ("total_travels_handled", "deliveries"),
        ("line_credits", "line_credits"),
        ("score", "line_credits"),
    ],
)
def test_a_counter_can_be_set_to_a_whole_number(name, key):
    env = started()
    setattr(env.mediator, name, np.int64(5))
    for bad in (2.5, "5", None, 1 << 40):
        with pytest.raises(ValueError, match=key):
            setattr(env.mediator, name, bad)
    assert seen(env)[key] == 5


def test_the_stations_that_a_raised_count_has_earned_open_at_the_next_delivery():
    env = running()
    env.mediator.deliveries = 90
    while env.mediator.deliveries == 90:
        assert len(seen(env)["stations"]) == 3
        assert not env.step(None, 100)[2]
    assert len(seen(env)["stations"]) == 6
