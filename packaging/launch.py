"""Where the frozen program starts."""

import multiprocessing
import os
import sys

if __name__ == "__main__":
    if sys.platform == "linux":
        # PyInstaller points this at the bundle. A browser or file manager that the window opens
        # must not load our libraries, and our own child processes must set it again themselves.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
            os.environ["LD_LIBRARY_PATH"] = original
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
        # The same for Qt's plugins. Ours are found through the qt.conf that PyInstaller embeds.
        for variable in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
            os.environ.pop(variable, None)
    multiprocessing.freeze_support()

    from veri_desktop.cli.main import main

    main()
