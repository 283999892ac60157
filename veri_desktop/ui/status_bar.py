"""The bottom line: who is reviewing, passing messages, and long work with its progress."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import LineLabel, frame, row

_MESSAGE_MS = 10_000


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
        layout = row(self.message, self._job, *help_buttons, margins=(16, 2, 8, 2))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._timer.timeout.connect(lambda: self.say(""))
        context.said.connect(self.say)
        context.jobs.changed.connect(self._show_job)
        self.say("")

    def say(self, message: str) -> None:
        resting = f"Reviewing as {self._context.reviewer.name}. Work is kept on this computer."
        self.message.setText(message or resting)
        if message:
            self._timer.start()

    def _show_job(self) -> None:
        job, progress = self._context.jobs.running, self._context.jobs.progress
        self._job.setVisible(bool(job and job.title))
        if job:
            self.job_title.setText(f"{job.title}… {progress.message}")
            self._progress.setValue(round(progress.fraction * 1000))
