"""The screen's three pages: the judge against people, its versions, and people against people."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from veri_desktop.domain import verdict
from veri_desktop.domain.calibration import CAUSES, NOT_RANDOM, Case, Consistency, prompt_of, spoken
from veri_desktop.domain.verdict import brief, decimal, percent
from veri_desktop.domain.wording import counted, printable, shortened
from veri_desktop.ui.calibration import walks
from veri_desktop.ui.calibration.charts import Matrix, Scatter
from veri_desktop.ui.calibration.parts import (
    MARGINS,
    Banner,
    Box,
    BoxRow,
    Cards,
    Lead,
    scrolled,
    text_box,
)
from veri_desktop.ui.calibration.reading import Loaded
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import Label, LineLabel, centred, column, frame, row
from veri_desktop.ui.widgets.list_screen import EmptyState
from veri_desktop.ui.widgets.table import Cell, Table

if TYPE_CHECKING:
    from veri_desktop.domain.agreement import Ratings
    from veri_desktop.store.calibration import Version

_BOX_MARGINS = (13, 9, 13, 10)


def _say(label: Label, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))


class _FirstSteps(QWidget):
    """Stands in for the figures until there are some. It offers the steps that are left."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._sample = context.button("Draw a sample to review", "calibration.sample")
        self._team = context.button("Get the team’s results", "calibration.team")
        self._settle = context.button("", "calibration.settle")
        self._judge = context.button("", "calibration.run")
        self._state = EmptyState("", "", self._sample, self._team, self._settle, self._judge)
        self.setLayout(column(self._state))

    def show_loaded(self, loaded: Loaded) -> None:
        found, server = loaded.found, loaded.server
        labelled = int((found.ratings.answer_counts > 0).sum())
        judged = found.pass_rate.judged + found.pass_rate.arrived_later
        where = " on this computer" if server else ""
        disputed = found.people.disputed - found.people.settled
        self._state.say(
            "Find out whether a judge can be trusted",
            "People label a random sample, the judge scores the same items, and the two are "
            f"compared.\nSo far{where}, people have labelled {counted(labelled, 'item')} and the "
            f"judge has scored {judged:,}.",
            with_buttons=True,
        )
        self._sample.setVisible(server is None)
        self._team.setVisible(bool(server and server.can("results")))
        self._settle.set_label(f"Settle {counted(disputed, 'disputed item')}")
        self._settle.setVisible(disputed > 0)
        self._judge.set_label(
            "Run the judge" if prompt_of(loaded.latest.spec) else "Write and run a judge"
        )


