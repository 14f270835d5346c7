"""A client of a real server, through modules that protoc generates from the shipped file."""

import contextlib
import sys

import grpc
import pytest
from grpc import StatusCode

from headway.tools import ScriptPlayer
from headway.tools.serving.wire import PROTO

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


@contextlib.contextmanager
def refused(words, status=StatusCode.INVALID_ARGUMENT):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code(), words in caught.value.details()) == (status, True), caught.value.details()
