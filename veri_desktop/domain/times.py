"""Reads times as exporters and spreadsheets spell them. An ambiguous date is not guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import as_label

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_LAST = 9 * 10**18  # In the year 2255.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WRITTEN = re.compile(
    r"(?P<one>[0-9]{1,2}|[a-z]+)(?P<mark>[-/. ]) ?(?P<two>[0-9]{1,2}|[a-z]+)[-/., ]+"
    r"(?P<year>[0-9]{4})(?:,? (?P<hour>[0-9]{1,2})(?P<rest>:[0-9:.]+) ?(?P<half>[ap]m)?)?"
)


def as_nanoseconds(value: Json) -> int | None:
    """A time with no zone is UTC. A count since 1970 tells its unit by its size."""
    text = as_label(value)
    if text is None:
        return None
    if count := re.fullmatch(r"([0-9]{9,19})(?:\.([0-9]*))?", text):
        whole, scale = int(count[1]), 10**9
        while whole * scale > _LAST and scale > 1:
            scale //= 1000
        moment = whole * scale + int(float(f"0.{count[2] or 0}") * scale)
    else:
        try:
            time = _parsed(text)
        except ValueError:
            return None
        since = time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH
        moment = since // timedelta(microseconds=1) * 1000
    return moment if 0 < moment <= _LAST else None


def as_time(nanoseconds: int | None) -> datetime | None:
    return None if nanoseconds is None else _EPOCH + timedelta(microseconds=nanoseconds // 1000)


def _parsed(text: str) -> datetime:
    if re.fullmatch(r"[3-6][0-9]{4}([.,][0-9]+)?", text):  # A date cell saved as its number.
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    text = text.removesuffix(" UTC")
    with suppress(ValueError):
        return datetime.fromisoformat(text.replace("/", "-"))
    found = _WRITTEN.fullmatch(text.lower())
    if not found:
        raise ValueError(text)
    day, month = _day_and_month(found["one"], found["mark"], found["two"])
    hour = int(found["hour"] or 0)
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "pm")
    return datetime.fromisoformat(
        f"{found['year']}-{month:02}-{day:02}T{hour:02}{found['rest'] or ''}"
    )


def _day_and_month(one: str, mark: str, two: str) -> tuple[int, int]:
    if not one.isdigit():
        return int(two), _MONTHS.index(one[:3]) + 1
    if not two.isdigit():
        return int(one), _MONTHS.index(two[:3]) + 1
    if mark == "." or int(one) > 12 or int(one) == int(two):
        return int(one), int(two)
    if int(two) > 12:
        return int(two), int(one)
    raise ValueError("Either could be the month.")
