"""A list too long to read at once. Its pages are read beside the window, as it is scrolled."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.progress import Report
from veri_desktop.store.database import Database
from veri_desktop.ui.context import Context
from veri_desktop.ui.loader import Loader
from veri_desktop.ui.widgets.list_screen import EmptyState, ListScreen
from veri_desktop.ui.widgets.table import Cell, Table

PAGE_ROWS = 100

# Takes the entry that the page follows, and how many to read.
type ReadPage[Entry] = Callable[[Database, Report, Entry | None, int], Sequence[Entry]]


class PagedScreen[Entry](ListScreen[Entry]):
    empty: EmptyState

    def __init__(
        self,
        context: Context,
        title: str,
        buttons: Sequence[QWidget],
        table: Table,
        empty: EmptyState,
        full: QWidget | None = None,
    ) -> None:
        super().__init__(context, title, buttons, table, empty, full)
        self.loader = Loader(context.database, self, self._show_failure)
        self.has_more = False
        self._is_stale = False
        self._read: ReadPage[Entry] | None = None
        table.near_end.connect(self._load_more)

    def cells(self, entries: Sequence[Entry]) -> Sequence[Sequence[Cell]]:
        raise NotImplementedError

    def describe(self) -> None:
        """Words the header and the empty state. It is called whenever the list has changed."""

    @property
    def selected(self) -> Entry | None:
        """None while another list is on its way, so that no key acts on the one it replaces."""
        return None if self._is_stale else super().selected

    def load(self, read: ReadPage[Entry], *, keep_place: bool = False) -> None:
        keep_place = keep_place and not self._is_stale
        self._read, self._is_stale = read, not keep_place
        limit = max(PAGE_ROWS, len(self.entries) * keep_place)

        def show(entries: Sequence[Entry]) -> None:
            self.has_more, self._is_stale = len(entries) == limit, False
            self.show_entries(entries, self.cells(entries), None if keep_place else 0)
            self.describe()

        self.loader.load(lambda database, report: read(database, report, None, limit), show)

    def _load_more(self) -> None:
        if self._read and self.has_more and not self.loader.busy:
            self.loader.load(partial(_following, self._read, self.entries[-1]), self._append)

    def _append(self, entries: Sequence[Entry]) -> None:
        self.has_more = len(entries) == PAGE_ROWS
        self.entries = [*self.entries, *entries]
        self.table.add_rows(self.cells(entries))
        self.describe()

    def clear(self) -> None:
        self.loader.cancel()
        self.has_more, self.entries = False, []
        self.table.show_rows([])

    def show_nothing(self) -> None:
        self.clear()
        self.show_entries([], [])
        self.describe()

    def _show_failure(self, error: VeriError) -> None:
        self.show_nothing()
        self.empty.say("This list could not be read", str(error))


def _following[Entry](
    read: ReadPage[Entry], last: Entry, database: Database, report: Report
) -> Sequence[Entry]:
    return read(database, report, last, PAGE_ROWS)
