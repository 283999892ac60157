"""What a queue's editor asks besides, for a queue on a server."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from veri_desktop.domain.remote import Connection, RemoteQueue
from veri_desktop.ui import theme
from veri_desktop.ui.widgets.basics import Label, choice_box, column, field, line_box, row
from veri_desktop.ui.widgets.picker import hinted_item, hinted_list

_TICKED = Qt.CheckState.Checked


class Reviewers(QWidget):
    """Ticks those of `names` to whom a queue is open."""

    def __init__(self, names: Sequence[str], assigned: Sequence[str]) -> None:
        super().__init__()
        self._names = list(dict.fromkeys((*names, *assigned)))
        self.list = hinted_list("Who can review it")
        self.list.setProperty("look", "boxed")
        self.list.setFixedHeight(theme.px(104))
        for name in self._names:
            item = hinted_item(name, "")
            item.setCheckState(_TICKED if name in assigned else Qt.CheckState.Unchecked)
            self.list.addItem(item)
        self.list.setCurrentRow(0)
        hint = Label("With nobody ticked, everyone", "muted")
        heading = row(Label("Who can review it", "strong"), None, hint)
        self.setLayout(column(heading, self.list, spacing=5))

    def chosen(self) -> tuple[str, ...]:
        return tuple(
            n for at, n in enumerate(self._names) if self.list.item(at).checkState() == _TICKED
        )


class ServerFields(QWidget):
    def __init__(self, server: Connection, queue: RemoteQueue | None) -> None:
        super().__init__()
        layout = column(spacing=12)
        self.boxes: dict[str, QComboBox | QLineEdit] = {}
        for asked in server.account.queue_fields:
            now = queue.definition.get(asked.name, "") if queue else ""
            self.boxes[asked.name] = box = (
                choice_box(asked.label, asked.choices, now)
                if asked.choices
                else line_box(asked.label, now, asked.hint)
            )
            layout.addWidget(field(asked.label, box))
        self.people = Reviewers(server.account.people, queue.reviewers if queue else ())
        layout.addWidget(self.people)
        if not server.can("assign"):
            self.people.hide()
        self.setLayout(layout)

    def reviewers(self) -> tuple[str, ...]:
        return self.people.chosen()

    def definition(self) -> dict[str, str]:
        return {
            name: box.currentData() if isinstance(box, QComboBox) else box.text().strip()
            for name, box in self.boxes.items()
        }
