"""A target's comments, and other people's scores on it."""

from collections.abc import Sequence

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.reviews import Comment, Review, Score
from veri_desktop.ui import theme
from veri_desktop.ui.content.browser import Browser
from veri_desktop.ui.content.values import cut_marker
from veri_desktop.ui.content.writer import Writer, style
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import Label, TextBox, centred, column, date_and_time, row

_MARGINS = (18, 14, 22, 14)
_LONGEST = 20_000  # Characters of a note or correction; exports have the rest.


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
        hint = Label("It is also posted when you move on.", "muted")
        post = context.button("Post", "target.post_comment")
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
                "when you ask, and not before you have reviewed the item.",
                "muted",
                wrap=True,
            ),
            row(None, context.button("Show them", "target.verdicts"), None),
        )
        self.setLayout(column(self._closed, self.list, margins=_MARGINS))
        self.show_scores(None)

    def show_scores(
        self, scores: list[Score] | None, reviews: Sequence[tuple[str, Review]] = ()
    ) -> None:
        """`reviews`, with their reviewers' names, add the notes and corrections."""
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
            for name, review in reviews:
                said = review.as_draft()
                for heading, text in (("Note", said.note), ("Correction", said.correction)):
                    if text:
                        cut = cut_marker(len(text), _LONGEST) if len(text) > _LONGEST else ""
                        entries.append((heading, name, text[:_LONGEST] + cut))
            _write_entries(self.list, entries, "Nobody else has scored this item.")
