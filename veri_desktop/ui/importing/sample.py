"""The sample queue: invented items to practise on."""

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.presets import PRESETS
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.formats.importing import ImportOptions
from veri_desktop.store import queues, score_configs
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui import theme, transfers
from veri_desktop.ui.context import Context

SETTINGS = QueueSettings(
    name="sample",
    description="Invented conversations to practise on",
    instructions=(
        "Everything here is **invented**, and some answers are wrong on purpose. "
        "Answer with the number keys, then press **Enter**."
    ),
)
RUBRIC = ("quality", "correct", "helpfulness")


def open_sample(parent: QWidget, context: Context) -> None:
    with context.database.write() as tx:
        existing = (summary.queue for summary in queues.summaries(tx, connection_id=LOCAL))
        queue = next((q for q in existing if q.settings.description == SETTINGS.description), None)
        if is_new := queue is None:
            settings = SETTINGS.changed(name=queues.unused_name(tx, SETTINGS.name))
            pins = [score_configs.matching(tx, name, PRESETS[name]) for name in RUBRIC]
            queue = queues.create(tx, settings, pins)
    assert queue
    path = theme.RESOURCES / "sample.jsonl"
    transfers.start_import(parent, context, path, queue.id, ImportOptions(), is_new=is_new)
