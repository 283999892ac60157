"""Sends webhook messages. What waits is in the database, so any worker can send it."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from veri_desktop import __version__
from veri_desktop.domain.errors import Invalid, VeriError
from veri_desktop.domain.webhooks import Message
from veri_desktop.domain.wording import shortened
from veri_desktop.server.access import Site
from veri_desktop.store import webhooks

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_TIMEOUT_SECONDS = 15
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_PRIVATE = (
    "That is a private address. To send webhooks inside your network, start the server with "
    "--allow-private-webhooks."
)


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        # Each of these forms carries an IPv4 address, which is where the message would end up.
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def checked_url(text: str, *, allow_private: bool) -> httpx.URL:
    """Refuses what can be told without a look-up. A name is checked each time it is sent to."""
    try:
        url = httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 65536
    except httpx.InvalidURL, UnicodeError:
        usable = False
    if not usable:
        raise Invalid("A webhook's address looks like https://example.com/hook.")
    private = f".{url.host}".rstrip(".").endswith(".localhost")
    with suppress(ValueError):
        private = not is_public(url.host)
    if private and not allow_private:
        raise Invalid(_PRIVATE, "private_address")
    return url


def _addresses(url: httpx.URL, *, allow_private: bool) -> list[str]:
    found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not allow_private and not all(map(is_public, addresses)):
        raise Invalid(_PRIVATE, "private_address")
    return addresses


class Sender:
    """Sends one webhook's messages, so that a slow receiver holds up no other."""

    def __init__(self, site: Site, webhook_id: str) -> None:
        self.site = site
        self.webhook_id = webhook_id

    def drain(self, stop: threading.Event) -> None:
        with httpx.Client(
            timeout=_TIMEOUT_SECONDS,
            follow_redirects=False,
            # A proxy would look the name up again. Certificates still follow SSL_CERT_FILE.
            transport=httpx.HTTPTransport(),
            trust_env=False,
            headers={"user-agent": f"veri-desktop/{__version__}"},
        ) as client:
            while not stop.is_set():
                with self.site.write() as tx:
                    message = webhooks.claim(tx, self.webhook_id)
                if message is None:
                    return
                status, error = self._attempt(client, message)
                with self.site.write() as tx:
                    webhooks.record(tx, message.id, status, error)

    def _attempt(self, client: httpx.Client, message: Message) -> tuple[int | None, str | None]:
        try:
            status = self._post(client, message)
        except (VeriError, OSError, UnicodeError, httpx.HTTPError, httpx.InvalidURL) as error:
            return None, shortened(str(error) or type(error).__name__, 300)
        if 300 <= status < 400:
            return status, "The receiver redirected, and redirects are not followed."
        return status, None if 200 <= status < 300 else f"The receiver answered {status}."

    def _post(self, client: httpx.Client, message: Message) -> int:
        url = checked_url(message.url, allow_private=self.site.private_webhooks)
        *others, last = _addresses(url, allow_private=self.site.private_webhooks)

        def post_to(address: str) -> int:
            # Connecting to the address that was checked leaves no second look-up to differ.
            with client.stream(
                "POST",
                url.copy_with(host=address),
                content=message.body.encode(),
                headers=message.headers(self.site.database.clock()) | {"host": url.netloc.decode()},
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as response:
                return response.status_code

        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return post_to(address)
        return post_to(last)


@contextmanager
def delivering(site: Site) -> Iterator[None]:
    """Sends whatever falls due, in the background. A message cut off by leaving is sent again."""
    stop = threading.Event()
    senders: dict[str, threading.Thread] = {}

    def send(webhook_id: str) -> None:
        with _logged():
            Sender(site, webhook_id).drain(stop)

    def watch() -> None:
        while not stop.wait(_POLL_SECONDS):
            with _logged():
                with site.read() as tx:
                    due = webhooks.with_work(tx)
                for webhook_id in due:
                    if webhook_id not in senders or not senders[webhook_id].is_alive():
                        sender = threading.Thread(target=send, args=[webhook_id], daemon=True)
                        senders[webhook_id] = sender
                        sender.start()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
        for sender in senders.values():
            sender.join(timeout=2)


@contextmanager
def _logged() -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("Sending webhooks failed, and will be tried again.")
