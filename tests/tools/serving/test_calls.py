"""A server stays healthy, and can stop, while its clients are silent or many."""

import contextlib
import itertools
import threading

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_scenes import FIRST_LEGAL, PATIENCE, Client, refused

from headway.tools import ScriptPlayer
from headway.tools.serving import calls
from headway.tools.serving.config import ServeConfig
from headway.tools.serving.server import serving

pytestmark = pytest.mark.usefixtures("workplace")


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
