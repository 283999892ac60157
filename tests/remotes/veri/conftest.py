from tests.sync.conftest import connect, plain, server

__all__ = ["connect", "plain", "server"]
