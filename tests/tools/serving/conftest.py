import contextlib

import grpc
import pytest
from grpc_scenes import FIRST_LEGAL, Client

from headway.tools.serving.config import ServeConfig
from headway.tools.serving.server import serving


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:

        def client_of(decider=FIRST_LEGAL, threads=2, **settings):
            address = stack.enter_context(serving(ServeConfig(port=0, threads=threads, **settings), decider))
            channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
            return Client(address, stack.enter_context(channel))

        yield client_of
