"""The shape that list screens share: a header, then a table or an empty state."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from veri_desktop.ui.commands import BY_ID
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.menus import add_command
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.basics import Label, LineLabel, centred, column, frame, row
from veri_desktop.ui.widgets.table import Cell, Table


class EmptyState(QWidget):
    """What stands in for a list with nothing in it, and the buttons that would fill it."""

    def __init__(self, title: str = "", hint: str = "", *buttons: QWidget) -> None:
        super().__init__()
        self.title, self.hint = Label(title, "hero"), Label(hint, "muted", wrap=True)
        self._buttons = frame(row(None, *buttons, None))
        self.setLayout(column(centred(self.title, self.hint, self._buttons)))

    def say(self, title: str, hint: str = "", *, with_buttons: bool = False) -> None:
        self.title.setText(title)
        self.hint.setText(hint)
        self._buttons.setVisible(with_buttons)


class ListScreen[Entry](Screen):
    """`full` holds the table, where more than the table goes with a list that has entries."""

    def __init__(
        self,
        context: Context,
        title: str,
        buttons: Sequence[QWidget],
        table: Table,
        empty: QWidget,
        full: QWidget | None = None,
    ) -> None:
        super().__init__(context)
        self.table, self.empty, self._full = table, empty, full or table
        self.entries: Sequence[Entry] = []
        self.body = QStackedWidget()
        self.body.addWidget(self._full)
        self.body.addWidget(empty)
        self.subtitle = LineLabel(look="muted")
        self.subtitle.setContentsMargins(4, 0, 0, 0)
        heading = Label(title, "title")
        heading.setMinimumHeight(px(32))  # As tall with no buttons as with them.
        top = row(heading, self.subtitle, *buttons)
        top.setStretch(1, 1)
        self._header_rows = column(top, spacing=10, margins=(22, 12, 22, 12))
        self.header = frame(self._header_rows, "header")
        self._column = column(self.header, self.body, spacing=0)
        self._column.setStretchFactor(self.body, 1)
        self.setLayout(self._column)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(self.show_row_menu)
        context.restyled.connect(
            lambda: table.show_rows(table.cells.rows, table.currentIndex().row())
        )

    def add_to_header(self, part: QWidget) -> None:
        self._header_rows.addWidget(part)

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
        self.body.setCurrentWidget(self._full if entries else self.empty)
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
