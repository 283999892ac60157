"""Queues, score configs and users, with all that Veri's shapes leave out."""

from fastapi import Response

from veri_desktop.domain import wire
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.reviews import Reviewer
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import ADMINS, PEOPLE, reply, router
from veri_desktop.server.veri.evaluators import revise
from veri_desktop.store import filling, queues, score_configs, search, users
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL

admins = router(ADMINS, wire.PREFIX)
people = router(PEOPLE, wire.PREFIX)


def view_of(tx: Transaction, queue: Queue) -> wire.QueueView:
    assigned = [Reviewer(user.id, user.name) for user in users.assigned(tx, queue.id)]
    return wire.QueueView(queue=queue, counts=queues.counts(tx, queue.id), reviewers=assigned)


@people.get("/queues", response_model=wire.QueueList)
def list_queue_views(call: Caller, include_archived: bool = False) -> Response:
    with call.site.read() as tx:
        views = [view_of(tx, each.queue) for each in call.open_queues(tx, include_archived)]
        return reply(wire.QueueList(now=tx.now, queues=views))


@people.get("/queues/{queue}", response_model=wire.QueueView)
def get_queue_view(call: Caller, queue: str) -> Response:
    with call.site.read() as tx:
        return reply(view_of(tx, call.queue(tx, queue)))


def _pins(tx: Transaction, change: wire.QueueChange) -> list[ScoreConfig]:
    return [score_configs.find(tx, pin, LOCAL) for pin in change.pins]


def _finish_change(tx: Transaction, queue: Queue, change: wire.QueueChange) -> Response:
    if change.reviewers is not None:
        users.assign(tx, queue.id, change.reviewers)
    if change.archived not in (None, queue.archived_at is not None):
        queues.set_archived(tx, queue.id, bool(change.archived))
    return reply(view_of(tx, queues.get(tx, queue.id)))


@admins.post("/queues", response_model=wire.QueueView)
def make_queue(call: Caller, body: wire.QueueChange) -> Response:
    with call.site.write() as tx:
        return _finish_change(tx, queues.create(tx, body.settings, _pins(tx, body)), body)


@admins.put("/queues/{queue}", response_model=wire.QueueView)
def change_queue(call: Caller, queue: str, body: wire.QueueChange) -> Response:
    with call.site.write(alone=True) as tx:
        changed = queues.update(tx, call.queue(tx, queue).id, body.settings, _pins(tx, body))
        return _finish_change(tx, changed, body)


@admins.put("/queues/{queue}/reviewers", response_model=wire.QueueView)
def assign_reviewers(call: Caller, queue: str, body: wire.Assignment) -> Response:
    with call.site.write(alone=True) as tx:
        found = call.queue(tx, queue)
        users.assign(tx, found.id, body.reviewers)
        return reply(view_of(tx, found))


@admins.post("/queues/{queue}/fill", response_model=wire.Filled)
def fill_queue(call: Caller, queue: str, body: wire.Filling) -> Response:
    """Bulk work, which looks at every match."""
    database = call.site.database
    with call.site.read() as tx:
        queue_id = call.queue(tx, queue).id
    if body.filter.search:
        search.update_index(database)
    plan = filling.plan(database, queue_id, body.filter, body.sample)
    added = len(plan.target_ids) - plan.already_present
    if added and not body.only_count:
        plan.selection["user"] = call.user.name
        added = filling.fill(database, queue_id, plan)
    present = len(plan.target_ids) - added
    return reply(wire.Filled(matching=plan.matching or 0, added=added, already_present=present))


@admins.get("/users", response_model=wire.UserList)
def list_users(call: Caller) -> Response:
    with call.site.read() as tx:
        return reply(wire.UserList(users=users.listing(tx)))


@admins.post("/users", response_model=wire.AddedUser)
def add_user(call: Caller, body: wire.NewUser) -> Response:
    with call.site.write(alone=True) as tx:
        user, key = users.add(tx, body.name, body.role)
    return reply(wire.AddedUser(user=user, key=key))


@admins.delete("/users/{user}", response_model=wire.UserList)
def revoke_user(call: Caller, user: str) -> Response:
    with call.site.write(alone=True) as tx:
        if users.find(tx, user).id == call.user.id:
            raise Invalid("You cannot revoke your own key from here. Another admin can.")
        return reply(wire.UserList(users=[users.revoke(tx, user)]))


def _versions(tx: Transaction, *configs: ScoreConfig) -> Response:
    every = [version for config in configs for version in score_configs.versions(tx, config.id)]
    return reply(wire.ConfigList(configs=every))


@people.get("/configs", response_model=wire.ConfigList)
def list_configs(call: Caller) -> Response:
    with call.site.read() as tx:
        return _versions(tx, *call.configs(tx, include_archived=True))


@admins.post("/configs", response_model=wire.ConfigList)
def make_config(call: Caller, body: wire.NewConfig) -> Response:
    with call.site.write() as tx:
        return _versions(tx, score_configs.create(tx, body.name, body.spec))


@admins.patch("/configs/{config}", response_model=wire.ConfigList)
def change_config(call: Caller, config: str, body: wire.ConfigChange) -> Response:
    with call.site.write(alone=True) as tx:
        latest = score_configs.find(tx, config, LOCAL)
        if body.archived not in (None, latest.archived_at is not None):
            score_configs.set_archived(tx, latest.id, bool(body.archived))
        if body.spec:
            revise(tx, score_configs.find(tx, latest.id), body.spec)
        return _versions(tx, latest)
