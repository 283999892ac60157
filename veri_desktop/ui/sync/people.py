"""Who holds a key to a team server: a connected one, or the one that serves this workspace."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.progress import Report
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.users import Role, User
from veri_desktop.domain.wording import shortened
from veri_desktop.store import users
from veri_desktop.store.database import Database, Transaction
from veri_desktop.ui import theme
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job, JobRunner
from veri_desktop.ui.widgets.basics import (
    Label,
    TextBox,
    centred,
    choice_box,
    column,
    field,
    line_box,
    row,
    short_date,
)
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Dialog, Question
from veri_desktop.ui.widgets.table import Cell, Table

_ROLES: dict[Role, str] = {
    "reviewer": "Reviewer",
    "admin": "Admin, who manages everything",
    "app": "App, which only sends traces",
}
_HERE: dict[str, Callable[..., Any]] = {
    "people": users.listing,
    "add_user": lambda tx, name, role: users.add(tx, name, role)[1],
    "revoke_user": users.revoke,
}


def _here(database: Database, change: Callable[[Transaction], Any], report: Report) -> Any:
    with database.write() as tx:
        return change(tx)


class PeopleDialog(Dialog):
    """With no `server`, these are this workspace's own users."""

    def __init__(self, parent: QWidget, context: Context, server: Connection | None) -> None:
        where = server.name if server else "this computer’s server"
        super().__init__(parent, f"People on {where}", "Add and make a key", cancel="Close")
        self._context, self._server = context, server
        self._people: list[User] = []
        self.jobs = JobRunner(context.database, self)  # It need not wait for other jobs.
        self.table = Table("People", ("Name", "Role", "Added", "Key"), (0,), row_height=34)
        self._nobody = centred(Label("Nobody has a key yet.", "muted"))
        self._nobody.hide()
        self.name, self.role = line_box("Name"), choice_box("Role", _ROLES)
        self._revoke = Button("", self._ask_to_revoke, "danger")
        self._revoke.hide()
        self.buttons.insertWidget(0, self._revoke)
        about = (
            f"Each person or app signs in to {server.url} with a key of their own."
            if server
            else "While “veri-desktop serve” runs here, these keys open this workspace’s queues."
        )
        new = row(field("Name", self.name), field("Role", self.role), spacing=12)
        new.setStretch(0, 1)
        new.setStretch(1, 1)
        body = column(Label(about, "muted", wrap=True), self.table, self._nobody, new, spacing=12)
        body.setStretch(1, 1)
        body.setStretch(2, 1)
        self.table.selectionModel().currentRowChanged.connect(self._follow_selection)
        self.finished.connect(lambda: self.jobs.stop())
        self.present(body, 620, 500)
        self.name.setFocus()
        self._run("people", (), self._show)

    def _run(self, name: str, arguments: tuple[Any, ...], then: Callable[[Any], object]) -> None:
        """`name` is that of the function in `sync.managing`."""

        def ended(outcome: Any) -> None:
            self.action_button.setEnabled(True)
            self.notice.say(str(outcome) if isinstance(outcome, VeriError) else "")
            if not isinstance(outcome, VeriError):
                then(outcome)

        self.action_button.setEnabled(False)
        if self._server:
            from veri_desktop.sync import managing

            self.notice.say(f"Asking {self._server.name}…", "info")
            arguments = (self._server.id, *arguments, self._context.sync.keys)
            self.jobs.start(Job("", getattr(managing, name), arguments, ended, ended))
        else:
            change = (lambda tx: _HERE[name](tx, *arguments),)
            self.jobs.start(Job("", _here, change, ended, ended, "place"))

    def _show(self, people: list[User]) -> None:
        self._people = people
        self.table.show_rows([_cells(user) for user in people], self.table.currentIndex().row())
        self._nobody.setVisible(not people)
        self.table.setVisible(bool(people))
        self._follow_selection()

    @property
    def _selected(self) -> User | None:
        place = self.table.currentIndex().row()
        return self._people[place] if 0 <= place < len(self._people) else None

    def _follow_selection(self) -> None:
        user = self._selected
        self._revoke.set_label(f"Revoke {shortened(user.name, 18)}’s key…" if user else "")
        self._revoke.setVisible(bool(user and not user.revoked_at))

    def _changed(self, _result: object = None) -> None:
        self._context.changed.emit()
        self._run("people", (), self._show)

    def confirm(self) -> None:
        name, role = self.name.text().strip(), self.role.currentData()

        def added(key: str) -> None:
            self.name.clear()
            self.name.setFocus()
            self._changed()
            KeyDialog(self, name, role, key, self._server.url if self._server else None)

        if not name:
            self.notice.say("Type the name of the person or app to add.")
            self.name.setFocus()
        elif self.action_button.isEnabled():
            self._run("add_user", (name, role), added)

    def _ask_to_revoke(self) -> None:
        assert self._selected
        name = self._selected.name
        message = (
            "It stops working at once, and the items that it holds go back. Their reviews stay. "
            "Adding the same name again gives them a new key."
        )
        revoke = partial(self._run, "revoke_user", (name,), self._changed)
        Question(self, f"Revoke {name}’s key?", message, "Revoke it", revoke, "danger")


def _cells(user: User) -> list[Cell]:
    revoked = user.revoked_at is not None
    return [
        Cell(user.name, bold=not revoked, muted=revoked),
        Cell(user.role.capitalize(), muted=revoked),
        Cell(short_date(user.created_at), muted=True),
        Cell("Revoked" if revoked else "In use", muted=revoked),
    ]


class KeyDialog(Dialog):
    def __init__(self, parent: QWidget, name: str, role: Role, key: str, url: str | None) -> None:
        super().__init__(parent, f"The key for {name}", "Copy and close", cancel="Close")
        use = (
            f"They choose Connect a server, and give {url or 'the server’s address'} and this key."
        )
        if role == "app":
            use = "Give these settings to an app that exports OpenTelemetry traces."
            key = (
                f"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={url or 'http://127.0.0.1:8765'}/v1/traces\n"
                "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf\n"
                f"OTEL_EXPORTER_OTLP_TRACES_HEADERS=authorization=Bearer%20{key}"
            )
        self.box = TextBox("Key", lines=5 if role == "app" else 1)
        self.box.setFont(theme.font(12.5, mono=True))
        self.box.setReadOnly(True)
        self.box.show_text(key)
        self.present(column(Label(f"{use} It is shown only this once.", wrap=True), self.box), 580)
        self.action_button.setFocus()

    def act(self) -> None:
        QApplication.clipboard().setText(self.box.text())
