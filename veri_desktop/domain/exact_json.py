"""JSON that comes back as it went in: every digit, the order of keys, and repeated keys."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import simplejson

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.wording import printable

MAX_DEPTH = 256
TOO_DEEP = f"It is nested more than {MAX_DEPTH} levels deep."

Json = Any
_CONTAINERS = (dict, list)


class Raw(simplejson.RawJSON):
    """JSON text that `dumps` writes out unchanged."""

    def __str__(self) -> str:
        return self.encoded_json

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Raw) and self.encoded_json == other.encoded_json

    def __hash__(self) -> int:
        return hash(self.encoded_json)


class Number(Raw):
    """A number whose spelling Python would change, such as 1.10, 1e400 or -0."""

    def __float__(self) -> float:
        return float(self.encoded_json)


class _Scientific(float):
    """Such as 1e-07. orjson spells these its own way, but leaves a subclass to `dumps`."""


class RepeatedKeys(dict[str, Json]):
    """An object that names a key twice. Look-ups give the last; `items` gives them all."""

    def __init__(self, pairs: Iterable[tuple[str, Json]]) -> None:
        self.pairs = list(pairs)
        super().__init__(self.pairs)

    def items(self) -> list[tuple[str, Json]]:  # type: ignore[override]
        return self.pairs

    def values(self) -> list[Json]:  # type: ignore[override]
        return [value for _, value in self.pairs]

    def __reduce__(self) -> tuple[type, tuple[Json]]:
        return RepeatedKeys, (self.pairs,)

    def __setitem__(self, key: str, value: Json) -> None:
        if key in self:
            self.pairs = [(name, value if name == key else old) for name, old in self.pairs]
        else:
            self.pairs = [*self.pairs, (key, value)]
        super().__setitem__(key, value)


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    result = dict(pairs)
    return result if len(result) == len(pairs) else RepeatedKeys(pairs)


def _float(text: str) -> float | Number:
    number = float(text)
    if repr(number) != text:
        return Number(text)
    return _Scientific(number) if "e" in text else number


def _integer(text: str) -> int | Number:
    return Number(text) if text == "-0" or len(text) > 100 else int(text)


DECODER = simplejson.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=_float,
    parse_int=_integer,
    parse_constant=Number,
    allow_nan=True,
)
_COMPACT = simplejson.JSONEncoder(ensure_ascii=False, check_circular=False)
_INDENTED = simplejson.JSONEncoder(ensure_ascii=False, check_circular=False, indent="  ")


def loads(text: str) -> Json:
    """Parses `text`, or raises `Invalid` saying where it stops being JSON."""
    try:
        value = DECODER.decode(text)
    except simplejson.JSONDecodeError as error:
        where = f"line {error.lineno}, " if "\n" in text.strip() else ""
        raise Invalid(f"{cause_of(error)} at {where}column {error.colno}.") from None
    except RecursionError:
        raise Invalid(TOO_DEEP) from None
    check_depth(value, text)
    return value


def cause_of(error: simplejson.JSONDecodeError) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting").replace(" %r", "")
    return f"It is not valid JSON: {cause}"


def check_depth(value: Json, text: str) -> None:
    if len(text) <= 2 * MAX_DEPTH:
        return
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(MAX_DEPTH):
        if not level:
            return
        level = [
            child
            for parent in level
            for child in (parent if isinstance(parent, list) else parent.values())
            if isinstance(child, _CONTAINERS)
        ]
    if level:
        raise Invalid(TOO_DEEP)


def dumps(value: Json, *, indent: bool = False) -> str:
    # The spelling that `printable` gives a lone surrogate is also its JSON escape.
    return printable((_INDENTED if indent else _COMPACT).encode(value))


def encoded(value: Json, *, sort_keys: bool = False) -> bytes:
    """For files and digests: as exact as `dumps` and many times quicker, with no spaces."""
    try:
        return _quick_encoder(sort_keys)(value)
    except TypeError:  # It holds a lone surrogate or an integer past 64 bits.
        return dumps(value).encode()


@cache
def _quick_encoder(sort_keys: bool) -> Callable[[Json], bytes]:
    import orjson

    option = orjson.OPT_PASSTHROUGH_SUBCLASS | (orjson.OPT_SORT_KEYS if sort_keys else 0)
    return partial(orjson.dumps, default=lambda odd: orjson.Fragment(dumps(odd)), option=option)


def children(value: Json) -> Iterable[tuple[str | int, Json]]:
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()


def embedded(value: Json) -> dict[str, Json] | list[Json] | None:
    """The object or list that a string spells, even if it was encoded more than once."""
    while isinstance(value, str) and value[:64].lstrip()[:1] in ("{", "[", '"'):
        try:
            value = loads(value)
        except Invalid:
            return None
        if isinstance(value, dict | list):
            return value
    return None


def as_text(value: Json) -> str:
    """A string as itself, and anything else as indented JSON."""
    return value if isinstance(value, str) else dumps(value, indent=True)
