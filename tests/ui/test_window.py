import sys

import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QLineEdit, QMenu, QSpinBox, QWidget

from scripts import key_reference
from tests.support.build import make_queue
from veri_desktop.domain.errors import Invalid
from veri_desktop.ui import theme
from veri_desktop.ui.commands import COMMANDS, Keymap
from veri_desktop.ui.faults import FaultHandler
from veri_desktop.ui.screens import SCREENS
from veri_desktop.ui.widgets.buttons import Button


def test_no_default_key_has_two_meanings():
    for command in COMMANDS:
        for key in command.keys:
            assert Keymap({}).with_key(command.id, key).command(key, command.screen) is command


def test_a_key_in_use_is_refused():
    with pytest.raises(Invalid, match="already the key for “Skip”"):
        Keymap({}).with_key("review.later", "S")


def test_every_review_command_does_something_and_every_screen_opens(ui, workspace):
    ui.review(make_queue(workspace))
    declared = {
        command.id for command in COMMANDS if command.works_on("review") and command.screen != "app"
    }
    assert declared == ui.screen.commands().keys()
    for name in SCREENS:
        ui.window.run(f"app.{name}")
        assert ui.screen.name == name


def test_a_key_is_remapped_from_the_key_list_and_shown_where_it_acts(launch, workspace):
    queue, ui = make_queue(workspace), launch()
    ui.review(queue)
    ui.press("? Down Enter l")
    assert "already the key" in ui.dialog.notice.text()
    ui.press("Enter x Esc s")
    assert ui.position == 1
    (skip,) = (button for button in ui.window.findChildren(Button) if button.label == "Skip")
    assert skip.accessibleDescription() == "Key: X"
    ui = launch()
    ui.review(queue)
    ui.press("x")
    assert ui.stored(queue, 1).outcome == "skipped"


def test_menus_run_the_same_commands(ui, workspace):
    queue = make_queue(workspace)
    ui.review(queue)
    (menu,) = (menu for menu in ui.window.findChildren(QMenu) if menu.title() == "&Review")
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == "Skip\tS").trigger()
    assert ui.stored(queue, 1).outcome == "skipped"


def test_the_palette_opens_from_a_text_box_and_returns_to_it(ui, workspace):
    note = ui.review(make_queue(workspace)).panel.note
    ui.press("n a Home Ctrl+K Esc b")
    assert note.text() == "ba"


def test_colours_and_zoom_apply_at_once_and_are_remembered(launch, workspace):
    queue, ui = make_queue(workspace), launch()
    ui.review(queue)
    ui.command("colours dark")
    ui.press("Ctrl+= Ctrl+=")
    for _ in range(2):
        assert ui.window.grab().toImage().pixelColor(600, 600) == QColor(theme.DARK.page)
        look = ui.screen.viewer.conversation.document().find("answer").charFormat()
        assert (look.font().pixelSize(), look.foreground().color()) == (18, QColor(theme.DARK.text))
        assert ui.window.size().toTuple() == (1280, 720)
        ui = launch()
        ui.review(queue)


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    def luminance(name):
        channels = QColor(getattr(colours, name)).getRgbF()[:3]
        red, green, blue = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    inks = ("text", "muted", "accent_text", "key", "number", "good", "warning")
    pairs = [
        (ink, paper) for ink in inks for paper in ("page", "sunken", "accent_wash", "selected")
    ]
    pairs += [
        ("on_accent", "accent"),
        *((ink, f"{ink}_wash") for ink in ("bad", "good", "warning")),
    ]
    for pair in pairs:
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair


@pytest.mark.parametrize(
    "opener", ["c i", "Ctrl+N", "?", "Ctrl+6 Enter", "Ctrl+2 f", "Ctrl+2 q", "Ctrl+3"]
)
def test_everything_that_takes_input_has_an_accessible_name(ui, workspace, opener):
    ui.review(make_queue(workspace))
    ui.press(opener)
    kinds = (Button, QLineEdit, QComboBox, QSpinBox, QAbstractItemView)
    inputs = [w for w in ui.window.findChildren(QWidget) if isinstance(w, kinds) and w.isVisible()]
    inner = (QSpinBox, QComboBox, QAbstractItemView)
    assert [w for w in inputs if not w.accessibleName() and not isinstance(w.parent(), inner)] == []


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_logged_and_shown_once(
    ui, workspace, monkeypatch, caplog, qtbot, tmp_path
):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    monkeypatch.setattr(sys, "excepthook", FaultHandler(ui.window, tmp_path / "app.log"))
    monkeypatch.setattr(screen.flow, "later", lambda: 1 / 0)
    ui.press("l l")
    qtbot.waitUntil(lambda: ui.dialog is not None)
    assert "ZeroDivisionError" in ui.dialog.message.text()
    assert "ZeroDivisionError" in caplog.text
    ui.press("Enter 1 1 1 Enter")
    assert ui.answers(queue, 1) == ["Bad", True, 1]


def test_a_reviewer_can_change_their_name(ui):
    ui.command("change my name")
    ui.type("Night shift")
    ui.press("Enter")
    assert ui.status.startswith("Reviewing as Night shift")


def test_the_key_reference_is_up_to_date():
    assert key_reference.PAGE.read_text(encoding="utf-8") == key_reference.page()
