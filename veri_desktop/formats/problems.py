"""What a person is told about the parts of a file that could not be read."""

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.wording import counted, printable
from veri_desktop.formats.sources import BadLine

_BAD_LINES_NAMED = 10


class Problems:
    def __init__(self, file_name: str, *, tolerated: bool) -> None:
        self.count = 0
        self.named: list[str] = []
        self._file_name = file_name
        self._tolerated = tolerated

    def add(self, bad: BadLine) -> None:
        self.count += 1
        if len(self.named) < _BAD_LINES_NAMED:
            self.named.append(f"Line {bad.line}: {printable(bad.cause)}")
        elif not self._tolerated:
            raise self.refusal(f"more than {_BAD_LINES_NAMED} lines")

    @property
    def fatal(self) -> bool:
        return bool(self.count) and not self._tolerated

    def refusal(self, how_many: str | None = None) -> Invalid:
        how_many = how_many or counted(self.count, "line")
        opening = f"Nothing was imported: {how_many} of {self._file_name} could not be read."
        return Invalid("\n".join([opening, *self.named]), "bad_lines")

    def nothing_read(self) -> Invalid:
        if self.count:
            return self.refusal()
        return Invalid(f"{self._file_name} holds no records.", "empty_file")
