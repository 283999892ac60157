"""Chooses a queue's questions from existing score configs, presets, or new ones."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidgetItem, QWidget

from veri_desktop.domain.presets import PRESETS
from veri_desktop.domain.queues import SCOPES_FOR
from veri_desktop.domain.remote import Connection, RemoteConfig
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.wording import shortened
from veri_desktop.store import cache, score_configs
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.configs import words
from veri_desktop.ui.configs.editor import ConfigEditor
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import Label, LineLabel, column, row
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.picker import hinted_item, hinted_list

Choice = ScoreConfig | str  # A preset goes by its name until a queue uses it.


def _name(choice: Choice) -> str:
    return choice if isinstance(choice, str) else choice.name


class RubricPicker(QWidget):
    """Questions are asked in the order they were ticked."""

    def __init__(
        self,
        context: Context,
        target_type: TargetKind,
        ticked: Sequence[Choice],
        server: Connection | None = None,
    ) -> None:
        super().__init__()
        self._server, self._can_create = server, not server or server.can("manage_configs")
        self._context, self._ticked = context, list(ticked)
        self._pinned = [choice for choice in ticked if isinstance(choice, ScoreConfig)]
        self._choices: list[Choice] = []
        self.list = hinted_list("Questions to ask")
        self.list.setProperty("look", "boxed")
        self.list.itemChanged.connect(self._on_tick)
        self._order = LineLabel(look="muted")
        new = Button("New question…", self._create)
        heading = row(Label("Questions to ask", "strong"), None, Label("Space ticks", "muted"))
        footer = row(self._order, new)
        footer.setStretch(0, 1)
        if not self._can_create:
            new.hide()
        self.setLayout(column(heading, self.list, footer, spacing=5))
        self.set_target_type(target_type)

    def set_target_type(self, target_type: TargetKind) -> None:
        self._target_type, scopes = target_type, SCOPES_FOR[target_type]
        with self._context.database.read() as tx:
            latest = score_configs.latest(
                tx, connection_id=self._server.id if self._server else LOCAL
            )
        versions = {config.version_id: config for config in (*self._pinned, *latest)}.values()
        any_scope = self._server and self._server.can("any_scope")
        fitting = [config for config in versions if any_scope or config.spec.scope in scopes]
        by_name = {config.name.casefold(): config for config in fitting}
        presets = [name for name in PRESETS if name not in by_name and self._can_create]
        self._choices = [*fitting, *presets]
        ticked = (by_name.get(c, c) if isinstance(c, str) else c for c in self._ticked)
        self._ticked = [choice for choice in ticked if choice in self._choices]
        self.list.clear()
        for choice in self._choices:
            spec = PRESETS[choice] if isinstance(choice, str) else choice.spec
            text = _name(choice)
            if isinstance(choice, ScoreConfig) and choice.latest_version > 1:
                text += f" (version {choice.version})"
            self.list.addItem(hinted_item(text, shortened(words.answers(spec), 30)))
        self.list.setCurrentRow(0)
        self._show_ticks()

    def _show_ticks(self) -> None:
        self.list.blockSignals(True)
        for place, choice in enumerate(self._choices):
            state = Qt.CheckState.Checked if choice in self._ticked else Qt.CheckState.Unchecked
            self.list.item(place).setCheckState(state)
        self.list.blockSignals(False)
        self._order.setText(" → ".join(map(_name, self._ticked)))

    def _on_tick(self, item: QListWidgetItem) -> None:
        choice = self._choices[self.list.row(item)]
        names = [_name(ticked) for ticked in self._ticked]
        if choice in self._ticked:
            self._ticked.remove(choice)
        elif _name(choice) in names:
            self._ticked[names.index(_name(choice))] = choice  # Another version takes its place.
        else:
            self._ticked.append(choice)
        self._show_ticks()

    def _create(self) -> None:
        def add(config: ScoreConfig) -> None:
            self._ticked = [c for c in self._ticked if _name(c) != config.name.casefold()] + [
                config
            ]
            self.set_target_type(self._target_type)
            self.list.setFocus()

        scope = SCOPES_FOR[self._target_type][0]
        ConfigEditor(self, self._context, on_saved=add, scope=scope, server=self._server)

    def remote_configs(self, tx: Transaction) -> tuple[RemoteConfig, ...]:
        """A preset has no id, as it is not on the server yet."""
        scope = SCOPES_FOR[self._target_type][0]
        known = cache.configs(tx, (c.version_id for c in self._ticked if not isinstance(c, str)))
        return tuple(
            RemoteConfig("", c, PRESETS[c].changed(scope=scope))
            if isinstance(c, str)
            else known[c.version_id]
            for c in self._ticked
        )

    def configs(self, tx: Transaction) -> list[ScoreConfig]:
        """Creates the presets that are ticked."""
        scope = SCOPES_FOR[self._target_type][0]
        return [
            score_configs.matching(tx, c, PRESETS[c].changed(scope=scope))
            if isinstance(c, str)
            else c
            for c in self._ticked
        ]
