import itertools
from contextlib import ExitStack, closing

import pytest

from tests.support.langfuse import openapi
from tests.support.langfuse.server import langfuse_server
from tests.support.phoenix import phoenix_server


@pytest.fixture
def exits():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def laptop_of(exits, tmp_path):
    """Connects a new workspace to a site."""
    numbers = itertools.count()

    def connect(site, **options):
        folder = tmp_path / f"laptop-{next(numbers)}"
        return exits.enter_context(closing(site.laptop(folder, **options)))

    return connect


@pytest.fixture(scope="session")
def phoenix():
    with phoenix_server() as server:
        yield server


@pytest.fixture
def start_langfuse(exits):
    """Afterwards, all that passed is checked against the OpenAPI file, where that is at hand."""
    started = []

    def start(version="4.16.0"):
        started.append(exits.enter_context(langfuse_server(version)))
        return started[-1]

    yield start
    for server in started if openapi.SPEC.exists() else ():
        for exchange in server.exchanges:
            openapi.check(exchange)
