"""A dialog whose action needs the network. It stays open, and says how that went."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from veri_desktop.domain.errors import VeriError
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.widgets.buttons import Look
from veri_desktop.ui.widgets.dialogs import Dialog


class WorkingDialog(Dialog):
    """If `act` calls `work`, the dialog closes only once that has succeeded."""

    def __init__(
        self, parent: QWidget, context: Context, title: str, action: str, look: Look = "primary"
    ) -> None:
        super().__init__(parent, title, action, look)
        self._context = context
        self._job: Job | None = None
        self.rejected.connect(self._cancel)

    def work(
        self,
        title: str,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        then: Callable[[Any], object] = lambda _: None,
    ) -> None:
        context = self._context

        def succeeded(result: Any) -> None:
            if isValid(self):
                self._job = None
                self.accept()
            context.changed.emit()
            then(result)

        def failed(error: VeriError) -> None:
            context.changed.emit()
            if isValid(self):
                self._job = None
                self.action_button.setEnabled(True)
                self.notice.say(str(error))

        self._job = Job(title, function, arguments, succeeded, failed)
        self.action_button.setEnabled(False)
        self.notice.say(f"{title}…", "info")
        context.jobs.start(self._job)

    def accept(self) -> None:
        if self._job is None:
            super().accept()

    def _cancel(self) -> None:
        if self._job:
            self._context.jobs.withdraw(self._job)
