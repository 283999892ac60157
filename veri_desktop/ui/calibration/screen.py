"""The calibration screen: keeps one score config's figures current, and opens its sets of items."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget

from veri_desktop.domain.calibration import prompt_of
from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.store import blindness, queues, score_configs
from veri_desktop.ui.calibration import reading, walks
from veri_desktop.ui.calibration.overview import PARTS, Overview
from veri_desktop.ui.calibration.pages import JudgePage, PeoplePage, VersionsPage
from veri_desktop.ui.calibration.reading import Loaded, Subject
from veri_desktop.ui.calibration.walks import Walk
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.loader import Loader
from veri_desktop.ui.sync.actions import fetch_results
from veri_desktop.ui.widgets.basics import column
from veri_desktop.ui.widgets.dialogs import choose_file
from veri_desktop.ui.widgets.picker import Option, Picker, matching

if TYPE_CHECKING:
    from veri_desktop.store.cases import Readable
    from veri_desktop.ui.calibration.walker import Walker


class CalibrationScreen(Screen):
    """Modules that need NumPy or httpx are imported where they are used, so it opens at once."""

    name = "calibration"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.subject = Subject(context.preference("calibration_config", None))
        self.loaded: Loaded | None = None
        self.walker: Walker | None = None
        self._stale = False
        # Threads rather than jobs: a process takes longer to start than the figures to compute.
        self._figures = Loader(context.database, self, self._show_failure)
        self._versions, self._items, self._report = (
            Loader(context.database, self) for _ in range(3)
        )
        self.overview = Overview(context)
        self.overview.show_waiting(self.subject.part)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.overview)
        self.setLayout(column(self._stack))
        self.overview.tabs.currentChanged.connect(self._show_page)
        context.restyled.connect(self._redraw)
        self._figures.load(lambda _database, _report: None, self._begin)

    def _begin(self, _nothing: None) -> None:
        """The first page is built in a turn of the event loop of its own, before the loader's
        imports compete for Python's lock and make that take four times as long."""
        self.overview.chosen.ensurePolished()
        self._load()

    def commands(self) -> Actions:
        if self.walker:
            return self.walker.commands()
        if (loaded := self.loaded) is None:
            return {"calibration.config": self._choose_config}
        found, config, page = loaded.found, loaded.latest, self.overview.chosen
        actions: dict[str, Callable[[], object]] = {
            "config": self._choose_config,
            "open": partial(self._open_selected, loaded),
            "disagreements": partial(self._open_disagreements, loaded, 0),
            "settle": lambda: self._find(walks.disputes(found)),
            "labels": self._choose_part,
            "hold_out": partial(self._switch_hold_out, loaded),
            "known_random": partial(
                self._switch, reading.random_setting(config), not loaded.known_random
            ),
            "revise": partial(self._edit_prompt, config),
            "run": partial(self._run, config),
            "report": partial(self._export, loaded),
        }
        if loaded.server is None:
            actions["sample"] = partial(self._sample, config)
        elif loaded.server.can("results"):
            actions["team"] = partial(self._fetch, config)
        if isinstance(page, JudgePage) and page.matrix.isVisible():
            actions["matrix"] = page.matrix.setFocus
        if isinstance(page, VersionsPage) and page.selected:
            actions["fixed"] = lambda: self._find(page.changes(fixed=True))
            actions["broken"] = lambda: self._find(page.changes(fixed=False))
        own = {f"calibration.{name}": action for name, action in actions.items()}
        return own | {"view.next_view": self.overview.turn}

    def ticked(self) -> set[str]:
        switches = ("hold_out", "known_random") if self.loaded else ()
        return {f"calibration.{name}" for name in switches if getattr(self.loaded, name)}

    def take_focus(self) -> None:
        (self.walker or self.overview).take_focus()

    def leave(self) -> None:
        self._items.cancel()
        self._drop_walker()

    def refresh(self) -> None:
        """Figures that are on their way are shown first, however often the workspace changes."""
        if self.walker or self._figures.busy:
            self._stale = True
        else:
            self._load()

    def _load(self) -> None:
        self._stale, me = False, self.context.reviewer.id
        self._figures.load(partial(reading.load, subject=self.subject, reviewer_id=me), self._show)

    def _look_at(self, subject: Subject) -> None:
        self.subject, self.loaded = subject, None
        self._items.cancel()
        self._versions.cancel()
        self.overview.versions.show_versions(None)
        self.overview.show_waiting(subject.part)
        self._load()

    def _show_failure(self, error: VeriError) -> None:
        self.loaded = None
        self.overview.show_message("The figures could not be worked out", str(error))

    def _show(self, loaded: Loaded | None) -> None:
        before, self.loaded = self.loaded, loaded
        if loaded is None:
            detail = "First make a score config with labels or numbers, for people and a judge."
            self.overview.show_message("Nothing to calibrate yet", detail, no_config=True)
        else:
            if before and before.latest.version != loaded.latest.version:
                self.subject = self.subject._replace(judge=None)
            self.subject = self.subject._replace(config_id=loaded.latest.id)
            self.overview.show_header(loaded)
            self._show_page()
        if self._stale and not self.walker:
            self._load()

    def _show_page(self) -> None:
        if self.loaded and not self.walker and self.isVisible():
            self.overview.show_chosen(partial(self._fill_page, self.loaded))

    def _fill_page(self, loaded: Loaded) -> None:
        page = self.overview.chosen
        if isinstance(page, JudgePage):
            with self.context.database.write() as tx:
                ids = (case.target_id for case in loaded.listed)
                admitted = blindness.admit(tx, ids, self.context.reviewer.id)
            page.show_loaded(loaded, [case for case in loaded.listed if case.target_id in admitted])
        elif isinstance(page, PeoplePage):
            page.show_people(loaded.found.people)
        else:
            self._versions.load(
                partial(reading.versions, config=loaded.found.ratings.config),
                lambda result: self.overview.keeping_focus(partial(page.show_versions, result)),
            )

    def _redraw(self) -> None:
        if self.walker:
            self.walker.redraw()
        self._show_page()

    def _open_selected(self, loaded: Loaded) -> None:
        page = self.overview.chosen
        if isinstance(page, PeoplePage):
            self._find(walks.disputes(loaded.found))
        elif isinstance(page, VersionsPage):
            if page.selected:
                self._look_at(self.subject._replace(judge=page.selected.judge))
                self.overview.tabs.setCurrentIndex(0)
        elif self.window().focusWidget() is page.matrix:
            self._find(walks.cell(loaded.found, *page.matrix.chosen))
        else:
            self._open_disagreements(loaded, max(0, page.table.currentIndex().row()))

    def _open_disagreements(self, loaded: Loaded, place: int) -> None:
        self._walk(walks.disagreements(loaded.found), loaded.disagreements, place)

    def _find(self, walk: Walk) -> None:
        hold_out, me = bool(self.loaded and self.loaded.hold_out), self.context.reviewer.id
        read = partial(walk.readable, reviewer_id=me, hold_out=hold_out)
        self._items.load(read, partial(self._walk, walk))

    def _walk(self, walk: Walk, items: Readable, place: int = 0) -> None:
        from veri_desktop.ui.calibration.walker import Walker

        if not items.target_ids:
            self.context.said.emit(items.kept_back or f"{walk.title}: there are none.")
            return
        self._drop_walker()
        walker = Walker(self.context, walk, items.target_ids, self._close_walker)
        self._stack.addWidget(walker)
        walker.go(place)
        self.walker = walker
        self._stack.setCurrentWidget(walker)
        walker.take_focus()
        self.context.said.emit(items.kept_back)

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
            self.overview.title.setText(config.name)
            self._look_at(Subject(config.id))

        options = []
        with self.context.database.read() as tx:
            for config in reading.comparable(tx):
                server = score_configs.server_of(tx, config.id)
                name = f"{config.name} on {server.name}" if server else config.name
                hint = "has a prompt" if prompt_of(config.spec) else ""
                options.append(Option(name, partial(choose, config), hint))
        Picker(self.window(), "Calibrate which score config?", partial(matching, options))

    def _choose_part(self) -> None:
        options = [
            Option(words, partial(self._look_at, self.subject._replace(part=part)))
            for part, words in PARTS.items()
        ]
        Picker(self.window(), "Count which of people's labels?", partial(matching, options))

    def _switch(self, setting: str, on: bool) -> None:
        self.context.set_preference(setting, on)
        self._load()

    def _switch_hold_out(self, loaded: Loaded) -> None:
        from veri_desktop.store.cases import hold_out_setting

        self._switch(hold_out_setting(loaded.latest), not loaded.hold_out)

    def _sample(self, config: ScoreConfig) -> None:
        from veri_desktop.ui.calibration.sending import ask_for_sample

        ask_for_sample(self, self.context, config)

    def _fetch(self, config: ScoreConfig) -> None:
        with self.context.database.read() as tx:
            asking = queues.pinning(tx, config.id)
        for queue in asking:
            fetch_results(self.window(), self.context, queue.id)
        if not asking:
            self.context.said.emit(f"No queue asks “{config.name}”.")

    def _edit_prompt(self, config: ScoreConfig) -> None:
        from veri_desktop.ui.calibration.prompt_editor import PromptEditor

        PromptEditor(self, self.context, config, self._run)

    def _run(self, config: ScoreConfig) -> None:
        from veri_desktop.ui.calibration.run_dialog import RunDialog

        if prompt_of(config.spec):
            self.subject = self.subject._replace(judge=None)
            dialog = RunDialog(self, self.context, config)
            dialog.accepted.connect(lambda: self.overview.tabs.setCurrentIndex(0))
        else:
            self._edit_prompt(config)

    def _export(self, loaded: Loaded) -> None:
        from veri_desktop.formats.report import write_report

        found, me = loaded.found, self.context.reviewer.id

        def write(path: Path) -> None:
            self._report.load(
                lambda database, _report: write_report(database, found, me, path),
                lambda _: self.context.said.emit(f"Wrote the report to {path}"),
            )

        name = f"{found.ratings.config.name}-calibration"
        choose_file(self, "Export the report", ["Web page (*.html)"], write, save_as=name)
