"""A dataset's rows, now or at a snapshot, to read, change and export."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget

from veri_desktop.domain import conversation, exact_json
from veri_desktop.domain.datasets import Row
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.formats.dataset_export import Shape, export_dataset
from veri_desktop.store import datasets
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.viewer import Viewer
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.datasets.row_editor import RowEditor
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.widgets.basics import (
    Label,
    centred,
    choice_box,
    column,
    frame,
    row,
    set_choices,
    short_date,
    step_choice,
)
from veri_desktop.ui.widgets.dialogs import Question, TextQuestion, choose_file
from veri_desktop.ui.widgets.picker import Option, Picker, matching
from veri_desktop.ui.widgets.table import PAGE_ROWS, Cell, Table

_HEADERS = ("Row", "Input", "Expected answer", "Queue", "Reviewer")
_SHAPES: dict[Shape, str] = {
    "eval": "Test cases: the input and the expected answer",
    "chat": "Chats for fine-tuning",
    "preference": "Preference pairs: the correction chosen, the original rejected",
}


def _parts(entry: Row) -> Parts:
    value = exact_json.loads(entry.body)

    def first(*fields: str) -> Json:
        return next((value[field] for field in fields if field in value), ABSENT)

    asked, expected = (
        first("input", "turns", "prompt", "messages"),
        first("expected", "chosen", "completion"),
    )
    return Parts(entry.body, value, asked, ABSENT, expected, ABSENT)


def _cells(entry: Row) -> Sequence[Cell]:
    parts = _parts(entry)
    about = parts.record.get("metadata")
    about = about if isinstance(about, dict) else {}
    return (
        Cell(f"{entry.row_id:,}", muted=True),
        *(
            Cell("" if p is ABSENT else conversation.gist_of(p))
            for p in (parts.input, parts.expected)
        ),
        *(
            Cell(str(about.get(field, "")), muted=True, widest=140)
            for field in ("queue", "reviewer")
        ),
    )


class DatasetsScreen(Screen):
    name = "datasets"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.rows: list[Row] = []
        self._heads: dict[str | None, int] = {}
        self._shown: tuple[object, ...] = ()
        self.dataset, self.snapshot = choice_box("Dataset", {}), choice_box("As it was at", {})
        for box in (self.dataset, self.snapshot):
            box.setMinimumContentsLength(16)
            box.activated.connect(self.refresh)
        self.table = Table("Rows", _HEADERS, stretch=(1, 2), row_height=38)
        self.table.near_end.connect(self._load_more)
        self.table.doubleClicked.connect(lambda: context.command.emit("datasets.edit"))
        self.table.selectionModel().currentRowChanged.connect(self._show_row)
        self.viewer = Viewer()
        context.restyled.connect(self.viewer.redraw)
        self._row_buttons = frame(
            row(
                None,
                context.button("Edit", "datasets.edit", "quiet"),
                context.button("Remove", "datasets.remove", "quiet"),
                margins=(0, 3, 14, 3),
            )
        )
        self._full = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._full.addWidget(frame(column(self.table, self._row_buttons, spacing=0)))
        self._full.addWidget(self.viewer)
        self._full.setSizes([4500, 5500])
        self._empty_title = Label(look="hero")
        hint = "While reviewing, choose Dataset to make an item and its correction a test case."
        self._empty = centred(self._empty_title, Label(hint, "muted"))
        self._pages = QStackedWidget()
        self._pages.addWidget(self._full)
        self._pages.addWidget(self._empty)
        snapshot, export = (
            context.button("Take a snapshot", "datasets.snapshot"),
            context.button("Export", "datasets.export", "primary"),
        )
        self._tools = frame(row(self.dataset, self.snapshot, snapshot, export))
        header = row(Label("Datasets", "title"), None, self._tools, margins=(22, 12, 22, 12))
        self.setLayout(column(frame(header, "header"), self._pages, spacing=0))

    @property
    def selected(self) -> Row | None:
        place = self.table.currentIndex().row()
        return self.rows[place] if 0 <= place < len(self.rows) else None

    def commands(self) -> Actions:
        dataset_id, entry = self.dataset.currentData(), self.selected
        if dataset_id is None:
            return {}
        actions: dict[str, Callable[[], object]] = {
            "datasets.previous": partial(step_choice, self.dataset, -1),
            "datasets.next": partial(step_choice, self.dataset, 1),
            "datasets.as_of": partial(step_choice, self.snapshot, 1),
            "datasets.snapshot": self._ask_snapshot_name,
            "datasets.export": self._pick_shape,
        }
        if entry:
            actions |= self.viewer.content_commands(self.context.said.emit)
        if entry and self.snapshot.currentData() is None:
            actions["datasets.edit"] = partial(RowEditor, self, self.context, dataset_id, entry)
            actions["datasets.remove"] = partial(self._ask_to_remove, entry)
        return actions

    def take_focus(self) -> None:
        self.viewer.close_find()
        (self.table if self.rows else self).setFocus()

    def refresh(self) -> None:
        with self.context.database.read() as tx:
            listed = {dataset.id: dataset for dataset in datasets.listing(tx, LOCAL)}
            set_choices(
                self.dataset, {key: d.name for key, d in listed.items()}, self.dataset.currentData()
            )
            dataset = listed.get(self.dataset.currentData())
            taken = datasets.snapshots_of(tx, dataset.id) if dataset else []
        self._heads = {snapshot.id: snapshot.head_row for snapshot in taken}
        names = {s.id: f"{s.name} ({short_date(s.created_at)})" for s in reversed(taken)}
        set_choices(self.snapshot, {None: "As it is now", **names}, self.snapshot.currentData())
        self._tools.setVisible(dataset is not None)
        self._row_buttons.setVisible(self.snapshot.currentData() is None)
        self._empty_title.setText("This dataset has no rows" if dataset else "No datasets yet")
        shown = (self.dataset.currentData(), self.snapshot.currentData(), dataset)
        if shown == self._shown:
            return
        same_list, self._shown = shown[:2] == self._shown[:2], shown
        had_focus = self.window().focusWidget() in (self, self.table)
        self.rows = self._page(0, max(PAGE_ROWS, len(self.rows) * same_list)) if dataset else []
        self.table.show_rows(
            [_cells(entry) for entry in self.rows], self.table.currentIndex().row() * same_list
        )
        self._pages.setCurrentWidget(self._full if self.rows else self._empty)
        self._show_row()
        if had_focus:
            self.take_focus()

    def _page(self, after: int, limit: int) -> list[Row]:
        head = self._heads.get(self.snapshot.currentData())
        with self.context.database.read() as tx:
            return datasets.rows(
                tx, self.dataset.currentData(), head=head, after=after, limit=limit
            )

    def _load_more(self) -> None:
        more = self._page(self.rows[-1].row_id, PAGE_ROWS) if self.rows else []
        self.rows += more
        self.table.cells.add_rows([_cells(entry) for entry in more])

    def _show_row(self) -> None:
        if self.selected:
            self.viewer.show_parts(_parts(self.selected))

    def _ask_to_remove(self, entry: Row) -> None:
        def remove() -> None:
            with self.context.database.write() as tx:
                datasets.tombstone(tx, self.dataset.currentData(), entry.row_id, "Removed by hand.")
            self.refresh()

        message = "Snapshots that hold it keep it, and its review is not changed."
        Question(self, f"Remove row {entry.row_id:,}?", message, "Remove", remove)

    def _ask_snapshot_name(self) -> None:
        def take(name: str) -> None:
            with self.context.database.write() as tx:
                taken = datasets.take_snapshot(tx, self.dataset.currentData(), name.strip() or None)
            self.refresh()
            self.context.said.emit(f"Took the snapshot “{taken.name}”.")

        hint = "It keeps the rows as they are now, whatever changes later. A name is optional."
        TextQuestion(self, "Take a snapshot", hint, "", take, "Take it")

    def _pick_shape(self) -> None:
        with self.context.database.read() as tx:
            reshapes = datasets.find(tx, self.dataset.currentData()).format in ("eval", None)
        if reshapes:
            options = [
                Option(words, partial(self._export, shape)) for shape, words in _SHAPES.items()
            ]
            Picker(self.window(), "Export as what?", partial(matching, options))
        else:
            self._export(None)

    def _export(self, shape: Shape | None) -> None:
        name, context = self.dataset.currentText(), self.context
        dataset_id, snapshot = self.dataset.currentData(), self.snapshot.currentData()

        def start(path: Path) -> None:
            context.jobs.start(
                Job(
                    f"Exporting {name}",
                    export_dataset,
                    (dataset_id, path, shape, snapshot),
                    lambda result: context.said.emit(result.summary),
                    lambda error: Question(self, f"“{name}” was not exported", str(error)),
                )
            )

        choose_file(
            self, f"Export “{name}”", ["JSON lines (*.jsonl)"], start, f"{name}-{shape or 'rows'}"
        )
