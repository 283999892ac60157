"""The About box."""

import platform

from PySide6.QtCore import QSize, qVersion
from PySide6.QtWidgets import QWidget

from veri_desktop import __version__
from veri_desktop.ui.content.browser import Browser
from veri_desktop.ui.context import Context
from veri_desktop.ui.help import licences
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.basics import Label, column, field, row
from veri_desktop.ui.widgets.dialogs import Dialog


class About(Dialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "About Veri Desktop", "Close", cancel="")
        icon = Label()
        icon.setPixmap(self.windowIcon().pixmap(QSize(px(64), px(64)), self.devicePixelRatioF()))
        self.version = Label(f"Version {__version__}", "strong")
        summary = column(
            self.version,
            Label("Review what an LLM did: by keyboard, offline, without losing a label."),
            Label(f"Qt {qVersion()}, Python {platform.python_version()}", "muted"),
            spacing=2,
        )
        self.notices = Browser("Third-party licences")
        self.notices.setProperty("look", "card")
        self.notices.setPlainText(licences.text())
        heading = row(icon, summary, None, spacing=16)
        body = column(heading, field("Third-party licences", self.notices), spacing=16)
        self.present(body, 700, 560)
        self.notices.setFocus()
