"""Creates or edits a queue."""

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.queues import (
    MAX_RESERVATION_MINUTES,
    MAX_REVIEWS_PER_ITEM,
    Queue,
    QueueSettings,
)
from veri_desktop.store import queues
from veri_desktop.ui.configs.rubric_picker import RubricPicker
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import (
    TextBox,
    choice_box,
    column,
    count_box,
    field,
    line_box,
    row,
    tick_box,
)
from veri_desktop.ui.widgets.dialogs import Dialog

TARGET_TYPES: dict[object, str] = {
    "trace": "Requests and their answers (traces)",
    "span": "Single steps of a trace (spans)",
    "thread": "Whole conversations (threads)",
    "experiment_item": "Experiment items",
}


class QueueEditor(Dialog):
    def __init__(self, parent: QWidget, context: Context, queue: Queue | None = None) -> None:
        super().__init__(parent, f"Edit “{queue.name}”" if queue else "New queue", "Save")
        self._context, self._queue = context, queue
        now = queue.settings if queue else QueueSettings(name="new")
        self.name = line_box("Name", queue.name if queue else "", "Such as refund-review")
        self.description = line_box("Description", now.description, "What this queue is for")
        self.instructions = TextBox("Instructions", "Shown beside every item. Markdown works.")
        self.instructions.show_text(now.instructions)
        self.target_type = choice_box("What is reviewed", TARGET_TYPES, now.target_type)
        self.rubric = RubricPicker(context, now.target_type, queue.pins if queue else ())
        self.target_type.currentIndexChanged.connect(
            lambda: self.rubric.set_target_type(self.target_type.currentData())
        )
        self.minutes = count_box(
            "Reservation time", now.reservation_minutes, MAX_RESERVATION_MINUTES, " min"
        )
        self.reviews = count_box("Reviews per item", now.reviews_per_item, MAX_REVIEWS_PER_ITEM)
        self.dataset = line_box(
            "Dataset for corrections", now.dataset or "", "Optional, such as golden"
        )
        self.blind = tick_box("Hide other scores until an item is completed", now.blind)
        left = column(
            field("Name", self.name),
            field("Description", self.description),
            field("Instructions", self.instructions),
            field("Dataset for corrections", self.dataset),
            row(
                field("An item stays reserved for", self.minutes),
                field("Reviews per item", self.reviews),
            ),
            self.blind,
            spacing=12,
        )
        right = column(field("What is reviewed", self.target_type), self.rubric, spacing=12)
        body = row(left, right, spacing=24)
        body.setStretch(0, 1)
        body.setStretch(1, 1)
        self.present(body, 900, 590)
        self.name.setFocus()

    def act(self) -> None:
        settings = QueueSettings.checked(
            name=self.name.text(),
            description=self.description.text().strip(),
            instructions=self.instructions.text(),
            target_type=self.target_type.currentData(),
            reservation_minutes=self.minutes.value(),
            reviews_per_item=self.reviews.value(),
            blind=self.blind.isChecked(),
            dataset=self.dataset.text().strip() or None,
        )
        with self._context.database.write() as tx:
            if self._queue:
                queues.update(tx, self._queue.id, settings, self.rubric.configs(tx))
            else:
                queues.create(tx, settings, self.rubric.configs(tx))
        self._context.changed.emit()
