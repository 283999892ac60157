"""Asks an OpenAI-compatible endpoint for one chat completion, patiently."""

import asyncio
import json
import random
import ssl
import time
from typing import Any

import httpx

from veri_desktop.domain.errors import Invalid, VeriError
from veri_desktop.domain.wording import shortened
from veri_desktop.judge.endpoint import Endpoint
from veri_desktop.remotes.http import complaint, new_client, not_connected, seconds_in

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0

_LONGEST_WAIT_SECONDS = 120
_MOST_REPLY_BYTES = 2_000_000
_REFUSED_ITEM = (400, 413, 422)
_PASSING = (408, 409, 425, 429)


class Unavailable(VeriError):
    """This request failed for a reason that may pass."""


class Unusable(VeriError):
    """No request will work until someone changes something."""


class Client:
    """`complete` raises `Invalid` when the item itself, or the model's reply to it, is at fault."""

    def __init__(self, endpoint: Endpoint, seconds: float) -> None:
        self._endpoint, self._seconds = endpoint, seconds
        self._quiet_until = 0.0
        self._plain = self._has_answered = False
        timeout = httpx.Timeout(None, connect=10)
        self.http = new_client(httpx.AsyncClient, endpoint.address, timeout=timeout)
        if endpoint.key:
            self.http.headers["authorization"] = f"Bearer {endpoint.key}"

    async def complete(self, prompt: str, response_format: Any) -> str:
        # One user message, since some models' chat templates refuse a system message.
        body = {"model": self._endpoint.model, "messages": [{"role": "user", "content": prompt}]}
        plain = self._plain
        extras = {} if plain else {"temperature": 0, "response_format": response_format}
        status, text = await self._post(body | extras)
        if status in _REFUSED_ITEM and not plain:
            # Some servers lack structured output, and some models take no temperature.
            status, text = await self._post(body)
            self._plain |= status == 200
        if status != 200:
            raise Invalid(f"The endpoint refused this item ({status}): {_message(text)}")
        return _content(text)

    async def _post(self, body: dict[str, Any]) -> tuple[int, str]:
        host = self._endpoint.host
        for attempt in range(ATTEMPTS):
            if attempt:
                await asyncio.sleep(
                    FIRST_WAIT_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.25)
                )
            await asyncio.sleep(self._quiet_until - time.monotonic())
            try:
                status, text, wait = await asyncio.wait_for(self._send(body), self._seconds)
            except TimeoutError:
                problem = f"{host} gave no reply in {self._seconds:g} seconds."
                continue
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                problem = str(not_connected(host, error, "that it is running"))
                if not self._has_answered:
                    raise Unusable(problem) from None
                continue
            except httpx.RequestError, ssl.SSLError:
                problem = f"The connection to {host} was lost."
                continue
            if status == 200 or status in _REFUSED_ITEM:
                return status, text
            if status in (401, 403):  # The reply may quote part of the key, so it is not shown.
                raise Unusable(f"{host} refused the request ({status}). Check the key.")
            if 300 <= status < 400:
                raise Unusable(f"{host} redirects elsewhere. Give the address that it leads to.")
            problem = f"{host} answered {status}: {_message(text)}"
            if status == 404:
                raise Unusable(f"{problem}\nCheck the model, and the address: most end in /v1.")
            passing = status >= 500 or (status in _PASSING and "insufficient_quota" not in text)
            if not passing or wait > _LONGEST_WAIT_SECONDS:
                raise Unusable(problem)
            self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        raise Unavailable(problem)

    async def _send(self, body: dict[str, Any]) -> tuple[int, str, float]:
        async with self.http.stream("POST", self._endpoint.url, json=body) as response:
            self._has_answered, received = True, bytearray()
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > _MOST_REPLY_BYTES:
                    raise Invalid("The reply is longer than 2 MB.")
        text = received.decode(errors="replace")
        wait = seconds_in(response, "retry-after")
        return response.status_code, self._without_key(text), wait

    def _without_key(self, text: str) -> str:
        """Local servers are often given a word such as “x” for a key, which is no secret."""
        key = self._endpoint.key
        if len(key) < 8:
            return text
        return text.replace(key, "[key]").replace(key.replace("/", "\\/"), "[key]")


def _message(text: str) -> str:
    return complaint(text)[1] or "no reason was given."


def _content(text: str) -> str:
    try:
        choice = json.loads(text)["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        content = message.get("content")
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise Unavailable(f"The reply is not a chat completion: {_message(text)}") from None
    if ending in ("length", "content_filter"):
        cause = "its length limit" if ending == "length" else "a content filter"
        raise Invalid(f"The reply was cut off by {cause}.")
    if isinstance(content, list):
        blocks = (block for block in content if isinstance(block, dict))
        content = "".join(str(block.get("text")) for block in blocks if block.get("type") == "text")
    if not isinstance(content, str) or not content.strip():
        refusal = shortened(str(message.get("refusal") or ""), 300)
        raise Invalid(f"The model declined: {refusal}" if refusal else "The reply is empty.")
    return content
