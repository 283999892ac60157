"""What the calibration screen looks like: a header, three pages, or a message in their place."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from veri_desktop.domain.calibration import Part, prompt_of
from veri_desktop.domain.wording import counted
from veri_desktop.ui.calibration.pages import JudgePage, PeoplePage, VersionsPage
from veri_desktop.ui.calibration.parts import Aside
from veri_desktop.ui.calibration.reading import Loaded
from veri_desktop.ui.context import Context
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.basics import LineLabel, column, frame, row
from veri_desktop.ui.widgets.list_screen import EmptyState

Page = JudgePage | VersionsPage | PeoplePage

PARTS: dict[Part, str] = {
    "all": "All labels",
    "tuning": "Tuning labels",
    "held-out": "Held-out labels",
}
_TABS = {
    "judge": "Judge against people",
    "versions": "Versions",
    "people": "People against people",
}


class Overview(QWidget):
    """Each page is built when it is first shown."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.title, self.subtitle = LineLabel("Calibration", "title"), Aside()
        self.title.setMinimumHeight(px(32))
        self._team = context.button("Get results", "calibration.team")
        self._report = context.button("Export report", "calibration.report")
        self._run = context.button("Run the judge", "calibration.run")
        self._revise = context.button("Revise the judge", "calibration.revise", "primary")
        self._buttons = frame(row(self._team, self._report, self._run, self._revise))
        self._header = row(self.title, self.subtitle, self._buttons, spacing=10)
        self._header.setStretch(1, 1)
        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Views")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        for title in _TABS.values():
            self.tabs.addTab(title)
        self._labels = context.button("", "calibration.labels", "quiet")
        choices = (
            context.button("Next view", "view.next_view", "quiet"),
            context.button("Score config", "calibration.config", "quiet"),
            self._labels,
        )
        self._bar = frame(row(self.tabs, None, *choices, spacing=2, margins=(22, 0, 16, 0)))
        new_config = context.button("New score config", "app.new_config", "primary")
        self.blank = EmptyState("", "", new_config)
        self._body = QStackedWidget()
        self._body.addWidget(self.blank)
        top = frame(column(self._header, self._bar, spacing=0), "header")
        self.setLayout(column(top, self._body, spacing=0))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    @cached_property
    def judge(self) -> JudgePage:
        return self._added(JudgePage(self._context))

    @cached_property
    def versions(self) -> VersionsPage:
        return self._added(VersionsPage(self._context))

    @cached_property
    def people(self) -> PeoplePage:
        return self._added(PeoplePage(self._context))

    def _added[P: Page](self, page: P) -> P:
        self._body.addWidget(page)
        return page

    @property
    def chosen(self) -> Page:
        """The page whose tab is chosen, even while a message covers it."""
        page: Page = getattr(self, list(_TABS)[self.tabs.currentIndex()])
        return page

    def turn(self) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % self.tabs.count())

    def take_focus(self) -> None:
        if self._body.currentWidget() is self.blank:
            self.setFocus()
        else:
            self.chosen.take_focus()

    def show_waiting(self, part: Part) -> None:
        self._labels.set_label(PARTS[part])
        self.show_message("", "Working out the figures…")

    def show_message(self, title: str, detail: str, *, no_config: bool = False) -> None:
        self.blank.say(title, detail, with_buttons=no_config)
        self.subtitle.setText("")
        self._buttons.hide()
        self._show_bar(shown=not no_config)
        self.keeping_focus(lambda: self._body.setCurrentWidget(self.blank))

    def show_header(self, loaded: Loaded) -> None:
        found, has_prompt = loaded.found, bool(prompt_of(loaded.latest.spec))
        shared = f" · {counted(found.figures.n, 'shared item')}" if found.judge.author else ""
        self.title.setText(loaded.latest.name)
        self.subtitle.setText(found.subject + shared)
        self._team.setVisible(bool(loaded.server and loaded.server.can("results")))
        self._report.setVisible(bool(found.figures.n or found.people.n))
        self._run.setVisible(has_prompt)
        self._revise.set_label(f"{'Revise' if has_prompt else 'Write'} the judge")
        self._buttons.show()
        self._show_bar(shown=True)

    def _show_bar(self, *, shown: bool) -> None:
        self._bar.setVisible(shown)
        self._header.setContentsMargins(22, 12, 22, 2 if shown else 12)

    def show_chosen(self, fill: Callable[[], object]) -> None:
        def change() -> None:
            fill()
            self._body.setCurrentWidget(self.chosen)

        self.keeping_focus(change)

    def keeping_focus(self, change: Callable[[], object]) -> None:
        """The keyboard moves only if what had it has gone."""
        focused = self.window().focusWidget()
        change()
        resting = focused is None or focused is self or isinstance(focused, Page)
        gone = focused is not None and self.isAncestorOf(focused) and not focused.isVisible()
        if self.isVisible() and (resting or gone):
            self.take_focus()
