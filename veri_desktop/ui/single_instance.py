"""One window for each data folder. A second launch hands its request to the first."""

import hashlib
import json
import time
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from veri_desktop.domain.errors import VeriError

_PATIENCE_SECONDS = 10


class SingleInstance(QObject):
    requested = Signal(dict)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        # A socket's address is too short to hold every folder's path.
        self._address = "veri-desktop-" + hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]
        self._lock = QLockFile(str(folder / "window.lock"))
        self._lock.setStaleLockTime(0)  # Stale only once its process has gone.
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def claim(self, request: dict[str, str | None]) -> bool:
        """True if this is the first window. Otherwise the first has been given `request`."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        # The first may be starting or closing just now, so both are tried until one works.
        while (
            not self._lock.tryLock(0) and self._lock.error() == QLockFile.LockError.LockFailedError
        ):
            if self._hand_over(request):
                return False
            if time.monotonic() > deadline:
                raise VeriError("Veri Desktop is already open, but is not answering.")
            time.sleep(0.05)
        QLocalServer.removeServer(self._address)
        self._server.listen(self._address)
        return True

    def close(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _hand_over(self, request: dict[str, str | None]) -> bool:
        socket = QLocalSocket()
        socket.connectToServer(self._address)
        if not socket.waitForConnected(500):
            return False
        socket.write(json.dumps(request).encode() + b"\n")
        socket.waitForBytesWritten(1000)
        socket.disconnectFromServer()
        return True

    def _accept(self) -> None:
        socket = self._server.nextPendingConnection()

        def read() -> None:
            if socket.canReadLine():
                self.requested.emit(json.loads(bytes(socket.readLine().data())))

        socket.readyRead.connect(read)
        socket.disconnected.connect(socket.deleteLater)
        read()
