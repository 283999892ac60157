"""The list of queues, which on a first run is the welcome."""

from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.wording import counted
from veri_desktop.store import packs, queues
from veri_desktop.store.queues import QueueSummary
from veri_desktop.ui import transfers
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context
from veri_desktop.ui.sync import actions as sync_actions
from veri_desktop.ui.widgets.basics import Label, centred, row, short_date
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Question
from veri_desktop.ui.widgets.list_screen import ListScreen
from veri_desktop.ui.widgets.table import Cell, Table

_HEADERS = (
    "Name",
    "Score configs",
    "Progress",
    "Pending",
    "Reserved",
    "Completed",
    "Skipped",
    "Created",
    "",
    "",
)
_WHERE_OFFERED = (
    "app.fill_queue",
    "app.take_offline",
    "app.give_back",
    "app.team_results",
    "app.publish",
)


class QueuesScreen(ListScreen[QueueSummary]):
    name = "queues"

    def __init__(self, context: Context) -> None:
        sample = Button(
            "Try the sample queue", lambda: context.command.emit("app.sample"), "primary"
        )
        context.show_key(sample, "queues.process")
        welcome = centred(
            Label("Review what your model said", "hero"),
            Label(
                "Read each answer, score it with a key or two, and correct it if you like.\n"
                "Your work is saved on this computer as you go.",
                "muted",
                wrap=True,
            ),
            row(
                None, sample, context.button("Open a file", "app.open"), None, margins=(0, 8, 0, 8)
            ),
            Label("Been sent a review pack? Open it, or drop it on this window.", "muted"),
        )
        self._archived_button = context.button("", "queues.show_archived", "quiet")
        self._offline_button = context.button("Take offline…", "app.take_offline")
        buttons = [
            self._archived_button,
            self._offline_button,
            context.button("Open a file", "app.open"),
            context.button("Connect a server", "app.connect"),
            context.button("New queue", "app.new_queue", "primary"),
        ]
        super().__init__(context, "Queues", buttons, Table("Queues", _HEADERS, (0, 1)), welcome)
        self._show_archived = False
        self.on_button_or_double_click("queues.process")
        self.table.selectionModel().currentRowChanged.connect(self._show_buttons)

    def commands(self) -> Actions:
        always = {"queues.show_archived": self._toggle_archived}
        if self.selected is None:
            return {"queues.process": lambda: self.context.command.emit("app.sample"), **always}
        queue = self.selected.queue
        process = {"queues.process": lambda: self.context.review_requested.emit(queue.id)}
        if server := self._server():
            changes = {
                "queues.edit": lambda: self._edit(queue),
                "queues.archive": lambda: sync_actions.archive_queue(
                    self, self.context, queue, server
                ),
            }
            return {**process, **(changes if server.can("manage_queues") else {}), **always}
        return {
            **process,
            "queues.add_file": lambda: transfers.choose_import(self, self.context, queue.id),
            "queues.edit": lambda: self._edit(queue),
            "queues.archive": lambda: self._archive(queue),
            "queues.delete": lambda: self._ask_to_delete(queue),
            **always,
        }

    def _server(self) -> Connection | None:
        return (
            self.context.sync.server(self.selected.queue.connection_id) if self.selected else None
        )

    def _show_buttons(self) -> None:
        is_open = self.selected is not None and not self.selected.queue.archived_at
        self._offline_button.setVisible(is_open and self._server() is not None)

    def row_commands(self) -> list[str]:
        first, *rest = super().row_commands()
        owner = self.selected.queue.connection_id if self.selected else ""
        offered = sync_actions.available(self, self.context, self.queue_id(), owner)
        online = [command for command in _WHERE_OFFERED if command in offered]
        with self.context.database.read() as tx:
            pack = "app.send_answers" if self.queue_id() in packs.origins(tx) else "app.pack"
        return [first, *online, "app.export", *([] if self._server() else [pack]), *rest]

    def ticked(self) -> set[str]:
        return {"queues.show_archived"} if self._show_archived else set()

    def queue_id(self) -> str | None:
        return self.selected.queue.id if self.selected else None

    def refresh(self) -> None:
        with self.context.database.read() as tx:
            every = queues.summaries(tx, include_archived=True)
        shown = [s for s in every if self._show_archived or not s.queue.archived_at]
        known, selected = {s.queue.id for s in self.entries}, self.queue_id()
        ids = [s.queue.id for s in shown]
        place = ids.index(selected) if selected in ids else None
        if known and ids and ids[-1] not in known and not shown[-1].queue.archived_at:
            place = len(ids) - 1  # The queue that has just been made.
        rows = [_cells(s, self.context.sync.server(s.queue.connection_id)) for s in shown]
        self.show_entries(shown, rows, place)
        self._show_buttons()
        archived = sum(s.queue.archived_at is not None for s in every)
        self._archived_button.setVisible(archived > 0)
        self._archived_button.set_label(
            f"{'Hide' if self._show_archived else 'Show'} {archived} archived"
        )

    def _toggle_archived(self) -> None:
        self._show_archived ^= True
        self.refresh()

    def _edit(self, queue: Queue) -> None:
        from veri_desktop.ui.queues.editor import QueueEditor

        QueueEditor(self, self.context, queue)

    def _archive(self, queue: Queue) -> None:
        with self.context.database.write() as tx:
            queues.set_archived(tx, queue.id, not queue.archived_at)
        self.context.changed.emit()
        self.context.said.emit(
            f"“{queue.name}” is {'restored' if queue.archived_at else 'archived'}."
        )

    def _ask_to_delete(self, queue: Queue) -> None:
        with self.context.database.read() as tx:
            counts, drafts = queues.counts(tx, queue.id), queues.draft_count(tx, queue.id)
        message = (
            f"This removes the queue, its list of {counted(counts.total, 'item')} and "
            f"{counted(drafts, 'unfinished draft')}. It cannot be undone.\n\n"
            f"The scores, notes and corrections on {counted(counts.completed, 'completed item')} "
            "are kept, as are dataset rows and the imported content. To have them as this "
            "queue's file, export it first."
        )
        Question(
            self,
            f"Delete “{queue.name}”?",
            message,
            "Delete the queue",
            lambda: transfers.delete_queue(self.context, queue.id),
            "danger",
        )


def _cells(summary: QueueSummary, server: Connection | None) -> list[Cell]:
    queue, counts = summary.queue, summary.counts
    archived, skip_rate = queue.archived_at is not None, counts.high_skip_rate
    about = "Archived" if archived else queue.settings.description
    # A queue that is only a filter over a server's traces has no count of what is left.
    uncounted = bool(server and server.account.queue_fields)
    pending = "–" if uncounted else f"{counts.pending:,}"
    return [
        Cell(
            queue.name,
            " · ".join(filter(None, (server.name if server else "", about))),
            bold=True,
            muted=archived,
        ),
        Cell(chips=[pin.name if pin.latest_version == 1 else pin.pin for pin in queue.pins]),
        Cell(progress=counts.finished / max(1, counts.total)),
        Cell(pending, "⚠ only grows" if summary.backlog_growing else "", warning=True),
        Cell(f"{counts.reserved:,}"),
        Cell(f"{counts.completed:,}"),
        Cell(f"{counts.skipped:,}", f"⚠ {skip_rate:.0%}" if skip_rate else "", warning=True),
        Cell(short_date(queue.created_at), muted=True),
        Cell(
            "Process now" if (summary.left or uncounted) and not archived else "Open", button=True
        ),
        Cell("···", muted=True),
    ]
