from PySide6.QtWidgets import QLabel

from veri_desktop.ui.widgets.picker import Picker


def test_the_palette_is_as_tall_as_its_matches_and_says_when_there_are_none(ui):
    ui.press("Ctrl+K")
    picker = ui.window.findChild(Picker)
    whole = picker.geometry()
    assert ui.window.rect().contains(whole)
    ui.type("larger")
    assert (picker.box.list.count(), picker.box.list.verticalScrollBar().maximum()) == (1, 0)
    assert picker.y() == whole.y()
    assert picker.height() < whole.height() / 2
    ui.type("x")
    shown = [label.text() for label in picker.findChildren(QLabel) if label.isVisible()]
    assert shown[-1] == "Nothing matches."
