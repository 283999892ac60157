"""`connections`: listing and removing servers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from veri_desktop.cli.common import JsonOption, group, opened, reading
from veri_desktop.cli.output import say, say_json, say_table
from veri_desktop.domain.errors import Conflict
from veri_desktop.store import connections, sync_status

app = group("connections", "List and remove connected servers.")


@app.command("list")
def list_connections(as_json: JsonOption = False) -> None:
    """List servers, as they stood when last tried."""
    with reading(None) as tx:
        statuses = [(status.connection, status) for status in sync_status.of_all(tx)]
    if as_json:
        shown = ("name", "kind", "url", "state", "problem", "synced_at", "key_place")
        say_json(
            [
                {name: getattr(c, name) for name in shown}
                | {"account": c.account.name, "abilities": sorted(c.account.abilities)}
                | status.counts
                for c, status in statuses
            ]
        )
        return
    header = ("name", "address", "as", "state", "last sync", "waiting", "needs attention")
    rows = [
        (c.name, c.url, c.account.name, c.state, c.synced_at, s.unsent - s.refused, s.refused)
        for c, s in statuses
    ]
    say_table(header, rows, "No server is connected.")


@app.command()
def remove(
    name: Annotated[str, Argument(metavar="CONNECTION", help="Its name in `connections list`.")],
    erase: Annotated[bool, Option("--erase", help="Erase its cached content too.")] = False,
    save_unsent: Annotated[Path | None, Option(help="Write unsent work to this file.")] = None,
    discard_unsent: Annotated[
        bool, Option("--discard-unsent", help="Throw unsent work away.")
    ] = False,
) -> None:
    """Forget a server and its key. Its queues are archived here, unless they are erased."""
    from veri_desktop.sync import connecting

    with opened(None) as database:
        with database.read() as tx:
            connection = connections.find(tx, name)
        try:
            connecting.disconnect(database, connection.id, erase, save_unsent, discard_unsent)
        except Conflict as error:
            if error.code != "unsent":
                raise
            choices = "Sync first, or add --save-unsent FILE or --discard-unsent."
            raise Conflict(f"{error} {choices}") from None
    kept = "Its content is erased." if erase else "Its queues are archived here."
    say(f"Removed {connection.name}. {kept}")
