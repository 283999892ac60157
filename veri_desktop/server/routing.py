"""What every route shares: its roles, how a body is read, and how a reply is written."""

import math
import zlib
from collections.abc import Callable, Coroutine, Sequence
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Conflict, Forbidden, Invalid, StorageError
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.users import Role
from veri_desktop.domain.wire import MAX_BATCH, MAX_REQUEST_BYTES
from veri_desktop.domain.wording import printable, shortened
from veri_desktop.server.errors import TooLarge, Unsupported

Limit = Annotated[int, Query(ge=1, le=MAX_BATCH)]

ADMINS: tuple[Role, ...] = ("admin",)
PEOPLE: tuple[Role, ...] = ("admin", "reviewer")
SENDERS: tuple[Role, ...] = ("admin", "app")
EVERYONE: tuple[Role, ...] = ("admin", "reviewer", "app")

_TOO_LARGE = f"A request can be at most {MAX_REQUEST_BYTES // 1_000_000} MB."
_TRIES = 4
_QUICK_TO_PARSE = 64_000
# Fields of a request that hold someone's own JSON, and so keep every digit.
_EXACT_FIELDS = ("correction", "row", "rows", "targets")


def router(roles: tuple[Role, ...], prefix: str = "") -> APIRouter:
    """Routes that only these roles may call."""

    class Route(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handler = super().get_route_handler()

            async def guarded(request: Request) -> Response:
                role = request.scope["call"].user.role
                if role not in roles:
                    raise Forbidden(f"A key with the {role} role cannot do this.")
                request = await _Received.of(request, as_json=self.body_field is not None)
                for _ in range(_TRIES):
                    try:
                        return await handler(request)
                    except Conflict as error:
                        # With no code of its own, it lost a race to insert what is now there.
                        if error.code != Conflict.code:
                            raise
                raise StorageError(f"{self.path} kept colliding with other writes.")

            return guarded

    return APIRouter(prefix=prefix, route_class=Route)


class _Received(Request):
    """A request whose body has been read within our limits."""

    content = b""
    parsed: Json = None

    @classmethod
    async def of(cls, original: Request, *, as_json: bool) -> Request:
        request = cls(original.scope, original.receive)
        request.content = await _read(original)
        if as_json and request.content:
            if "json" not in request.headers.get("content-type", "").lower():
                raise Unsupported("Send JSON, with the header “Content-Type: application/json”.")
            if len(request.content) < _QUICK_TO_PARSE:
                request.parsed = _fields(request.content)
            else:
                request.parsed = await run_in_threadpool(_fields, request.content)
        return request

    async def body(self) -> bytes:
        return self.content

    async def json(self) -> Json:
        return self.parsed


async def _read(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise TooLarge(_TOO_LARGE)
    received = bytearray()
    try:
        async for chunk in request.stream():
            received += chunk
            if len(received) > MAX_REQUEST_BYTES:
                raise TooLarge(_TOO_LARGE)
    except ClientDisconnect:
        raise Invalid("The request was cut off.") from None
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding in ("gzip", "deflate"):
        return await run_in_threadpool(_inflate, received)
    if encoding != "identity":
        raise Unsupported("A request can be compressed with gzip or deflate only.")
    return bytes(received)


def _inflate(compressed: bytearray) -> bytes:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        content = inflater.decompress(compressed, MAX_REQUEST_BYTES + 1)
    except zlib.error:
        content = b""
    if len(content) > MAX_REQUEST_BYTES:
        raise TooLarge(_TOO_LARGE)
    if not inflater.eof or inflater.unused_data:
        raise Invalid("The request could not be decompressed.")
    return content


def json_in(content: bytes) -> Json:
    try:
        return exact_json.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Invalid("The request is not UTF-8 text.") from None
    except Invalid as error:
        raise Invalid(f"The request could not be read. {error}") from None


def _fields(content: bytes) -> Json:
    value = json_in(content)
    if not isinstance(value, dict):
        raise Invalid("The request must be a JSON object.")
    return {printable(k): v if k in _EXACT_FIELDS else plain(v) for k, v in value.items()}


def plain(value: Json) -> Json:
    """Ordinary numbers, and text that every database takes."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {printable(key): plain(child) for key, child in value.items()}
    if isinstance(value, list):
        return [plain(child) for child in value]
    if isinstance(value, exact_json.Number):
        if not math.isfinite(float(value)):
            raise Invalid(f"{shortened(str(value), 30)} is not a number that can be stored.")
        return float(value)
    return value


def reply(value: Json) -> Response:
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json")
    return Response(exact_json.dumps(value), media_type="application/json")


def page(rows: Sequence[Json], limit: int) -> Response:
    """`rows` has one more than `limit` if there are more."""
    return reply({"data": rows[:limit], "has_more": len(rows) > limit})


def stamp(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None
