"""Starts the worker processes."""

import json
import os
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import uvicorn
from anyio import to_thread
from fastapi import FastAPI

from veri_desktop.domain.errors import Invalid
from veri_desktop.server.access import Site
from veri_desktop.server.app import create_app
from veri_desktop.server.delivery import delivering
from veri_desktop.store.workspace import open_workspace

_SETTINGS_VARIABLE = "VERI_DESKTOP_WORKER"
# No more than a worker has database connections.
_THREADS = 8


def worker_app() -> FastAPI:
    location, private_webhooks = json.loads(os.environ[_SETTINGS_VARIABLE])
    site = Site(open_workspace(location), private_webhooks=private_webhooks)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        with closing(site.database), delivering(site):
            yield

    return create_app(site, lifespan)


def check_certificate(certificate: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise Invalid(
            f"The TLS certificate and key could not be used ({error.strerror}). They must be PEM "
            "files that belong together, with no passphrase."
        ) from None


def check_address(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise Invalid(f"The server cannot listen on {host}, port {port}: {cause}.") from None


def run(
    location: Path | str,
    *,
    host: str,
    port: int,
    workers: int,
    certificate: Path | None,
    key: Path | None,
    private_webhooks: bool,
    log_requests: bool,
) -> None:
    """Serves until it is interrupted. A worker that dies is replaced."""
    os.environ[_SETTINGS_VARIABLE] = json.dumps([str(location), private_webhooks])
    uvicorn.run(
        f"{__name__}:{worker_app.__name__}",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        ws="none",
        server_header=False,
        access_log=log_requests,
        log_level="info" if log_requests else "warning",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
        timeout_worker_healthcheck=30,
    )
