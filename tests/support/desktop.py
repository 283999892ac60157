"""A real X screen for the real process: key events go in, and pixels come out."""

import ctypes
import mmap
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from ctypes.util import find_library
from pathlib import Path

WIDTH, HEIGHT = 1280, 720
ACCENT = bytes.fromhex("d5513d")  # The light theme's, as blue, green, red.
COMPLETE_BUTTON = (1000, 663)
MISSING = "" if shutil.which("Xvfb") and find_library("Xtst") else "needs Xvfb and libXtst"


def wait_until(condition, seconds=30, pause=0.005):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {seconds} s: {condition}")
        time.sleep(pause)
    return result


class Desktop:
    def __init__(self, display, screen_file, stack):
        self.display, self._stack = display, stack
        self._x11, self._xtest = (ctypes.CDLL(find_library(name)) for name in ("X11", "Xtst"))
        self._x11.XOpenDisplay.restype = ctypes.c_void_p
        self._x11.XStringToKeysym.restype = ctypes.c_ulong
        self._x11.XKeysymToKeycode.restype = ctypes.c_ubyte
        self._connection = ctypes.c_void_p(self._x11.XOpenDisplay(display.encode()))
        stack.callback(self._x11.XCloseDisplay, self._connection)
        with screen_file.open("rb") as file:
            self._screen = stack.enter_context(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
        self._pixels_start = len(self._screen) - WIDTH * HEIGHT * 4

    def launch(self, home, *arguments, through=(), module="veri_desktop", **options):
        environment = os.environ | {
            "DISPLAY": self.display,
            "QT_QPA_PLATFORM": "xcb",
            "VERI_DESKTOP_HOME": str(home),
        }
        command = [*through, sys.executable, "-m", module, *map(str, arguments)]
        process = self._stack.enter_context(subprocess.Popen(command, env=environment, **options))
        self._stack.callback(process.kill)
        return process

    def kill(self, process):
        process.kill()
        process.wait()
        wait_until(lambda: not any(self.pixels(0, 300, WIDTH)[::4]))

    def press(self, keys):
        """`keys` are X's names, such as "3 Return Control_L+k". They are sent with no pause."""
        for chord in keys.split():
            codes = [self._code(name) for name in chord.split("+")]
            for code in codes:
                self._xtest.XTestFakeKeyEvent(self._connection, code, True, 0)
            for code in reversed(codes):
                self._xtest.XTestFakeKeyEvent(self._connection, code, False, 0)
        self._x11.XFlush(self._connection)

    def type(self, text):
        names = {" ": "space", ".": "period", ",": "comma", "-": "minus", "/": "slash"}
        names |= {"_": "Shift_L+minus", "'": "apostrophe"}
        self.press(" ".join(f"Shift_L+{c}" if c.isupper() else names.get(c, c) for c in text))

    def _code(self, name):
        symbol = ctypes.c_ulong(self._x11.XStringToKeysym(name.encode()))
        return self._x11.XKeysymToKeycode(self._connection, symbol)

    def pixels(self, left=0, top=0, width=WIDTH, height=1):
        starts = (self._pixels_start + 4 * (y * WIDTH + left) for y in range(top, top + height))
        return b"".join(self._screen[start : start + 4 * width] for start in starts)

    def wait_for_button(self):
        """For “Mark completed”, which is painted together with the first item."""
        wait_until(lambda: self.pixels(*COMPLETE_BUTTON, 1)[:3] == ACCENT, pause=0.002)


@contextmanager
def desktop():
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
        command += ["-fbdir", folder, "-nolisten", "tcp", "-noreset", "-nocursor"]
        server = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        )
        stack.callback(server.terminate)
        display = f":{server.stdout.readline().strip()}"
        yield Desktop(display, Path(folder, "Xvfb_screen0"), stack)
