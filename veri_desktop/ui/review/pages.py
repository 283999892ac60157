"""What shows when a queue has nothing more for this reviewer."""

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.queues import Counts, Queue
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.wording import counted
from veri_desktop.store import packs
from veri_desktop.ui.context import Context
from veri_desktop.ui.review.flow import unsaved_amendments
from veri_desktop.ui.widgets.basics import Label, centred, column, row


class EndPage(QWidget):
    """Shown when the queue has nothing for this reviewer, which is not always “done”."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.heading, self.detail = Label(look="hero"), Label(look="muted", wrap=True)
        self._export = context.button("Export the results", "app.export", "primary")
        self._answers = context.button(
            "Save my answers to send back", "app.send_answers", "primary"
        )
        self._context = context
        self._skipped = context.button("Revisit skipped items", "review.items")
        self._undo = context.button("Undo the last one", "review.undo")
        self._fill = context.button("Add traces that are already here", "app.fill_queue")
        self._open = context.button("Open a file", "app.open", "primary")
        self._unsaved = context.button("", "review.unfinished")
        self._back = back = context.button("All queues", "app.queues")
        next_steps = (self._unsaved, self._export, self._answers, self._open, self._fill)
        main = row(None, *next_steps, None, margins=(0, 8, 0, 0))
        others = row(None, self._undo, self._skipped, back, None)
        self.setLayout(column(centred(self.heading, self.detail, main, others)))

    def show_state(self, queue: Queue, here: Counts, counts: Counts) -> None:
        """`counts` are the whole queue's, of which a server's has only some items `here`."""
        status = self._context.sync.statuses.get(queue.connection_id)
        with self._context.database.read() as tx:
            from_pack = queue.id in packs.origins(tx)
            unsaved = len(unsaved_amendments(tx, queue.id, self._context.reviewer.id))
        tally = f"{counts.completed:,} completed, {counts.skipped:,} skipped."
        # An item that waits for others is not yet completed, so a tally would leave out this work.
        saved = "Your work is saved."
        if queue.archived_at:
            heading, detail = "This queue is archived", f"Restore it to carry on. {tally}"
            if status:
                detail = f"It is closed, or no longer open to you, on {status.connection.name}."
        elif status and (waiting_for := self._waiting_for(queue, status.connection)):
            heading, detail = waiting_for
        elif status and not counts.total:
            heading, detail = "This queue is empty", "New items appear here as they are added."
        elif not counts.total:
            heading, detail = (
                "This queue is empty",
                "Open a file, or drop one on the window, to fill it.",
            )
        elif counts.reserved:
            heading = "Nothing for you right now"
            held = counted(counts.reserved, "item is", "items are")
            detail = f"{held} held by others, and will come back if not finished. {saved}"
        elif counts.pending:
            waiting = counted(counts.pending, "item waits", "items wait")
            heading, detail = "Your part is done", f"{waiting} for other reviewers. {saved}"
        elif unsaved:
            heading = "Nearly done"
            detail = f"{tally} Your earlier answers stand where you have not saved a change."
        else:
            heading, detail = "All done", f"{tally} Everything is saved."
        self.heading.setText(heading)
        self.detail.setText(detail)
        self._skipped.setVisible(here.skipped > 0)
        self._unsaved.setVisible(unsaved > 0)
        self._unsaved.set_label(f"See {counted(unsaved, 'item')} with unsaved changes")
        self._answers.setVisible(from_pack)
        self._export.setVisible(here.total > 0 and not from_pack and not status)
        self._back.look = "primary" if status else "plain"
        for button in (self._open, self._fill):
            button.setVisible(not (counts.total or status or queue.archived_at))
        self._undo.setVisible(here.total > 0)

    def _waiting_for(self, queue: Queue, server: Connection) -> tuple[str, str] | None:
        sync = self._context.sync
        if server.id in sync.heard and server.state != "online":
            needs = "has your key" if server.state == "signed_out" else "can be reached"
            detail = f"Your work is saved. More items come once {server.name} {needs}."
            return "No more items on this computer", detail
        if sync.exhausted.get(server.id) != queue.id:
            return "Getting items…", f"They are on their way from {server.name}."
        return None
