"""A gRPC server with the env, a policy and the standard health service."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from ...sim.metro.deciders import Decider
from ...sim.metro.games import Games
from ...store.errors import HeadwayError
from .calls import Calls
from .config import ServeConfig
from .env import EnvService
from .policy import PolicyService
from .wire import messages, schema

_GRACE_SECONDS = 1


def _add_service(server: Any, calls: Calls, name: str, service: object) -> str:
    described = schema().services_by_name[name]
    handlers = {
        each.name: (calls.stream_handler if each.server_streaming else calls.handler)(
            getattr(service, each.name), getattr(messages(), each.input_type.name)
        )
        for each in described.methods
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(described.full_name, handlers)])
    return str(described.full_name)


def _warm_up(config: ServeConfig, decider: Decider) -> None:
    """Compile now, so that no client's deadline pays for it."""
    games = Games(config.game, [0])
    games.step(decider.decide(games.observe()).actions)


@contextlib.asynccontextmanager
async def _listening(config: ServeConfig, decider: Decider, pool: Executor) -> AsyncIterator[str]:
    """This is gRPC's asyncio server, since its threaded one spends a thread on each call that is open."""
    options = {
        "grpc.max_receive_message_length": config.max_message_bytes,
        "grpc.max_send_message_length": config.max_message_bytes,
        "grpc.so_reuseport": 0,  # or a second server on the port would silently take half of the clients
    }
    server, calls = grpc.aio.server(options=list(options.items())), Calls(pool)
    checker = health.aio.HealthServicer()
    for name, service in {"Env": EnvService(config), "Policy": PolicyService(decider, config)}.items():
        await checker.set(_add_service(server, calls, name, service), health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)

    host = f"[{config.host.strip('[]')}]" if ":" in config.host else config.host
    try:
        port = server.add_insecure_port(f"{host}:{config.port}")
    except RuntimeError:
        raise HeadwayError(
            f"cannot listen on {host}:{config.port}; choose a free --port, and a --host of this machine"
        ) from None
    await server.start()
    try:
        yield f"{host}:{port}"
    finally:
        # Telling the watchers waits for each of them, and one may have stopped reading.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(checker.enter_graceful_shutdown(), _GRACE_SECONDS)
        await server.stop(_GRACE_SECONDS)
        # Let the cancelled calls end while the server exists. Otherwise the last of them shuts gRPC down
        # from inside the loop, and waits for ever for a thread that needs the loop to take their events.
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            _, waiting = await asyncio.wait(others, timeout=_GRACE_SECONDS)
            for task in waiting:
                task.cancel()


@contextlib.contextmanager
def serving(config: ServeConfig, decider: Decider) -> Iterator[str]:
    """Serve the env and `decider` for as long as the block runs, and yield the address as host:port."""
    config = config.checked()
    _warm_up(config, decider)
    address: Future[str] = Future()
    stop: Future[None] = Future()

    async def serve(pool: Executor) -> None:
        try:
            async with _listening(config, decider, pool) as where:
                address.set_result(where)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if address.done():
                raise
            address.set_exception(error)

    with ThreadPoolExecutor(config.threads) as pool, ThreadPoolExecutor(1) as loop_thread:
        served = loop_thread.submit(asyncio.run, serve(pool))
        try:
            yield address.result()
        finally:
            stop.set_result(None)
            served.result()
