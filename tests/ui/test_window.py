import pytest
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QLineEdit, QSpinBox, QWidget

from tests.support.build import make_queue
from veri_desktop.ui.commands import COMMANDS
from veri_desktop.ui.screens import SCREENS
from veri_desktop.ui.widgets.buttons import Button


def test_every_review_command_does_something_and_every_screen_opens(ui, workspace):
    ui.review(make_queue(workspace))
    declared = {
        command.id for command in COMMANDS if command.works_on("review") and command.screen != "app"
    }
    assert declared == ui.screen.commands().keys()
    for name in SCREENS:
        ui.window.run(f"app.{name}")
        assert ui.screen.name == name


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


def test_a_reviewer_can_change_their_name(ui):
    ui.command("change my name")
    ui.type("Night shift")
    ui.press("Enter")
    assert ui.status.startswith("Reviewing as Night shift")
