"""The screens in the sidebar. Each is imported when first shown, so none slows the start.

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


def make_screen(name: str, context: Context) -> Screen:
    screen: Screen = resolve_name(SCREENS[name])(context)
    return screen
