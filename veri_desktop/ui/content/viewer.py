"""The views of one item's content, as tabs with a find box. Only the one showing does any work."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QStackedWidget,
    QTabBar,
    QTextEdit,
    QWidget,
)

from veri_desktop.domain import conversation
from veri_desktop.domain.targets import Parts
from veri_desktop.ui import theme
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.conversation_view import ConversationView
from veri_desktop.ui.content.exact_view import ExactView
from veri_desktop.ui.content.json_view import JsonView
from veri_desktop.ui.keys import key_name
from veri_desktop.ui.widgets.basics import Label, centred, column, frame, row

View = ConversationView | JsonView | ExactView


def scroll_by_page(bar: QScrollBar, *, up: bool) -> bool:
    """Short of a whole page, so that the last lines read stay in view. False at the end."""
    before = bar.value()
    bar.setSliderPosition(before + round(bar.pageStep() * (-0.85 if up else 0.85)))
    bar.triggerAction(QScrollBar.SliderAction.SliderMove)
    return bar.value() != before


class _FindBox(QLineEdit):
    stepped = Signal(bool)  # True for backwards.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (key := key_name(event)) in ("Enter", "Shift+Enter"):
            self.stepped.emit(key != "Enter")
        else:
            super().keyPressEvent(event)


class Viewer(QWidget):
    """Extra pages, such as comments, can be added as further tabs."""

    page_shown = Signal()

    def __init__(self, *, reviewing: bool = False) -> None:
        super().__init__()
        self.conversation, self.json, self.exact = (
            ConversationView(reviewing=reviewing),
            JsonView(),
            ExactView(),
        )
        self._views: list[View] = [self.conversation, self.json, self.exact]
        # Holds the next item, ready to swap in.
        self._spare = ConversationView(reviewing=reviewing)
        self._spare_parts: Parts | None = None
        self._pages: list[QWidget] = []
        self._parts: Parts | None = None
        self._drawn: set[View] = set()
        self._chosen: View | None = None  # Until the reader chooses, each item picks its own.
        self._before_exact: View | None = None

        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Views")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        self.tabs.tabBarClicked.connect(
            lambda tab: self.choose(self._pages[tab]) if tab >= 0 else None
        )
        self._stack = QStackedWidget()
        self.missing = centred(
            Label("This item's content has been deleted", "title"),
            Label("Your answers are kept. Complete or skip it to move on.", "muted", wrap=True),
        )
        self.broken = centred(
            Label("This view could not show the item", "title"),
            Label("Try Exact text, above.", "muted"),
        )
        self._stack.addWidget(self.missing)
        self._stack.addWidget(self.broken)
        self._stack.addWidget(self._spare)
        for view in self._views:
            self.add_page(view, view.title)

        self.find_box = _FindBox()
        self.find_box.setAccessibleName("Find")
        self.find_box.setPlaceholderText("Find. Enter for the next")
        self.find_box.setMaximumWidth(theme.px(220))
        self.find_box.textEdited.connect(lambda: self._find(backwards=False, again=False))
        self.find_box.stepped.connect(lambda back: self._find(backwards=back, again=True))
        self.find_result = Label(look="muted")
        self.close_find()
        bar = row(self.tabs, None, self.find_result, self.find_box, margins=(22, 0, 14, 0))
        self.setLayout(column(frame(bar, "header"), self._stack, spacing=0))

    def add_page(self, page: QWidget, title: str) -> None:
        self._pages.append(page)
        self._stack.addWidget(page)
        self.tabs.addTab(title)

    def content_commands(self, say: Callable[[str], object]) -> Actions:
        def copy(how: Callable[[], bool]) -> None:
            say("Copied." if how() else "Select some text, or a value in JSON.")

        return {
            "view.next_view": self.next_view,
            "view.exact": self.toggle_exact,
            "view.unfold": self.toggle_unfolded,
            "view.find": self.open_find,
            "view.scroll": partial(self.scroll_page, up=False),
            "view.scroll_up": partial(self.scroll_page, up=True),
            "view.start": self.go_to_start,
            "view.output": self.go_to_output,
            "view.enter_view": self.enter_tree,
            "view.copy_value": partial(copy, self.copy),
            "view.copy_path": partial(copy, self.json.copy_path),
        }

    def is_page_visible(self, page: QWidget) -> bool:
        return self.tabs.isTabVisible(self._pages.index(page))

    def set_page_visible(self, page: QWidget, visible: bool) -> None:
        if visible != self.is_page_visible(page):
            self.tabs.setTabVisible(self._pages.index(page), visible)

    @property
    def shows_content(self) -> bool:
        return isinstance(self.current, View)

    def set_title(self, page: QWidget, title: str) -> None:
        if self.tabs.tabText(self._pages.index(page)) != title:
            self.tabs.setTabText(self._pages.index(page), title)

    @property
    def current(self) -> QWidget:
        return self._pages[self.tabs.currentIndex()]

    def show_parts(self, parts: Parts | None) -> None:
        self._parts, self._drawn = parts, set()
        if (
            parts
            and parts == self._spare_parts
            and self._spare.unfolded == self.conversation.unfolded
        ):
            self._swap_in_spare()
        self._spare_parts = None
        self._show(self._content_view(parts))

    def prepare(self, parts: Parts) -> None:
        """Uses idle time to get ready for the item that will probably be shown next."""
        if self._content_view(parts) is self.conversation:
            self._spare.resize(self._stack.size())
            self._spare.unfolded, self._spare_parts = self.conversation.unfolded, None
            self._spare.prepare(parts)
            self._spare_parts = parts

    def _swap_in_spare(self) -> None:
        old, new = self.conversation, self._spare
        self.conversation, self._spare = new, old
        self._views[0] = self._pages[0] = new
        self._chosen = new if self._chosen is old else self._chosen
        self._before_exact = new if self._before_exact is old else self._before_exact
        self._drawn.add(new)

    def redraw(self) -> None:
        self._drawn, self._spare_parts = set(), None
        self._show(self.current)

    def _content_view(self, parts: Parts | None) -> View:
        suits = parts is None or conversation.reads_as_conversation(parts)
        return self._chosen or (self.conversation if suits else self.json)

    def choose(self, page: QWidget) -> None:
        if isinstance(page, View):
            self._chosen = page
        self._show(page)

    def _show(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.index(page))
        if not isinstance(page, View):
            self._stack.setCurrentWidget(page)
            self.page_shown.emit()
        elif self._parts is None:
            self._stack.setCurrentWidget(self.missing)
        else:
            self._stack.setCurrentWidget(page)
            if page not in self._drawn:
                self._draw(page, self._parts)
                self._drawn.add(page)

    def _draw(self, view: View, parts: Parts) -> None:
        try:
            view.show_parts(parts)
        except Exception:
            # The last item's text must not stay on screen beside this item's questions.
            self._stack.setCurrentWidget(self.broken)
            raise

    def back_to_content(self) -> None:
        if not self.shows_content:
            self._show(self._content_view(self._parts))

    def next_view(self) -> None:
        if isinstance(self.current, View):
            self.choose(self._views[(self._views.index(self.current) + 1) % len(self._views)])
        self.back_to_content()

    def toggle_exact(self) -> None:
        if self.current is self.exact:
            self._chosen = self._before_exact
            self._show(self._content_view(self._parts))
        else:
            self._before_exact = None if self._chosen is self.exact else self._chosen
            self.choose(self.exact)

    def toggle_unfolded(self) -> None:
        self._show(self.conversation)
        self.conversation.set_unfolded(not self.conversation.unfolded)

    def enter_tree(self) -> None:
        self.choose(self.json)
        self.json.setFocus()

    def scroll_page(self, *, up: bool) -> None:
        self.back_to_content()
        assert isinstance(self.current, View)
        if self.current is self.conversation:
            self.conversation.fill_gaps_ahead(up=up)
        moved = scroll_by_page(self.current.verticalScrollBar(), up=up)
        if not moved and self.current is self.exact:
            self.exact.turn(-1 if up else 1)

    def go_to_start(self) -> None:
        self.back_to_content()
        assert isinstance(self.current, View)
        self.current.go_to_start()

    def go_to_output(self) -> None:
        self.back_to_content()
        assert isinstance(self.current, View)
        self.current.go_to_output()

    def copy(self) -> bool:
        """Copies the selected text, or else the tree's selected value."""
        focused = self.focusWidget()
        if isinstance(focused, QTextEdit | QPlainTextEdit) and focused.textCursor().hasSelection():
            focused.copy()
            return True
        return self.current is self.json and self.json.copy_value()

    def open_find(self) -> None:
        self.back_to_content()
        self.find_box.show()
        self.find_box.setFocus()
        self.find_box.selectAll()

    def close_find(self) -> None:
        self.find_box.hide()
        self.find_result.setText("")

    def _find(self, *, backwards: bool, again: bool) -> None:
        text, view = self.find_box.text(), self.current
        found = not text
        if text and self._parts and isinstance(view, View):
            found = view.find_text(text, backwards=backwards, again=again)
            if not found and view is self.conversation:
                # The conversation leaves out long stretches and side fields; exact text does not.
                self._show(self.exact)
                found = self.exact.find_text(text, again=False)
                self._show(self.exact if found else view)
        self.find_result.setText("" if found else "No match")
