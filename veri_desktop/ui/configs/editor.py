"""Creates a score config, or its next version."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QScrollArea, QWidget
from shiboken6 import isValid

from veri_desktop.domain.base import Named
from veri_desktop.domain.remote import Connection, RemoteConfig
from veri_desktop.domain.score_configs import ConfigSpec, Label, Scope, ScoreConfig
from veri_desktop.domain.wording import counted
from veri_desktop.store import cache, queues, score_configs
from veri_desktop.ui import theme
from veri_desktop.ui.configs.words import SCOPES, TYPES
from veri_desktop.ui.context import Context
from veri_desktop.ui.keys import key_name
from veri_desktop.ui.sync.working import WorkingDialog
from veri_desktop.ui.widgets import basics
from veri_desktop.ui.widgets.basics import (
    choice_box,
    column,
    field,
    frame,
    line_box,
    number_box,
    number_in,
    row,
    tick_box,
)

_TALLEST = 600


class _LabelRows(QWidget):
    """A row for each label, and always an empty one to type the next into."""

    def __init__(self, spec: ConfigSpec | None) -> None:
        super().__init__()
        self.rows: list[tuple[QLineEdit, QLineEdit, QCheckBox]] = []
        self._column = column(spacing=6)
        self.ordered = tick_box(
            "The labels run in order, such as worst to best", bool(spec and spec.ordered)
        )
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(frame(column(self._column, None, margins=(0, 0, 6, 0)), "scrolled"))
        hint = "Each label has a number, for averages. Clear a label to remove it."
        self.setLayout(column(basics.Label(hint, "muted", wrap=True), self._scroll, self.ordered))
        for label in spec.labels if spec else ():
            self._add_row(label, passes=bool(spec and label.name in spec.pass_labels))
        while len(self.rows) < 3 or self.rows[-1][0].text():
            self._add_row()

    def _add_row(self, label: Label | None = None, *, passes: bool = False) -> None:
        place = len(self.rows) + 1
        name = line_box(f"Label {place}", label.name if label else "", "Label")
        number = number_box(
            f"Number of label {place}", label.value if label else None, str(place - 1)
        )
        number.setFixedWidth(theme.px(70))
        tick = tick_box("Passes", passes)
        tick.setAccessibleName(f"Label {place} passes")
        name.textEdited.connect(lambda: self._add_row() if name is self.rows[-1][0] else None)
        self._column.addLayout(row(name, number, tick))
        self.rows.append((name, number, tick))
        if self.isVisible():
            self.tab_from(self.rows[-2][2], len(self.rows) - 1)

    def tab_from(self, start: QWidget, first_row: int = 0) -> None:
        boxes = [box for boxes in self.rows[first_row:] for box in boxes]
        for before, after in pairwise([start, *boxes, self.ordered]):
            after.show()  # At once, so that the very next key can move to it.
            self.setTabOrder(before, after)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a filled label goes to the next one. In an empty one, it saves."""
        names = [name for name, _, _ in self.rows]
        focused = self.focusWidget()
        if key_name(event) == "Enter" and focused in names and focused.text():
            following = names[names.index(focused) + 1]
            following.setFocus()
            QTimer.singleShot(0, self, lambda: self._scroll.ensureWidgetVisible(following))
        else:
            super().keyPressEvent(event)

    def fields(self) -> dict[str, Any]:
        labels, passing = [], []
        for place, (name, number, tick) in enumerate(self.rows):
            if text := name.text().strip():
                value = number_in(number)
                labels.append(Label(name=text, value=place if value is None else value))
                passing += [text] if tick.isChecked() else []
        return {"labels": labels, "pass_labels": passing, "ordered": self.ordered.isChecked()}


