"""`users`."""

from typing import Annotated

import typer

from veri_desktop.cli.common import (
    DatabaseOption,
    JsonOption,
    QueueArgument,
    group,
    reading,
    writing,
)
from veri_desktop.cli.output import say, say_json, say_table, warn
from veri_desktop.domain.users import Role
from veri_desktop.store import queues, users
from veri_desktop.store.tables import LOCAL

app = group("users", "Make and end keys to the team server.")

Person = Annotated[str, typer.Argument(metavar="NAME", help="The person or program.")]


@app.command()
def add(
    name: Person,
    role: Annotated[
        Role, typer.Option(help="An admin manages. An app only sends traces and scores.")
    ] = "reviewer",
    database: DatabaseOption = None,
) -> None:
    """Print a new key. It is shown only this once."""
    with writing(database) as tx:
        user, key = users.add(tx, name, role)
    warn(f"Added {user.name} ({user.role}). Their key cannot be shown again.")
    say(key)


@app.command("list")
def list_users(as_json: JsonOption = False, database: DatabaseOption = None) -> None:
    """List users and their roles."""
    with reading(database) as tx:
        found = users.listing(tx)
    if as_json:
        say_json(found)
        return
    rows = [(user.name, user.role, user.created_at, user.revoked_at) for user in found]
    say_table(("name", "role", "added", "revoked"), rows, "Nobody has a key yet.")


@app.command()
def revoke(name: Person, database: DatabaseOption = None) -> None:
    """End a key at once. The person's reviews stay, and adding them again gives a new key."""
    with writing(database) as tx:
        user = users.revoke(tx, name)
    say(f"Revoked {user.name}'s key.")


@app.command()
def assign(
    queue: QueueArgument,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Its reviewers.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--everyone", help="Open it to all again.")] = False,
    database: DatabaseOption = None,
) -> None:
    """Open a queue to these reviewers alone."""
    if bool(names) == everyone:
        raise typer.BadParameter("Give the reviewers' names, or --everyone.")
    with writing(database) as tx:
        found = queues.find(tx, queue, LOCAL)
        users.assign(tx, found.id, names or [])
        chosen = ", ".join(user.name for user in users.assigned(tx, found.id))
    say(f"{found.name} is open to {chosen or 'every reviewer'}.")
