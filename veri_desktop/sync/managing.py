"""What an admin changes on a server. These need the network, and each can run as a job."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from veri_desktop.domain.errors import Forbidden, NotFound
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.remote import (
    Ability,
    RemoteConfig,
    RemoteQueue,
)
from veri_desktop.domain.score_configs import ConfigSpec, ScoreConfig
from veri_desktop.domain.users import Role, User
from veri_desktop.domain.wire import Filled, Filling
from veri_desktop.domain.wording import shortened
from veri_desktop.remotes.http import Unreachable
from veri_desktop.remotes.veri import admin
from veri_desktop.store import (
    cache,
    connections,
    queues,
    score_configs,
)
from veri_desktop.store.database import Database
from veri_desktop.sync import engine, pull
from veri_desktop.sync.keys import HeldKeys
from veri_desktop.sync.link import Link, reporting_pause
from veri_desktop.sync.publishing import Published, Publisher, on_server


@contextmanager
def as_admin(
    database: Database, connection_id: str, ability: Ability, held: HeldKeys, report: Report
) -> Iterator[Link]:
    with database.read() as tx:
        connection = connections.find(tx, connection_id)
    pause = reporting_pause(report)
    with Link(database, connection, held.get(connection_id), pause) as link, link.talking():
        if not link.connection.can(ability):
            raise Forbidden(f"Your key cannot do this on {connection.name}.")
        yield link


def save_queue(
    database: Database,
    connection_id: str,
    queue: RemoteQueue,
    held: HeldKeys,
    report: Report = silently,
) -> str:
    """Gives its id here. A pin with no id is made on the server first."""
    with as_admin(database, connection_id, "manage_queues", held, report) as link:
        saved = link.remote.save_queue(replace(queue, pins=on_server(link, queue.pins)))
        with link.write() as tx:
            return cache.store_queue(tx, connection_id, saved)


def save_config(
    database: Database,
    connection_id: str,
    config: RemoteConfig,
    held: HeldKeys,
    report: Report = silently,
) -> ScoreConfig:
    with as_admin(database, connection_id, "manage_configs", held, report) as link:
        saved = link.remote.save_config(config)
        with link.write() as tx:
            return cache.store_config(tx, connection_id, saved)


def save_judge(
    database: Database, config_id: str, spec: ConfigSpec, held: HeldKeys, report: Report = silently
) -> ScoreConfig:
    """Makes `spec`, which has a judge's prompt, the next version of a config from anywhere."""
    with database.write() as tx:
        server = score_configs.server_of(tx, config_id)
        if server is None:
            return score_configs.revise(tx, config_id, spec)
        (there,) = cache.configs(tx, [score_configs.find(tx, config_id).version_id]).values()
        wanted = replace(there, spec=spec)
        if there.version is None:  # Such a server has no place for a prompt.
            return cache.store_config(tx, server.id, wanted)
    if not server.can("manage_configs"):
        raise Forbidden(f"Only an admin of {server.name} can write a judge for “{there.name}”.")
    return save_config(database, server.id, wanted, held, report)


def fill_queue(
    database: Database,
    queue_id: str,
    wanted: TraceFilter,
    sample: Sample | None,
    only_count: bool,
    held: HeldKeys,
    report: Report = silently,
) -> Filled:
    """Adds the server's own traces that match, or a sample of them, to one of its queues."""
    with as_admin(database, engine.server_of(database, queue_id).id, "fill", held, report) as link:
        asked = Filling(filter=wanted, sample=sample, only_count=only_count)
        filled = admin.fill(link.remote.http, cache.queue_for_remote(database, queue_id), asked)
        if not only_count:
            _refresh(link)
        return filled


def people(
    database: Database, connection_id: str, held: HeldKeys, report: Report = silently
) -> list[User]:
    with as_admin(database, connection_id, "users", held, report) as link:
        return admin.users(link.remote.http)


def add_user(
    database: Database,
    connection_id: str,
    name: str,
    role: Role,
    held: HeldKeys,
    report: Report = silently,
) -> str:
    """Gives their key, which the server shows only once."""
    with as_admin(database, connection_id, "users", held, report) as link:
        key = admin.add_user(link.remote.http, name, role)
        _refresh(link)
        return key


def revoke_user(
    database: Database, connection_id: str, name: str, held: HeldKeys, report: Report = silently
) -> None:
    with as_admin(database, connection_id, "users", held, report) as link:
        # By id, since a name may hold what an address cannot.
        ids = {user.name.casefold(): user.id for user in admin.users(link.remote.http)}
        if (user_id := ids.get(name.strip().casefold())) is None:
            raise NotFound(f"{link.connection.name} has no user called “{shortened(name, 120)}”.")
        admin.revoke_user(link.remote.http, user_id)
        _refresh(link)


def _refresh(link: Link) -> None:
    """The change has been made, so an outage now must not hide what came of it."""
    with suppress(Unreachable):
        link.greet()
        pull.listing(link)


def publish(
    database: Database,
    queue_id: str,
    connection_id: str,
    held: HeldKeys,
    report: Report = silently,
) -> Published:
    """Copies a local queue with its judges' scores and one's own reviews. It is safe to repeat."""
    with database.read() as tx:
        queue, total = queues.get(tx, queue_id), queues.counts(tx, queue_id).total
    with as_admin(database, connection_id, "publish", held, report) as link:
        publisher, after = Publisher(link, queue), 0
        while after < total:
            report(Progress(after / total, f"{after:,} of {total:,} items"))
            after = publisher.send_after(after)
        pull.listing(link)
        return publisher.done
