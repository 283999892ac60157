"""What a queue's editor asks besides, for a queue on a server."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from veri_desktop.domain.remote import Connection, RemoteQueue
from veri_desktop.ui import theme
from veri_desktop.ui.widgets.basics import Label, choice_box, column, field, line_box, row
from veri_desktop.ui.widgets.picker import hinted_item, hinted_list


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
        assigned = queue.reviewers if queue else ()
        self._names = list(dict.fromkeys((*server.account.people, *assigned)))
        self.people = hinted_list("Who can review it")
        self.people.setProperty("look", "boxed")
        self.people.setFixedHeight(theme.px(104))
        for name in self._names:
            item = hinted_item(name, "")
            item.setCheckState(
                Qt.CheckState.Checked if name in assigned else Qt.CheckState.Unchecked
            )
            self.people.addItem(item)
        self.people.setCurrentRow(0)
        if server.can("assign"):
            hint = Label("With nobody ticked, everyone", "muted")
            heading = row(Label("Who can review it", "strong"), None, hint)
            layout.addLayout(column(heading, self.people, spacing=5))
        self.setLayout(layout)

    def reviewers(self) -> tuple[str, ...]:
        states = (self.people.item(place).checkState() for place in range(len(self._names)))
        return tuple(
            n for n, s in zip(self._names, states, strict=True) if s == Qt.CheckState.Checked
        )

    def definition(self) -> dict[str, str]:
        return {
            name: box.currentData() if isinstance(box, QComboBox) else box.text().strip()
            for name, box in self.boxes.items()
        }
