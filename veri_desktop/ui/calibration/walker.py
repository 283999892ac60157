"""Items one at a time, with what everyone said side by side: to mark a cause, or to settle."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.calibration import CAUSES, Case, Cause, Said, categories, meant_by, spoken
from veri_desktop.domain.score_configs import Answer, ConfigSpec
from veri_desktop.domain.wording import shortened
from veri_desktop.store import cases, score_configs, targets
from veri_desktop.ui.calibration import sending
from veri_desktop.ui.calibration.parts import Aside, BoxRow, scrolled, text_box
from veri_desktop.ui.calibration.walks import Walk
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.viewer import Viewer
from veri_desktop.ui.context import Context
from veri_desktop.ui.keys import key_name
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.basics import Label, LineLabel, column, frame, row
from veri_desktop.ui.widgets.buttons import Button, Wrapped
from veri_desktop.ui.widgets.picker import Option, Picker, matching


def _keyed_answers(spec: ConfigSpec) -> dict[int, Answer]:
    """The same digits as in a review."""
    if spec.type == "boolean":
        return {1: True, 0: False}
    if spec.type == "categorical":
        return dict(enumerate((label.name for label in spec.labels[:9]), 1))
    low, high = spec.bounds
    if isinstance(low, int) and isinstance(high, int) and low >= 0 and low + 2 <= high <= 9:
        return {number: number for number in range(low, high + 1)}
    return {}


class Walker(QWidget):
    def __init__(
        self, context: Context, walk: Walk, target_ids: list[str], on_close: Callable[[], object]
    ) -> None:
        super().__init__()
        self._context, self._walk, self._on_close = context, walk, on_close
        self._every = self.target_ids = target_ids
        self.place = 0
        with context.database.read() as tx:
            # A queue on this computer cannot ask a server's question.
            self._can_queue = score_configs.server_of(tx, walk.ratings.config.id) is None
        self._settled: dict[str, Answer | None] = {}  # Since the figures were worked out.
        self.title, self.position = LineLabel(walk.title, "title"), Aside()
        self.viewer, self.said, self.state = Viewer(), BoxRow(), Label(look="strong")
        spec = walk.ratings.spec
        self._choices: dict[int, tuple[str, Callable[[], object]]] = (
            {
                n: (words, partial(self._mark, cause))
                for n, (cause, words) in enumerate(CAUSES.items(), 1)
            }
            if walk.judges
            else {
                n: (spoken(spec, a), partial(self._settle, a))
                for n, a in _keyed_answers(spec).items()
            }
        )
        self._buttons = [
            context.button(shortened(words, 30), f"calibration.digit_{n}", "choice")
            for n, (words, _) in self._choices.items()
        ]
        for button in self._buttons:
            button.setCheckable(True)
        other = not walk.judges and (spec.type == "numeric" or len(spec.labels) > 9)
        extra = [context.button("Another answer", "calibration.answer", "choice")] * other
        self._wrapped = Wrapped(self._buttons + extra)
        only = (
            [context.button("Only those marked", "calibration.only", "quiet")]
            if walk.judges
            else []
        )
        header = row(
            Button("Back", on_close, "quiet", "Esc"),
            self.title,
            self.position,
            *only,
            *(
                [context.button("Send to a queue", "calibration.to_queue")]
                if self._can_queue
                else []
            ),
            context.button("Send to a dataset", "calibration.to_dataset"),
            margins=(14, 12, 22, 12),
        )
        header.setStretch(2, 1)
        footer = row(
            self.state,
            self._wrapped,
            context.button("Previous", "calibration.previous", "quiet"),
            context.button("Next", "calibration.next", "quiet"),
            spacing=12,
        )
        footer.setStretch(1, 1)
        self._strip = scrolled(column(self.said))
        config = walk.ratings.config
        question = LineLabel(": ".join(filter(None, (config.title, spec.description))), "muted")
        below = frame(
            column(question, self._strip, footer, spacing=10, margins=(22, 12, 22, 12)), "footer"
        )
        layout = column(frame(header, "header"), self.viewer, below, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def takes_key(self, key: str) -> bool:
        return key == "Esc"

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if key_name(event) == "Esc":
            self._on_close()
        else:
            super().keyPressEvent(event)

    def take_focus(self) -> None:
        self.viewer.close_find()
        self.setFocus()

    def commands(self) -> Actions:
        walk, context, viewer = self._walk, self._context, self.viewer
        judge, config = walk.judges[-1] if walk.judges else None, walk.ratings.config
        actions: dict[str, Callable[[], object]] = {
            **{f"digit_{n}": act for n, (_, act) in self._choices.items()},
            "clear": partial(self._mark if judge else self._settle, None),
            "previous": lambda: self.go(self.place - 1),
            "next": lambda: self.go(self.place + 1),
            "to_queue": lambda: sending.choose_queue(self, context, config, self.target_ids),
            "to_dataset": lambda: sending.choose_dataset(
                self, context, config, judge, self.target_ids
            ),
            **({"only": self._choose_cause} if judge else {"answer": self._choose_answer}),
        }
        if not self._can_queue:
            del actions["to_queue"]
        own = {f"calibration.{name}": action for name, action in actions.items()}
        return {**own, **viewer.content_commands(context.said.emit)}

    def go(self, place: int) -> None:
        if not 0 <= place < len(self.target_ids):
            self._context.said.emit(
                f"This is the {'first' if place < 0 else 'last'} one. Esc goes back."
            )
            return
        walk, target_id = self._walk, self.target_ids[place]
        with self._context.database.write() as tx:
            (case,) = cases.show(
                tx, walk.ratings, walk.judges, [target_id], self._context.reviewer.id
            )
            content = targets.get(tx, target_id).content
        self.place, self.case = place, case
        # Whoever settles a dispute is not swayed by the judge, whose verdict the record may hold.
        self.viewer.show_parts(content.read(blind=not walk.judges) if content else None)
        self.position.setText(
            f"{place + 1:,} of {len(self.target_ids):,} · {shortened(case.external_id, 40)}"
        )
        self._show_said(case)
        self._show_choice(case.cause)

    def redraw(self) -> None:
        self.viewer.redraw()
        self._show_said(self.case)
        self._wrapped.arrange()

    def _show_said(self, case: Case) -> None:
        spec = self._walk.ratings.spec
        words = [_words_of(said) for said in case.people]
        boxes = [
            text_box(
                f"{shortened(said.name, 30)}: {spoken(spec, said.answer)}", "", text, "No note."
            )
            for said, text in zip(case.people, words, strict=True)
        ]
        judged = [
            text_box(f"Judge: {spoken(spec, said.answer)}", judge.title, said.why, "No reasoning.")
            for judge, said in zip(self._walk.judges, case.judges, strict=True)
        ]
        self.said.show_boxes(judged + boxes)
        longest = max(map(len, (*words, *(said.why for said in case.judges))), default=0)
        self._strip.setFixedHeight(px(130 if longest > 60 else 92))

    def _settlement(self, target_id: str) -> Answer | None:
        ratings = self._walk.ratings
        place = ratings.places[target_id]
        earlier = ratings.answer(ratings.reference[place]) if ratings.is_settled[place] else None
        return self._settled.get(target_id, earlier)

    def _show_choice(self, cause: Cause | None) -> None:
        case, spec = self.case, self._walk.ratings.spec
        settled = self._settlement(case.target_id)
        if self._walk.judges:
            chosen = CAUSES[cause] if cause else None
            settled_words = f"Settled as {spoken(spec, settled)}. " if case.settled else ""
            self.state.setText(f"{settled_words}If they differ, why?")
        else:
            chosen = None if settled is None else spoken(spec, settled)
            self.state.setText(
                f"Settled as {shortened(chosen, 30)}" if chosen else "Which answer stands?"
            )
        for button, (words, _) in zip(self._buttons, self._choices.values(), strict=True):
            button.setChecked(words == chosen)

    def _mark(self, cause: Cause | None) -> None:
        with self._context.database.write() as tx:
            cases.mark(
                tx, self._walk.judges[-1], self.case.target_id, cause, self._context.reviewer.id
            )
        self._show_choice(cause)
        if cause:
            self.go(self.place + 1)

    def _settle(self, answer: Answer | None) -> None:
        with self._context.database.write() as tx:
            cases.settle(
                tx, self._walk.ratings, self.case.target_id, answer, self._context.reviewer.id
            )
        self._settled[self.case.target_id] = answer
        self._show_choice(None)
        if answer is None:
            return
        # Never on to one that is settled, where a key too many would overturn it unseen.
        size = len(self.target_ids)
        later = (place % size for place in range(self.place + 1, self.place + size))
        place = next((p for p in later if self._settlement(self.target_ids[p]) is None), None)
        if place is None:
            self._context.said.emit("Every dispute here is settled. Esc goes back.")
        else:
            self.go(place)

    def _choose_answer(self) -> None:
        spec = self._walk.ratings.spec

        def options(typed: str) -> list[Option]:
            meant = meant_by(spec, typed)
            answers = categories(spec) or ([] if meant is None else [meant])
            listed = [Option(spoken(spec, a), partial(self._settle, a)) for a in answers]
            return listed if spec.type == "numeric" else matching(listed, typed)

        Picker(self.window(), f"The answer that stands: {spec.allowed}", options)

    def _choose_cause(self) -> None:
        with self._context.database.read() as tx:
            marked = cases.causes_of(tx, self._walk.judges[-1])
        every = self._every
        named: dict[Cause | None, str] = {**CAUSES, None: "Not marked yet"}  # type: ignore[dict-item]
        sets = {"All": every} | {
            words: [key for key in every if marked.get(key) == cause]
            for cause, words in named.items()
        }
        options = [
            Option(words, partial(self._narrow, words, ids), f"{len(ids):,}")
            for words, ids in sets.items()
            if ids
        ]
        Picker(self.window(), "Which items to read and send?", partial(matching, options))

    def _narrow(self, words: str, target_ids: list[str]) -> None:
        self.target_ids = target_ids
        self.title.setText(self._walk.title + ("" if words == "All" else f": {words.lower()}"))
        self.go(0)


def _words_of(said: Said) -> str:
    if said.correction is None:
        return said.why
    return "\n".join(filter(None, (said.why, f"Corrected to: {said.correction}")))
