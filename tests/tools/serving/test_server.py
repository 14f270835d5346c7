"""The env and the policy of real servers on loopback."""

import queue
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_scenes import FIRST_LEGAL, refused

from headway.sim import FEATURES, Action, Games, GameSettings, Verb
from headway.sim.metro.contract import contract, fingerprint
from headway.store import HeadwayError
from headway.tools import load_player
from headway.tools.serving import calls, client
from headway.tools.serving.config import ServeConfig
from headway.tools.serving.server import serving

pytestmark = pytest.mark.usefixtures("workplace")


def arrays_of(step):
    return {name: np.frombuffer(t.data, t.dtype).reshape(t.shape) for name, t in step.observation.items()}


@pytest.mark.parametrize("max_seconds", [None, 20])
def test_clients_at_once_each_play_the_local_envs_game(start, max_seconds):
    game = {"city": "paris", "max_seconds": max_seconds}
    me = start(game=game)

    def play(seed):
        env, stream = gymnasium.make("Headway/City-v1", **game), np.random.default_rng(seed)
        (observation, _), step = env.reset(seed=seed), me.reset(seeds=[seed])
        while not (step.terminated[0] or step.truncated[0]):
            action = stream.choice([0, 1, stream.choice(np.flatnonzero(observation["action_mask"]))])
            observation, *outcome, info = env.step(action)
            step = me.step(batch=step.batch, actions=[action])
            np.testing.assert_equal({name: array[0] for name, array in arrays_of(step).items()}, observation)
            assert [*step.rewards, *step.terminated, *step.truncated] == outcome
            assert [*step.deliveries, *step.illegal_actions] == [info["deliveries"], info["illegal_actions"]]
        return step.truncated[0]

    assert list(ThreadPoolExecutor(2).map(play, [0, 1])) == [bool(max_seconds)] * 2


def test_a_stream_gives_what_the_same_steps_give_one_by_one(start):
    me, script = start(), [[0, step] for step in range(12)]
    streamed, called = (me.reset(seeds=[0, 1]).batch for _ in range(2))
    for reply, actions in zip(me.stream(streamed, script), script, strict=True):
        reply.batch = called
        assert reply == me.step(batch=called, actions=actions)
    assert list(me.stream(streamed, [])) == []


def test_a_refusal_ends_a_stream_and_the_batch_carries_on_from_its_last_good_step(start):
    me = start()
    streamed, called = (me.reset(seeds=[0]).batch for _ in range(2))
    replies = me.stream(streamed, [[0], [100_000], [0]])
    next(replies)
    with refused("no action 100000"):
        next(replies)
    with refused("is not a StepRequest"):
        next(me.channel.stream_stream("/headway.v1.Env/StepStream")(iter([b"\xff\xff"])))
    me.step(batch=called, actions=[0])
    np.testing.assert_equal(*(arrays_of(me.step(batch=name, actions=[0])) for name in (streamed, called)))


def test_an_open_stream_takes_no_thread_and_is_ended_when_it_stays_silent(start, monkeypatch):
    me = start(threads=1)
    batch = me.reset(seeds=[0]).batch
    script = queue.SimpleQueue()
    replies = me.stream(batch, iter(script.get, None))
    script.put([0])
    next(replies)
    assert me.reset(batch=batch, seeds=[1]).batch == batch
    monkeypatch.setattr(calls, "_SECONDS_TO_SEND", 0)
    script.put([0])
    with refused("no request came", StatusCode.DEADLINE_EXCEEDED):
        list(replies)
    script.put(None)


def test_a_reset_restarts_only_the_games_that_it_names(start):
    me = start()
    batch = me.reset(seeds=[0, 1]).batch
    moved = arrays_of(me.step(batch=batch, actions=[0, 0]))["stations"]
    after = arrays_of(me.reset(batch=batch, seeds=[5], games=[1]))["stations"]
    np.testing.assert_array_equal(after, [moved[0], Games(GameSettings(), [5]).observe()["stations"][0]])


def test_info_describes_the_arrays_and_actions_and_health_names_the_services(start):
    me = start()
    terms = me.info.contract
    assert tuple(terms.arrays["stations"].features) == FEATURES["stations"]
    sent = me.reset(seeds=[0]).observation
    assert {name: [1, *spec.shape] for name, spec in terms.arrays.items()} == {
        n: t.shape for n, t in sent.items()
    }
    listed = terms.actions[Action(Verb.DROP_STOP, 2, 9).to_index()]
    assert (listed.verb, listed.line, listed.station, listed.option) == ("drop_stop", 2, 9, -1)
    for name in ("", "headway.v1.Env", "headway.v1.Policy"):
        reply = health_pb2_grpc.HealthStub(me.channel).Check(health_pb2.HealthCheckRequest(service=name))
        assert reply.status == reply.SERVING


def test_the_fingerprint_follows_the_features(monkeypatch):
    before = fingerprint()
    monkeypatch.setitem(contract()["arrays"]["links"], "features", FEATURES["links"][::-1])
    assert fingerprint.__wrapped__() != before


