"""Connects a server, or gives a connection a new key."""

from itertools import pairwise

from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.remote import Connection
from veri_desktop.remotes import kinds
from veri_desktop.remotes.kinds import KINDS, Kind, Offer
from veri_desktop.ui import preloading
from veri_desktop.ui.context import Context
from veri_desktop.ui.sync.working import WorkingDialog
from veri_desktop.ui.widgets.basics import (
    Label,
    choice_box,
    column,
    field,
    frame,
    line_box,
    row,
    tick_box,
)


class ConnectDialog(WorkingDialog):
    def __init__(self, parent: QWidget, context: Context, known: Connection | None = None) -> None:
        title = f"The key for {known.name}" if known else "Connect a server"
        super().__init__(parent, context, title, "Connect")
        preloading.preload(preloading.SERVER_WORK)
        self._known = known
        titles = {kind.name: kind.title for kind in KINDS.values()}
        self.kind = choice_box("Kind of server", titles, known and known.kind)
        self.url = line_box("Address", known.url if known else "")
        self.name = line_box("Name", "", "Optional, such as Team server")
        self._pages = QStackedWidget()
        self._boxes = {kind.name: self._add_page(kind) for kind in KINDS.values()}
        self._found = Label(look="muted", wrap=True)
        self.allow_http = tick_box("Send my key and the content unencrypted (http://)", False)
        in_file = bool(known and known.key_place == "file")
        self.allow_file = tick_box("If there is no keychain, save it in a private file", in_file)
        naming = row(field("Kind of server", self.kind), field("Name", self.name), spacing=12)
        naming.setStretch(0, 1)
        naming.setStretch(1, 1)
        where = frame(column(naming, field("Address", self.url), spacing=12))
        body = column(where, self._pages, self._found, self.allow_http, self.allow_file, None)
        body.setSpacing(10)
        if known:
            where.hide()
            safe = f"Your work is safe on this computer, and is sent as {known.account.name}."
            body.insertWidget(0, Label(f"{known.problem} {safe}".strip(), wrap=True))
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.url.textChanged.connect(self._show_address)
        self._offered = ""
        self._show_kind()
        self.present(body, 560)
        (self.key_boxes[0] if known else self.url).setFocus()
        self.url.selectAll()
        for before, after in pairwise(
            [self.url, *self._all_boxes, self.allow_http, self.allow_file]
        ):
            self.setTabOrder(before, after)

    def _add_page(self, kind: Kind) -> list[QLineEdit]:
        boxes = [line_box(credential.label) for credential in kind.credentials]
        for box in boxes:
            box.setEchoMode(QLineEdit.EchoMode.Password)
        fields = (field(box.accessibleName(), box) for box in boxes)
        self._pages.addWidget(frame(row(*fields, spacing=12)))
        return boxes

    @property
    def _kind(self) -> Kind:
        return KINDS[self.kind.currentData()]

    @property
    def key_boxes(self) -> list[QLineEdit]:
        return self._boxes[self._kind.name]

    @property
    def _all_boxes(self) -> list[QLineEdit]:
        return [box for boxes in self._boxes.values() for box in boxes]

    def _show_kind(self) -> None:
        self._pages.setCurrentIndex(self.kind.currentIndex())
        self.url.setPlaceholderText(f"Such as {self._kind.example_url}")
        if not self._known and self.url.text() == self._offered:
            self._offered = next((offer.url for offer in self._kind.offers() if offer.url), "")
            self.url.setText(self._offered)
        self._show_address()

    def _address(self) -> str:
        try:
            return kinds.checked_address(self.url.text())
        except Invalid:
            return ""

    def _offer(self) -> Offer | None:
        return self._kind.offer_for(self._address()) if self._address() else None

    def _show_address(self) -> None:
        self.allow_http.setVisible(not self._known and kinds.needs_consent(self._address()))
        offer = self._offer()
        self._found.setText(
            f"Leave this empty to use the key {offer.origin.replace('`', '')}."
            if offer
            else "Whoever runs the server gives you this. It goes into this computer’s keychain."
        )

    def act(self) -> None:
        from veri_desktop.sync.connecting import Login, connect

        kind, offer, context = self._kind, self._offer(), self._context
        url = kinds.checked_address(self.url.text())
        typed = {
            c.name: box.text() for c, box in zip(kind.credentials, self.key_boxes, strict=True)
        }
        credentials = kind.checked(
            offer.credentials if offer and not any(typed.values()) else typed
        )
        login = Login(
            *(kind.name, url, credentials, self.name.text().strip()),
            *(self.allow_http.isChecked(), self.allow_file.isChecked()),
            renews=self._known.id if self._known else None,
        )

        def connected(connection: Connection) -> None:
            context.sync.signed_in(connection, credentials)
            unsaved = connection.key_place == "run" and any(credentials.values())
            note = " With no keychain here, the key is kept only until you quit." if unsaved else ""
            if connection.account.queue_fields and not self._known:
                note = f" Next, choose Online, then New queue on a server.{note}"
            context.said.emit(f"Connected to {connection.name} as {connection.account.name}.{note}")

        self.work("Testing the key", connect, (login,), connected)
