"""Where a judge's model is. The key lives in memory only."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from veri_desktop.domain.errors import Invalid
from veri_desktop.remotes.kinds import is_loopback, split_address

KEY_VARIABLE = "VERI_JUDGE_API_KEY"
MOST_AT_ONCE = 64

_ROUTE = "/chat/completions"


@dataclass(frozen=True, slots=True)
class Endpoint:
    address: str  # The base, such as http://localhost:11434/v1.
    model: str
    key: str = field(default="", repr=False)

    @classmethod
    def checked(cls, address: str, model: str, key: str = "") -> Endpoint:
        """Without a key, takes the environment's. OpenAI's own goes to OpenAI alone."""
        address = address.strip().rstrip("/").removesuffix(_ROUTE)
        url = split_address(address, "http://localhost:11434/v1")
        if not model.strip():
            raise Invalid("Name the model that the endpoint should use.")
        key = key.strip() or os.environ.get(KEY_VARIABLE, "").strip()
        if not key and (url.scheme, url.hostname) == ("https", "api.openai.com"):
            key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Invalid("The key holds a character that no key has. Copy it again.")
        endpoint = cls(address, model.strip(), key)
        if key and url.scheme == "http" and not endpoint.is_local:
            raise Invalid("A key is sent only over https, or to this computer.")
        return endpoint

    @property
    def url(self) -> str:
        return self.address + _ROUTE

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc

    @property
    def is_local(self) -> bool:
        return is_loopback(self.address)

    @property
    def destination(self) -> str:
        where = f"the model “{self.model}” at {self.address}"
        if self.is_local:
            return f"{where}, on this computer"
        unencrypted = ", unencrypted" if self.address.lower().startswith("http:") else ""
        return f"{where}. It leaves this computer{unencrypted}"
