"""Creates or edits a queue."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import Forbidden
from veri_desktop.domain.queues import (
    MAX_RESERVATION_MINUTES,
    MAX_REVIEWS_PER_ITEM,
    Queue,
    QueueSettings,
    check_pins,
)
from veri_desktop.domain.remote import Connection, RemoteQueue
from veri_desktop.store import cache, queues, users
from veri_desktop.ui.configs.rubric_picker import RubricPicker
from veri_desktop.ui.context import Context
from veri_desktop.ui.sync.queue_fields import Reviewers, ServerFields
from veri_desktop.ui.sync.working import WorkingDialog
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

TARGET_TYPES: dict[object, str] = {
    "trace": "Requests and their answers (traces)",
    "span": "Single steps of a trace (spans)",
    "thread": "Whole conversations (threads)",
    "experiment_item": "Experiment items",
}


class QueueEditor(WorkingDialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        queue: Queue | None = None,
        server: Connection | None = None,
        on_saved: Callable[[str], object] = lambda _queue_id: None,
    ) -> None:
        server = context.sync.server(queue.connection_id) if queue else server
        if server and not server.can("manage_queues"):
            raise Forbidden(f"Only an admin of {server.name} can change its queues.")
        title = f"Edit “{queue.name}”" if queue else "New queue"
        super().__init__(parent, context, f"{title} on {server.name}" if server else title, "Save")
        self._queue, self._server, self._there = queue, server, None
        self._on_saved = on_saved
        self.reviewers: Reviewers | None = None
        now = queue.settings if queue else QueueSettings(name="new")
        if queue and server:
            with context.database.read() as tx:
                self._there = cache.queue(tx, queue.id)
            now = self._there.settings
        self.name = line_box("Name", queue.name if queue else "", "Such as refund-review")
        self.description = line_box("Description", now.description, "What this queue is for")
        self.instructions = TextBox("Instructions", "Shown beside every item. Markdown works.")
        self.instructions.show_text(now.instructions)
        self.target_type = choice_box("What is reviewed", TARGET_TYPES, now.target_type)
        self.rubric = RubricPicker(context, now.target_type, queue.pins if queue else (), server)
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
        ours = [
            field("Dataset for corrections", self.dataset),
            field("Reviews per item", self.reviews),
        ]
        hold = field("An item stays reserved for", self.minutes)
        left = column(
            field("Name", self.name),
            field("Description", self.description),
            field("Instructions", self.instructions),
            ours[0],
            row(hold, ours[1]),
            self.blind,
            spacing=12,
        )
        right = column(field("What is reviewed", self.target_type), self.rubric, spacing=12)
        if server:
            self.on_server = ServerFields(server, self._there)
            right.addWidget(self.on_server)
            right.setStretchFactor(self.rubric, 1)
            for part in () if server.can("all_settings") else (*ours, self.blind):
                part.hide()
            if not server.can("holds"):
                hold.hide()
            for fixed in (self.target_type, self.rubric):
                fixed.setEnabled(queue is None or server.can("all_settings"))
        else:
            with context.database.read() as tx:
                people = [u.name for u in users.listing(tx) if u.role != "app" and not u.revoked_at]
                assigned = [user.name for user in users.assigned(tx, queue.id)] if queue else []
            if people:  # This workspace is being served to a team.
                self.reviewers = Reviewers(people, assigned)
                right.addWidget(self.reviewers)
                right.setStretchFactor(self.rubric, 1)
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
        if self._server:
            self._save_on(self._server, settings)
            return
        with self._context.database.write() as tx:
            pins = self.rubric.configs(tx)
            if self._queue:
                queue = queues.update(tx, self._queue.id, settings, pins)
            else:
                queue = queues.create(tx, settings, pins)
            if self.reviewers:
                users.assign(tx, queue.id, self.reviewers.chosen())
        self._context.changed.emit()
        self._on_saved(queue.id)

    def _save_on(self, server: Connection, settings: QueueSettings) -> None:
        from veri_desktop.sync.managing import save_queue

        with self._context.database.read() as tx:
            pins = self.rubric.remote_configs(tx)
        if not pins:
            check_pins(settings.target_type, ())
        wanted = replace(
            self._there or RemoteQueue("", settings, ()),
            settings=settings,
            pins=pins,
            reviewers=self.on_server.reviewers(),
            definition=self.on_server.definition(),
        )
        self.work("Saving", save_queue, (server.id, wanted, self._context.sync.keys))
