"""Makes a connection, gives it a new key, or removes it. Each can run as a job."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from veri_desktop.domain.errors import Conflict, Invalid
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.remote import Account, Connection
from veri_desktop.domain.wording import counted
from veri_desktop.remotes.http import Http, Unreachable
from veri_desktop.remotes.kinds import (
    UNENCRYPTED,
    Credentials,
    Kind,
    checked_address,
    is_loopback,
    kind_called,
    needs_consent,
)
from veri_desktop.store import bulk, connections, disconnecting, sync_status
from veri_desktop.store.database import Database
from veri_desktop.sync import keys, pull, unsent_work
from veri_desktop.sync.link import Link, lock_of, locked, reporting_pause


@dataclass(frozen=True, slots=True)
class Login:
    kind: str
    url: str
    credentials: Credentials = field(repr=False)
    name: str = ""  # By default, after the address.
    allow_http: bool = False
    allow_file: bool = False  # Where there is no keychain.
    renews: str | None = None  # The id of the connection that the key is for.


def connect(database: Database, login: Login, report: Report = silently) -> Connection:
    """Tests the key first. The same server and person again only takes the new key."""
    kind, url = kind_called(login.kind), checked_address(login.url)
    credentials = kind.checked(login.credentials)
    if needs_consent(url) and not (login.allow_http or login.renews):
        raise Invalid(f"{UNENCRYPTED} Use https://, or say that you allow this.", "plain_http")
    report(Progress(0, "Testing the key"))
    account = _hello(kind, url, credentials, report)
    report(Progress(0.5, "Reading the queues"))
    with database.write() as tx:
        same = (c for c in connections.listing(tx) if (c.kind, c.url) == (kind.name, url))
        connection = next((c for c in same if c.account.id == account.id), None)
        if login.renews and (connection is None or connection.id != login.renews):
            whose = connections.find(tx, login.renews).account.name
            raise Conflict(f"That key is not {whose}’s on this server. Use one of theirs.")
        if connection is None:
            name = login.name or connections.unused_name(tx, _name_for(url))
            connection = connections.create(tx, name, kind.name, url, account)
    allow_file = login.allow_file or connection.key_place == "file"
    place = keys.save(database, connection.id, credentials, allow_file=allow_file)
    if place == "run" and (offer := kind.offer_for(url)) and offer.credentials == credentials:
        place = "offer"
    with database.write() as tx:
        connections.update(tx, connection.id, key_place=place, state="online", problem="")
    with Link(database, connection, credentials, reporting_pause(report)) as link:
        # The key works, so the connection stands even if its queues have to come later.
        with suppress(Unreachable), link.talking():
            pull.listing(link)
        return link.connection


def _hello(kind: Kind, url: str, credentials: Credentials, report: Report) -> Account:
    with closing(Http(url, reporting_pause(report))) as http, http.understanding():
        http.secrets += filter(None, credentials.values())
        return kind.load()(http, credentials).hello()


def _name_for(url: str) -> str:
    return "localhost" if is_loopback(url) else str(urlsplit(url).hostname)[:90]


def disconnect(
    database: Database,
    connection_id: str,
    erase: bool,
    save_to: Path | None = None,
    discard: bool = False,
    report: Report = silently,
) -> None:
    """Refuses while work is unsent, unless that is saved to a file or is to be discarded."""
    with locked(lock_of(database, connection_id), reporting_pause(report)):
        with database.write() as tx:
            connection = connections.find(tx, connection_id)
            unsent = sync_status.of(tx, connection).unsent
            if unsent and save_to:
                unsent_work.write(database, tx, save_to, connection_id)
            elif unsent and not discard:
                what = counted(unsent, "change has", "changes have")
                raise Conflict(f"{what} not reached {connection.name}.", "unsent")
            disconnecting.remove(tx, connection, erase=erase)
        keys.forget(database, connection_id)
    if erase:
        bulk.sweep(database)
        disconnecting.scrub(database)