def test_another_contract_is_refused_with_the_reason(start, monkeypatch):
    me = start()
    for call in (me.reset, me.step, me.act):
        with refused(f"is abc and the server's is {fingerprint()}", StatusCode.FAILED_PRECONDITION):
            call(fingerprint="abc")
    monkeypatch.setattr(client, "fingerprint", lambda: "older")
    with pytest.raises(HeadwayError, match="contract is older and the server's is"):
        load_player(f"grpc://{me.address}")


def test_bad_env_requests_are_invalid_and_leave_other_games_alone(start):
    me = start(max_envs=4)
    first = me.reset(seeds=[0, 1])
    batch = first.batch
    for call, fields, words in [
        (me.reset, {"seeds": [0], "fingerprint": ""}, "no fingerprint"),
        (me.reset, {}, "0 seeds"),
        (me.reset, {"seeds": range(5)}, "from 1 to 4"),
        (me.reset, {"seeds": [-1]}, "negative"),
        (me.reset, {"seeds": [0], "games": [0]}, "leave games empty"),
        (me.reset, {"batch": batch, "seeds": [7]}, "do not match"),
        (me.reset, {"batch": batch, "seeds": [7], "games": [2]}, "do not match"),
        (me.reset, {"batch": batch, "seeds": [7, 8], "games": [1, 1]}, "do not match"),
        (me.step, {"batch": "nobody's", "actions": [0]}, "no open batch"),
        (me.step, {"batch": batch, "actions": [0]}, "send 2"),
        (me.step, {"batch": batch, "actions": [0, 100_000]}, "no action 100000"),
    ]:
        with refused(words):
            call(**fields)
    with refused("is not a StepRequest"):
        me.channel.unary_unary("/headway.v1.Env/Step")(b"\xff\xff")
    twin = me.reset(seeds=[0, 1]).batch
    np.testing.assert_equal(*(arrays_of(me.step(batch=name, actions=[0, 0])) for name in (batch, twin)))


def test_bad_observations_are_invalid_and_the_policy_keeps_serving(start):
    me = start()
    step = me.reset(seeds=[0])
    good = arrays_of(step)

    def act(**changes):
        arrays = {name: array for name, array in (good | changes).items() if array is not None}
        tensors = {
            name: me.pb.Tensor(**array)
            if isinstance(array, dict)
            else me.pb.Tensor(dtype=array.dtype.name, shape=array.shape, data=array.tobytes())
            for name, array in arrays.items()
        }
        return me.act(observation=tensors)

    for changes, words in [
        ({"links": None}, "other arrays"),
        ({"game": good["game"].astype(np.float64)}, "send float32"),
        ({"stations": good["stations"][:, :3]}, "stations is float32 (1, 3,"),
        ({"game": {"dtype": "float32", "shape": good["game"].shape, "data": b"1"}}, "has 1 bytes"),
        ({"game": good["game"] * np.nan}, "not a number"),
        ({"link_ends": good["link_ends"] + 100}, "link_ends is out of range"),
        ({"action_mask": good["action_mask"][:0]}, "of 0 games"),
        ({"action_mask": good["action_mask"] & False}, "allows nothing"),
    ]:
        with refused(words):
            act(**changes)
    assert act().actions == [0]


def test_a_full_server_has_room_again_after_a_close(start):
    me = start(max_envs=3)
    batch = me.reset(seeds=[0, 1]).batch
    with refused("room for 1 more", StatusCode.RESOURCE_EXHAUSTED):
        me.reset(seeds=[0, 1])
    me.env.Close(me.pb.CloseRequest(batch=batch))
    assert len(me.reset(seeds=[0, 1, 2]).rewards) == 3


def test_only_as_many_idle_batches_are_closed_as_make_room(start):
    me = start(max_envs=2, idle_seconds=0)
    older, newer, _ = (me.reset(seeds=[0]).batch for _ in range(3))
    me.step(batch=newer, actions=[0])
    with refused("no open batch"):
        me.step(batch=older, actions=[0])


def test_the_largest_batch_fits_the_message_limit_and_a_larger_message_is_refused(start):
    me = start(max_message_mb=1)
    step = me.reset(seeds=range(me.info.max_batch))
    assert 0.9 * me.info.max_message_bytes < step.ByteSize() <= me.info.max_message_bytes == 1 << 20
    with refused("larger than max", StatusCode.RESOURCE_EXHAUSTED):
        me.act(observation={"game": me.pb.Tensor(data=bytes(1 << 20))})
    assert len(me.act(observation=step.observation).actions) == me.info.max_batch


def test_copied_settings_are_checked_before_the_server_starts():
    with (
        pytest.raises(ValueError, match="max_envs"),
        serving(ServeConfig(port=0).model_copy(update={"max_envs": 0}), FIRST_LEGAL),
    ):
        pass
