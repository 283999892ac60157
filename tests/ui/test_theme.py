import pytest
from PySide6.QtGui import QColor

from tests.support.build import make_queue
from veri_desktop.ui import theme


def test_colours_and_zoom_apply_at_once_and_are_remembered(launch, workspace):
    queue, ui = make_queue(workspace), launch()
    ui.review(queue)
    ui.command("colours dark")
    ui.press("Ctrl+= Ctrl+=")
    for _ in range(2):
        assert ui.window.grab().toImage().pixelColor(600, 600) == QColor(theme.DARK.page)
        look = ui.screen.viewer.conversation.document().find("answer").charFormat()
        assert (look.font().pixelSize(), look.foreground().color()) == (18, QColor(theme.DARK.text))
        assert ui.window.size().toTuple() == (1280, 720)
        ui = launch()
        ui.review(queue)


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    def luminance(name):
        channels = QColor(getattr(colours, name)).getRgbF()[:3]
        red, green, blue = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    inks = ("text", "muted", "accent_text", "key", "number", "good", "warning")
    pairs = [
        (ink, paper) for ink in inks for paper in ("page", "sunken", "accent_wash", "selected")
    ]
    pairs += [
        ("on_accent", "accent"),
        *((ink, f"{ink}_wash") for ink in ("bad", "good", "warning")),
    ]
    for pair in pairs:
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair
