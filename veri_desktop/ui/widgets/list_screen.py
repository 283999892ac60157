"""The shape that list screens share: a header, then a table or an empty state."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from veri_desktop.ui.commands import BY_ID
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.menus import add_command
from veri_desktop.ui.widgets.basics import Label, column, frame, row
from veri_desktop.ui.widgets.table import Cell, Table

Entry = TypeVar("Entry")


class ListScreen(Screen, Generic[Entry]):
    def __init__(
        self, context: Context, title: str, buttons: Sequence[QWidget], table: Table, empty: QWidget
    ) -> None:
        super().__init__(context)
        self.table, self.empty = table, empty
        self.entries: Sequence[Entry] = []
        self._pages = QStackedWidget()
        self._pages.addWidget(table)
        self._pages.addWidget(empty)
        self.header = frame(
            row(Label(title, "title"), None, *buttons, margins=(22, 12, 22, 12)), "header"
        )
        self._column = column(self.header, self._pages, spacing=0)
        self._column.setStretchFactor(self._pages, 1)
        self.setLayout(self._column)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(self.show_row_menu)
        context.restyled.connect(
            lambda: table.show_rows(table.cells.rows, table.currentIndex().row())
        )

    def add_footer(self, footer: QWidget) -> None:
        self._column.addWidget(footer)

    @property
    def selected(self) -> Entry | None:
        place = self.table.currentIndex().row()
        return self.entries[place] if 0 <= place < len(self.entries) else None

    def show_entries(
        self, entries: Sequence[Entry], rows: Sequence[Sequence[Cell]], selected: int | None = None
    ) -> None:
        had_focus = self.window().focusWidget() in (self, self.table)
        self.entries = entries
        self.table.show_rows(
            rows, self.table.currentIndex().row() if selected is None else selected
        )
        self._pages.setCurrentWidget(self.table if entries else self.empty)
        if had_focus:
            self.take_focus()

    def take_focus(self) -> None:
        (self.table if self.entries else self).setFocus()

    def on_button_or_double_click(self, command_id: str) -> None:
        """The last column opens the row's menu."""

        def on_click(index: QModelIndex) -> None:
            if self.table.cells.cell(index).button:
                self.context.command.emit(command_id)
            elif index.column() == self.table.cells.columnCount() - 1:
                self.show_row_menu(self.table.visualRect(index).center())

        self.table.clicked.connect(on_click)
        self.table.doubleClicked.connect(lambda: self.context.command.emit(command_id))

    def row_commands(self) -> list[str]:
        return [name for name in self.commands() if not name.endswith("show_archived")]

    def show_row_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in self.row_commands():
            add_command(menu, BY_ID[name], self.context)
        menu.popup(self.table.viewport().mapToGlobal(point))
