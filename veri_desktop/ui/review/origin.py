"""Says how a queue's items were chosen."""

from typing import Any

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.queues import Queue
from veri_desktop.domain.wording import counted
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.dialogs import Question

_MOST_LINES = 12


def _in_words(how: dict[str, Any]) -> str:
    among = f"{how.get('population', 0):,} {'matches' if how.get('filter') else 'in the workspace'}"
    sample = f"a random sample of {among}, with seed {how.get('seed')}"
    ways = {
        "file": f"the whole of {how.get('file')}",
        "pack": f"the review pack {how.get('file')}",
        "targets": "picked one by one",
        "filter": "what a filter matched",
        "scores": "chosen by their scores",
        "sample": sample,
        "stratified": f"{sample}, grouped by {how.get('stratify_by')}",
    }
    by = str(how.get("by"))
    scored = how.get("by_score") and by != "scores"
    return ways.get(by, f"chosen by {by}") + (", going by their scores" if scored else "")


def explain_origin(parent: QWidget, context: Context, queue: Queue) -> None:
    from veri_desktop.store import filling

    with context.database.read() as tx:
        additions = filling.additions_of(tx, queue.id)
    lines = [
        f"{counted(added.items, 'item')} from number {added.first_position:,}: "
        f"{_in_words(added.selection)}."
        for added in additions[:_MOST_LINES]
    ]
    if len(additions) > _MOST_LINES:
        lines.append(f"And {counted(len(additions) - _MOST_LINES, 'later addition')}.")
    Question(parent, "How these items were chosen", "\n".join(lines) or "It has no items yet.")
