"""The main window: it holds the screens and runs commands."""

import logging
import sys
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QStackedWidget

from veri_desktop.domain.errors import NotFound, VeriError
from veri_desktop.domain.wording import counted
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui import garbage, preloading, theme, transfers
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.keys import KeyRouter, is_text_box
from veri_desktop.ui.menus import Menus, open_palette
from veri_desktop.ui.review.flow import ReviewFlow
from veri_desktop.ui.review.screen import ReviewScreen
from veri_desktop.ui.screens import DIALOGS, SCREENS, make_screen
from veri_desktop.ui.sidebar import Sidebar
from veri_desktop.ui.status_bar import StatusBar
from veri_desktop.ui.sync import actions as sync_actions
from veri_desktop.ui.widgets.basics import column, frame, row
from veri_desktop.ui.widgets.dialogs import Question, TextQuestion
from veri_desktop.ui.widgets.picker import Option, Picker

log = logging.getLogger(__name__)

_WATCH_MS = 1000
_IDLE_MS = 400


class MainWindow(QMainWindow):
    def __init__(self, app: QApplication, context: Context) -> None:
        super().__init__()
        self._app, self.context = app, context
        garbage.collect_on_this_thread(self)
        self._restyle()
        self.setWindowTitle("Veri Desktop")
        self.setWindowIcon(QIcon(str(theme.RESOURCES / "icon.svg")))
        self.setAcceptDrops(True)
        self._screens: dict[str, Screen] = {}
        self.current = Screen(context)
        self._stack, self.sidebar, self.status = (
            QStackedWidget(),
            Sidebar(context),
            StatusBar(context),
        )
        self.setCentralWidget(
            frame(column(row(self.sidebar, self._stack, spacing=0), self.status, spacing=0))
        )
        self._stack.addWidget(self.current)
        # Otherwise the widest screen, even while hidden, would push the window off a small display.
        self._stack.setMinimumSize(640, 420)
        self._commands = self._own_commands()
        self._menus = Menus(self.menuBar(), context, self.available, self._ticked)
        self._keys = KeyRouter(
            self, lambda key: context.keymap.command(key, self.current.name), self.run, self._escape
        )
        app.focusChanged.connect(self._keys.follow_focus)
        app.focusChanged.connect(self._tell_of_focus)
        app.styleHints().colorSchemeChanged.connect(self._restyle)
        context.command.connect(self.run)
        context.review_requested.connect(self.review)
        context.review_offered.connect(self._review_if_idle)
        context.trace_requested.connect(self._open_trace)
        context.changed.connect(self.refresh)
        context.sync.news.connect(self.refresh)
        self._asked_for_key: set[str] = set()
        self._quit_is_settled = False

        self._seen_change = context.database.change_mark()
        self._watch = QTimer(self, interval=_WATCH_MS)
        self._watch.timeout.connect(self.notice_outside_changes)
        self._watch.start()
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self._preload)
        self._take_place()
        context.sync.refresh()
        self.sidebar.refresh()

    def _tell_of_focus(self, _old: object, new: object) -> None:
        self.context.focus_moved.emit(new)

    def _take_place(self) -> None:
        saved = QByteArray.fromBase64(self.context.preference("geometry", "").encode())
        room, roomy = self.screen().availableSize(), QSize(1440, 900)
        self.resize(room.boundedTo(roomy))
        # On a small display, only the system knows how much the title bar takes.
        if not self.restoreGeometry(saved) and room.height() <= roomy.height() + 60:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _own_commands(self) -> Actions:
        context = self.context
        return {
            **{f"app.{name}": partial(self.go, name) for name in SCREENS},
            **{
                f"app.theme_{c}": partial(self._set_look, "theme", c)
                for c in ("system", "light", "dark")
            },
            "app.open": lambda: transfers.choose_import(self, context, self._empty_queue()),
            "app.sample": self._open_sample,
            "app.connect": partial(sync_actions.connect, self, context),
            "app.rename_me": self._ask_name,
            "app.quit": self.close,
            "app.zoom_in": partial(self._zoom, 1),
            "app.zoom_out": partial(self._zoom, -1),
            "app.zoom_reset": partial(self._set_look, "zoom", 1.0),
            "app.palette": self._open_palette,
            **{command_id: partial(self._open, entry) for command_id, entry in DIALOGS.items()},
        }

    def available(self) -> Actions:
        actions = {**self._commands, **self.current.commands()}
        if queue_id := self.current.queue_id():
            actions["app.export"] = partial(transfers.choose_export, self, self.context, queue_id)
            if queue_id in self.sidebar.from_packs:
                actions["app.send_answers"] = partial(self._open, "packs:save_answers", queue_id)
            else:
                actions["app.pack"] = partial(self._open, "packs:save_pack", queue_id)
        owner = self.sidebar.owners.get(queue_id or "", "")
        actions |= sync_actions.available(self, self.context, queue_id, owner)
        if server := self.context.sync.server(owner):
            actions.pop("app.pack", None)
            if not server.can("manage_queues"):
                actions.pop("review.edit_queue", None)
        if self.context.jobs.running:
            actions["app.cancel_job"] = self.context.jobs.cancel
        return actions

    def _ticked(self) -> set[str]:
        return {f"app.theme_{self.context.preference('theme', 'system')}", *self.current.ticked()}

    def run(self, command_id: str) -> None:
        self._close_picker()
        try:
            if action := self.available().get(command_id):
                action()
        except VeriError as error:
            self.show_error(error)
        except Exception as error:
            # Escaping into Qt would leave the key unhandled, and so run the command again.
            sys.excepthook(type(error), error, error.__traceback__)

    def show_error(self, error: VeriError) -> None:
        log.warning("Refused: %s", error.code, exc_info=error.__cause__)
        if not self.current.show_error(error):
            self.say_once("That did not work", str(error))

    def say_once(self, title: str, message: str) -> None:
        """A fault that repeats, as in painting, must not bury the window in dialogs."""
        if not any(q.isVisible() and q.windowTitle() == title for q in self.findChildren(Question)):
            Question(self, title, message)

    def go(self, name: str) -> None:
        self.current.leave()
        self._show(self._screens.get(name) or make_screen(name, self.context), name)
        self.refresh()
        self.current.take_focus()

    def review(self, queue_id: str) -> None:
        if isinstance(self.current, ReviewScreen) and self.current.queue_id() == queue_id:
            self.refresh()
            return
        flow = ReviewFlow(self.context.database, queue_id, self.context.reviewer)
        self.current.leave()
        flow.start()
        screen = self._screens.get(ReviewScreen.name) or ReviewScreen(self.context)
        assert isinstance(screen, ReviewScreen)
        self._show(screen, queue_id)
        screen.open(flow)

    def _review_if_idle(self, queue_id: str) -> None:
        """A finished import never takes the screen from someone who is busy with it."""
        if not self._is_busy():
            self.review(queue_id)

    def _is_busy(self) -> bool:
        reviewing = isinstance(self.current, ReviewScreen) and self.current.flow.sheet
        typing = is_text_box(self.focusWidget() or self)
        in_dialog = any(dialog.isVisible() for dialog in self.findChildren(QDialog))
        return bool(reviewing) or typing or in_dialog

    def _ask_for_keys(self) -> None:
        """Once each, and never under the fingers of someone who is reviewing."""
        sync = self.context.sync
        for server in filter(None, map(sync.server, sync.heard)):
            if server.state == "online":
                self._asked_for_key.discard(server.id)
            elif (
                server.state == "signed_out"
                and server.id not in self._asked_for_key
                and not self._is_busy()
            ):
                self._asked_for_key.add(server.id)
                sync_actions.connect(self, self.context, server)

    def _show(self, screen: Screen, place: str) -> None:
        self._close_picker()
        if screen.name not in self._screens:
            self._screens[screen.name] = screen
            self._stack.addWidget(screen)
        self.current = screen
        self._stack.setCurrentWidget(screen)
        self.sidebar.select(place)
        self.context.sync.watch(place if isinstance(screen, ReviewScreen) else None)
        self._menus.show_for(screen.name)
        self._idle.start()

    def _preload(self) -> None:
        """Someone who only reviews files never needs these, and is spared their memory."""
        if self.context.sync.statuses:
            preloading.preload(preloading.SERVER_WORK)
        if self.current.name in ("traces", "scores", "datasets", "configs"):
            preloading.preload(preloading.STATISTICS)

    def _open_trace(self, target_id: str, title: str) -> None:
        from veri_desktop.ui.traces.screen import TracesScreen

        self.go("traces")
        assert isinstance(self.current, TracesScreen)
        self.current.open_trace(target_id, title)

    def refresh(self) -> None:
        self.context.sync.refresh()
        self.sidebar.refresh()
        try:
            self.current.refresh()
        except NotFound as error:
            self.go("queues")
            self.context.said.emit(str(error))
        self._ask_for_keys()

    def notice_outside_changes(self) -> None:
        """Commands, imports and the server write to the same file."""
        mark, self._seen_change = self._seen_change, self.context.database.change_mark()
        if mark != self._seen_change:
            self.refresh()

    def open_file(self, path: Path) -> None:
        transfers.open_file(self, self.context, path, self._empty_queue())

    def _empty_queue(self) -> str | None:
        """A file opened while looking at an empty queue is meant for it."""
        screen = self.current
        if isinstance(screen, ReviewScreen) and screen.flow.queue.connection_id == LOCAL:
            return None if screen.flow.counts.total else screen.queue_id()
        return None

    def _close_picker(self) -> bool:
        """False if none is open."""
        focused = self.focusWidget()
        holder = focused.parent() if focused else None
        if not isinstance(holder, Picker):
            return False
        holder.dismiss()
        return True

    def _escape(self) -> None:
        if not self._close_picker():
            self.current.take_focus()

    def _open_palette(self) -> None:
        to_queues = [
            Option(f"Review “{name}”", partial(self.review, queue_id))
            for queue_id, name in self.sidebar.queue_names.items()
        ]
        open_palette(self, self.context, self.available(), to_queues)

    def _open(self, entry: str, *arguments: object) -> None:
        """A dialog's code is imported when it first opens, to keep it off the start-up path."""
        resolve_name(f"{__package__}.{entry}")(self, self.context, *arguments)

    def _open_sample(self) -> None:
        self.go("queues")
        self._open("importing.sample:open_sample")

    def _ask_name(self) -> None:
        hint = "It appears on all your reviews, earlier ones too."
        TextQuestion(self, "Your name", hint, self.context.reviewer.name, self.context.rename_me)

    def _zoom(self, step: int) -> None:
        place = theme.ZOOM_STEPS.index(self.context.preference("zoom", 1.0)) + step
        if 0 <= place < len(theme.ZOOM_STEPS):
            self._set_look("zoom", theme.ZOOM_STEPS[place])

    def _set_look(self, name: str, value: str | float) -> None:
        self.context.set_preference(name, value)
        self._restyle()

    def _restyle(self) -> None:
        preference = self.context.preference
        theme.apply(self._app, preference("theme", "system"), preference("zoom", 1.0))
        self.context.restyled.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        preloading.preload(preloading.FILES)
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        first, *others = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        event.accept()
        self.open_file(Path(first))
        if others:
            self.context.said.emit("Only the first file was opened. Drop the others one at a time.")

    def closeEvent(self, event: QCloseEvent) -> None:
        try:
            self.current.leave()
        except VeriError as error:
            event.ignore()
            message = f"{error}\n\nEverything but the answers on screen is saved."
            Question(
                self, "These answers are not saved", message, "Quit anyway", self._abandon, "danger"
            )
            return
        self.context.sync.stop()
        if not self._quit_is_settled and self._tell_of_unsent_work():
            event.ignore()
            return
        self._watch.stop()
        self.context.jobs.stop(patience_seconds=2)
        try:
            geometry = bytes(self.saveGeometry().toBase64().data()).decode()
            self.context.set_preference("geometry", geometry)
        except VeriError:
            log.warning("The window's size was not saved.")

    def _tell_of_unsent_work(self) -> bool:
        sync = self.context.sync
        sync.refresh()
        if not sync.unsent:
            return False
        message = (
            f"{counted(sync.unsent, 'change has', 'changes have')} not reached the server yet. It "
            "is safe to quit: everything is saved on this computer, and is sent when you next open "
            "Veri Desktop online."
        )
        if refused := sum(status.refused for status in sync.statuses.values()):
            message += f" Of those, {counted(refused, 'waits', 'wait')} under Needs attention."
        question = Question(self, "Your work is saved", message, "Quit", self.quit_now)
        question.rejected.connect(sync.resume)
        question.rejected.connect(self.refresh)
        return True

    def quit_now(self) -> None:
        self._quit_is_settled = True
        self.close()

    def _abandon(self) -> None:
        self.current = Screen(self.context)
        self.quit_now()
