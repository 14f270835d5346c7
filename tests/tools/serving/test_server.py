"""Real servers on loopback, called through modules that protoc generates from the shipped file."""

import contextlib
import itertools
import queue
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import gymnasium
import numpy as np
import pytest
from cli_scenes import refusal_of, result_of
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

from headway.sim import FEATURES, Action, Games, GameSettings, Verb
from headway.sim.metro.contract import contract, fingerprint
from headway.store import HeadwayError
from headway.tools import ScriptPlayer, load_player
from headway.tools.cli import main
from headway.tools.commands import deploy
from headway.tools.lineup import line_up
from headway.tools.players import load_decider
from headway.tools.serving import calls, client
from headway.tools.serving.config import ServeConfig
from headway.tools.serving.server import serving
from headway.tools.serving.wire import PROTO

pytestmark = pytest.mark.usefixtures("workplace")
FIRST_LEGAL = ScriptPlayer(lambda observation: observation["action_mask"].argmax())
PATIENCE = 60
"""A call that hangs fails its test after this many seconds."""


class Client:
    def __init__(self, address, channel):
        sys.path.append(str(PROTO.parent))
        self.pb, services = grpc.protos_and_services(PROTO.name)
        self.address, self.channel = address, channel
        self.env, self.policy = services.EnvStub(channel), services.PolicyStub(channel)
        self.info = self.env.Info(self.pb.InfoRequest())
        self.key = {"fingerprint": self.info.contract.fingerprint}

    def reset(self, **fields):
        return self.env.Reset(self.pb.ResetRequest(**self.key | fields))

    def step(self, **fields):
        return self.env.Step(self.pb.StepRequest(**self.key | fields))

    def stream(self, batch, script):
        requests = (self.pb.StepRequest(batch=batch, actions=actions, **self.key) for actions in script)
        return self.env.StepStream(requests, timeout=PATIENCE)

    def act(self, **fields):
        return self.policy.Act(self.pb.ActRequest(**self.key | fields))


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:

        def client_of(decider=FIRST_LEGAL, threads=2, **settings):
            address = stack.enter_context(serving(ServeConfig(port=0, threads=threads, **settings), decider))
            channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
            return Client(address, stack.enter_context(channel))

        yield client_of


@contextlib.contextmanager
def refused(words, status=StatusCode.INVALID_ARGUMENT):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code(), words in caught.value.details()) == (status, True), caught.value.details()


@contextlib.contextmanager
def silent_calls(channel, methods):
    """Calls that are opened, and send nothing until the block ends."""
    over = threading.Event()

    def nothing():
        over.wait()
        yield from ()

    try:
        yield [channel.stream_unary(method).future(nothing()) for method in methods]
    finally:
        over.set()


def is_healthy(channel):
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=PATIENCE)
    return reply.status == reply.SERVING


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


def test_a_remote_network_plays_and_explains_as_it_does_locally(start, clone):
    from stage_scenes import some_games

    me = start(load_decider(str(clone.policy), "city"), max_message_mb=1)
    remote, local = load_player(f"grpc://{me.address}"), load_player(str(clone.policy))
    games, rows = some_games(me.info.max_batch + 5), np.arange(me.info.max_batch + 5)
    np.testing.assert_array_equal(remote.act(games, rows), local.act(games, rows))
    for theirs, ours in zip(remote.explain(games, 9), local.explain(games, 9), strict=True):
        np.testing.assert_allclose(theirs, ours, rtol=1e-3, atol=1e-5)
    assert remote.origin == f"checkpoint {clone.weights_sha256}"


@pytest.mark.parametrize(
    ("trained", "flags", "served"),
    [
        ({"rules": "classic"}, "", ("classic-v1", "Classic")),
        ({"city": "tokyo", "difficulty": 0.5}, "", ("city-v1", "Tokyo")),
        ({"city": "tokyo"}, "--city paris", ("city-v1", "Paris")),
    ],
)
def test_a_served_checkpoint_keeps_its_game(monkeypatch, capsys, trained, flags, served):
    from stage_scenes import small_network

    from headway.policy.checkpoint import save_checkpoint

    game, seen = GameSettings(**trained), []
    settings = {"game": game.model_dump(mode="json")}
    save_checkpoint(
        Path("mine"), 1, small_network(), rules=game.rules_version, settings=settings, parents={}, details={}
    )

    def visit(about, as_json):
        with grpc.insecure_channel(about["address"], [("grpc.enable_http_proxy", 0)]) as channel:
            info = Client(about["address"], channel).info
        seen.extend([(info.rules, info.city), line_up({"remote": f"grpc://{about['address']}"}, {}).game])
        raise KeyboardInterrupt

    monkeypatch.setattr(deploy, "show", visit)
    assert main(f"serve mine --port 0 {flags}".split()) == 0
    assert seen == [served, game]


def test_a_served_script_or_best_leaves_the_city_to_the_client(start):
    for decider, rules in [(FIRST_LEGAL, "city"), (load_decider("best", "classic"), "classic")]:
        url = f"grpc://{start(decider).address}"
        assert line_up({"remote": url}, {}).game == GameSettings(rules=rules)


def test_silent_clients_hold_up_no_one_on_a_server_with_one_thread(start, monkeypatch):
    monkeypatch.setattr(calls, "_MOST_REQUESTS_IN_HAND", 2)
    me = start(threads=1)
    methods = ["/headway.v1.Env/Step", "/headway.v1.Policy/Act", "/grpc.health.v1.Health/Check"] * 3
    with silent_calls(me.channel, methods) as silent:
        watcher = health_pb2_grpc.HealthStub(me.channel).Watch(health_pb2.HealthCheckRequest())
        assert is_healthy(me.channel)
        step = me.env.Reset(me.pb.ResetRequest(seeds=[0], **me.key), timeout=PATIENCE)
        assert me.act(observation=step.observation).actions == [0]
        assert not any(call.done() for call in [*silent, watcher])
    with refused("ended with no request; send one StepRequest"):
        silent[0].result(PATIENCE)


