"""Replaces a dataset's row."""

from PySide6.QtWidgets import QWidget

from veri_desktop.domain import exact_json
from veri_desktop.domain.datasets import Row
from veri_desktop.store import dataset_sources
from veri_desktop.ui import theme
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import Label, TextBox, column
from veri_desktop.ui.widgets.dialogs import Dialog


class RowEditor(Dialog):
    """Edits the expected answer where that is text or null, and otherwise the row as JSON."""

    def __init__(self, parent: QWidget, context: Context, dataset_id: str, entry: Row) -> None:
        super().__init__(parent, f"Edit row {entry.row_id:,}", "Save")
        self.action_button.set_key("Ctrl+Enter")
        self._context, self._dataset_id, self._row_id = context, dataset_id, entry.row_id
        self._row = exact_json.loads(entry.body)
        self._as_text = isinstance(self._row.get("expected", False), str | None)
        name = "The expected answer" if self._as_text else "The whole row, as JSON"
        self.box = TextBox(name)
        self.box.setFont(theme.font(14) if self._as_text else theme.font(12.5, mono=True))
        shown = (self._row["expected"] or "") if self._as_text else self._row
        self.box.show_text(exact_json.as_text(shown))
        hint = Label("A new row takes this one's place. Snapshots keep the old one.", "muted")
        self.present(column(Label(name, "strong"), self.box, hint), 680, 480)
        self.box.focus_at_end()

    def act(self) -> None:
        text = self.box.text()
        if self._as_text and text == (self._row["expected"] or ""):
            return
        row = {**self._row, "expected": text} if self._as_text else exact_json.loads(text)
        with self._context.database.write() as tx:
            new_id = dataset_sources.replace_row(tx, self._dataset_id, self._row_id, row)
        self._context.changed.emit()
        self._context.said.emit(f"Row {new_id:,} replaces row {self._row_id:,}.")
