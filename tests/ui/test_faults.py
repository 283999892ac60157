import sys

import pytest

from tests.support.build import make_queue
from veri_desktop.ui.faults import FaultHandler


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
