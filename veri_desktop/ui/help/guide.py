"""The reviewer's guide: the project's own docs, shown without a network."""

from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QWidget

from veri_desktop.ui import theme
from veri_desktop.ui.content.browser import Browser
from veri_desktop.ui.context import Context
from veri_desktop.ui.widgets.basics import column
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Dialog

# The wheel carries a copy of the folder, and a checkout has it at the top.
_BUNDLED = theme.RESOURCES / "docs"
DOCS = _BUNDLED if _BUNDLED.is_dir() else theme.RESOURCES.parents[1] / "docs"
FIRST_PAGE = "reviewing.md"
_PICTURE_WIDTH = 740


class Guide(Dialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "Reviewer’s guide", "Close", cancel="")
        self.back_button = Button("Back to the guide", lambda: self.page.turn_to(FIRST_PAGE))
        self.buttons.insertWidget(0, self.back_button)
        self.page = _Page()
        self.page.textChanged.connect(
            lambda: self.back_button.setVisible(self.page.name != FIRST_PAGE)
        )
        self.present(column(self.page), _PICTURE_WIDTH + 90, 760)
        self.page.turn_to(FIRST_PAGE)


class _Page(Browser):
    def __init__(self) -> None:
        super().__init__("Guide")
        self.name = ""
        c = theme.colours
        self.document().setDefaultStyleSheet(
            f"a {{ color: {c.accent_text}; }} h2 {{ margin-top: {theme.px(22)}px; }}"
            f"p, li {{ line-height: 120%; }} code {{ background: {c.sunken}; }}"
            "pre { white-space: pre-wrap; } table { border-collapse: collapse; margin: 10px 0; }"
            f"td, th {{ border: 1px solid {c.edge}; padding: 5px; text-align: left; }}"
        )

    def turn_to(self, name: str) -> None:
        self.name = name
        parser = MarkdownIt("commonmark", {"html": False}).enable("table")
        tokens = parser.parse((DOCS / name).read_text(encoding="utf-8"))
        pictures = []
        for token in (child for block in tokens for child in block.children or ()):
            if token.type == "link_open":
                token.attrs["href"] = f"open:{token.attrs['href']}"
            elif token.type == "image":
                pictures.append(str(token.attrs["src"]))
        html = parser.renderer.render(tokens, parser.options, {})
        # A paragraph's line height would scale a picture's line too.
        html = html.replace("<p><img", '<p style="line-height: 100%"><img')
        for picture in pictures:
            kind = QTextDocument.ResourceType.ImageResource
            self.document().addResource(kind, QUrl(picture), self._picture(picture))
        self.setHtml(html)
        self.setFocus()

    def _picture(self, name: str) -> QImage:
        ratio = self.devicePixelRatioF()
        width = min(theme.px(_PICTURE_WIDTH), self.window().width() - 90)
        picture = QImage(str(DOCS / name)).scaledToWidth(
            round(width * ratio), Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(ratio)
        return picture

    def follow(self, action: str, subject: str) -> None:
        address = urlsplit(subject)
        name = address.path or self.name
        if address.scheme or not (DOCS / name).is_file():
            super().follow(action, subject)
            return
        self.turn_to(name)
        block = self.document().begin()
        while address.fragment and block.isValid():
            is_heading = block.blockFormat().headingLevel()
            if is_heading and block.text().lower().replace(" ", "-") == address.fragment:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))
            block = block.next()
