"""Says which of a file's fields hold people's or a judge's scores."""

from PySide6.QtWidgets import QComboBox, QWidget

from veri_desktop.domain.errors import Invalid
from veri_desktop.store import score_configs
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.configs.editor import ConfigEditor
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import Label, choice_box, column, row, set_choices
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Dialog

ScoreFields = tuple[tuple[str, str], ...]  # Each a score config and a field.

_ROWS = 6
_WHOSE = {"human_scores": "is a person's answer to", "judge_scores": "is a judge's answer to"}


class ScoreFieldsDialog(Dialog):
    def __init__(
        self, parent: QWidget, context: Context, fields: list[str], chosen: dict[str, ScoreFields]
    ) -> None:
        """Saving updates `chosen`, whose keys are those of `ImportOptions`."""
        super().__init__(parent, "Scores in the file", "Save")
        self._context, self._chosen = context, chosen
        self.rows: list[tuple[QComboBox, QComboBox, QComboBox]] = []
        earlier = [(f, whose, config) for whose, pairs in chosen.items() for config, f in pairs]
        for number, (field, whose, config) in enumerate(
            [*earlier, *[("", "", "")] * _ROWS][:_ROWS], 1
        ):
            self.rows.append(
                (
                    choice_box(
                        f"Field {number}", {"": "Choose a field", **{f: f for f in fields}}, field
                    ),
                    choice_box(f"Whose score {number} is", _WHOSE, whose),
                    choice_box(f"Score config {number}", {config: ""}),
                )
            )
        self._list_configs()
        new = Button(
            "New question…", lambda: ConfigEditor(self, context, on_saved=self._list_configs)
        )
        self.buttons.insertWidget(0, new)
        hint = "Each field counts as one person or judge, and is hidden from reviewers."
        self.present(column(Label(hint, "muted"), *(row(*boxes) for boxes in self.rows)), 720)
        self.rows[0][0].setFocus()

    def _list_configs(self, _new: object = None) -> None:
        with self._context.database.read() as tx:
            names = {c.id: c.name for c in score_configs.latest(tx, connection_id=LOCAL)}
        for _, _, box in self.rows:
            set_choices(box, names, box.currentData())

    def act(self) -> None:
        used = [
            [box.currentData() for box in boxes] for boxes in self.rows if boxes[0].currentData()
        ]
        if not all(config for _, _, config in used):
            raise Invalid("Write the question that these scores answer first.")
        for key in _WHOSE:
            self._chosen[key] = tuple(
                (config, field) for field, whose, config in used if whose == key
            )
