"""The Help menu."""

from functools import partial
from pkgutil import resolve_name

from PySide6.QtWidgets import QWidget

from veri_desktop.ui.commands import Actions
from veri_desktop.ui.context import Context

# Each is imported when first used, to keep it off the start-up path.
_ENTRIES = {
    "app.guide": "guide:Guide",
    "app.data_folder": "upkeep:show_data_folder",
    "app.back_up": "upkeep:back_up_now",
    "app.diagnostics": "upkeep:save_diagnostics",
    "app.about": "about:About",
}


def help_commands(window: QWidget, context: Context) -> Actions:
    def run(entry: str) -> None:
        resolve_name(f"{__name__}.{entry}")(window, context)

    return {command_id: partial(run, entry) for command_id, entry in _ENTRIES.items()}
