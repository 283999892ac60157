import pytest


@pytest.fixture
def version():
    return "4.16.0"


@pytest.fixture
def server(start_langfuse, version):
    return start_langfuse(version)
