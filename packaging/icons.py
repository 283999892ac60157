"""Draws icon.svg in the forms that Windows and macOS want. Both hold a PNG for each size."""

import struct

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from veri_desktop.ui.theme import RESOURCES

ICO_SIZES = (16, 24, 32, 48, 64, 256)
ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}


def png(size, margin=0.0):
    image = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    inset = size * margin
    with QPainter(image) as painter:
        box = QRectF(inset, inset, size - 2 * inset, size - 2 * inset)
        QSvgRenderer(str(RESOURCES / "icon.svg")).render(painter, box)
    buffer = QBuffer()
    image.save(buffer, "png")
    return bytes(buffer.data().data())


def ico():
    pictures = [png(size) for size in ICO_SIZES]
    header = struct.pack("<3H", 0, 1, len(pictures))
    offset = len(header) + 16 * len(pictures)
    for size, picture in zip(ICO_SIZES, pictures, strict=True):
        header += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        offset += len(picture)
    return header + b"".join(pictures)


def icns():
    def chunk(kind, data):
        return kind + struct.pack(">I", len(data) + 8) + data

    # Icons in the Dock leave a wider margin.
    return chunk(b"icns", b"".join(chunk(k, png(size, 0.07)) for k, size in ICNS_SIZES.items()))
