"""The calibration screen: one score config's judge, its versions and its reviewers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar

from veri_desktop.domain.calibration import Judge, Part, prompt_of
from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.wording import counted
from veri_desktop.ui.calibration import reading
from veri_desktop.ui.calibration.loader import Loader
from veri_desktop.ui.calibration.pages import JudgePage, PeoplePage, VersionsPage
from veri_desktop.ui.calibration.parts import Aside
from veri_desktop.ui.calibration.reading import Loaded, Subject, Walk
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.widgets.basics import Label, LineLabel, centred, column, frame, row
from veri_desktop.ui.widgets.dialogs import Question, choose_file
from veri_desktop.ui.widgets.picker import Option, Picker, matching

if TYPE_CHECKING:
    from veri_desktop.domain.agreement import Ratings
    from veri_desktop.domain.statistics import Array
    from veri_desktop.store.calibration import Version
    from veri_desktop.ui.calibration.walker import Walker

_LISTED = 20
_PARTS: dict[Part, str] = {
    "all": "All labels",
    "tuning": "Tuning labels",
    "held-out": "Held-out labels",
}


class CalibrationScreen(Screen):
    """Modules that need NumPy or httpx are imported where they are used, so it opens at once."""

    name = "calibration"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.subject = Subject(context.preference("calibration_config", None))
        self.loaded: Loaded | None = None
        self.walker: Walker | None = None
        self._all_versions: Ratings | None = None
        self._stale = False
        self.loader = Loader(self, context.database, self._show_failure)
        self.loader.start("figures", self._work(), self._show)  # While the widgets are built.
        self.judge, self.versions, self.people = self._pages = (
            JudgePage(context),
            VersionsPage(context),
            PeoplePage(context),
        )
        self.title, self.subtitle = LineLabel("Calibration", "title"), Aside()
        self._revise = context.button("Revise the judge", "calibration.revise", "primary")
        self._buttons = frame(
            row(
                context.button("Export report", "calibration.report"),
                context.button("Run the judge", "calibration.run"),
                self._revise,
            )
        )
        self._header = row(self.title, self.subtitle, self._buttons, spacing=10)
        self._header.setStretch(1, 1)
        self.tabs, self._body = QTabBar(), QStackedWidget()
        self.tabs.setAccessibleName("Views")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        for page in self._pages:
            self.tabs.addTab(page.title)
            self._body.addWidget(page)
        self._labels = context.button("", "calibration.labels", "quiet")
        choices = (context.button("Score config", "calibration.config", "quiet"), self._labels)
        next_view = context.button("Next view", "view.next_view", "quiet")
        self._bar = frame(
            row(self.tabs, None, next_view, *choices, spacing=2, margins=(22, 0, 16, 0))
        )
        self.message, self._detail = Label(look="title"), Label(look="muted", wrap=True)
        self._new_config = context.button("New score config", "app.new_config", "primary")
        self._blank = centred(self.message, self._detail, row(None, self._new_config, None))
        self._body.addWidget(self._blank)
        top = frame(column(self._header, self._bar, spacing=0), "header")
        self._stack = QStackedWidget()
        self._stack.addWidget(frame(column(top, self._body, spacing=0)))
        self.setLayout(column(self._stack))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._show_blank("Working out the figures…")
        self._just_built = True

        self.tabs.currentChanged.connect(self._show_page)
        self.judge.matrix.clicked.connect(self._open_cell)
        for table in (self.judge.table, self.versions.table):
            table.doubleClicked.connect(lambda: context.command.emit("calibration.open"))
        context.restyled.connect(self._redraw)

    def commands(self) -> Actions:
        if self.walker:
            return self.walker.commands()
        actions: dict[str, Callable[[], object]] = {"config": self._choose_config}
        if loaded := self.loaded:
            actions |= {
                "open": self._open_selected,
                "disagreements": self._open_disagreements,
                "settle": self._open_disputes,
                "labels": self._choose_part,
                "hold_out": self._switch_hold_out,
                "known_random": partial(
                    self._switch, reading.random_setting(loaded.latest), not loaded.known_random
                ),
                "sample": partial(self._sample, loaded.latest),
                "revise": partial(self._edit_prompt, loaded.latest),
                "run": partial(self._run, loaded.latest),
                "report": self._export,
            }
            if self.judge.matrix.isVisible():
                actions["matrix"] = self.judge.matrix.setFocus
            if self._body.currentWidget() is self.versions and self.versions.selected:
                actions |= {name: partial(self._open_changes, name) for name in ("fixed", "broken")}
        own = {f"calibration.{name}": action for name, action in actions.items()}
        turn = {
            "view.next_view": lambda: self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % 3)
        }
        return own | turn if self.loaded else own

    def ticked(self) -> set[str]:
        switches = ("hold_out", "known_random") if self.loaded else ()
        return {f"calibration.{name}" for name in switches if getattr(self.loaded, name)}

    def take_focus(self) -> None:
        if self.walker:
            self.walker.take_focus()
        elif self.loaded:
            self._pages[self.tabs.currentIndex()].take_focus()
        else:
            self.setFocus()

    def leave(self) -> None:
        self.loader.drop("walk")
        self._drop_walker()

    def refresh(self) -> None:
        """Figures that are on their way are shown first, however often the workspace changes."""
        if self.walker or "figures" in self.loader.pending:
            self._stale, self._just_built = not self._just_built, False
        else:
            self._load()

    def _work(self) -> Callable[[Any], Loaded | None]:
        return partial(reading.load, subject=self.subject, reviewer_id=self.context.reviewer.id)

    def _load(self) -> None:
        self._stale = False
        self.loader.start("figures", self._work(), self._show)

    def _look_at(self, subject: Subject) -> None:
        self.subject = subject
        for name in ("walk", "versions"):
            self.loader.drop(name)
        self.versions.show_versions(None)
        self._show_blank("Working out the figures…")
        self._load()

    def _show_blank(self, message: str, detail: str = "", *, offer_config: bool = False) -> None:
        self.loaded = None
        self.message.setText(message)
        self._detail.setText(detail)
        self._new_config.setVisible(offer_config)
        self._bar.setVisible(not offer_config)
        self._buttons.setEnabled(False)
        self._header.setContentsMargins(22, 12, 22, 12 if offer_config else 2)
        self.subtitle.setText("")
        self._labels.set_label(_PARTS[self.subject.part])
        self._keeping_focus(lambda: self._body.setCurrentWidget(self._blank))

    def _show_failure(self, error: VeriError) -> None:
        if self.loaded:
            Question(self, "That did not work", str(error))
        else:
            self._show_blank("The figures could not be worked out", str(error))

    def _show(self, loaded: Loaded | None) -> None:
        if loaded is None:
            detail = "First make a score config with labels or numbers, for people and a judge."
            self._show_blank("Nothing to calibrate yet", detail, offer_config=True)
        else:
            if self.loaded and self.loaded.latest.version != loaded.latest.version:
                self.subject = self.subject._replace(judge=None)
            self.subject = self.subject._replace(config_id=loaded.latest.id)
            self.loaded, found = loaded, loaded.found
            self.title.setText(loaded.latest.name)
            self.subtitle.setText(f"{found.subject} · {counted(found.figures.n, 'shared item')}")
            self._revise.set_label(
                f"{'Revise' if prompt_of(loaded.latest.spec) else 'Write'} the judge"
            )
            self._buttons.setEnabled(True)
            self._bar.show()
            self._header.setContentsMargins(22, 12, 22, 2)
            self._show_page()
        if self._stale and not self.walker:
            self._load()

    def _show_page(self) -> None:
        loaded, page = self.loaded, self._pages[self.tabs.currentIndex()]
        if loaded is None or self.walker or not self.isVisible():
            return

        def fill() -> None:
            if page is self.judge:
                self._show_judge(loaded)
            elif page is self.people:
                self.people.show_people(loaded.found.people)
            else:
                work = partial(reading.versions, config=loaded.found.ratings.config)
                self.loader.start("versions", work, self._show_versions)
            self._body.setCurrentWidget(page)

        self._keeping_focus(fill)

    def _keeping_focus(self, change: Callable[[], object]) -> None:
        """The keyboard moves only if what had it has gone."""
        focused = self.window().focusWidget()
        change()
        ours = focused is None or self.isAncestorOf(focused)
        resting = focused is self or focused in self._pages
        if self.isVisible() and ours and (focused is None or resting or not focused.isVisible()):
            self.take_focus()

    def _show_judge(self, loaded: Loaded) -> None:
        from veri_desktop.store import cases

        found, listed = loaded.found, loaded.disagreements.target_ids[:_LISTED]
        with self.context.database.write() as tx:
            shown = cases.show(tx, found.ratings, [found.judge], listed, self.context.reviewer.id)
        self.judge.show_loaded(loaded, shown)

    def _show_versions(self, result: "tuple[Ratings, list[Version]]") -> None:
        self._all_versions = result[0]
        self._keeping_focus(lambda: self.versions.show_versions(result[1]))

    def _redraw(self) -> None:
        if self.walker:
            self.walker.redraw()
        self._show_page()

    def _open_selected(self) -> None:
        page = self._body.currentWidget()
        if page is self.people:
            self._open_disputes()
        elif page is self.versions and self.versions.selected:
            self._look_at(self.subject._replace(judge=self.versions.selected.judge))
            self.tabs.setCurrentIndex(0)
        elif self.window().focusWidget() is self.judge.matrix:
            self._open_cell()
        elif page is self.judge:
            self._open_disagreements(max(0, self.judge.table.currentIndex().row()))

    def _open_disagreements(self, place: int = 0) -> None:
        assert self.loaded
        found = self.loaded.found
        self._walk(
            Walk("Disagreements", found.ratings, [found.judge], self.loaded.disagreements), place
        )

    def _open_cell(self) -> None:
        assert self.loaded
        found, (people, judge) = self.loaded.found, self.judge.matrix.chosen
        labels = self.judge.matrix.cells.confusion.labels
        places = found.only_counted(found.ratings.cell(found.verdicts, people, judge))
        self._find(
            f"People: {labels[people]}, judge: {labels[judge]}",
            found.ratings,
            [found.judge],
            places,
        )

    def _open_changes(self, which: str) -> None:
        version = self.versions.selected
        assert version
        assert self._all_versions
        judges = [judge for judge in (version.before, version.judge) if judge]
        title = f"{which.capitalize()} by version {version.judge.config.version}"
        self._find(title, self._all_versions, judges, getattr(version, which))

    def _open_disputes(self) -> None:
        assert self.loaded
        ratings = self.loaded.found.ratings
        self._find("Disputed items", ratings, [], ratings.disputes())

    def _find(self, title: str, ratings: "Ratings", judges: list[Judge], places: "Array") -> None:
        hold_out = bool(judges and self.loaded and self.loaded.hold_out)
        me = self.context.reviewer.id
        self.loader.start(
            "walk",
            lambda database: reading.readable(database, ratings, places, me, hold_out),
            lambda items: self._walk(Walk(title, ratings, judges, items)),
        )

    def _walk(self, walk: Walk, place: int = 0) -> None:
        from veri_desktop.ui.calibration.walker import Walker

        if not walk.items.target_ids:
            self.context.said.emit(walk.items.kept_back or "There are no such items.")
            return
        self._drop_walker()
        walker = Walker(self.context, walk, self._close_walker)
        self._stack.addWidget(walker)
        walker.go(place)
        self.walker = walker
        self._stack.setCurrentWidget(walker)
        walker.take_focus()
        self.context.said.emit(walk.items.kept_back)

    def _drop_walker(self) -> None:
        if self.walker:
            self._stack.setCurrentIndex(0)
            self._stack.removeWidget(self.walker)
            self.walker.deleteLater()
            self.walker = None

    def _close_walker(self) -> None:
        self._drop_walker()
        self.take_focus()
        self._load()

    def _choose_config(self) -> None:
        def choose(config: ScoreConfig) -> None:
            self.context.set_preference("calibration_config", config.id)
            self.title.setText(config.name)
            self._look_at(Subject(config.id))

        with self.context.database.read() as tx:
            configs = reading.comparable(tx)
        options = [
            Option(c.name, partial(choose, c), "has a prompt" if prompt_of(c.spec) else "")
            for c in configs
        ]
        Picker(self.window(), "Calibrate which score config?", partial(matching, options))

    def _choose_part(self) -> None:
        options = [
            Option(words, partial(self._look_at, self.subject._replace(part=part)))
            for part, words in _PARTS.items()
        ]
        Picker(self.window(), "Count which of people's labels?", partial(matching, options))

    def _switch(self, setting: str, on: bool) -> None:
        self.context.set_preference(setting, on)
        self._load()

    def _switch_hold_out(self) -> None:
        from veri_desktop.store.cases import hold_out_setting

        assert self.loaded
        self._switch(hold_out_setting(self.loaded.latest), not self.loaded.hold_out)

    def _sample(self, config: ScoreConfig) -> None:
        from veri_desktop.ui.calibration.sending import ask_for_sample

        ask_for_sample(self, self.context, config)

    def _edit_prompt(self, config: ScoreConfig) -> None:
        from veri_desktop.ui.calibration.prompt_editor import PromptEditor

        def on_saved(saved: ScoreConfig) -> None:
            self._load()
            self._run(saved)

        PromptEditor(self, self.context, config, on_saved)

    def _run(self, config: ScoreConfig) -> None:
        from veri_desktop.ui.calibration.run_dialog import RunDialog

        if prompt_of(config.spec):
            self.subject = self.subject._replace(judge=None)
            RunDialog(self, self.context, config)
        else:
            self._edit_prompt(config)

    def _export(self) -> None:
        from veri_desktop.formats.report import write_report

        assert self.loaded
        found, me = self.loaded.found, self.context.reviewer.id

        def write(path: Path) -> None:
            self.loader.start(
                f"report {path}",
                lambda database: write_report(database, found, me, path),
                lambda _: self.context.said.emit(f"Wrote the report to {path}"),
            )

        name = f"{found.ratings.config.name}-calibration"
        choose_file(self, "Export the report", ["Web page (*.html)"], write, save_as=name)
