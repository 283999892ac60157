"""The list of score configs."""

from veri_desktop.domain.remote import Connection
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.store import score_configs
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.configs import words
from veri_desktop.ui.configs.editor import ConfigEditor
from veri_desktop.ui.context import Context
from veri_desktop.ui.sync.actions import archive_config
from veri_desktop.ui.widgets.basics import short_date
from veri_desktop.ui.widgets.list_screen import EmptyState, ListScreen
from veri_desktop.ui.widgets.table import Cell, Table

_HEADERS = ("Name", "Answers", "Passes", "What it scores", "Version", "Changed", "", "")


class ConfigsScreen(ListScreen[ScoreConfig]):
    name = "configs"

    def __init__(self, context: Context) -> None:
        empty = EmptyState(
            "No score configs yet",
            "A score config is one question that reviewers answer about each item.",
            context.button("New score config", "configs.edit", "primary"),
        )
        self._new = context.button("New score config", "app.new_config", "primary")
        table = Table("Score configs", _HEADERS, (0, 1))
        super().__init__(context, "Score configs", [self._new], table, empty)
        self._show_archived = False
        self._servers: dict[str, Connection | None] = {}  # By config id.
        self.on_button_or_double_click("configs.edit")

    def commands(self) -> Actions:
        always = {"configs.show_archived": self._toggle_archived}
        if (config := self.selected) is None:
            return {"configs.edit": lambda: ConfigEditor(self, self.context), **always}
        if server := self._servers.get(config.id):
            changes = {
                "configs.edit": lambda: ConfigEditor(self, self.context, config, server=server),
                "configs.archive": lambda: archive_config(self, self.context, config, server),
            }
            return {**(changes if server.can("manage_configs") else {}), **always}
        return {
            "configs.edit": lambda: ConfigEditor(self, self.context, config),
            "configs.archive": lambda: self._archive(config),
            **always,
        }

    def ticked(self) -> set[str]:
        return {"configs.show_archived"} if self._show_archived else set()

    def refresh(self) -> None:
        with self.context.database.read() as tx:
            configs = score_configs.latest(tx, include_archived=self._show_archived)
            self._servers = {c.id: score_configs.server_of(tx, c.id) for c in configs}
        self.show_entries(configs, [_cells(c, self._servers[c.id]) for c in configs])
        self._new.setVisible(bool(configs))

    def _toggle_archived(self) -> None:
        self._show_archived ^= True
        self.refresh()

    def _archive(self, config: ScoreConfig) -> None:
        with self.context.database.write() as tx:
            score_configs.set_archived(tx, config.id, not config.archived_at)
        self._show_archived = True  # So that the same key brings it back.
        self.context.changed.emit()
        self.context.said.emit(
            "Restored." if config.archived_at else "Archived. Queues that use it carry on."
        )


def _cells(config: ScoreConfig, server: Connection | None) -> list[Cell]:
    spec, archived = config.spec, config.archived_at is not None
    about = (server.name if server else "", "Archived" if archived else spec.description)
    editable = not server or server.can("manage_configs")
    return [
        Cell(config.name, " · ".join(filter(None, about)), bold=True, muted=archived),
        Cell(words.answers(spec)),
        Cell(words.pass_rule(spec) or "No rule", muted=not words.pass_rule(spec)),
        Cell(words.SCOPES[spec.scope]),
        Cell(str(config.version)),
        Cell(short_date(config.created_at), muted=True),
        Cell("Edit", button=True) if editable else Cell(),
        Cell("···" if editable else "", muted=True),
    ]
