"""A policy on a server, as a `Player`."""

import ipaddress
import re
import socket
from typing import Any

import grpc
import numpy as np

from ...policy.own_game import decode_games, parse_games
from ...sim.metro.actions.space import ACTIONS
from ...sim.metro.contract import fingerprint
from ...sim.metro.deciders import Decider, Decisions, ExplainingDecider
from ...sim.metro.observe.observation import Observation
from ...store.errors import HeadwayError
from .wire import Refused, from_tensor, messages, schema, to_tensors

_URL = re.compile(r"grpc://(?P<host>\[[0-9a-f:.]+\]|[\w.-]+):(?P<port>\d{1,5})/?", re.IGNORECASE)
_SECONDS, _SECONDS_A_GAME = 5.0, 0.1
_OPTIONS = (("grpc.max_receive_message_length", 1 << 30), ("grpc.use_local_subchannel_pool", 1))
_SILENCE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


def _is_loopback(host: str) -> bool:
    """Whether this name or address means the machine that uses it, which a proxy would take for its own."""
    if f".{host}".lower().rstrip(".").endswith(".localhost"):
        return True
    try:
        found = [ipaddress.ip_address(each[4][0]) for each in socket.getaddrinfo(host.strip("[]"), None)]
    except (OSError, ValueError):  # a proxy may know a name that this machine does not
        return False
    plain = [getattr(address, "ipv4_mapped", None) or address for address in found]
    return all(address.is_loopback or address.is_unspecified for address in plain)


class _Connection:
    def __init__(self, url: str) -> None:
        if not (parts := _URL.fullmatch(url)) or not 0 < int(parts["port"]) < 1 << 16:
            raise HeadwayError(f"cannot read {url!r}; write grpc://HOST:PORT, such as grpc://127.0.0.1:50051")
        self.url, self._target = url, f"dns:///{parts['host']}:{parts['port']}"
        self._options = (*_OPTIONS, ("grpc.enable_http_proxy", int(not _is_loopback(parts["host"]))))
        self._channel: Any = None

    def call(self, name: str, games: int = 0, **fields: Any) -> Any:
        service = schema().services_by_name["Policy"]
        method = service.methods_by_name[name]
        request, reply = (getattr(messages(), kind.name) for kind in (method.input_type, method.output_type))
        channel = self._channel = self._channel or grpc.insecure_channel(self._target, self._options)
        send = channel.unary_unary(
            f"/{service.full_name}/{name}", request.SerializeToString, reply.FromString
        )
        try:
            return send(
                request(fingerprint=fingerprint(), **fields), timeout=_SECONDS + _SECONDS_A_GAME * games
            )
        except grpc.RpcError as error:
            self._channel = None  # a failed channel backs off, and would miss a server that has come back
            if error.code() in _SILENCE:
                fate = "does not answer; check that `headway serve PLAYER` is running there"
            elif error.code() == grpc.StatusCode.UNIMPLEMENTED:
                fate = "offers no policy; start it with `headway serve PLAYER`"
            else:
                fate = f"refused the request: {error.details()}"
            raise HeadwayError(f"{self.url} {fate}") from None


class RemotePlayer(Decider):
    """Plays by asking a server's `Policy` service. Make one with `connect`."""

    def __init__(self, connection: _Connection, info: Any) -> None:
        self._connection, self._max_batch = connection, max(1, info.max_batch)
        self.origin, self._explains = info.origin or "a remote policy", info.explains
        self.trained_on = parse_games(decode_games(info.games or "[]", connection.url), connection.url)

    def _ask(self, observation: Observation) -> list[np.ndarray]:
        count = len(observation["action_mask"])
        reply = self._connection.call("Act", count, observation=to_tensors(observation))
        try:
            if len(reply.actions) != count or not all(0 <= action < ACTIONS for action in reply.actions):
                raise Refused("it lacks an action's index for each game")
            if not self._explains:
                return [np.array(reply.actions, np.int64)]
            if len(reply.values) != count:
                raise Refused("it lacks a value for each game")
            probabilities = from_tensor("probabilities", reply.probabilities, "float32", (count, ACTIONS))
        except Refused as fault:
            raise HeadwayError(
                f"{self._connection.url} sent a bad reply: {fault}; check that server"
            ) from None
        return [np.array(reply.actions, np.int64), probabilities, np.array(reply.values, np.float32)]

    def decide(self, observation: Observation) -> Decisions:
        """Ask for each game's action, in as many requests as the server's limit on a batch needs."""
        replies = [
            self._ask({name: array[first : first + self._max_batch] for name, array in observation.items()})
            for first in range(0, len(observation["action_mask"]), self._max_batch)
        ]
        return Decisions(*map(np.concatenate, zip(*replies, strict=True)))


class _ExplainingRemotePlayer(RemotePlayer, ExplainingDecider):
    pass


def connect(url: str) -> RemotePlayer:
    """Connect to the policy at `grpc://host:port`, which must accept this Headway's observation contract."""
    connection = _Connection(url)
    info = connection.call("Info")
    return (_ExplainingRemotePlayer if info.explains else RemotePlayer)(connection, info)
