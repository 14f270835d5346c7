"""A gRPC server with the env, a policy and the standard health service."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from ...sim.metro.deciders import Decider
from ...sim.metro.games import Games
from ...store.errors import HeadwayError
from .config import ServeConfig
from .env import EnvService
from .policy import PolicyService
from .wire import Refused, messages, schema

_MOST_WAITING_REQUESTS = 256
_GRACE_SECONDS = 1


def _handler(method: Callable[[Any], Any], request_type: Any) -> Any:
    """It parses the request itself, since gRPC would answer a malformed one with INTERNAL."""

    def answer(data: bytes, context: Any) -> Any:
        try:
            return method(request_type.FromString(data)).SerializeToString()
        except DecodeError:
            status, reason = grpc.StatusCode.INVALID_ARGUMENT, f"the request is not a {request_type.__name__}"
        except HeadwayError as error:
            status, reason = (
                error.status if isinstance(error, Refused) else grpc.StatusCode.INTERNAL,
                str(error),
            )
        context.abort(status, reason)

    return grpc.unary_unary_rpc_method_handler(answer)


def _add_service(server: Any, name: str, service: object) -> str:
    described = schema().services_by_name[name]
    handlers = {
        method.name: _handler(getattr(service, method.name), getattr(messages(), method.input_type.name))
        for method in described.methods
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(described.full_name, handlers)])
    return str(described.full_name)


def _warm_up(config: ServeConfig, decider: Decider) -> None:
    """Compile now, so that no client's deadline pays for it."""
    games = Games(config.game, [0])
    games.step(decider.decide(games.observe()).actions)


@contextlib.contextmanager
def serving(config: ServeConfig, decider: Decider) -> Iterator[str]:
    """Serve for as long as the block runs. Gives the address, as host:port."""
    _warm_up(config, decider)
    options = {
        "grpc.max_receive_message_length": config.max_message_bytes,
        "grpc.max_send_message_length": config.max_message_bytes,
        "grpc.so_reuseport": 0,  # or a second server on the port would silently take half of the clients
    }
    with ThreadPoolExecutor(config.threads) as pool:
        server = grpc.server(
            pool, options=list(options.items()), maximum_concurrent_rpcs=_MOST_WAITING_REQUESTS
        )
        names = [
            _add_service(server, "Env", EnvService(config)),
            _add_service(server, "Policy", PolicyService(decider, config)),
        ]
        checker = health.HealthServicer()
        for name in names:
            checker.set(name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checker, server)

        host = f"[{config.host.strip('[]')}]" if ":" in config.host else config.host
        try:
            port = server.add_insecure_port(f"{host}:{config.port}")
        except RuntimeError:
            raise HeadwayError(
                f"cannot listen on {host}:{config.port}; choose a free --port, and a --host of this machine"
            ) from None
        server.start()
        try:
            yield f"{host}:{port}"
        finally:
            checker.enter_graceful_shutdown()
            server.stop(_GRACE_SECONDS).wait()