def test_a_call_that_stays_silent_is_ended(start, monkeypatch):
    me = start()
    monkeypatch.setattr(calls, "_SECONDS_TO_SEND", 0)
    with (
        silent_calls(me.channel, ["/headway.v1.Env/Step"]) as [call],
        refused("no request came", StatusCode.DEADLINE_EXCEEDED),
    ):
        call.result(PATIENCE)


def test_a_server_stops_while_many_calls_are_silent():
    with contextlib.ExitStack() as clients:
        with serving(ServeConfig(port=0, threads=1), FIRST_LEGAL) as address:
            channel = clients.enter_context(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
            call, *_ = clients.enter_context(silent_calls(channel, ["/headway.v1.Policy/Act"] * 400))
            assert is_healthy(channel)
        assert call.exception(PATIENCE).code() in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED)


def test_a_server_stops_while_a_stream_is_open_and_unread():
    with contextlib.ExitStack() as clients:
        with serving(ServeConfig(port=0, threads=1), FIRST_LEGAL) as address:
            channel = clients.enter_context(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
            me = Client(address, channel)
            replies = me.stream(me.reset(seeds=range(48)).batch, itertools.repeat([0] * 48))
            next(replies)
            assert is_healthy(channel)
        with pytest.raises(grpc.RpcError):
            list(replies)


def test_a_busy_server_is_healthy_and_refuses_what_it_has_no_room_for(start, monkeypatch):
    monkeypatch.setattr(calls, "_MOST_REQUESTS_IN_HAND", 1)
    thinking, done = threading.Event(), threading.Event()

    def slow(observation):
        thinking.set()
        done.wait(PATIENCE)
        return 0

    done.set()  # the server tries its policy once as it starts
    me = start(ScriptPlayer(slow), threads=1)
    request = me.pb.ActRequest(observation=me.reset(seeds=[0]).observation, **me.key)
    thinking.clear()
    done.clear()
    call = me.policy.Act.future(request)
    assert thinking.wait(PATIENCE)
    assert is_healthy(me.channel)
    with refused("requests in hand", StatusCode.RESOURCE_EXHAUSTED):
        me.reset(seeds=[0])
    done.set()
    assert call.result(PATIENCE).actions == [0]


@pytest.mark.parametrize("letter", ["x", "%", "駅", "\udcff"], ids=ascii)
def test_a_long_script_error_arrives_with_its_start_and_its_place(start, letter):
    errors = []

    def script(observation):
        if errors:
            raise errors[0]
        return 0

    me = start(ScriptPlayer(script))
    errors.append(RuntimeError("it begins " + letter * 100_000))
    with pytest.raises(HeadwayError, match=r"RuntimeError: it begins .*test_server\.py, line"):
        load_player(f"grpc://{me.address}").decide(Games(GameSettings(), [0]).observe())


@pytest.mark.parametrize("variable", ["http_proxy", "https_proxy", "grpc_proxy"])
def test_calls_to_this_machine_do_not_go_through_a_proxy(start, monkeypatch, variable):
    port = start().address.split(":")[1]
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        for host in ("127.0.0.1", "localhost", "LOCALHOST"):
            assert load_player(f"grpc://{host}:{port}").origin == FIRST_LEGAL.origin
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_only_this_machines_own_addresses_skip_the_proxy():
    ours = ["127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "[::]", "metro.localhost"]
    assert [host for host in [*ours, "192.0.2.1", "[2001:db8::1]"] if client._is_loopback(host)] == ours


def test_copied_settings_are_checked_before_the_server_starts():
    with (
        pytest.raises(ValueError, match="max_envs"),
        serving(ServeConfig(port=0).model_copy(update={"max_envs": 0}), FIRST_LEGAL),
    ):
        pass


def test_an_address_is_a_player_until_its_server_stops(capsys):
    with serving(ServeConfig(port=0), FIRST_LEGAL) as address:
        [player] = result_of(capsys, f"eval grpc://{address} --games 2")["players"]
    assert player["verbs"]["wait"] > 0 == player["illegal_actions"]
    assert "does not answer" in refusal_of(capsys, f"eval grpc://{address}")


def test_bad_input_gets_one_line(capsys, start, monkeypatch):
    other = grpc.server(ThreadPoolExecutor(1))
    port = other.add_insecure_port("127.0.0.1:0")
    other.start()
    assert "offers no policy" in refusal_of(capsys, f"eval grpc://127.0.0.1:{port}")
    other.stop(None)
    failing = start(ScriptPlayer(lambda observation: 1 / 0 if observation["game"][0] else 0))
    assert "ZeroDivisionError" in refusal_of(capsys, f"eval grpc://{failing.address} --games 1")
    assert "write grpc://HOST:PORT" in refusal_of(capsys, "eval grpc://127.0.0.1")
    assert "give a clone of it" in refusal_of(capsys, "serve planner --port 0")
    assert "port" in refusal_of(capsys, "serve --port 70000")
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        assert "choose a free --port" in refusal_of(capsys, f"serve --port {taken.getsockname()[1]}")
    monkeypatch.setitem(sys.modules, "grpc_health", None)
    for command in ("serve --port 0", f"eval grpc://{failing.address}"):
        assert "pip install '.[grpc]'" in refusal_of(capsys, command)
