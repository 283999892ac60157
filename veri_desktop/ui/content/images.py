"""Images that are embedded in content. One that lives elsewhere is never fetched."""

import base64
import re

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

from veri_desktop.domain.wording import shortened
from veri_desktop.ui import theme
from veri_desktop.ui.content.writer import Writer, style

_LARGEST_IMAGE = QSize(520, 380)
_SAFE_IMAGE_FORMATS = (b"png", b"jpeg", b"gif", b"webp")
_DATA_URL = r"data:image/[\w.+-]{1,20};base64,[\w+/=-]+"
_IN_TEXT = re.compile(rf"!\[([^\]\n]{{0,200}})\]\(({_DATA_URL})\)")
_MOST_IN_TEXT = 20


def is_data_url(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(_DATA_URL, value))


def take_images(text: str) -> tuple[str, list[str]]:
    """Markdown with its embedded images numbered, and those images, which can be megabytes."""
    images: list[str] = []

    def number(match: re.Match[str]) -> str:
        images.append(match[2])
        return f"[{match[1] or 'image'}: image {len(images)} below]"

    return _IN_TEXT.sub(number, text, _MOST_IN_TEXT) if "data:image/" in text else text, images


def write_image(out: Writer, address: str) -> None:
    muted = theme.colours.muted
    if not address.startswith("data:"):
        out.text(
            f"[image, not loaded: {shortened(address, 200)}]", style(muted, link=f"open:{address}")
        )
    elif (image := _decoded(address)).isNull():
        out.text("[image that could not be read]", style(muted))
    else:
        out.cursor.insertImage(image)


def _decoded(data_url: str) -> QImage:
    """Only plain pictures: an SVG can refer to files, so it is not one."""
    try:
        data = QByteArray(base64.b64decode(data_url.partition(",")[2]))
    except ValueError:
        return QImage()
    buffer = QBuffer(data)
    reader = QImageReader(buffer)
    if reader.format().data() not in _SAFE_IMAGE_FORMATS:
        return QImage()
    size = reader.size()
    if size.width() > _LARGEST_IMAGE.width() or size.height() > _LARGEST_IMAGE.height():
        reader.setScaledSize(size.scaled(_LARGEST_IMAGE, Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()
