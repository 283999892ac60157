import pytest

from tests.support.server import server_thread


@pytest.fixture
def server(db):
    with server_thread(db) as running:
        yield running


@pytest.fixture
def admin(server):
    return server.client("root", "admin")


@pytest.fixture
def ana(server):
    return server.client("ana")


@pytest.fixture
def ben(server):
    return server.client("ben")
