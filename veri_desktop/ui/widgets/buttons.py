"""Buttons that show their key, and a layout that wraps them."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from veri_desktop.domain.wording import printable
from veri_desktop.ui import theme
from veri_desktop.ui.keys import key_cap
from veri_desktop.ui.theme import px

Look = Literal["plain", "primary", "danger", "quiet", "choice"]
CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine


def draw_box(
    painter: QPainter, box: QRect | QRectF, fill: str, edge: str, radius: float = 7, width: int = 1
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(edge), width))
    painter.setBrush(QColor(fill))
    inset = width / 2
    painter.drawRoundedRect(QRectF(box).adjusted(inset, inset, -inset, -inset), radius, radius)


class Button(QPushButton):
    """Draws its own text, so a label such as “R&D” or “<b>” appears as written."""

    def __init__(
        self, text: str, on_press: Callable[[], object], look: Look = "plain", key: str = ""
    ) -> None:
        super().__init__()
        self.look = look
        self.label, self._cap = "", ""
        self.set_label(text)
        self.set_key(key)
        self.setAutoDefault(False)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: on_press())

    def set_label(self, text: str) -> None:
        if text != self.label:
            self.label = printable(text)
            self.setText(self.label.replace("&", "&&"))
            self.setAccessibleName(self.label)

    def set_key(self, key: str) -> None:
        # A button that reads “3” needs no cap that reads “3”.
        self._cap = "" if key == self.label else key_cap(key)
        self.setAccessibleDescription(f"Key: {key}" if key else "")
        self.updateGeometry()
        self.update()

    def takes_key(self, key: str) -> bool:
        return key == "Space"

    def _cap_width(self) -> int:
        if not self._cap:
            return 0
        return max(px(18), QFontMetrics(theme.font(11)).horizontalAdvance(self._cap) + px(10))

    def sizeHint(self) -> QSize:
        text = QFontMetrics(theme.font(bold=self.look == "primary")).horizontalAdvance(self.label)
        cap = self._cap_width() + px(6) if self._cap else 0
        if self.look == "quiet":
            return QSize(text + cap + px(14), px(24))
        return QSize(max(px(38), text + cap + px(22)), px(32))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        fill, edge, ink = self._colours()
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.45)
            if fill:
                draw_box(painter, self.rect(), fill, edge, px(7), 2 if self.hasFocus() else 1)
            painter.setFont(theme.font(bold=self.look == "primary"))
            cap_width = self._cap_width()
            gap = px(6) if cap_width else 0
            metrics, room = painter.fontMetrics(), self.width() - cap_width - gap - px(10)
            text = metrics.elidedText(self.label, Qt.TextElideMode.ElideRight, room)
            width = metrics.horizontalAdvance(text)
            left = (self.width() - width - cap_width - gap) // 2
            cap_first = self.look in ("choice", "quiet")
            painter.setPen(QColor(ink))
            text_left = left + cap_width + gap if cap_first else left
            painter.drawText(QRect(text_left - 2, 0, width + 4, self.height()), CENTRED, text)
            if cap_width:
                top = (self.height() - px(18)) // 2
                cap = QRect(left if cap_first else left + width + gap, top, cap_width, px(18))
                self._draw_cap(painter, cap, on_accent=ink == theme.colours.on_accent)

    def _draw_cap(self, painter: QPainter, cap: QRect, *, on_accent: bool) -> None:
        c = theme.colours
        draw_box(painter, cap, *(("#28ffffff", "#70ffffff") if on_accent else (c.page, c.edge)), 4)
        painter.setFont(theme.font(11))
        painter.setPen(QColor(c.on_accent if on_accent else c.muted))
        painter.drawText(cap, CENTRED, self._cap)

    def _colours(self) -> tuple[str, str, str]:
        c, hovered = theme.colours, self.underMouse() and self.isEnabled()
        if self.look == "primary" or self.isChecked():
            fill = QColor(c.accent).darker(112 if hovered else 100).name()
            return fill, c.text if self.hasFocus() else fill, c.on_accent
        edge = c.accent if self.hasFocus() else c.edge
        if self.look == "quiet":
            shown = hovered or self.hasFocus()
            return c.selected if shown else "", edge if self.hasFocus() else c.selected, c.muted
        return c.sunken if hovered else c.page, edge, c.bad if self.look == "danger" else c.text


class Wrapped(QWidget):
    """Buttons in rows, like words in a paragraph."""

    def __init__(self, buttons: list[Button]) -> None:
        super().__init__()
        self._buttons = buttons
        for button in buttons:
            button.setParent(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def arrange(self) -> None:
        x = y = height = 0
        for button in self._buttons:
            size = button.sizeHint().boundedTo(QSize(self.width(), 1000))
            if x and x + size.width() > self.width():
                x, y = 0, y + size.height() + px(6)
            button.setGeometry(x, y, size.width(), size.height())
            x, height = x + size.width() + px(6), y + size.height()
        # A fixed height spares the layouts above from asking Python for it on every item.
        self.setFixedHeight(height)
