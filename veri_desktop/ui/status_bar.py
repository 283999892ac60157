"""The bottom line: who is reviewing, how syncing stands, passing messages, and long work."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from veri_desktop.domain.wording import counted
from veri_desktop.ui.context import Context
from veri_desktop.ui.sync import words
from veri_desktop.ui.widgets.basics import Label, LineLabel, frame, row
from veri_desktop.ui.widgets.buttons import Button

_MESSAGE_MS = 10_000
_RECOUNT_MS = 25


class StatusBar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setObjectName("status")
        self._context = context
        self.message, self.job_title = LineLabel(look="muted"), LineLabel()
        self.message.setAccessibleName("Status")
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        self._progress.setAccessibleName("Progress of the import or export")
        self._progress.setFixedWidth(120)
        cancel = context.button("Cancel", "app.cancel_job", "quiet")
        self._job = frame(row(self.job_title, self._progress, cancel))
        self._job.hide()
        help_buttons = (
            context.button("commands", "app.palette", "quiet"),
            context.button("keys", "app.keys", "quiet"),
        )
        self.state, self.work = Label(), LineLabel(look="muted")
        self.state.setAccessibleName("Connection")
        self.remedy = Button("", lambda: context.command.emit(self._remedy_command), "quiet")
        self._remedy_command = ""
        self._sync = frame(row(self.state, self.remedy, self.work, spacing=14))
        self._sync.hide()
        parts = (self._sync, self.message, self._job, *help_buttons)
        layout = row(*parts, spacing=12, margins=(16, 2, 8, 2))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._timer.timeout.connect(lambda: self.say(""))
        # Counting what waits is left until the next item has been painted.
        self._recount = QTimer(self, singleShot=True, interval=_RECOUNT_MS)
        self._recount.timeout.connect(context.sync.refresh)
        context.counts_changed.connect(self._count_soon)
        context.sync.changed.connect(self._show_sync)
        context.said.connect(self.say)
        context.jobs.changed.connect(self._show_job)
        self.say("")

    def say(self, message: str) -> None:
        self._said = message
        self.message.setText(message or self._resting())
        if message:
            self._timer.start()

    def _resting(self) -> str:
        if statuses := list(self._context.sync.statuses.values()):
            return words.holds(statuses, self._context.database.clock())
        return f"Reviewing as {self._context.reviewer.name}. Work is kept on this computer."

    def _count_soon(self) -> None:
        if self._context.sync.statuses:
            self._recount.start()

    def _show_sync(self) -> None:
        statuses, heard = list(self._context.sync.statuses.values()), self._context.sync.heard
        self._sync.setVisible(bool(statuses))
        self.message.setText(self._said or self._resting())
        if not statuses:
            return
        state, refused = words.overall_state(statuses, heard), sum(s.refused for s in statuses)
        self.state.setText(f"● {state}")
        self.state.set_look({"Online": "good", "Connecting": "muted"}.get(state, "alert"))
        self.work.setText(words.work(statuses, heard))
        label, command = "", ""
        if state.startswith("Key needed"):
            label, command = "Give the key", "app.sync_now"
        elif refused:
            label, command = f"⚠ {counted(refused, 'needs', 'need')} attention", "app.attention"
        self._remedy_command = command
        self.remedy.setVisible(bool(label))
        self.remedy.set_label(label)
        self.remedy.set_key(self._context.keymap.first_key(command) if command else "")

    def _show_job(self) -> None:
        job, progress = self._context.jobs.running, self._context.jobs.progress
        self._job.setVisible(bool(job and job.title))
        if job:
            self.job_title.setText(f"{job.title}… {progress.message}")
            self._progress.setValue(round(progress.fraction * 1000))
