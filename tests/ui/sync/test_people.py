from PySide6.QtWidgets import QApplication

from veri_desktop.store import users


def test_keys_to_this_workspace_are_made_and_revoked_by_keyboard(ui, workspace):
    ui.command("people and keys")
    people = ui.dialog
    ui.press("Enter")
    assert people.notice.text() == "Type the name of the person or app to add."
    ui.type("ben\n\n")
    key = QApplication.clipboard().text()
    with workspace.read() as tx:
        assert (users.with_key(tx, key).name, users.with_key(tx, key).role) == ("ben", "reviewer")

    ui.type("Ben\n")
    assert "already a user called “ben”" in people.notice.text()
    ui.press("Ctrl+A")
    ui.type("shop")
    ui.press("Tab End Enter")
    assert "HEADERS=authorization=Bearer%20vk_" in ui.dialog.box.text()
    ui.press("Esc Tab Tab Enter")
    assert ui.dialog.windowTitle() == "Revoke ben’s key?"
    ui.press("Tab Enter")
    assert [cells[3].text for cells in people.table.cells.rows] == ["Revoked", "In use"]
    with workspace.read() as tx:
        assert users.with_key(tx, key) is None
