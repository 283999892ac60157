"""Shows what a file holds, and asks which fields to review and what to ask about them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QComboBox, QWidget

from veri_desktop.domain.base import MAX_NAME_LENGTH
from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.formats.importing import ImportOptions
from veri_desktop.formats.previewing import Preview, preview
from veri_desktop.store import queues
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui import transfers
from veri_desktop.ui.configs.rubric_picker import RubricPicker
from veri_desktop.ui.content.conversation_view import ConversationView
from veri_desktop.ui.context import Context
from veri_desktop.ui.importing.score_fields import ScoreFields, ScoreFieldsDialog
from veri_desktop.ui.job_process import without_workspace
from veri_desktop.ui.jobs import Job, JobRunner
from veri_desktop.ui.queues.editor import TARGET_TYPES
from veri_desktop.ui.widgets.basics import (
    LineLabel,
    choice_box,
    column,
    field,
    frame,
    line_box,
    row,
    set_choices,
)
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Dialog

_FIELDS = {
    "input_field": "Input",
    "output_field": "Output to review",
    "expected_field": "Expected answer",
    "id_field": "Id",
}
_ENCODINGS = {
    None: "Saved as UTF-8",
    "cp1252": "Saved by Excel, Western",
    "utf-16": "Saved as Unicode text (UTF-16)",
    "cp1250": "Saved by Excel, Central European",
    "cp1251": "Saved by Excel, Cyrillic",
    "cp1256": "Saved by Excel, Arabic",
    "gb18030": "Saved by Excel, Simplified Chinese",
    "cp932": "Saved by Excel, Japanese",
    "cp949": "Saved by Excel, Korean",
    "mac-roman": "Saved by Excel for Mac",
}


class ImportDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context, path: Path, queue_id: str | None) -> None:
        super().__init__(parent, f"Open {path.name}", "Import and review")
        self._owner, self._context, self._path = parent.window(), context, path
        self._preview: Preview | None = None
        self._shown = 0
        # A runner of its own, so that a preview never waits behind a long import.
        self._jobs = JobRunner(context.database, self)
        self.finished.connect(lambda: self._jobs.stop())

        self.fields: dict[str, QComboBox] = {
            name: choice_box(words, {}) for name, words in _FIELDS.items()
        }
        for box in self.fields.values():
            box.activated.connect(self._read)
        self.view, self.caption = ConversationView(reviewing=True), LineLabel("Reading…", "muted")
        self.view.setProperty("look", "card")
        steps = [
            Button("Previous", lambda: self._show(-1), "quiet"),
            Button("Next", lambda: self._show(1), "quiet"),
        ]
        under = row(self.caption, *steps)
        under.setStretch(0, 1)
        choices = row(*(field(_FIELDS[name], box) for name, box in self.fields.items()))

        with context.database.read() as tx:
            existing = {s.queue.id: s.queue.name for s in queues.summaries(tx, connection_id=LOCAL)}
            stem = re.sub(r"[/@\s]+", "-", path.name.partition(".")[0])[: MAX_NAME_LENGTH - 8]
            name = queues.unused_name(tx, stem or "queue")
        self.queue = choice_box(
            "Queue", {None: "A new queue", **existing, "": "No queue yet, only Traces"}, queue_id
        )
        self.name, self.rubric = (
            line_box("Queue name", name),
            RubricPicker(context, "trace", ["correct"]),
        )
        self.target_type = choice_box("What is reviewed", TARGET_TYPES)
        self.target_type.activated.connect(self._change_target_type)
        settings = (field("Queue name", self.name), field("What is reviewed", self.target_type))
        self._new_queue = frame(column(*settings, self.rubric, spacing=12))
        self._score_fields: dict[str, ScoreFields] = {}
        self.buttons.insertWidget(0, Button("Scores in the file…", self._choose_score_fields))
        # Each shows only where it could help: for a workbook, or when something cannot be read.
        self.sheet, self.encoding = choice_box("Sheet", {}), choice_box("Encoding", _ENCODINGS)
        for box in (self.sheet, self.encoding):
            box.setMinimumContentsLength(24)
            box.activated.connect(self._read)
            box.hide()
            self.buttons.insertWidget(1, box)
        self.queue.currentIndexChanged.connect(self._show_destination)
        right = column(field("Put the items in", self.queue), self._new_queue, None, spacing=12)
        right.setStretchFactor(self._new_queue, 1000)
        body = row(column(choices, self.view, under), right, spacing=24)
        body.setStretch(0, 5)
        body.setStretch(1, 3)
        self._show_destination()
        self.present(body, 1080, 650)
        (self.queue if queue_id else self.rubric.list).setFocus()
        self._read()

    def _show_destination(self) -> None:
        self._new_queue.setHidden(self.queue.currentData() is not None)

    def _options(self) -> ImportOptions:
        chosen: dict[str, Any] = {name: box.currentData() for name, box in self.fields.items()}
        chosen |= self._score_fields
        chosen |= {"sheet": self.sheet.currentData(), "encoding": self.encoding.currentData()}
        return ImportOptions(**chosen, target_type=self.target_type.currentData())

    def _change_target_type(self) -> None:
        self.rubric.set_target_type(self.target_type.currentData())
        self._read()

    def _choose_score_fields(self) -> None:
        if self._preview:
            ScoreFieldsDialog(self, self._context, self._preview.fields, self._score_fields)

    def _read(self) -> None:
        arguments = (preview, self._path, self._options())
        job = Job("", without_workspace, arguments, self._show_preview, self._show_failure)
        self._jobs.start(replace(job, runs_in="place") if transfers.is_small(self._path) else job)

    def _show_failure(self, error: VeriError) -> None:
        self.notice.say(str(error))
        self.caption.setText("")
        self.encoding.show()
        self.action_button.setEnabled(False)

    def _show_preview(self, found: Preview) -> None:
        self._preview = found
        sheets: dict[str | None, str] = {
            None: "The sheet that fits best",
            **{name: name for name in found.sheets},
        }
        set_choices(self.sheet, sheets, self.sheet.currentData())
        self.sheet.setVisible(len(found.sheets) > 1)
        if found.problems:
            self.encoding.show()
        for name, box in self.fields.items():
            chosen, recognised = box.currentData(), getattr(found, name)
            automatic = (
                "Automatic"
                if chosen is not None
                else f"{recognised} (found)"
                if recognised
                else "None found"
            )
            set_choices(box, {None: automatic, "": "None", **{f: f for f in found.fields}}, chosen)
        self.notice.say("\n".join(found.problems[:3]), "warning")
        self.action_button.setEnabled(True)
        self._show(0)

    def _show(self, step: int) -> None:
        if self._preview and (targets := self._preview.targets):
            self._shown = (self._shown + step) % len(targets)
            self.view.show_parts(targets[self._shown].content.read(blind=True))
            self.caption.setText(f"Item {self._shown + 1} · {self._preview.format}")

    def act(self) -> None:
        queue_id, options = self.queue.currentData(), self._options()
        if is_new := queue_id is None:
            settings = QueueSettings.checked(
                name=self.name.text(),
                target_type=options.target_type,
                description=f"From {self._path.name}",
            )
            with self._context.database.write() as tx:
                queue_id = queues.create(tx, settings, self.rubric.configs(tx)).id
        self.hide()
        self._context.changed.emit()
        transfers.start_import(
            self._owner, self._context, self._path, queue_id or None, options, is_new=is_new
        )
