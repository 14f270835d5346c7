"""How the server answers one call. It waits on the event loop, and takes a thread only to do the work."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from ...store.errors import HeadwayError
from .wire import Refused

_MOST_REQUESTS_IN_HAND = 256
_SECONDS_TO_SEND = 300
_MOST_REASON_BYTES = 2000
"""Clients refuse more than 8 KiB of metadata, and gRPC may spell each byte of a reason in three."""


def _shortened(reason: str) -> str:
    """Cut the middle out of a long reason, since its start gives the error and its end the place."""
    data, half = reason.encode(errors="backslashreplace"), _MOST_REASON_BYTES // 2
    if len(data) > _MOST_REASON_BYTES:
        data = data[:half] + b" [...] " + data[-half:]
    return data.decode(errors="ignore")  # a cut may fall inside a character


async def _receive(context: Any, request_type: Any) -> Any:
    """Wait for the call's next request, or return None at its end.

    It is parsed here, since gRPC would hide why a malformed one failed.
    """
    try:
        async with asyncio.timeout(_SECONDS_TO_SEND):
            data = await context.read()
    except TimeoutError:
        raise Refused(
            f"no request came in {_SECONDS_TO_SEND} s; open a call only when there is one to send",
            grpc.StatusCode.DEADLINE_EXCEEDED,
        ) from None
    if data is grpc.aio.EOF:
        return None
    try:
        return request_type.FromString(data)
    except DecodeError:
        raise Refused(f"the request is not a {request_type.__name__}") from None


@contextlib.asynccontextmanager
async def _refusing(context: Any) -> AsyncIterator[None]:
    """End the call with a status and a reason if the block fails."""
    try:
        yield
        return
    except Refused as error:
        status, reason = error.status, str(error)
    except HeadwayError as error:
        status, reason = grpc.StatusCode.INTERNAL, str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("a request failed")
        status, reason = grpc.StatusCode.INTERNAL, f"{type(error).__name__}: {error}"
    await context.abort(status, _shortened(reason))


class Calls:
    """Runs the services' methods on a pool of threads.

    A call takes a thread, or a place in the queue for one, only once its whole request has come. So
    clients that are slow or silent hold up no one else.
    """

    def __init__(self, pool: Executor) -> None:
        self._pool, self._places = pool, asyncio.Semaphore(_MOST_REQUESTS_IN_HAND)

    async def _work(self, method: Callable[[Any], Any], request: Any) -> bytes:
        if self._places.locked():
            raise Refused(
                f"the server has {_MOST_REQUESTS_IN_HAND} requests in hand; try again, or raise --threads",
                grpc.StatusCode.RESOURCE_EXHAUSTED,
            )
        async with self._places:
            return await asyncio.wrap_future(self._pool.submit(lambda: method(request).SerializeToString()))

    def handler(self, method: Callable[[Any], Any], request_type: Any) -> Any:
        """Make gRPC's handler for a method that takes one request and gives one reply."""

        async def answer(_: Any, context: Any) -> Any:
            async with _refusing(context):
                if (request := await _receive(context, request_type)) is None:
                    raise Refused(f"the call ended with no request; send one {request_type.__name__}")
                return await self._work(method, request)

        # A stream of one request is the same on the wire, and it leaves the waiting to `_receive`.
        return grpc.stream_unary_rpc_method_handler(answer)

    def stream_handler(self, method: Callable[[Any], Any], request_type: Any) -> Any:
        """Make gRPC's handler for a stream. It reads a request only once the last one's reply has gone."""

        async def answer(_: Any, context: Any) -> None:
            while True:
                async with _refusing(context):
                    if (request := await _receive(context, request_type)) is None:
                        return
                    reply = await self._work(method, request)
                await context.write(reply)

        return grpc.stream_stream_rpc_method_handler(answer)
