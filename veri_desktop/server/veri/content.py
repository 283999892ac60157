"""Reading traces and experiment items outside any queue."""

import math
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Response

from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.selection import Instant, Ordinal
from veri_desktop.domain.targets import ABSENT
from veri_desktop.domain.wire import TargetView
from veri_desktop.server import routing
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import ADMINS, Limit, reply, router, stamp
from veri_desktop.server.veri.scores import value_shape
from veri_desktop.store import scores, served

admins = router(ADMINS, "/v1")


def _parts(target: TargetView, *names: str) -> dict[str, Json]:
    parts = target.content.unpacked().read() if target.content else None
    found = {name: getattr(parts, name, ABSENT) for name in names}
    return {name: None if part is ABSENT else part for name, part in found.items()}


def _trace_shape(target: TargetView, moment: datetime, *more: str) -> Json:
    return {
        "id": target.id,
        "timestamp": stamp(moment),
        **_parts(target, "input", "output", *more),
        "metadata": {"veri_request_id": target.external_id, "thread_id": target.thread_id},
    }


@admins.get("/deployments/{deployment_id}/traces")
def list_traces(
    call: Caller,
    deployment_id: str,
    page: Annotated[Ordinal, Query()] = 1,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    since: Annotated[Instant | None, Query(alias="from")] = None,
    until: Annotated[Instant | None, Query(alias="to")] = None,
) -> Response:
    wanted = TraceFilter(application=deployment_id, since=since, until=until)
    offset = (page - 1) * limit
    found, total = served.trace_page(call.site.database, wanted, offset=offset, limit=limit)
    paging = {"page": page, "limit": limit, "total_items": total}
    data = [_trace_shape(*trace) for trace in found]
    return reply(
        {"object": "list", "data": data, **paging, "total_pages": math.ceil(total / limit)}
    )


@admins.get("/deployments/{deployment_id}/traces/{trace_id}")
def get_trace(call: Caller, deployment_id: str, trace_id: str) -> Response:
    with call.site.read() as tx:
        return reply(_trace_shape(*served.trace(tx, deployment_id, trace_id), "record"))


@admins.get("/experiments/{experiment_id}/items")
def list_experiment_items(
    call: Caller,
    experiment_id: str,
    status: Literal["pending", "running", "done", "error"] = "done",
    pending_local: bool = False,
    limit: Limit = 50,
    after: str | None = None,
) -> Response:
    """Experiments arrive here finished. People's scores are no part of their results."""
    with call.site.read() as tx:
        found = served.experiment_items(tx, experiment_id, after, limit + 1)
        found = found if status == "done" and not pending_local else []
        results = scores.on_targets(tx, [target.id for target in found])
    shapes = [
        {
            "item_id": target.external_id,
            "status": "done",
            **_parts(target, "input", "output", "expected"),
            "scores": [value_shape(s) for s in results.get(target.id, ()) if s.source != "human"],
        }
        for target in found
    ]
    return routing.page(shapes, limit)
