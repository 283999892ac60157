"""Takes a server's items offline."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from veri_desktop.domain import sync_wording
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.wording import counted
from veri_desktop.store import queues
from veri_desktop.ui.context import Context
from veri_desktop.ui.sync.working import WorkingDialog
from veri_desktop.ui.widgets.basics import Label, Notice, choice_box, column, count_box, field, row
from veri_desktop.ui.widgets.dialogs import Question

if TYPE_CHECKING:
    from veri_desktop.sync.pull import Checkout

_DAY = 1440
_TRIPS = (60, 240, _DAY, 3 * _DAY, 7 * _DAY, 14 * _DAY, sync_wording.LONGEST_TRIP_MINUTES)


class TakeOfflineDialog(WorkingDialog):
    def __init__(self, parent: QWidget, context: Context, queue: Queue, server: Connection) -> None:
        super().__init__(parent, context, f"Take “{queue.name}” offline", "Take them")
        self._queue, self._server, self._window = queue, server, parent.window()
        with context.database.read() as tx:
            pending = queues.shown_counts(tx, queue).pending
        self.count = count_box("How many items", min(pending, 100) or 100, 100_000)
        self.trip = choice_box(
            "Back online within", {m: sync_wording.length(m) for m in _TRIPS}, 3 * _DAY
        )
        self.warning = Notice()
        about = (
            "They are downloaded with all their content, and your reviews are sent when you "
            "reconnect."
        )
        if pending:
            about = f"{counted(pending, 'item is', 'items are')} pending. {about}"
        boxes = row(
            field("How many items", self.count, None),
            field("Back online within", self.trip, None),
            spacing=12,
        )
        boxes.setStretch(0, 1)
        boxes.setStretch(1, 1)
        self.trip.currentIndexChanged.connect(self._warn)
        self._warn()
        self.present(column(Label(about, wrap=True), boxes, self.warning, None, spacing=12), 520)
        self.count.setFocus()
        self.count.selectAll()

    def _warn(self) -> None:
        warning = sync_wording.trip_warning(self._server, self._queue, self.trip.currentData())
        self.warning.say(warning, "warning")

    def act(self) -> None:
        from veri_desktop.sync.engine import check_out

        window = self._window

        def taken(checkout: Checkout) -> None:
            title = "Ready to go offline" if checkout.granted else "Nothing was taken"
            Question(window, title, checkout.summary)

        self.count.interpretText()
        asked = (self._queue.id, self.count.value(), self.trip.currentData())
        self.work("Downloading", check_out, (*asked, self._context.sync.keys), taken)
