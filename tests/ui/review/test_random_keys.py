"""Any run of keys leaves the window working and the store consistent."""

import os
import random
from collections import Counter

import pytest
from PySide6.QtWidgets import QFileDialog

from tests.support.build import RUBRIC, make_queue
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.store import items, queues, reviews
from veri_desktop.ui import theme

EVERY_KIND = RUBRIC | {
    "topic": ConfigSpec(type="categorical", labels=numbered_labels(map(str, range(12)))),
    "percent": ConfigSpec(type="numeric", min=0, max=100),
    "reason": ConfigSpec(type="text"),
}
KEYS = [
    *"0123456789.tfslunmcdvregipbajhqx/?[]",
    *["Up", "Down", "Left", "Right", "Space", "Backspace", "Del", "Tab", "End"],
    *["Ctrl+Enter", "Alt+Enter", "Ctrl+K", "Ctrl+G"],
    *["1", "1", "Enter", "Esc"] * 7,
]
SCREEN_KEYS = [f"Ctrl+{n}" for n in range(1, 7)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_KEY_RUNS", "4"))))
def test_random_keys(ui, workspace, seed):
    rng = random.Random(seed)
    queue = make_queue(workspace, 0, EVERY_KIND if seed % 2 else RUBRIC)
    import_file(workspace, theme.RESOURCES / "sample.jsonl", queue.id, ImportOptions())
    ui.review(queue)
    for step in range(700):
        if isinstance(ui.dialog, QFileDialog) or (ui.dialog and rng.random() < 0.3):
            ui.dialog.reject()
        ui.press(rng.choice(SCREEN_KEYS if step > 450 and rng.random() < 0.06 else KEYS))
        sheet = ui.screen.flow.sheet if ui.screen.name == "review" else None
        if sheet:
            assert ui.screen.panel.counter.text().startswith(f"{sheet.item.position} of")
            assert ui.screen.panel.note.text() == sheet.draft.note

    with workspace.read() as tx:
        for summary in queues.summaries(tx):
            listed = items.page(tx, summary.queue.id)
            statuses = Counter(item.status for item in listed)
            assert all(getattr(summary.counts, status) == n for status, n in statuses.items())
            for item in listed:
                review = reviews.standing(tx, item.id, ui.window.context.reviewer.id)
                assert (review is not None) == (item.status in ("completed", "skipped"))
