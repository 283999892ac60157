"""Colours, text size and the style sheet."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication

RESOURCES = Path(str(files("veri_desktop") / "resources"))
ZOOM_STEPS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)
_BASE_PIXELS = 13


@dataclass(frozen=True, slots=True)
class Colours:
    page: str
    panel: str
    sunken: str
    border: str
    edge: str  # A stronger border, for things that can be pressed or typed in.
    text: str
    muted: str
    accent: str
    accent_text: str
    on_accent: str
    accent_wash: str
    selected: str
    warning: str
    warning_wash: str
    bad: str
    bad_wash: str
    good: str
    good_wash: str
    key: str
    number: str


LIGHT = Colours(
    page="#ffffff",
    panel="#fafbfd",
    sunken="#f3f4f8",
    border="#e0e3ea",
    edge="#c9cedb",
    text="#1b2030",
    muted="#5a657e",
    accent="#3d51d5",
    accent_text="#2c3fc0",
    on_accent="#ffffff",
    accent_wash="#f2f4ff",
    selected="#e1e6fc",
    warning="#9a4a06",
    warning_wash="#fff4e2",
    bad="#b02222",
    bad_wash="#fde6e6",
    good="#12683f",
    good_wash="#dcf5e6",
    key="#7a2fa6",
    number="#a84a06",
)
DARK = Colours(
    page="#15181f",
    panel="#191c25",
    sunken="#1f232e",
    border="#2c3140",
    edge="#424a5e",
    text="#e5e8f0",
    muted="#9ba5bb",
    accent="#5266e8",
    accent_text="#a3b0ff",
    on_accent="#ffffff",
    accent_wash="#1e243d",
    selected="#2b3360",
    warning="#f3b562",
    warning_wash="#382b15",
    bad="#ff9d9d",
    bad_wash="#432125",
    good="#79dba6",
    good_wash="#173626",
    key="#d2a3f5",
    number="#f3ad6e",
)

colours = LIGHT
_scale = 1.0
_system_scale: float | None = None


def px(pixels: float) -> int:
    return round(pixels * _scale)


def font(size: float = _BASE_PIXELS, *, bold: bool = False, mono: bool = False) -> QFont:
    result = QApplication.font()
    if mono:
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        result.setFamilies([fixed])
        result.setStyleHint(QFont.StyleHint.Monospace)
    result.setPixelSize(px(size))
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return result


def apply(app: QApplication, choice: str, zoom: float) -> None:
    """`choice` is light, dark or system."""
    global colours, _scale, _system_scale
    if _system_scale is None:
        _system_scale = max(1.0, QFontInfo(app.font()).pixelSize() / _BASE_PIXELS)
        app.setStyle("Fusion")
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colours = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    _scale = zoom * _system_scale
    base = font()
    if QFontDatabase.hasFamily("Inter"):
        base.setFamilies(["Inter"])
    app.setFont(base)
    app.setPalette(_palette())
    sizes = {f"px{size}": f"{px(size)}px" for size in (11, 12, 13, 14, 16, 18, 24)}
    sheet = Template((RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(colours), resources=RESOURCES.as_posix(), **sizes))
    app.setFont(base)  # A new style gives menus and lists the system's own fonts back.


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.sunken), QColor(colours.page))
    for colour, roles in (
        (colours.page, (role.Base, role.ToolTipBase)),
        (colours.sunken, (role.AlternateBase,)),
        (colours.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colours.muted, (role.PlaceholderText,)),
        (colours.accent, (role.Highlight, role.Accent)),
        (colours.on_accent, (role.HighlightedText,)),
        (colours.accent_text, (role.Link,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
    return palette
