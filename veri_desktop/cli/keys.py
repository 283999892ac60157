"""Gets a server's key from the person at the terminal, or from a pipe."""

import sys
from functools import partial

import typer

from veri_desktop.cli.output import warn
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.remote import Connection
from veri_desktop.remotes.kinds import KINDS, Credentials, Kind
from veri_desktop.store.database import Database
from veri_desktop.sync import keys


def ask_for(kind: Kind) -> Credentials:
    if sys.stdin.isatty():
        ask = partial(typer.prompt, default="", hide_input=True, show_default=False, err=True)
        return {each.name: ask(each.label) for each in kind.credentials}
    given = {each.name: sys.stdin.readline().strip() for each in kind.credentials}
    if any(each.required and not given[each.name] for each in kind.credentials):
        variables = " and ".join(each.variable for each in kind.credentials)
        raise Invalid(
            f"No key was given. Pipe it in, or set {variables}, with {kind.url_variables[0]} set "
            "to this address."
        )
    return given


def keys_for(database: Database, connection: Connection) -> keys.HeldKeys:
    saved = keys.load(database, connection)
    if saved is None and sys.stdin.isatty():
        warn(f"The key for {connection.name} is not saved.")
        saved = KINDS[connection.kind].checked(ask_for(KINDS[connection.kind]))
    return {connection.id: saved} if saved else {}
