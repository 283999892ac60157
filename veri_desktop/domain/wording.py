"""Small pieces of plain language that the window and the commands share."""


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def shortened(text: str, limit: int) -> str:
    """One line of at most `limit` characters, with an ellipsis where it was cut."""
    line = text[: limit * 2].strip()
    if "  " in line or not line.isprintable():  # The only printable white space is a space.
        line = " ".join(line.split())
    return line if len(line) <= limit and len(text) <= limit * 2 else line[: limit - 1] + "…"


def printable(text: str) -> str:
    """Spells out NUL and lone surrogates, which UTF-8, PostgreSQL or Qt would refuse or drop."""
    if not text.isascii():
        text = text.encode("utf-8", "backslashreplace").decode()
    return text.replace("\0", "\\u0000")


def plain_number(number: float) -> int | float:
    """4 rather than 4.0."""
    return int(number) if abs(number) < 2**53 and number == int(number) else number
