"""Keys in any order, faster than the lists and figures can load."""

import random

import pytest
from PySide6.QtWidgets import QFileDialog

from tests.support.build import finish, make_queue
from tests.support.calibrating import JUDGE, PEOPLE, scored
from tests.support.screens import settle

PLACES = ["Ctrl+2", "Ctrl+3", "Ctrl+4", "Ctrl+5"]
KEYS = "Enter Enter Esc Esc Down Up Left Right Ctrl+End Del Backspace [ ] 0 1 2 C F L M O S T V V W"


@pytest.mark.parametrize("seed", [1, 12])
def test_no_order_of_keys_breaks_a_screen_that_loads_beside_the_window(ui, workspace, seed):
    scored(workspace, {"ana": PEOPLE, "ben": PEOPLE[5:]}, JUDGE)
    queue = make_queue(workspace, 6)
    for position in range(1, 7):
        finish(workspace, queue, position, dataset=f"set {position % 2}")
    chance = random.Random(seed)
    for _ in range(200):
        ui.press(chance.choice(PLACES if chance.random() < 0.08 else KEYS.split()))
        if chance.random() < 0.3:
            settle(ui)
        if isinstance(ui.dialog, QFileDialog) or (ui.dialog and chance.random() < 0.5):
            ui.dialog.reject()
    while ui.dialog:
        ui.dialog.reject()
    settle(ui, "Ctrl+2")
    assert len(ui.screen.entries) == len(ui.screen.table.cells.rows)
    settle(ui, "Ctrl+5")
    assert ui.screen.loaded
