"""Failures that a person can act on. Their messages are shown as they are."""


class VeriError(Exception):
    """`code` names the cause for programs; the message names it for people."""

    code = "error"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        if code:
            self.code = code


class Invalid(VeriError):
    code = "invalid"


class NotFound(VeriError):
    code = "not_found"


class Forbidden(VeriError):
    code = "forbidden"


class Conflict(VeriError):
    code = "conflict"


class StorageError(VeriError):
    code = "storage"


class Cancelled(VeriError):
    code = "cancelled"

    def __init__(self, message: str = "Cancelled. Nothing was changed.") -> None:
        super().__init__(message)
