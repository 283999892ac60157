"""`serve`."""

import ipaddress
from pathlib import Path
from typing import Annotated

import typer

from veri_desktop.cli.common import DatabaseOption, group, opened
from veri_desktop.cli.main import collect_as_usual
from veri_desktop.cli.output import warn
from veri_desktop.domain.errors import Invalid
from veri_desktop.store import users

app = group()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8765,
    database: DatabaseOption = None,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Worker processes.")] = 1,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key.")] = None,
    allow_http: Annotated[
        bool,
        typer.Option("--allow-http", help="Go without TLS beyond this machine, behind a proxy."),
    ] = False,
    allow_private_webhooks: Annotated[
        bool,
        typer.Option("--allow-private-webhooks", help="Let webhooks reach private addresses."),
    ] = False,
    log_requests: Annotated[bool, typer.Option("--log-requests", help="Log each request.")] = False,
) -> None:
    """Run the team server."""
    try:
        from veri_desktop.server import running
    except ModuleNotFoundError as error:
        raise Invalid(
            f"The team server needs {error.name}, which comes with the `server` extra. "
            "In the project's folder, run: pip install '.[server]'"
        ) from None
    if tls_cert:
        running.check_certificate(tls_cert, tls_key)
    elif tls_key:
        raise Invalid("--tls-key needs --tls-cert.")
    elif not (allow_http or _is_loopback(host)):
        raise Invalid(
            f"On {host}, keys and content would cross the network unencrypted. Give --tls-cert "
            "and --tls-key, or --allow-http if a proxy in front of this server does TLS."
        )
    running.check_address(host, port)
    with opened(database) as workspace, workspace.read() as tx:
        location, has_users = workspace.location, bool(users.listing(tx))
    shown_host = f"[{host}]" if ":" in host else host
    warn(f"Serving on {'https' if tls_cert else 'http'}://{shown_host}:{port}")
    if not has_users:
        warn("Nobody has a key yet. Make one with: veri-desktop users add NAME --role admin")
    collect_as_usual()
    running.run(
        location,
        host=host,
        port=port,
        workers=workers,
        certificate=tls_cert,
        key=tls_key,
        private_webhooks=allow_private_webhooks,
        log_requests=log_requests,
    )