class ConfigEditor(WorkingDialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        config: ScoreConfig | None = None,
        on_saved: Callable[[ScoreConfig], object] | None = None,
        scope: Scope = "single_turn",
        server: Connection | None = None,
    ) -> None:
        title = f"Edit “{config.name}”" if config else "New score config"
        super().__init__(parent, context, f"{title} on {server.name}" if server else title, "Save")
        self._server, self._config, self._on_saved = server, config, on_saved
        spec = config.spec if config else None
        self.name = line_box("Name", config.name if config else "", "Such as Tone")
        self.description = line_box("Question", spec.description if spec else "", "Optional")
        self.type = choice_box("Kind of answer", TYPES, spec and spec.type)
        self.scope = choice_box("What it scores", SCOPES, spec.scope if spec else scope)
        self.labels = _LabelRows(spec)
        rules: dict[object, str] = {
            None: "No pass rule",
            True: "True passes",
            False: "False passes",
        }
        self.pass_when = choice_box("Pass rule", rules, spec.pass_when if spec else True)
        numeric = (
            spec if spec and spec.type == "numeric" else ConfigSpec(type="numeric", min=1, max=5)
        )
        self.min, self.max = number_box("Lowest", numeric.min), number_box("Highest", numeric.max)
        self.threshold = number_box("Pass mark", numeric.pass_threshold, "Optional")
        ways: dict[object, str] = {True: "or more passes", False: "or less passes"}
        self.higher = choice_box("Which side passes", ways, numeric.higher_is_better)

        bounds = row(field("Lowest", self.min), field("Highest", self.max))
        mark = field("Pass mark", row(self.threshold, self.higher))
        self._pages = {
            "categorical": self.labels,
            "boolean": field("Pass rule", self.pass_when),
            "numeric": frame(column(bounds, mark, spacing=12)),
            "text": basics.Label("Reviewers type their answer.", "muted"),
        }
        for page in self._pages.values():
            page.hide()
        self.type.currentIndexChanged.connect(self._show_type)
        body = column(
            field("Name", self.name),
            field("Question shown to reviewers", self.description),
            row(field("Kind of answer", self.type), field("What it scores", self.scope)),
            *self._pages.values(),
            spacing=12,
        )
        self.move_queues = QCheckBox()
        if config:
            self.name.setEnabled(False)
            note = f"Saving makes version {config.version + 1}. Old answers keep their meaning."
            body.addWidget(basics.Label(note, "muted", wrap=True))
            with context.database.read() as tx:
                using = len(queues.pinning(tx, config.id))
            if using and not server:
                self.move_queues.setText(
                    f"Use the new version in {counted(using, 'queue')} from now on"
                )
                body.addWidget(self.move_queues)
        self.present(body, 560, _TALLEST)
        self._show_type()
        self.labels.tab_from(self.scope)
        (self.description if config else self.name).setFocus()

    def _show_type(self) -> None:
        """Only a list of labels needs all the room."""
        kind, layout = self.type.currentData(), self.layout()
        assert layout
        for name, page in self._pages.items():
            page.setVisible(name == kind)
        layout.activate()
        tallest = min(theme.px(_TALLEST), self.screen().availableSize().height() - 50)
        needed = layout.totalHeightForWidth(self.width())
        self.resize(self.width(), tallest if kind == "categorical" else min(needed, tallest))

    def _spec(self) -> ConfigSpec:
        kind = self.type.currentData()
        fields = {"type": kind, "scope": self.scope.currentData()}
        fields["description"] = self.description.text().strip()
        if self._config:
            kept = ("method", "method_config", "bindings", "requires_reference")
            fields |= {name: getattr(self._config.spec, name) for name in kept}
        if kind == "categorical":
            fields |= self.labels.fields()
        elif kind == "boolean":
            fields["pass_when"] = self.pass_when.currentData()
        elif kind == "numeric":
            fields |= {"min": number_in(self.min), "max": number_in(self.max)}
            fields["pass_threshold"] = number_in(self.threshold)
            fields["higher_is_better"] = self.higher.currentData()
        return ConfigSpec.checked(**fields)

    def act(self) -> None:
        spec = self._spec()
        if self._server:
            self._save_on(self._server, spec)
            return
        with self._context.database.write() as tx:
            if self._config is None:
                saved = score_configs.create(tx, self.name.text(), spec)
            else:
                saved = score_configs.revise(tx, self._config.id, spec)
            for queue in queues.pinning(tx, saved.id) if self.move_queues.isChecked() else ():
                pins = [saved if pin.id == saved.id else pin for pin in queue.pins]
                queues.update(tx, queue.id, queue.settings, pins)
        self._context.changed.emit()
        if self._on_saved:
            self._on_saved(saved)

    def _save_on(self, server: Connection, spec: ConfigSpec) -> None:
        from veri_desktop.sync.managing import save_config

        wanted = RemoteConfig("", Named.checked(name=self.name.text()).name, spec)
        if self._config:
            with self._context.database.read() as tx:
                (there,) = cache.configs(tx, [self._config.version_id]).values()
            wanted = replace(there, spec=spec)
        owner, on_saved = self.parentWidget(), self._on_saved

        def saved(config: ScoreConfig) -> None:
            if on_saved and isValid(owner):
                on_saved(config)

        self.work("Saving", save_config, (server.id, wanted, self._context.sync.keys), saved)
