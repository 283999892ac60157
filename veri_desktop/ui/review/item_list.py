"""The queue's items, filtered by status, read a page at a time."""

from functools import partial

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QListView

from veri_desktop.domain.queues import Counts, Item, ItemStatus
from veri_desktop.store import items
from veri_desktop.store.database import Database
from veri_desktop.ui import theme
from veri_desktop.ui.keys import ARROWS, KeepsArrows, key_name
from veri_desktop.ui.widgets.basics import Label, choice_box, column, set_choices, step_choice
from veri_desktop.ui.widgets.picker import HINT_ROLE, HintDelegate
from veri_desktop.ui.widgets.table import ROOT, Index

_STATUSES: tuple[ItemStatus, ...] = ("skipped", "completed", "pending", "reserved")
_MARKS = {"pending": "", "reserved": "held", "completed": "✓", "skipped": "skipped"}


class ItemModel(QAbstractListModel):
    def __init__(self, database: Database, page_size: int = 200) -> None:
        super().__init__()
        self._database, self._page_size = database, page_size
        self._queue_id = ""
        self._status: ItemStatus | None = None
        self._more = False
        self.items: list[Item] = []

    def load(self, queue_id: str, status: ItemStatus | None, around: int = 0) -> None:
        """Unfiltered, it starts near the position `around`. `fetch_earlier` reaches the rest."""
        self._queue_id, self._status = queue_id, status
        first_page = self._page(0 if status else max(0, around - self._page_size // 2))
        self.beginResetModel()
        self.items, self._more = first_page, len(first_page) == self._page_size
        self.endResetModel()

    def _page(self, after: int) -> list[Item]:
        with self._database.read() as tx:
            return items.page(
                tx, self._queue_id, status=self._status, after=after, limit=self._page_size
            )

    def reread(self, *positions: int) -> None:
        """Updates rows in place, so the list holds still while it is worked through."""
        for row, item in enumerate(self.items):
            if item.position in positions:
                with self._database.read() as tx:
                    self.items[row] = items.get(tx, self._queue_id, item.id)
                self.dataChanged.emit(self.index(row), self.index(row))

    def canFetchMore(self, parent: Index) -> bool:
        return self._more and not parent.isValid()

    def fetchMore(self, parent: Index) -> None:
        if not self.canFetchMore(parent):
            return
        page, self._more = self._page(self.items[-1].position), False
        if page:
            self.beginInsertRows(ROOT, len(self.items), len(self.items) + len(page) - 1)
            self.items += page
            self.endInsertRows()
        self._more = len(page) == self._page_size

    def fetch_earlier(self) -> int:
        """Says how many rows it put before the first."""
        first = self.items[0].position if self.items and not self._status else 1
        page = [i for i in self._page(max(0, first - 1 - self._page_size)) if i.position < first]
        if page:
            self.beginInsertRows(ROOT, 0, len(page) - 1)
            self.items[:0] = page
            self.endInsertRows()
        return len(page)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def data(self, index: Index, role: int = 0) -> str | None:
        if not index.isValid():
            return None
        item = self.items[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{item.position:,}   {item.preview or item.external_id}"
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            return item.status
        return _MARKS[item.status] if role == HINT_ROLE else None


class _List(KeepsArrows, QListView):
    filter_stepped = Signal(int)

    own_keys = ARROWS | {"Enter"}

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = key_name(event)
        if key in ("Left", "Right"):
            self.filter_stepped.emit(1 if key == "Right" else -1)
        elif key != "Enter":
            super().keyPressEvent(event)
        elif self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())


class ItemList(QFrame):
    opened = Signal(int)  # An item's position.

    def __init__(self, database: Database) -> None:
        super().__init__()
        self.setObjectName("drawer")
        self._queue_id, self._position = "", 0
        self.model = ItemModel(database)
        self.model.setParent(self)
        self.filter = choice_box("Show items that are", {})
        self.filter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.filter.activated.connect(self._load)
        self.list = _List()
        self.list.setAccessibleName("Items")
        self.list.setModel(self.model)
        self.list.setItemDelegate(HintDelegate(self))
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.filter_stepped.connect(partial(step_choice, self.filter))
        self.list.clicked.connect(self._open)
        self.list.verticalScrollBar().valueChanged.connect(self._extend_upwards)
        self._hint = Label(look="muted", wrap=True)
        self.setLayout(column(self.filter, self.list, self._hint, margins=10))
        self.hide()

    def open(self, queue_id: str, counts: Counts, position: int, status: ItemStatus | None) -> None:
        self._queue_id, self._position = queue_id, position
        self._show_counts(counts, status)
        self.setFixedWidth(theme.px(250))
        self.show()
        self._load()
        self.list.setFocus()

    def follow(self, counts: Counts, position: int) -> None:
        """Keeps up with the reviewer, who has moved to `position`."""
        self.model.reread(self._position, position)
        self._position = position
        self._show_counts(counts, self.filter.currentData())
        if not self._select() and position and not self.filter.currentData():
            self._load()

    def _show_counts(self, counts: Counts, current: ItemStatus | None) -> None:
        choices: dict[object, str] = {None: f"All items ({counts.total:,})"}
        for status in _STATUSES:
            choices[status] = f"{status.capitalize()} ({getattr(counts, status):,})"
        set_choices(self.filter, choices, current)

    def _load(self) -> None:
        self.list.verticalScrollBar().blockSignals(True)
        self.model.load(self._queue_id, self.filter.currentData(), self._position)
        self.list.verticalScrollBar().blockSignals(False)
        if not self._select():
            self.list.setCurrentIndex(self.model.index(0))
        empty = "" if self.model.items else "There are none.\n"
        self._hint.setText(f"{empty}← → filter   ↑ ↓ choose   ↵ open")

    def _select(self) -> bool:
        for row, item in enumerate(self.model.items):
            if item.position == self._position:
                self.list.setCurrentIndex(self.model.index(row))
                return True
        return False

    def _extend_upwards(self, top_row: int) -> None:
        if top_row == 0 and (added := self.model.fetch_earlier()):
            self.list.scrollTo(self.model.index(added), QListView.ScrollHint.PositionAtTop)

    def neighbour(self, offset: int) -> int | None:
        """While a filter is showing, moving on stays among the items it lists."""
        listed = [item.position for item in self.model.items] if self.isVisible() else []
        if not self.filter.currentData() or self._position not in listed:
            return None
        place = listed.index(self._position) + offset
        return listed[place] if 0 <= place < len(listed) else None

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit(self.model.items[index.row()].position)
