"""The list of connected servers, and removing one."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from veri_desktop.domain import sync_wording
from veri_desktop.domain.wording import counted
from veri_desktop.store.sync_status import Status
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context
from veri_desktop.ui.sync import actions, words
from veri_desktop.ui.sync.working import WorkingDialog
from veri_desktop.ui.widgets.basics import Label, Notice, column, tick_box
from veri_desktop.ui.widgets.dialogs import choose_file
from veri_desktop.ui.widgets.list_screen import EmptyState, ListScreen
from veri_desktop.ui.widgets.table import Cell, Table

_HEADERS = ("Name", "Signed in as", "State", "To send", "Refused", "Last sync", "", "")
_KEY_PLACES = {
    "keychain": "Key in the keychain",
    "file": "Key in a private file",
    "offer": "Key from the environment",
    "run": "Key not saved",
}


class ServersScreen(ListScreen[Status]):
    name = "servers"

    def __init__(self, context: Context) -> None:
        empty = EmptyState(
            "No server is connected",
            "Connect one to review its queues, with or without a network.",
            context.button("Connect a server", "servers.sync", "primary"),
        )
        people = context.button("People and keys", "app.people")
        self._new = context.button("Connect a server", "app.connect", "primary")
        table = Table("Servers", _HEADERS, (0, 1))
        super().__init__(context, "Servers", [people, self._new], table, empty)
        self._people, self.problem = people, Notice()
        self.add_to_header(self.problem)
        self.on_button_or_double_click("servers.sync")
        self.table.selectionModel().currentRowChanged.connect(self._show_problem)

    def commands(self) -> Actions:
        if (status := self.selected) is None:
            return {"servers.sync": partial(self.context.command.emit, "app.connect")}
        new_key = partial(actions.connect, self, self.context, status.connection)
        signed_out = status.connection.state == "signed_out"
        return {
            "servers.sync": new_key if signed_out else self.context.sync.hurry,
            "servers.key": new_key,
            "servers.remove": partial(RemoveDialog, self, self.context, status),
        }

    def refresh(self) -> None:
        statuses = list(self.context.sync.statuses.values())
        self.show_entries(statuses, [self._cells(status) for status in statuses])
        self._new.setVisible(bool(statuses))
        self._people.setVisible(not statuses or bool(self.context.sync.able_to("users")))
        self._show_problem()

    def _show_problem(self) -> None:
        problem = self.selected.connection.problem if self.selected else ""
        self.problem.say(problem, "warning")

    def _cells(self, status: Status) -> list[Cell]:
        server = status.connection
        return [
            Cell(server.name, server.url, bold=True),
            Cell(server.account.name, _KEY_PLACES[server.key_place]),
            Cell(words.state(server, self.context.sync.heard)),
            Cell(f"{status.waiting + status.unconfirmed:,}"),
            Cell(f"{status.refused:,}"),
            Cell(
                sync_wording.moment(server.synced_at) if server.synced_at else "Never", muted=True
            ),
            Cell("Give the key" if server.state == "signed_out" else "Sync now", button=True),
            Cell("···", muted=True),
        ]


class RemoveDialog(WorkingDialog):
    def __init__(self, parent: QWidget, context: Context, status: Status) -> None:
        self._server, self._unsent = status.connection, status.unsent
        action = "Save my work, then remove…" if status.unsent else "Remove"
        super().__init__(parent, context, f"Remove {self._server.name}?", action, "danger")
        about = (
            "Its key is forgotten, and its queues are archived on this computer. Nothing on the "
            "server changes, and what you hold there stays held until its time runs out."
        )
        warning = Notice()
        if status.unsent:
            what = counted(status.unsent, "change has", "changes have")
            warning.say(
                f"{what} not reached the server. To send that work, cancel and sync first. If you "
                "go on, it is saved to a file of your choice and is never sent.",
                "warning",
            )
        self.erase = tick_box("Also erase its content, and my drafts, from this computer", False)
        self.present(column(Label(about, wrap=True), warning, self.erase, spacing=12), 560)
        self.cancel_button.setFocus()

    def confirm(self) -> None:
        if self._unsent and self.action_button.isEnabled():
            name = f"{self._server.name}-unsent"
            choose_file(self, "Save unsent work", ["JSON lines (*.jsonl)"], self._remove, name)
        else:
            super().confirm()

    def act(self) -> None:
        self._remove(None)

    def _remove(self, save_to: Path | None) -> None:
        from veri_desktop.sync.connecting import disconnect

        said = partial(self._context.said.emit, f"Removed {self._server.name}.")
        arguments = (self._server.id, self.erase.isChecked(), save_to)
        self.work("Removing", disconnect, arguments, lambda _: said())
