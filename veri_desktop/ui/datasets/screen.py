"""A dataset's rows, now or at a snapshot, to read, change and export."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from veri_desktop.domain import conversation, exact_json
from veri_desktop.domain.datasets import Row
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.progress import Report
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.domain.wording import counted
from veri_desktop.store import datasets
from veri_desktop.store.database import Database
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.viewer import Viewer
from veri_desktop.ui.context import Context
from veri_desktop.ui.datasets.row_editor import RowEditor
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.loader import Loader
from veri_desktop.ui.widgets.basics import (
    choice_box,
    column,
    frame,
    row,
    set_choices,
    short_date,
    step_choice,
)
from veri_desktop.ui.widgets.dialogs import Question, TextQuestion, choose_file
from veri_desktop.ui.widgets.list_screen import EmptyState
from veri_desktop.ui.widgets.paged_screen import PagedScreen
from veri_desktop.ui.widgets.picker import Option, Picker, matching
from veri_desktop.ui.widgets.table import Cell, Table

if TYPE_CHECKING:
    from veri_desktop.formats.dataset_export import Shape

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


class _Listed(NamedTuple):
    """Its cells are made with it, beside the window, since a row can be megabytes of JSON."""

    row: Row
    cells: Sequence[Cell]


def _gist(part: Json) -> Cell:
    if part is None:
        return Cell("None given (null)", muted=True)
    return Cell("" if part is ABSENT else conversation.gist_of(part))


def _listed(entry: Row) -> _Listed:
    parts = _parts(entry)
    about = parts.record.get("metadata")
    about = about if isinstance(about, dict) else {}
    origin = (
        Cell(str(about.get(key, "")), muted=True, widest=140) for key in ("queue", "reviewer")
    )
    number = Cell(f"{entry.row_id:,}", muted=True)
    return _Listed(entry, (number, _gist(parts.input), _gist(parts.expected), *origin))


def _page(
    dataset_id: str,
    head: int | None,
    database: Database,
    _report: Report,
    last: _Listed | None,
    limit: int,
) -> list[_Listed]:
    with database.read() as tx:
        rows = datasets.rows(
            tx, dataset_id, head=head, after=last.row.row_id if last else 0, limit=limit
        )
    return [_listed(entry) for entry in rows]


def _size(dataset_id: str, head: int | None, database: Database, _report: Report) -> str:
    with database.read() as tx:
        return counted(datasets.size(tx, dataset_id, head), "row")


class DatasetsScreen(PagedScreen[_Listed]):
    name = "datasets"

    def __init__(self, context: Context) -> None:
        self.dataset, self.snapshot = choice_box("Dataset", {}), choice_box("As it was at", {})
        self._tools = frame(
            row(
                self.dataset,
                self.snapshot,
                context.button("Take a snapshot", "datasets.snapshot"),
                context.button("Export", "datasets.export", "primary"),
            )
        )
        self._row_buttons = frame(
            row(
                None,
                context.button("Edit", "datasets.edit", "quiet"),
                context.button("Remove", "datasets.remove", "quiet"),
                margins=(0, 3, 14, 3),
            )
        )
        table = Table("Rows", _HEADERS, stretch=(1, 2), row_height=38, optional=(3, 4))
        self._split = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._split.addWidget(frame(column(table, self._row_buttons, spacing=0)))
        super().__init__(context, "Datasets", [self._tools], table, EmptyState(), self._split)
        self._shown: tuple[object, ...] = ()
        self._shown_row: Row | None = None
        self._counter = Loader(context.database, self, lambda _: None)  # The list tells of faults.
        for box in (self.dataset, self.snapshot):
            box.setMinimumContentsLength(16)
            box.activated.connect(self.refresh)
        table.doubleClicked.connect(lambda: context.command.emit("datasets.edit"))
        table.selectionModel().currentRowChanged.connect(self._show_row)

    @cached_property
    def viewer(self) -> Viewer:
        """Built when the first row arrives, so that the screen opens sooner."""
        viewer = Viewer()
        self._split.addWidget(viewer)
        self._split.setSizes([4500, 5500])
        self.context.restyled.connect(viewer.redraw)
        return viewer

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
            actions["datasets.edit"] = partial(RowEditor, self, self.context, dataset_id, entry.row)
            actions["datasets.remove"] = partial(self._ask_to_remove, dataset_id, entry.row)
        return actions

    def row_commands(self) -> list[str]:
        return [name for name in ("datasets.edit", "datasets.remove") if name in self.commands()]

    def take_focus(self) -> None:
        if self._shown_row:
            self.viewer.close_find()
        super().take_focus()

    def refresh(self) -> None:
        with self.context.database.read() as tx:
            listed = {dataset.id: dataset for dataset in datasets.listing(tx, LOCAL)}
            names = {key: dataset.name for key, dataset in listed.items()}
            set_choices(self.dataset, names, self.dataset.currentData())
            dataset = listed.get(self.dataset.currentData())
            taken = datasets.snapshots_of(tx, dataset.id) if dataset else []
        names = {s.id: f"{s.name} ({short_date(s.created_at)})" for s in reversed(taken)}
        set_choices(self.snapshot, {None: "As it is now", **names}, self.snapshot.currentData())
        head = next((s.head_row for s in taken if s.id == self.snapshot.currentData()), None)
        self._tools.setVisible(dataset is not None)
        self._row_buttons.setVisible(head is None)
        shown = (self.dataset.currentData(), head, dataset)
        if dataset is None:
            self.show_nothing()
        elif shown != self._shown:
            self.load(partial(_page, dataset.id, head), keep_place=shown[:2] == self._shown[:2])
            self._counter.load(partial(_size, dataset.id, head), self.subtitle.setText)
        self._shown = shown

    def cells(self, entries: Sequence[_Listed]) -> Sequence[Sequence[Cell]]:
        return [entry.cells for entry in entries]

    def describe(self) -> None:
        key = self.context.keymap.first_key("target.dataset")
        how = f"press {key}" if key else "choose Dataset"
        self.empty.say(
            "This dataset has no rows" if self.dataset.count() else "No datasets yet",
            "A dataset holds test cases: an input, and the answer that it should get.\n"
            f"While reviewing, or on a trace, {how} to add one.",
        )
        self._show_row()

    def _show_row(self) -> None:
        if self.selected and self.selected.row != self._shown_row:
            self._shown_row = self.selected.row
            self.viewer.show_parts(_parts(self._shown_row))

    def _ask_to_remove(self, dataset_id: str, entry: Row) -> None:
        def remove() -> None:
            with self.context.database.write() as tx:
                datasets.tombstone(tx, dataset_id, entry.row_id, "Removed by hand.")
            self.refresh()
            self.context.said.emit(f"Removed row {entry.row_id:,}.")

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
        from veri_desktop.formats.dataset_export import export_dataset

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
