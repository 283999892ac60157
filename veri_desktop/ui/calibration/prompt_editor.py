"""Writes a judge's prompt, as the score config's next version."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.calibration import prompt_of
from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.judge import prompt
from veri_desktop.store import score_configs
from veri_desktop.ui.context import Context
from veri_desktop.ui.sync.working import WorkingDialog
from veri_desktop.ui.widgets.basics import Label, TextBox, column, field


def _starter(config: ScoreConfig) -> str:
    question = config.spec.description or f"Judge this: {config.title}."
    return question + "\n\nWhat the model was asked:\n{{input}}\n\nWhat it answered:\n{{output}}"


class PromptEditor(WorkingDialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        config: ScoreConfig,
        on_saved: Callable[[ScoreConfig], object],
    ) -> None:
        verb = "Revise" if prompt_of(config.spec) else "Write"
        super().__init__(parent, context, f"{verb} the judge of “{config.name}”", "Save")
        self._config, self._on_saved = config, on_saved
        self.action_button.set_key("Ctrl+Enter")
        self.prompt = TextBox("Prompt")
        self.bindings = TextBox("Bindings", "policy = $.metadata.policy", lines=2)
        bindings = "\n".join(f"{name} = {path}" for name, path in config.spec.bindings.items())
        self._original = [prompt_of(config.spec) or _starter(config), bindings]
        self._draft_name = f"prompt_draft.{config.version_id}"
        draft = context.preference(self._draft_name, None)
        for box, text in zip((self.prompt, self.bindings), draft or self._original, strict=True):
            box.show_text(text)
        if draft:
            self.notice.say("These are the changes that you left unsaved last time.", "info")
        hint = (
            "{{input}}, {{output}}, {{expected}} and any other field's name are filled in from "
            f"each item. The judge is also told to give its reasoning and {config.spec.allowed}."
        )
        note = f"Saving makes version {config.version + 1}, which is compared with the same labels."
        body = column(
            Label(hint, "muted", wrap=True),
            self.prompt,
            field("Other variables, each with a JSONPath into the item (optional)", self.bindings),
            Label(note, "muted", wrap=True),
            spacing=10,
        )
        body.setStretch(1, 1)
        self._pause = QTimer(self, singleShot=True, interval=1000)
        self._pause.timeout.connect(self._keep_draft)
        self.prompt.textChanged.connect(self._pause.start)
        self.rejected.connect(self._keep_draft)
        self.present(body, 760, 620)
        self.prompt.focus_at_end()

    def _keep_draft(self) -> None:
        typed = [self.prompt.text(), self.bindings.text()]
        try:
            self._context.set_preference(
                self._draft_name, None if typed == self._original else typed
            )
        except VeriError as error:
            self._context.said.emit(f"The unsaved prompt was not kept. {error}")

    def act(self) -> None:
        bindings = prompt.bindings_from(self.bindings.text().splitlines())
        context, draft_name, on_saved = self._context, self._draft_name, self._on_saved
        with context.database.read() as tx:
            latest = score_configs.find(tx, self._config.id)
            on_server = score_configs.server_of(tx, latest.id) is not None
        spec = prompt.with_prompt(latest.spec, self.prompt.text(), bindings)
        self._pause.stop()

        def saved(config: ScoreConfig) -> None:
            context.set_preference(draft_name, None)
            on_saved(config)

        if on_server:
            from veri_desktop.sync.managing import save_judge

            self.work("Saving", save_judge, (latest.id, spec, context.sync.keys), saved)
            return
        with context.database.write() as tx:
            revised = score_configs.revise(tx, latest.id, spec)
        context.changed.emit()
        self.accepted.connect(lambda: saved(revised))
