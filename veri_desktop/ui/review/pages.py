"""The review screen's smaller pages: comments, other people's scores, and the end of the queue."""

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.queues import Counts, Queue
from veri_desktop.domain.reviews import Comment, Score
from veri_desktop.domain.wording import counted
from veri_desktop.ui import theme
from veri_desktop.ui.content.browser import Browser
from veri_desktop.ui.content.writer import Writer, style
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import Label, TextBox, centred, column, date_and_time, row

_MARGINS = (18, 14, 22, 14)


def _write_entries(view: Browser, entries: list[tuple[str, str, str]], if_none: str) -> None:
    """Each entry is a heading, a muted aside, and a body."""
    view.clear()
    out = Writer(QTextCursor(view.document()))
    for heading, aside, body in entries:
        out.lines(heading, style(bold=True), above=16)
        out.text(f"   {aside}", style(theme.colours.muted, 13))
        if body:
            out.lines(body, style(), above=2)
    if not entries:
        out.lines(if_none, style(theme.colours.muted))


class CommentsPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._shown: list[Comment] | None = None
        self.list = Browser("Comments")
        self.box = TextBox("Comment", "Leave a comment for other reviewers", lines=3)
        hint = Label("It is also posted when you finish the item.", "muted")
        post = context.button("Post", "review.post_comment")
        self.setLayout(column(self.list, self.box, row(hint, None, post), margins=_MARGINS))

    def show_comments(
        self, comments: list[Comment], unposted: str, *, redraw: bool = False
    ) -> None:
        self.box.show_text(unposted)
        if redraw or comments != self._shown:
            self._shown = comments
            entries = [(c.author.name, date_and_time(c.created_at), c.body) for c in comments]
            _write_entries(self.list, entries, "No comments yet.")


class ScoresPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.list = Browser("Other people's and judges' scores")
        self._closed = centred(
            Label("Other scores are hidden", "title"),
            Label(
                "So that your answers are your own, judges' and colleagues' scores show only "
                "when you ask, on an item you have completed.",
                "muted",
                wrap=True,
            ),
            row(None, context.button("Show them", "review.verdicts"), None),
        )
        self.setLayout(column(self._closed, self.list, margins=_MARGINS))
        self.show_scores(None)

    def show_scores(self, scores: list[Score] | None) -> None:
        self._closed.setVisible(scores is None)
        self.list.setVisible(scores is not None)
        if scores is not None:
            entries = [
                (
                    f"{s.config.title}: {'no verdict' if s.answer is None else s.answer}",
                    f"{s.author_name} · {s.source} · {date_and_time(s.created_at)}",
                    s.error or s.reasoning or "",
                )
                for s in scores
            ]
            _write_entries(self.list, entries, "Nobody else has scored this item.")


class EndPage(QWidget):
    """Shown when the queue has nothing for this reviewer, which is not always “done”."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.heading, self.detail = Label(look="hero"), Label(look="muted", wrap=True)
        self._export = context.button("Export the results", "app.export", "primary")
        self._skipped = context.button("Revisit skipped items", "review.items")
        self._undo = context.button("Undo the last one", "review.undo")
        back = context.button("All queues", "app.queues")
        buttons = row(None, self._undo, self._skipped, back, self._export, None)
        self.setLayout(column(centred(self.heading, self.detail, buttons)))

    def show_state(self, queue: Queue, counts: Counts) -> None:
        tally = f"{counts.completed:,} completed, {counts.skipped:,} skipped."
        if queue.archived_at:
            heading, detail = "This queue is archived", f"Restore it to carry on. {tally}"
        elif not counts.total:
            heading, detail = "This queue is empty", "Drop a file on the window to fill it."
        elif counts.reserved:
            heading = "Nothing for you right now"
            held = counted(counts.reserved, "item is", "items are")
            detail = f"{held} held by others, and will come back if not finished. {tally}"
        elif counts.pending:
            waiting = counted(counts.pending, "item waits", "items wait")
            heading, detail = "Your part is done", f"{waiting} for other reviewers. {tally}"
        else:
            heading, detail = "All done", f"{tally} Everything is saved."
        self.heading.setText(heading)
        self.detail.setText(detail)
        self._skipped.setVisible(counts.skipped > 0)
        self._export.setVisible(counts.total > 0)
        self._undo.setVisible(counts.total > 0)
