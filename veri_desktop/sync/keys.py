"""Where a connection's credentials are kept, which is never the database."""

import json
import os
from contextlib import suppress
from pathlib import Path

from veri_desktop.domain.errors import StorageError
from veri_desktop.domain.remote import Connection
from veri_desktop.remotes.kinds import KINDS, Credentials, same_address
from veri_desktop.store.database import Database

# What lasts only for this run, by connection id. It travels between processes by pipe.
HeldKeys = dict[str, Credentials]

_SERVICE = "veri-desktop"


def _file(database: Database, connection_id: str) -> Path:
    return Path(database.location).parent / "keys" / f"{connection_id}.json"


def save(
    database: Database, connection_id: str, credentials: Credentials, *, allow_file: bool
) -> str:
    """Says where: in the “keychain”, in a “file”, or nowhere beyond this “run”."""
    import keyring

    forget(database, connection_id)
    # Each platform's keychain fails in ways of its own, not all of them `KeyringError`.
    with suppress(Exception):
        keyring.set_password(_SERVICE, connection_id, json.dumps(credentials))
        if keyring.get_password(_SERVICE, connection_id):
            return "keychain"
    if not allow_file:
        return "run"
    path = _file(database, connection_id)
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            json.dump(credentials, file)
    except OSError as error:
        raise StorageError(f"The key could not be saved: {error.strerror}.") from error
    return "file"


def load(database: Database, connection: Connection) -> Credentials | None:
    text = None
    if connection.key_place == "keychain":
        import keyring

        with suppress(Exception):
            text = keyring.get_password(_SERVICE, connection.id)
    elif connection.key_place == "file":
        with suppress(OSError):
            text = _file(database, connection.id).read_text()
    with suppress(ValueError):
        return dict(json.loads(text or ""))
    kind = KINDS[connection.kind]
    offer = kind.offer_for(connection.url)
    # A key that names no address is only for the connection that was made with it.
    if offer and (connection.key_place == "offer" or same_address(offer.url, connection.url)):
        return offer.credentials
    return None if any(c.required for c in kind.credentials) else kind.checked({})


def forget(database: Database, connection_id: str) -> None:
    import keyring

    with suppress(Exception):
        keyring.delete_password(_SERVICE, connection_id)
    _file(database, connection_id).unlink(missing_ok=True)
