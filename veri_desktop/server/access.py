"""Who is calling, and what they may reach."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from veri_desktop.domain.errors import Forbidden, VeriError
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.users import User
from veri_desktop.server.errors import Unauthorized, response_to
from veri_desktop.store import queues, score_configs, served, users
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.tables import LOCAL

HEALTH_PATH = "/health"


class Site:
    """What one worker process serves."""

    def __init__(self, database: Database, *, private_webhooks: bool = False) -> None:
        self.database = database
        self.private_webhooks = private_webhooks
        # SQLite makes a waiting writer sleep and look again, which under load starves some.
        self._turn = threading.Lock() if database.is_sqlite else nullcontext()
        with self.write() as tx:
            self.workspace_id = served.workspace_id(tx)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.database.read() as tx:
            yield tx

    @contextmanager
    def write(self, *, alone: bool = False) -> Iterator[Transaction]:
        with self._turn, self.database.write(alone=alone) as tx:
            yield tx


@dataclass(frozen=True, slots=True)
class Call:
    site: Site
    user: User

    @property
    def is_admin(self) -> bool:
        return self.user.role == "admin"

    def queue(self, tx: Transaction, reference: str) -> Queue:
        queue = queues.find(tx, reference, LOCAL)
        if not users.may_open(tx, self.user, queue.id):
            raise Forbidden("This queue is assigned to other reviewers.")
        return queue

    def open_queues(self, tx: Transaction, include_archived: bool) -> list[queues.QueueSummary]:
        every = queues.summaries(tx, include_archived=include_archived, connection_id=LOCAL)
        return [summary for summary in every if users.may_open(tx, self.user, summary.queue.id)]

    def configs(self, tx: Transaction, include_archived: bool) -> list[ScoreConfig]:
        every = score_configs.latest(tx, include_archived=include_archived, connection_id=LOCAL)
        if self.is_admin:
            return every
        in_reach = users.configs_in_reach(tx, self.user.id)
        return [config for config in every if config.id in in_reach]


async def _call(request: Request, _key: Annotated[object, Depends(HTTPBearer())]) -> Call:
    call: Call = request.scope["call"]
    return call


Caller = Annotated[Call, Depends(_call)]


class RequireKey:
    """Stands before every route, so that nothing is read from a stranger or answered to one."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app = app
        self.site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] != HEALTH_PATH:
            try:
                header = Headers(scope=scope).get("authorization", "")
                scope["call"] = Call(self.site, await run_in_threadpool(self._user, header))
            except VeriError as error:
                await response_to(error)(scope, receive, send)
                return
        await self.app(scope, receive, send)

    def _user(self, header: str) -> User:
        scheme, _, key = header.partition(" ")
        if scheme.lower() != "bearer" or not key.strip():
            raise Unauthorized("Send your key in the header “Authorization: Bearer vk_…”.")
        with self.site.read() as tx:
            user = users.with_key(tx, key.strip())
        if user is None:
            raise Unauthorized("This server does not know that key, or it has been revoked.")
        return user
