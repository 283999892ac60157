"""One trace, opened from the list."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.targets import Target
from veri_desktop.store import blindness, comments, dataset_sources, outbox, targets
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.figures import description_of
from veri_desktop.ui.content.target_viewer import TargetViewer
from veri_desktop.ui.context import Context
from veri_desktop.ui.pickers import pick_dataset
from veri_desktop.ui.widgets.basics import LineLabel, column, frame, row


class TraceDetail(QWidget):
    target: Target

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.title, self.details = LineLabel(look="title"), LineLabel(look="muted")
        self.viewer = TargetViewer(context)
        heading = column(self.title, self.details, spacing=2)
        header = row(
            context.button("Back", "traces.back"),
            heading,
            context.button("Annotate", "target.annotate"),
            context.button("Add to dataset", "target.dataset"),
            context.button("Add comment", "target.comment"),
            spacing=10,
            margins=(22, 8, 22, 8),
        )
        header.setStretchFactor(heading, 1)
        self.setLayout(column(frame(header, "header"), self.viewer, spacing=0))
        context.restyled.connect(self.viewer.redraw)

    def commands(self) -> Actions:
        return {
            **self.viewer.commands(),
            "target.dataset": self._add_to_dataset,
            "target.post_comment": self.post_comment,
            "target.verdicts": self._reveal,
        }

    def open(self, target_id: str, title: str) -> None:
        with self._context.database.read() as tx:
            self.target = target = targets.get(tx, target_id)
        self.title.setText(title)
        self.details.setText(description_of(target))
        self.viewer.show_target(target, target.read(blind=True))
        self._show_comments()

    def _show_comments(self) -> None:
        with self._context.database.read() as tx:
            posted = comments.on_target(tx, self.target.id)
        self.viewer.comments.show_comments(posted, "")
        self.viewer.show_comment_count(len(posted))

    def post_comment(self) -> None:
        if (body := self.viewer.comments.box.text()).strip():
            with self._context.database.write() as tx:
                comments.add(tx, self.target.id, self._context.reviewer.id, body)
            self._show_comments()

    def _reveal(self) -> None:
        with self._context.database.write() as tx:
            found = blindness.reveal(tx, self.target.id, self._context.reviewer.id)
        if found is None:
            raise Conflict(
                "This waits for your review in a blind queue, so its scores stay hidden."
            )
        self.viewer.reveal(found, self.target.read())

    def _add_to_dataset(self) -> None:
        span_id = self.viewer.span_id
        noun = "span" if span_id else self.target.kind.replace("_", " ")

        def add(name: str) -> None:
            with self._context.database.write() as tx:
                dataset_sources.add_target(tx, name, self.viewer.subject_id(tx, span_id))
            self._context.said.emit(f"Added to “{name}”, with its output as the expected answer.")

        def send(name: str) -> None:
            with self._context.database.write() as tx:
                dataset_sources.send_target(tx, name, self.target.id)
            self._context.changed.emit()
            self._context.said.emit(f"It goes to “{name}”, with its output as the expected answer.")

        with self._context.database.read() as tx:
            server = None if span_id else outbox.server_for(tx, self.target.id)
        question = f"Add this {noun} to which dataset"
        if server:
            question = f"{question} on {server.name}?"
            pick_dataset(self, self._context, question, send, connection_id=server.id)
        else:
            pick_dataset(self, self._context, f"{question}?", add)
