from tests.support.build import make_queue
from veri_desktop.ui.widgets.buttons import Button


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
