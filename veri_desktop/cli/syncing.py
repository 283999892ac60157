"""`connect`, `checkout`, `give-back`, `publish`, `results` and `sync`."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from veri_desktop.cli.common import (
    JsonOption,
    QueueArgument,
    YesOption,
    group,
    opened,
    progress_line,
    writing,
)
from veri_desktop.cli.keys import ask_for, keys_for
from veri_desktop.cli.output import say, say_json, say_outcome, warn
from veri_desktop.domain import sync_wording
from veri_desktop.domain.errors import Invalid, VeriError
from veri_desktop.domain.wording import counted
from veri_desktop.remotes import kinds
from veri_desktop.remotes.kinds import KINDS
from veri_desktop.store import cache, cached_items, connections, queues

app = group()


@app.command()
def connect(
    kind_name: Annotated[str, Argument(metavar="|".join(KINDS), help="The kind of server.")],
    url: Annotated[str, Argument(metavar="URL", help="Its address.")],
    name: Annotated[str, Option(help="What to call it. Default: its host name.")] = "",
    ask: Annotated[bool, Option("--ask", help="Ask for the key, even if one is found.")] = False,
    allow_http: Annotated[bool, Option("--allow-http", help="Allow no encryption.")] = False,
    key_file: Annotated[
        bool, Option("--key-file", help="With no keychain, save the key in a private file.")
    ] = False,
) -> None:
    """Connect a server, or give a connection a new key.

    The key comes from the vendor's usual variables, or is asked for, or is read from a pipe.
    """
    from veri_desktop.sync import connecting

    kind, url = kinds.kind_called(kind_name), kinds.checked_address(url)
    if kinds.needs_consent(url) and not allow_http:
        raise Invalid(f"{kinds.UNENCRYPTED} Use https://, or add --allow-http.")
    offer = None if ask else kind.offer_for(url)
    if offer:
        warn(f"Using the key {offer.origin}.")
    login = connecting.Login(
        kind.name, url, offer.credentials if offer else ask_for(kind), name, allow_http, key_file
    )
    with opened(None) as database:
        made = connecting.connect(database, login)
        with database.read() as tx:
            count = len(queues.summaries(tx, connection_id=made.id))
    say(f"Connected to {made.name} as {made.account.name}. It has {counted(count, 'queue')}.")
    if made.account.queue_fields and not count:
        say("This server has no queues of its own. Make one with `veri-desktop queues define`.")
    if made.key_place == "run" and any(login.credentials.values()):
        warn("There is no keychain, so the key was not saved. To save it, add --key-file.")


@app.command()
def checkout(
    reference: QueueArgument,
    count: Annotated[int, Option(min=1, max=100_000, help="How many more items to take.")] = 100,
    days: Annotated[float, Option(min=0.001, max=30, help="How long you will be away.")] = 3,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Take a server's items, with all their content, to review offline."""
    from veri_desktop.sync import engine

    minutes = max(1, round(days * 1440))
    with opened(None) as database, progress_line() as report:
        with database.read() as tx:
            queue = queues.find(tx, reference, on_server=True)
        server = engine.server_of(database, queue.id)
        if warning := sync_wording.trip_warning(server, queue, minutes):
            warn(warning)
            if sys.stdin.isatty() and not yes:
                typer.confirm("Take them anyway?", abort=True, err=True)
        held = keys_for(database, server)
        taken = engine.check_out(database, queue.id, count, minutes, held, report)
    say_outcome(taken, as_json)


@app.command("give-back")
def give_back(reference: QueueArgument) -> None:
    """Give back the items that you took and have not touched."""
    with writing(None) as tx:
        queue = queues.find(tx, reference, on_server=True)
        cache.queue(tx, queue.id)
        count = cached_items.give_back(tx, queue.id, offline_too=True)
    say(f"Gave back {counted(count, 'item')}. The server hears of it at the next sync.")


@app.command()
def publish(
    reference: QueueArgument, to: Annotated[str, Option(metavar="CONNECTION", help="The server.")]
) -> None:
    """Copy a local queue to a team server, with its judges' scores and your reviews."""
    from veri_desktop.store.tables import LOCAL
    from veri_desktop.sync import managing

    with opened(None) as database, progress_line() as report:
        with database.read() as tx:
            queue, server = queues.find(tx, reference, LOCAL), connections.find(tx, to)
        done = managing.publish(database, queue.id, server.id, keys_for(database, server), report)
    say(done.summary)


@app.command()
def results(reference: QueueArgument) -> None:
    """Bring the whole team's reviews of a server's queue here, to calibrate and export."""
    from veri_desktop.sync import engine
    from veri_desktop.sync.results import fetch

    with opened(None) as database, progress_line() as report:
        with database.read() as tx:
            queue = queues.find(tx, reference, on_server=True)
        held = keys_for(database, engine.server_of(database, queue.id))
        done = fetch(database, queue.id, held, report)
    say(done.summary)


@app.command()
def sync(
    only: Annotated[str | None, Argument(metavar="[CONNECTION]", help="Only this server.")] = None,
    wait: Annotated[
        float, Option(min=0, help="Seconds to wait out a rate limit or a confirmation.")
    ] = 60,
    as_json: JsonOption = False,
) -> None:
    """Send all that waits, then pull. It fails if anything is left unsent."""
    from veri_desktop.sync import engine

    with opened(None) as database, progress_line() as report:
        with database.read() as tx:
            chosen = [connections.find(tx, only)] if only else connections.listing(tx)
        done = [engine.sync(database, c, keys_for(database, c), wait, report) for c in chosen]
    if as_json:
        say_json(
            [
                {
                    "connection": each.status.connection.name,
                    "sent": each.sent,
                    **each.status.counts,
                    "error": each.error and str(each.error),
                }
                for each in done
            ]
        )
    else:
        lines = (f"{e.status.connection.name}: sent {counted(e.sent, 'change')}." for e in done)
        say("\n".join(lines) or "No server is connected.")
    problems = []
    for each in done:
        status = each.status
        left = [
            f"{status.connection.name}:",
            str(each.error or ""),
            status.waiting and f"{counted(status.waiting, 'change waits', 'changes wait')} here.",
            status.failing and not each.error and "The server failed on them; try again later.",
            status.unconfirmed and f"{status.unconfirmed:,} sent, not yet confirmed.",
            status.refused and f"{status.refused:,} refused: see `veri-desktop attention list`.",
        ]
        if each.error or status.unsent:
            problems.append(" ".join(str(part) for part in left if part))
    if problems:
        raise VeriError("\n".join(problems))
