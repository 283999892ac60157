"""Who the caller is, and what this server can do."""

from typing import get_args

from fastapi import Response

from veri_desktop import __version__
from veri_desktop.domain import wire
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import EVERYONE, reply, router

everyone = router(EVERYONE)


@everyone.get("/v1/me")
def me(call: Caller) -> Response:
    user = call.user
    return reply(
        {
            "user_id": user.id,
            "name": user.name,
            "email": user.name if "@" in user.name else None,
            "role": user.role,
            "plan": "self-hosted",
            "workspace": {"id": call.site.workspace_id, "name": "Veri Desktop", "kind": "team"},
        }
    )


@everyone.get("/v1/billing/balance")
def balance(_call: Caller) -> Response:
    """`veri login` checks a key here. Nothing on this server is billed."""
    return reply({"balance_usd": None})


@everyone.get(wire.CAPABILITIES_PATH, response_model=wire.Capabilities)
def capabilities(call: Caller) -> Response:
    return reply(
        wire.Capabilities(
            now=call.site.database.clock(),
            protocol=wire.PROTOCOL,
            version=__version__,
            features=list(get_args(wire.Feature)),
            workspace_id=call.site.workspace_id,
            user=call.user,
        )
    )
