"""The HTTP that every remote shares: trust, pacing, and failures sorted by what to do next."""

import ssl
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx
import truststore

from veri_desktop import __version__
from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Invalid, VeriError
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.wording import shortened
from veri_desktop.remotes.kinds import is_loopback

Pause = Callable[[float], None]  # Waits that many seconds, or raises `Cancelled`.

LONGEST_WAIT_SECONDS = 3600
_TIMEOUT = httpx.Timeout(30, connect=8)
_PASSING = (407, 408, 425, 429, 502, 503, 504, 507, 511)


class Unreachable(VeriError):
    """Nothing can be done for now, and no particular entry is at fault."""

    code = "unreachable"
    retry_after = 0.0


class Failing(Unreachable):
    """The server broke on this request, perhaps because of something in it."""


class SignedOut(VeriError):
    """Nothing can be done until someone gives a key."""

    code = "signed_out"


class Rejected(VeriError):
    """The server understood and said no. `code` is its own, if it gave one."""

    status = 400


def new_client[Client: (httpx.Client, httpx.AsyncClient)](
    kind: type[Client], url: str, **options: Any
) -> Client:
    """It uses this computer's certificates and proxy, and follows no redirect."""
    try:
        httpx.URL(url).host.encode("idna")
    except httpx.InvalidURL, UnicodeError:
        raise Unreachable("No computer can have that name. Check the address.") from None
    try:
        return kind(
            headers={"user-agent": f"veri-desktop/{__version__}", "accept": "application/json"},
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=not is_loopback(url),  # A proxy would take local content elsewhere.
            follow_redirects=False,
            **options,
        )
    except ImportError, ValueError, OSError:
        raise Unreachable("This computer’s proxy settings cannot be used.") from None


class Http:
    def __init__(self, url: str, pause: Pause = time.sleep) -> None:
        self.url, self.host, self.pause = url, urlsplit(url).netloc, pause
        self.per_minute: int | None = None  # A rate limit to stay within.
        self.writes = 0  # Requests that may have changed something.
        self.secrets: list[str] = []  # Kept out of messages.
        self._recent: deque[float] = deque()
        self._quiet_until = 0.0
        self.client = new_client(httpx.Client, url, base_url=url, timeout=_TIMEOUT)

    def close(self) -> None:
        self.client.close()

    def get(self, path: str, **params: Any) -> Json:
        return self.json("GET", path, params=params)

    def post(self, path: str, body: Json = None, **params: Any) -> Json:
        return self.json("POST", path, body, params)

    def json(
        self, method: str, path: str, body: Json = None, params: dict[str, Any] | None = None
    ) -> Json:
        """The reply with every digit kept, or None for a 204."""
        response = self.send(method, path, body, params)
        try:
            return None if response.status_code == 204 else exact_json.loads(response.text)
        except Invalid:
            raise self._stranger() from None

    def send(
        self, method: str, path: str, body: Json = None, params: dict[str, Any] | None = None
    ) -> httpx.Response:
        """A 2xx reply that is not a web page, or else one of this module's errors."""
        self._wait_for_turn()
        is_write = method != "GET"
        self.writes += is_write
        try:
            response = self.client.request(
                method,
                path,
                params={name: v for name, v in (params or {}).items() if v is not None} or None,
                content=None if body is None else exact_json.dumps(body).encode(),
                headers=None if body is None else {"content-type": "application/json"},
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            self.writes -= is_write
            raise not_connected(self.host, error) from None
        except httpx.TimeoutException:
            raise Unreachable(f"{self.host} did not answer in time.") from None
        except httpx.RequestError, ssl.SSLError:
            raise Unreachable(f"The connection to {self.host} was lost.") from None
        if response.status_code in (401, 429):
            self.writes -= is_write
        if response.headers.get("x-ratelimit-remaining") == "0":
            wait = seconds_in(response, "x-ratelimit-reset")
            self._quiet_until = time.monotonic() + min(wait, 60)
        self._check(response)
        return response

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        """Around a request that takes the server long to answer."""
        self.client.timeout = httpx.Timeout(seconds, connect=_TIMEOUT.connect)
        try:
            yield
        finally:
            self.client.timeout = _TIMEOUT

    @contextmanager
    def understanding(self) -> Iterator[None]:
        """Around code that reads replies: one of another shape is an outage, not a crash."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            message = f"{self.host} gave a reply that could not be understood. Check the address."
            raise Failing(message) from error

    def _wait_for_turn(self) -> None:
        now = time.monotonic()
        start = max(now, self._quiet_until)
        if self.per_minute:
            if len(self._recent) >= self.per_minute:
                start = max(start, self._recent.popleft() + 60)
            self._recent.append(start)
        self.pause(start - now)

    def _check(self, response: httpx.Response) -> None:
        status = response.status_code
        is_page = "html" in response.headers.get("content-type", "")
        if response.is_success and not is_page:
            return
        if 300 <= status < 400:
            where = shortened(response.headers.get("location", "").partition("?")[0], 120)
            raise Unreachable(
                f"{self.host} redirects to {where or 'another address'}, and your key is not sent "
                "on. Check the address, or sign in to this network."
            )
        if is_page and status < 500 and status not in (413, 429):
            raise self._stranger()
        if status == 401:
            raise SignedOut(f"{self.host} did not accept the key.")
        code, words = (None, "") if is_page else complaint(response.text, self.secrets)
        if status in _PASSING or status >= 500:
            what = "asks us to slow down" if status == 429 else f"is not working ({status})"
            outage = (Unreachable if status in _PASSING else Failing)(f"{self.host} {what}.")
            outage.retry_after = seconds_in(response, "retry-after") or 30 * (status == 429)
            raise outage
        refusal = Rejected(words or f"{self.host} refused the request ({status}).", code)
        refusal.status = status
        raise refusal

    def _stranger(self) -> Unreachable:
        return Unreachable(
            f"{self.host} answered with a web page. Check the address, or sign in to this network.",
            "web_page",
        )


def not_connected(host: str, error: Exception, suspect: str = "the network") -> Unreachable:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        why = str(getattr(cause, "verify_message", None) or cause).rstrip(".")
        message = f"This computer does not trust the certificate of {host}: {why}."
        return Unreachable(message, "certificate")
    if cause:
        return Unreachable(f"{host} does not speak https. Check the address.")
    if isinstance(error, httpx.ProxyError):
        return Unreachable(f"This computer’s proxy would not connect to {host}.")
    return Unreachable(f"{host} could not be reached. Check the address and {suspect}.")


def complaint(text: str, secrets: Iterable[str] = ()) -> tuple[str | None, str]:
    """The code and the words of an error reply, in any of the usual shapes."""
    code = None
    with suppress(Invalid):
        said = exact_json.loads(text)
        if isinstance(said, dict) and isinstance(said.get("error"), dict):
            said = said["error"]
        if isinstance(said, dict):
            code = said.get("code")
            text = str(said.get("message") or said.get("error") or said.get("detail") or text)
    for secret in secrets:
        text = text.replace(secret, "[key]")
    return code if isinstance(code, str) else None, shortened(text, 300)


def seconds_in(response: httpx.Response, header: str) -> float:
    """A wait given in seconds, or as a time, which is read against the server's own clock."""
    text, now, seconds = response.headers.get(header, ""), time.time(), 0.0
    with suppress(ValueError):
        now = parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    with suppress(ValueError):
        seconds = parsedate_to_datetime(text).timestamp() - now
    with suppress(ValueError):
        seconds = float(text) - (now if float(text) > 1e9 else 0)
    return min(max(0.0, seconds), LONGEST_WAIT_SECONDS)
