"""The filters on the list of traces."""

from collections.abc import Callable
from datetime import datetime, time
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import TraceFilter, typed_time
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import score_configs
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import (
    choice_box,
    column,
    field,
    line_box,
    number_box,
    number_in,
    row,
)
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Dialog

_BOUNDS = {
    "min_latency_ms": "Latency from (ms)",
    "max_latency_ms": "Latency up to (ms)",
    "min_cost": "Cost from ($)",
    "max_cost": "Cost up to ($)",
}


def filters_label(wanted: TraceFilter) -> str:
    """For the button that opens this dialog."""
    used = wanted.model_dump(exclude_defaults=True, exclude={"kinds", "application", "search"})
    return f"Filters: {len(used)} on" if used else "Filters"


def _time_box(name: str, moment: datetime | None) -> QLineEdit:
    text = "" if moment is None else f"{moment.astimezone():%Y-%m-%d %H:%M}"
    return line_box(
        name, text.removesuffix(" 00:00").removesuffix(" 23:59"), "2026-03-31 or 2026-03-31 14:00"
    )


class FilterDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        wanted: TraceFilter,
        use: Callable[[TraceFilter], object],
        server_id: str | None = None,
    ) -> None:
        """With `server_id`, the filter is for that server, which knows its configs by name."""
        super().__init__(parent, "Filters", "Apply")
        self._kept = {
            "kinds": wanted.kinds,
            "application": wanted.application,
            "search": wanted.search,
        }
        self._use = use
        self.name = line_box("Name contains", wanted.name or "")
        self.status = choice_box(
            "Status", {None: "Any", "ok": "OK", "error": "With errors"}, wanted.status
        )
        self.since, self.until = _time_box("From", wanted.since), _time_box("Until", wanted.until)
        pairs = "; ".join(f"{key}={value}" for key, value in wanted.metadata.items())
        self.metadata = line_box("Metadata", pairs, "model=gpt-4o; region=eu")
        self.bounds = {
            name: number_box(words, getattr(wanted, name)) for name, words in _BOUNDS.items()
        }
        with context.database.read() as tx:
            latest = score_configs.latest(tx, connection_id=server_id)
        configs = {config.name if server_id else config.id: config.name for config in latest}
        score = wanted.score or ScoreFilter()
        self.config = choice_box(
            "Scored on", {None: "Anything, or nothing", **configs}, score.evaluator
        )
        self.passed = choice_box(
            "Result", {None: "Any", True: "Passed", False: "Failed"}, score.passed
        )
        self.label = line_box("Label", score.label or "")
        self.low, self.high = (
            number_box("Score from", score.min),
            number_box("Score up to", score.max),
        )

        rows = (
            (self.name, self.status),
            (self.since, self.until),
            (self.metadata,),
            tuple(self.bounds.values()),
            (self.config, self.passed),
            (self.label, self.low, self.high),
        )
        lines = [row(*(field(box.accessibleName(), box) for box in boxes)) for boxes in rows]
        for line in lines:
            for place in range(line.count()):
                line.setStretch(place, 1)
        self.buttons.insertWidget(0, Button("Clear all", self._clear))
        self.present(column(*lines, spacing=12), 640)
        self.name.setFocus()

    def _clear(self) -> None:
        self._use(TraceFilter.checked(**self._kept))
        self.accept()

    def act(self) -> None:
        pairs = [entry.partition("=") for entry in self.metadata.text().split(";") if entry.strip()]
        if not all(key.strip() and equals for key, equals, _ in pairs):
            raise Invalid("Metadata is a field and its value, such as model=gpt-4o.")
        score: dict[str, Any] = {
            "evaluator": self.config.currentData(),
            "passed": self.passed.currentData(),
            "label": self.label.text().strip() or None,
            "min": number_in(self.low),
            "max": number_in(self.high),
        }
        by_score = any(value is not None for value in score.values())
        if by_score and not score["evaluator"]:
            raise Invalid("Choose which score to go by, under “Scored on”.")
        self._use(
            TraceFilter.checked(
                **self._kept,
                **{name: number_in(box) for name, box in self.bounds.items()},
                name=self.name.text().strip() or None,
                status=self.status.currentData(),
                since=typed_time(self.since.text().strip() or None, time.min),
                until=typed_time(self.until.text().strip() or None, time.max),
                metadata={key.strip(): value.strip() for key, _, value in pairs},
                score=ScoreFilter.checked(**score) if by_score else None,
            )
        )
