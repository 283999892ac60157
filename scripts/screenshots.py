"""Takes the pictures in docs/images from the real window. Needs Xvfb.

uv run python -m scripts.screenshots
"""

import tempfile
import time
from pathlib import Path

from PySide6.QtGui import QImage

from tests.support.desktop import HEIGHT, WIDTH, desktop, wait_until

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save(screen, name):
    time.sleep(1)
    pixels = screen.pixels(height=HEIGHT)
    QImage(pixels, WIDTH, HEIGHT, QImage.Format.Format_RGB32).save(str(IMAGES / f"{name}.png"))


def run_command(screen, words):
    screen.press("Control_L+k")
    screen.type(words)
    screen.press("Return")
    time.sleep(1)


with tempfile.TemporaryDirectory() as home, desktop() as screen:
    IMAGES.mkdir(exist_ok=True)
    screen.launch(home)
    wait_until(lambda: any(screen.pixels(0, 300)[::4]))
    run_command(screen, "change my name")
    screen.type("Sample reviewer")
    screen.press("Return")
    time.sleep(1)
    run_command(screen, "sample queue")
    screen.wait_for_button()
    screen.press("Right Left 1 0")
    save(screen, "review")

    run_command(screen, "colours dark")
    screen.press("d Return c Control_L+a")
    screen.type("I'm sorry about the headphones. You are past our 30-day refund window, but the ")
    screen.type("warranty covers this, so I can send a free replacement.")
    save(screen, "correction")
