"""The app, with a timer that prints when, and for how long, its event loop was held."""

import time

from PySide6.QtCore import Qt, QTimer

from veri_desktop.cli.main import main
from veri_desktop.ui.application import Application

BEAT_MS = 4


def watched_exec(app):
    last = None

    def beat():
        nonlocal last
        now = time.monotonic()
        if last and (now - last) * 1000 > 2 * BEAT_MS:
            print(now, (now - last) * 1000, flush=True)
        last = now

    timer = QTimer(interval=BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    return super(Application, app).exec()


if __name__ == "__main__":
    Application.exec = watched_exec
    main()