class JudgePage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.banner, self.cards, self.pass_rate = Banner(), Cards(), Lead()
        self.notes, self.kept_back = Label(look="muted", wrap=True), Label(look="muted", wrap=True)
        self.matrix, self.scatter = Matrix(), Scatter()
        self.table = Table("Disagreements", ("Item", "People", "Judge"), (0,))
        self.count, self._hint = Label(look="strong"), LineLabel(look="muted")
        self.matrix.clicked.connect(lambda: context.command.emit("calibration.open"))
        self.table.doubleClicked.connect(lambda: context.command.emit("calibration.open"))
        self._pick = context.button("Pick a cell to read", "calibration.matrix", "quiet")
        self._sampling = frame(
            row(
                context.button("Draw a sample", "calibration.sample", "quiet"),
                context.button("They are a random sample", "calibration.known_random", "quiet"),
                spacing=0,
            )
        )
        rate = row(self.pass_rate, self._sampling)
        rate.setStretch(0, 1)
        rate.setAlignment(self.pass_rate, Qt.AlignmentFlag.AlignVCenter)
        self._rate = frame(rate)
        self._walk = context.button("Read them", "calibration.disagreements", "quiet")
        self._no_rows = centred(self.kept_back)
        self._more = Label(look="muted", wrap=True)
        self._more.setContentsMargins(0, 6, 0, 0)
        charts = row(self.scatter, self.matrix)
        heading = row(Label("Where they differ", "strong"), self._hint, None, self._pick)
        self._boxes = row(
            Box(column(heading, charts, margins=_BOX_MARGINS)),
            Box(
                column(
                    row(self.count, None, self._walk),
                    self.table,
                    self._no_rows,
                    self._more,
                    spacing=2,
                    margins=_BOX_MARGINS,
                )
            ),
            spacing=12,
        )
        self._results = frame(self._boxes)
        self._start = _FirstSteps(context)
        parts = (self.banner, self.cards, self._rate, self.notes, self._results, self._start)
        layout = column(*parts, spacing=10, margins=MARGINS)
        for stretched in (self._results, self._start):
            layout.setStretchFactor(stretched, 1)
        self.setLayout(column(scrolled(layout)))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def take_focus(self) -> None:
        first = next((w for w in (self.table, self.matrix) if w.isVisibleTo(self)), self)
        first.setFocus()

    def show_loaded(self, loaded: Loaded, cases: Sequence[Case]) -> None:
        found, listed = loaded.found, loaded.disagreements
        figures, spec = found.figures, found.ratings.spec
        self.banner.show_verdict(found.verdict)
        self.banner.setVisible(bool(figures.n))
        self.cards.show_cards(verdict.judge_cards(spec, figures))
        self.pass_rate.say(*verdict.on_pass_rate(found.pass_rate))
        self._rate.setVisible(bool(figures.n))
        self._sampling.setVisible(found.pass_rate.withheld == NOT_RANDOM and not loaded.server)
        _say(self.notes, " ".join(filter(None, _notes(loaded))))
        self._results.setVisible(bool(figures.n))
        self._start.setVisible(not figures.n)
        self._start.show_loaded(loaded)
        self.scatter.show_points(found.scatter, spec.bounds)
        self.matrix.setVisible(figures.confusion is not None)
        if figures.confusion:
            self.matrix.show_confusion(figures.confusion)
        self._boxes.setStretch(0, 3 if figures.confusion and found.scatter else 2)
        self._boxes.setStretch(1, 2)
        hint = "people down, judge across" if self.matrix.cells.crowded else ""
        self._hint.setText(hint if figures.confusion else "larger dots hold more items")
        self._pick.setVisible(figures.confusion is not None)
        self.count.setText(counted(listed.total, "disagreement"))
        rows = [
            [
                Cell(
                    case.preview or case.external_id,
                    CAUSES[case.cause]
                    if case.cause
                    else printable(shortened(case.judges[0].why, 200)),
                ),
                Cell(spoken(spec, case.reference)),
                Cell(spoken(spec, case.judges[0].answer)),
            ]
            for case in cases
        ]
        self.table.show_rows(rows, self.table.currentIndex().row())
        for widget in (self.table, self._walk):
            widget.setVisible(bool(rows))
        self._no_rows.setVisible(not rows)
        self.kept_back.setText(listed.kept_back or "The judge and people agree on every item.")
        first = f"The first {len(rows)} are listed. " if len(rows) < len(listed.target_ids) else ""
        _say(self._more, first + listed.kept_back if rows else "")


def _notes(loaded: Loaded) -> list[str]:
    found, latest = loaded.found, loaded.latest
    newer = found.judge.author and latest.version > found.judge.config.version
    return [
        f"On the held-out labels alone: {brief(found.held_out)}."
        if found.held_out and loaded.hold_out
        else "",
        verdict.left_out(found.figures, found.people),
        f"This covers the reviews on this computer, not all on {loaded.server.name}."
        if loaded.server and found.figures.n and not loaded.server.can("results")
        else "",
        "You have said that the labelled items were chosen at random."
        if loaded.known_random
        else "",
        f"There is a newer version, {latest.version}." if newer else "",
    ]


class VersionsPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        headers = ("Judge", "All labels", "Tuning labels", "Held-out labels", "Fixed", "Broken")
        self.table = Table("Versions of the judge", headers, range(4))
        self.versions: list[Version] = []
        self._ratings: Ratings | None = None
        self._prompts = BoxRow()
        self.fixed = context.button("Read the fixed", "calibration.fixed")
        self.broken = context.button("Read the broken", "calibration.broken")
        hint = Label(
            "Go by the held-out labels: a prompt tuned on the others flatters itself there.",
            "muted",
            wrap=True,
        )
        buttons = row(
            hint, self.fixed, self.broken, context.button("Show its figures", "calibration.open")
        )
        buttons.setStretch(0, 1)
        layout = column(self.table, buttons, self._prompts, spacing=12, margins=(22, 4, 22, 14))
        layout.setStretch(0, 1)
        layout.setStretch(2, 1)
        self._full = frame(layout)
        about = "Each version of the prompt appears here once it has been run."
        self._empty = EmptyState("No judge has scored this yet", about)
        self.setLayout(column(self._full, self._empty))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.table.selectionModel().currentRowChanged.connect(self.show_selected)
        self.table.doubleClicked.connect(lambda: context.command.emit("calibration.open"))
        self.show_versions(None)

    def take_focus(self) -> None:
        (self.table if self.versions else self).setFocus()

    @property
    def selected(self) -> Version | None:
        place = self.table.currentIndex().row()
        return self.versions[place] if 0 <= place < len(self.versions) else None

    def changes(self, *, fixed: bool) -> walks.Walk:
        assert self._ratings
        assert self.selected
        return walks.changes(self._ratings, self.selected, fixed=fixed)

    def show_versions(self, result: tuple[Ratings, list[Version]] | None) -> None:
        """None while they are being worked out."""
        self._ratings, versions = result or (None, None)
        before = self.selected.judge if self.selected else None
        self.versions = (versions or [])[::-1]
        rows = [
            [
                Cell(f"Version {v.judge.config.version}", v.judge.name, bold=True),
                *(
                    Cell(brief(f), "" if f.kappa is None else f"kappa {decimal(f.kappa)}")
                    for f in (v.every, v.tuning, v.held_out)
                ),
                *(Cell(f"{len(items):,}" if v.before else "") for items in (v.fixed, v.broken)),
            ]
            for v in self.versions
        ]
        self.table.show_rows(
            rows, next((n for n, v in enumerate(self.versions) if v.judge == before), 0)
        )
        self._full.setVisible(bool(rows))
        self._empty.setVisible(versions == [])
        self.show_selected()

    def show_selected(self) -> None:
        chosen = self.selected
        self.fixed.setEnabled(bool(chosen and len(chosen.fixed)))
        self.broken.setEnabled(bool(chosen and len(chosen.broken)))
        judges = filter(None, (chosen.before, chosen.judge)) if chosen else ()
        no_prompt = "Its scores came from elsewhere, without a prompt."
        self._prompts.show_boxes(
            [
                text_box(f"Version {j.config.version}", j.name, prompt_of(j.config.spec), no_prompt)
                for j in judges
            ]
        )


class PeoplePage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.banner, self.cards = Banner(), Cards()
        self.table = Table(
            "Pairs of reviewers",
            ("Reviewers", "Shared items", "Agreement", "Cohen's kappa"),
            range(4),
            row_height=38,
        )
        self._settle = context.button("Settle the disputed items", "calibration.settle")
        heading = row(Label("Each pair of reviewers", "strong"), None, self._settle)
        self._pairs = Box(column(heading, self.table, spacing=2, margins=_BOX_MARGINS))
        layout = column(self.banner, self.cards, self._pairs, None, spacing=10, margins=MARGINS)
        layout.setStretchFactor(self._pairs, 1000)
        self.setLayout(column(scrolled(layout)))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def take_focus(self) -> None:
        (self.table if self.table.cells.rows else self).setFocus()

    def show_people(self, people: Consistency) -> None:
        self.banner.show_verdict(verdict.on_people(people))
        self.cards.show_cards(verdict.people_cards(people))
        rows = [
            [
                Cell(text)
                for text in (f"{p.a} and {p.b}", f"{p.n:,}", percent(p.agreement), decimal(p.kappa))
            ]
            for p in people.pairs
        ]
        self.table.show_rows(rows, self.table.currentIndex().row())
        self._pairs.setVisible(bool(rows))
        self._settle.setVisible(bool(people.disputed))
        verb = "Settle" if people.disputed > people.settled else "Look again at"
        self._settle.set_label(f"{verb} the disputed items")
