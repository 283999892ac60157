"""Every failure leaves in Veri's shape: {"error": {"message", "code"}}."""

import logging
from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from veri_desktop.domain.errors import Conflict, Forbidden, NotFound, StorageError, VeriError
from veri_desktop.domain.wire import Problem, Reply
from veri_desktop.domain.wording import printable, shortened

log = logging.getLogger(__name__)


class ErrorBody(Reply):
    error: Problem


class Unauthorized(VeriError):
    code = "unauthorized"


class TooLarge(VeriError):
    code = "too_large"


class Unsupported(VeriError):
    code = "unsupported_media_type"


_STATUS_OF: dict[type[VeriError], int] = {
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    Unsupported: 415,
    StorageError: 503,
}
_HEADERS_OF = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "2"}}


def _failure(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    body = {"error": {"message": printable(message), "code": code}}
    return JSONResponse(body, status, headers or _HEADERS_OF.get(status))


def response_to(error: Exception) -> Response:
    if isinstance(error, StorageError):
        # The cause may name the database's host, so it goes to the log and not to the caller.
        log.error("%s", error)
        return _failure(503, error.code, "The server's database is not available. Try again.")
    if isinstance(error, VeriError):
        status = next((s for kind, s in _STATUS_OF.items() if isinstance(error, kind)), 400)
        return _failure(status, error.code, str(error))
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"][1:])) or problem["loc"][0]
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        return _failure(400, "invalid", f"{shortened(field, 120)}: {shortened(cause, 300)}.")
    if isinstance(error, HTTPException):
        code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "invalid")
        message = "This server has no such route." if error.status_code == 404 else error.detail
        return _failure(error.status_code, code, message, error.headers)
    return _failure(500, "internal", "The server failed. Its log says why.")


def install(app: FastAPI) -> None:
    async def handle(_request: Request, error: Exception) -> Response:
        return response_to(error)

    for kind in (VeriError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, handle)
