"""The places in the window, and the queues with how much is left in each."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QListWidgetItem

from veri_desktop.store import packs, queues
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui import theme
from veri_desktop.ui.commands import BY_ID
from veri_desktop.ui.context import Context
from veri_desktop.ui.screens import SCREENS
from veri_desktop.ui.widgets.basics import column
from veri_desktop.ui.widgets.picker import HINT_ROLE, hinted_item, hinted_list


class Sidebar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self._context = context
        self._rows: dict[str, QListWidgetItem] = {}  # By screen name or queue id.
        self._current = ""
        self.queue_names: dict[str, str] = {}
        self.owners: dict[str, str] = {}  # Each queue's connection.
        self.from_packs: set[str] = set()
        self._sections: list[tuple[str, dict[str, str]]] = []
        self.list = hinted_list("Places and queues")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.itemClicked.connect(self._go)
        self.setLayout(column(self.list, margins=(8, 6, 8, 6)))
        context.counts_changed.connect(self._show_count)
        context.restyled.connect(self._build)

    def refresh(self) -> None:
        with self._context.database.read() as tx:
            summaries, self.from_packs = queues.summaries(tx), set(packs.origins(tx))
        self.queue_names = {summary.queue.id: summary.queue.name for summary in summaries}
        self.owners = {summary.queue.id: summary.queue.connection_id for summary in summaries}
        statuses = self._context.sync.statuses
        refused = sum(status.refused for status in statuses.values())
        needed = {"servers": bool(statuses), "attention": bool(refused)}
        places = [name for name in SCREENS if needed.get(name, True) or name == self._current]
        sections = [("WORKSPACE", {name: BY_ID[f"app.{name}"].title for name in places})]
        for owner in dict.fromkeys([*statuses, LOCAL, *self.owners.values()]):
            heading = statuses[owner].connection.name if owner in statuses else "On this computer"
            its = {key: name for key, name in self.queue_names.items() if self.owners[key] == owner}
            sections.append((heading.upper(), its))
        if sections != self._sections:
            self._sections = sections
            self._build()
        if "attention" in self._rows:
            self._rows["attention"].setData(HINT_ROLE, f"{refused:,}" if refused else "")
        for summary in summaries:
            self._show_count(summary.queue.id, summary.left)

    def _build(self) -> None:
        counts = {key: item.data(HINT_ROLE) for key, item in self._rows.items()}
        self.setFixedWidth(min(theme.px(196), 240))
        self.list.clear()
        self._rows = {}
        for heading, rows in self._sections:
            if rows:
                item = QListWidgetItem(("\n" if self._rows else "") + heading)
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setFont(theme.font(11, bold=True))
                self.list.addItem(item)
            for key, text in rows.items():
                self._rows[key] = hinted_item(text, counts.get(key, ""))
                self.list.addItem(self._rows[key])
        self.select(self._current)

    def select(self, key: str) -> None:
        self._current = key
        self.list.setCurrentRow(self.list.row(self._rows[key]) if key in self._rows else -1)

    def _show_count(self, queue_id: str, left: int) -> None:
        if queue_id in self._rows:
            self._rows[queue_id].setData(HINT_ROLE, f"{left:,}" if left else "")

    def _go(self, item: QListWidgetItem) -> None:
        key = next((key for key, row in self._rows.items() if row is item), None)
        self.select(self._current)  # The window selects the new place if it does go there.
        if key in SCREENS:
            self._context.command.emit(f"app.{key}")
        elif key:
            self._context.review_requested.emit(key)
