"""Puts the routes together."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from fastapi import FastAPI, Response

from veri_desktop import __version__
from veri_desktop.server import errors, identity, otlp, webhooks
from veri_desktop.server.access import HEALTH_PATH, RequireKey, Site
from veri_desktop.server.desktop import checkout, managing, results, submitting, uploading
from veri_desktop.server.routing import reply
from veri_desktop.server.veri import content, datasets, evaluators, gate, queues, reviewing, scores
from veri_desktop.store import users

_ROUTERS = (
    reviewing.people,
    queues.people,
    queues.admins,
    identity.everyone,
    evaluators.people,
    evaluators.admins,
    scores.people,
    scores.senders,
    datasets.people,
    datasets.admins,
    content.admins,
    gate.admins,
    checkout.people,
    submitting.people,
    managing.people,
    managing.admins,
    results.admins,
    uploading.senders,
    otlp.senders,
    webhooks.admins,
)


def create_app(
    site: Site, lifespan: Callable[[FastAPI], AbstractAsyncContextManager[None]] | None = None
) -> FastAPI:
    app = FastAPI(
        title="Veri Desktop team server",
        version=__version__,
        lifespan=lifespan,
        # The documentation pages would load scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": errors.ErrorBody, "description": "Refused, with the cause."}},
        # Requests hold users' content, which no environment variable may send elsewhere.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    errors.install(app)
    app.add_middleware(RequireKey, site=site)
    for router in _ROUTERS:
        app.include_router(router)

    @app.get(HEALTH_PATH)
    def health() -> Response:
        """Answers 503 while the database does not."""
        with site.read() as tx:
            users.with_key(tx, "")
        return reply({"status": "ok"})

    return app
