from contextlib import ExitStack, closing

import pytest

from tests.support.build import make_queue
from tests.support.clock import Clock
from tests.support.laptop import Laptop
from tests.support.network import team


@pytest.fixture
def server(tmp_path):
    """The team server, with the queue “refunds” as its `queue`."""
    with team(tmp_path, Clock()) as running:
        running.queue = make_queue(running.database, 30, instructions="Be fair.")
        yield running


@pytest.fixture
def plain(server):
    """The same server, with only Veri's routes."""
    server.network.plain = True
    return server


@pytest.fixture
def connect(server, tmp_path):
    with ExitStack() as stack:

        def connect(name="ana", role="reviewer", folder=None):
            key = {"key": server.key(name, role)}
            return stack.enter_context(
                closing(Laptop(tmp_path / (folder or name), server.url, key))
            )

        yield connect
