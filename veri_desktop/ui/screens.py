"""The screens and dialogs. Each is imported when first shown, so none slows the start.

A screen called NAME is opened by the command `app.NAME`.
"""

from pkgutil import resolve_name

from veri_desktop.ui.context import Context, Screen

SCREENS = {
    "queues": "veri_desktop.ui.queues.screen:QueuesScreen",
    "traces": "veri_desktop.ui.traces.screen:TracesScreen",
    "scores": "veri_desktop.ui.scores.screen:ScoresScreen",
    "datasets": "veri_desktop.ui.datasets.screen:DatasetsScreen",
    "calibration": "veri_desktop.ui.calibration.screen:CalibrationScreen",
    "configs": "veri_desktop.ui.configs.screen:ConfigsScreen",
    "servers": "veri_desktop.ui.sync.servers:ServersScreen",
    "attention": "veri_desktop.ui.sync.attention:AttentionScreen",
}
# By command, within this package. Each takes the window and the context.
DIALOGS = {
    "app.new_queue": "queues.editor:QueueEditor",
    "app.new_config": "configs.editor:ConfigEditor",
    "app.keys": "key_list:KeyList",
    "app.guide": "help.guide:Guide",
    "app.data_folder": "help.upkeep:show_data_folder",
    "app.back_up": "help.upkeep:back_up_now",
    "app.diagnostics": "help.upkeep:save_diagnostics",
    "app.about": "help.about:About",
}


def make_screen(name: str, context: Context) -> Screen:
    screen: Screen = resolve_name(SCREENS[name])(context)
    return screen
