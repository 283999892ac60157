"""One trace, opened from the list."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.targets import Target
from veri_desktop.store import blindness, comments, targets
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.figures import description_of
from veri_desktop.ui.content.target_viewer import TargetViewer
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import LineLabel, column, frame, row
from veri_desktop.ui.widgets.buttons import Button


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
            Button("Back", lambda: context.command.emit("traces.back"), "quiet", "Esc"),
            heading,
            context.button("Annotate", "target.annotate"),
            context.button("Add to dataset", "target.dataset"),
            context.button("Add comment", "target.comment"),
            spacing=10,
            margins=(14, 8, 22, 8),
        )
        header.setStretchFactor(heading, 1)
        self.setLayout(column(frame(header, "header"), self.viewer, spacing=0))
        context.restyled.connect(self.viewer.redraw)

    def commands(self) -> Actions:
        return {
            **self.viewer.commands(),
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
