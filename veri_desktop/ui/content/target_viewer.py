"""One target in full: its content, spans, scores and comments, and the ways to pass it on."""

from functools import partial

from veri_desktop.domain import spans
from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.reviews import Score
from veri_desktop.domain.targets import Parts, Target
from veri_desktop.store import blindness, dataset_sources, outbox, results, targets, traces
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.pages import CommentsPage, ScoresPage
from veri_desktop.ui.content.span_view import SpanView
from veri_desktop.ui.content.viewer import Viewer, scroll_by_page
from veri_desktop.ui.context import Context
from veri_desktop.ui.pickers import pick_dataset, pick_queue
from veri_desktop.ui.widgets.basics import column, frame


class TargetViewer(Viewer):
    def __init__(self, context: Context, *, reviewing: bool = False) -> None:
        super().__init__(reviewing=reviewing)
        self._context = context
        self._target: Target | None = None
        self._revealed = False
        self.scores, self.comments = ScoresPage(context), CommentsPage(context)
        self.spans: SpanView | None = None
        self._span_scores = ScoresPage(context)
        self._span_scores.setParent(self)  # Until there is a span view to show it.
        self._span_scores.hide()
        self._span_page = frame(column())
        self.add_page(self._span_page, "Spans")
        self.add_page(self.scores, "Scores")
        self.add_page(self.comments, "Comments")
        self.page_shown.connect(self._draw_spans)
        for view in (self.conversation, self._spare):
            context.show_key(view.start_button, "view.start")

    def commands(self) -> Actions:
        return {
            **self.content_commands(self._context.said.emit),
            "target.spans": self.toggle_spans,
            "target.span_tab": lambda: self.spans.next_tab() if self.spans else None,
            "target.annotate": self._annotate,
            "target.dataset": self.pick_dataset,
            "target.comment": self._start_comment,
        }

    def show_target(self, target: Target, parts: Parts | None) -> None:
        has_spans = (
            bool(target.content and "spans" in target.content.layout) or target.kind == "span"
        )
        stay_on_spans = has_spans and self.current is self._span_page
        self._target, self._revealed = target, False
        self.set_page_visible(self._span_page, has_spans)
        self.close_find()
        self.scores.show_scores(None)
        self.show_parts(parts)
        if stay_on_spans:
            self.choose(self._span_page)

    def reveal(self, found: list[Score], parts: Parts | None) -> None:
        """`parts` now include the fields that hold verdicts."""
        self._revealed = True
        if self.span_id and self.spans:
            self.spans.tabs.setCurrentWidget(self._span_scores)
            self._show_span_scores()
            return
        assert self._target
        authors = {score.author for score in found}
        with self._context.database.read() as tx:
            reviews = results.reviews_of(tx, self._target.id)
        self.scores.show_scores(found, [r for r in reviews if r[1].reviewer_id in authors])
        self.show_parts(parts)
        self.choose(self.scores)

    def show_comment_count(self, count: int) -> None:
        self.set_title(self.comments, f"Comments {count or ''}".strip())

    def _start_comment(self) -> None:
        self.choose(self.comments)
        self.comments.box.focus_at_end()

    def toggle_spans(self) -> None:
        if self.current is self._span_page:
            self.back_to_content()
        elif self.is_page_visible(self._span_page):
            self.choose(self._span_page)
            assert self.spans
            self.spans.setFocus()
        else:
            raise Conflict("This item has no spans.")

    def scroll_page(self, *, up: bool) -> None:
        if self.spans and self.current is self._span_page:
            scroll_by_page(self.spans.verticalScrollBar(), up=up)
        else:
            super().scroll_page(up=up)

    def _draw_spans(self) -> None:
        if self.current is not self._span_page or self._target is None:
            return
        if self.spans is None:
            self.spans = SpanView(self._span_scores)
            self.spans.selected.connect(self._show_span_scores)
            self._span_page.layout().addWidget(self.spans)  # type: ignore[union-attr]
            self.spans.show()
        trace, parts = self._target, self._parts
        if trace.kind == "span":
            with self._context.database.read() as tx:
                trace = targets.get(tx, traces.trace_of(tx, trace.id))
            parts = trace.read(blind=True)
        self._trace = trace
        outline = spans.outline(trace.content) if trace.content else []
        self.spans.show_trace(parts and parts.record, outline, self._target.external_id)

    @property
    def span_id(self) -> str | None:
        """The selected span, while the spans are showing."""
        span = self.spans.span if self.spans and self.current is self._span_page else None
        return span.id if span else None

    def _show_span_scores(self) -> None:
        assert self.spans
        if not (
            self._revealed and self.span_id and self.spans.tabs.currentWidget() is self._span_scores
        ):
            self._span_scores.show_scores(None)
            return
        with self._context.database.write() as tx:
            own = traces.existing_span_target(tx, self._trace.id, self.span_id)
            self._span_scores.show_scores(
                blindness.reveal(tx, own, self._context.reviewer.id) if own else []
            )

    def subject_id(self, tx: Transaction, span_id: str | None) -> str:
        """The target that an action applies to: that span, or else the whole."""
        assert self._target
        return traces.target_for_span(tx, self._trace.id, span_id) if span_id else self._target.id

    def _annotate(self) -> None:
        assert self._target
        kind = "span" if self.span_id else self._target.kind
        pick_queue(self, self._context, kind, partial(self.subject_id, span_id=self.span_id))

    def pick_dataset(self) -> None:
        """Adds the selected span, or else the whole, at once and outside any review."""
        assert self._target
        context, target, span_id = self._context, self._target, self.span_id
        with context.database.read() as tx:
            server = None if span_id else outbox.server_for(tx, target.id)

        def add(name: str) -> None:
            put = dataset_sources.send_target if server else dataset_sources.add_target
            with context.database.write() as tx:
                put(tx, name, self.subject_id(tx, span_id))
            context.changed.emit()
            done = "It goes" if server else "Added"
            context.said.emit(f"{done} to “{name}”, with its output as the expected answer.")

        noun = "span" if span_id else target.kind.replace("_", " ")
        question = f"Add this {noun} to which dataset{f' on {server.name}' if server else ''}?"
        pick_dataset(self, context, question, add, connection_id=server.id if server else LOCAL)
