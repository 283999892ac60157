"""The kinds of server, and the credentials that each takes. Importing this loads no client."""

import ipaddress
import os
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlsplit

from platformdirs import user_config_path

from veri_desktop.domain.errors import Invalid

if TYPE_CHECKING:
    from veri_desktop.remotes.protocol import Remote

Credentials = dict[str, str]

UNENCRYPTED = "With http://, your key and all content cross the network unencrypted."


@dataclass(frozen=True, slots=True)
class Credential:
    name: str
    label: str
    variable: str
    required: bool = True


@dataclass(frozen=True, slots=True)
class Offer:
    """Credentials that the vendor's own tools left on this computer, and their address."""

    url: str  # Empty if they do not say.
    credentials: Credentials = field(repr=False)
    origin: str  # Follows “the key”.


@dataclass(frozen=True, slots=True)
class Kind:
    name: str
    title: str
    client: str  # module:Class
    example_url: str
    credentials: tuple[Credential, ...]
    url_variables: tuple[str, ...]
    variables_need_url: bool = False  # Otherwise, with no address set, they are for any.
    saved_login: Callable[[], Offer | None] = lambda: None

    def load(self) -> type[Remote]:
        module, _, name = self.client.partition(":")
        remote: type[Remote] = getattr(import_module(module), name)
        return remote

    def offers(self) -> list[Offer]:
        return [offer for offer in (self._in_environment(), self.saved_login()) if offer]

    def offer_for(self, url: str) -> Offer | None:
        """A key that was meant for one address is never offered to another."""
        return next((o for o in self.offers() if not o.url or same_address(o.url, url)), None)

    def _in_environment(self) -> Offer | None:
        given = {c.name: os.environ.get(c.variable, "").strip() for c in self.credentials}
        url = next(filter(None, map(os.environ.get, self.url_variables)), "")
        if not all(given.values()) or (self.variables_need_url and not url):
            return None
        return Offer(url, given, "in " + " and ".join(c.variable for c in self.credentials))

    def checked(self, credentials: Credentials) -> Credentials:
        found = {c.name: credentials.get(c.name, "").strip() for c in self.credentials}
        for credential in self.credentials:
            value, label = found[credential.name], credential.label
            if credential.required and not value:
                raise Invalid(f"{label}: this is needed.")
            if not (value.isascii() and value.isprintable()) or " " in value:
                raise Invalid(f"{label}: it holds a character that no key has. Copy it again.")
        return found


def _veri_login() -> Offer | None:
    path = os.environ.get("VERI_CONFIG_PATH") or user_config_path("veri") / "config.toml"
    try:
        config = tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8"))
        profile = config["profiles"][config.get("active_profile", "default")]
        url = str(profile.get("api_url") or "https://api.veri.studio")
        return Offer(url, {"key": str(profile["api_key"])}, "that `veri login` saved")
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return None


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "veri",
            "Veri, or a team server",
            "veri_desktop.remotes.veri:Veri",
            "https://review.example.com",
            (Credential("key", "Key", "VERI_API_KEY"),),
            ("VERI_API_URL",),
            variables_need_url=True,
            saved_login=_veri_login,
        ),
        Kind(
            "langfuse",
            "Langfuse",
            "veri_desktop.remotes.langfuse:Langfuse",
            "https://cloud.langfuse.com",
            (
                Credential("public_key", "Public key", "LANGFUSE_PUBLIC_KEY"),
                Credential("secret_key", "Secret key", "LANGFUSE_SECRET_KEY"),
            ),
            ("LANGFUSE_BASE_URL", "LANGFUSE_HOST"),
        ),
        Kind(
            "phoenix",
            "Arize Phoenix",
            "veri_desktop.remotes.phoenix:Phoenix",
            "http://localhost:6006",
            (Credential("key", "Key", "PHOENIX_API_KEY", required=False),),
            ("PHOENIX_ENDPOINT", "PHOENIX_COLLECTOR_ENDPOINT", "PHOENIX_BASE_URL"),
        ),
    )
}


def kind_called(name: str) -> Kind:
    if name.casefold() not in KINDS:
        raise Invalid(f"“{name}” is not a kind of server. Choose from: {', '.join(KINDS)}.")
    return KINDS[name.casefold()]


def split_address(text: str, example: str) -> SplitResult:
    """Refuses what is not a plain web address."""
    try:
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or not text.isprintable() or " " in text:
        raise Invalid(f"The address must look like {example}.")
    if "@" in url.netloc or url.query or url.fragment:
        raise Invalid("The address cannot hold a password, a “?” or a “#”. Give the key by itself.")
    return url


def checked_address(typed: str) -> str:
    """The address in one spelling. With no scheme it is https, unless it is this computer."""
    text = typed.strip()
    with suppress(ValueError):
        if "://" not in text:
            text = f"{'http' if is_loopback('//' + text) else 'https'}://{text}"
    url = split_address(text, "https://review.example.com")
    host = url.netloc.lower().removesuffix(":443" if url.scheme == "https" else ":80")
    return f"{url.scheme}://{host}{url.path.rstrip('/').removesuffix('/v1')}"


def same_address(one: str, other: str) -> bool:
    try:
        return checked_address(one) == checked_address(other)
    except Invalid:
        return False


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def needs_consent(url: str) -> bool:
    """Whether the key and content would cross a network unencrypted."""
    return url.startswith("http:") and not is_loopback(url)
