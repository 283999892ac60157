"""The parts of the recipe that a Linux build does not reach."""

import runpy
from pathlib import Path

import pytest
from PySide6.QtGui import QImageReader

PACKAGING = Path(__file__).parents[1] / "packaging"
FRAMEWORK = "PySide6/Qt/lib/{0}.framework/Versions/A/{0}"


@pytest.mark.parametrize(("kind", "largest"), [("ico", 256), ("icns", 1024)])
def test_icons_read_back_in_every_size(qapp, tmp_path, kind, largest):
    path = tmp_path / f"icon.{kind}"
    path.write_bytes(runpy.run_path(PACKAGING / "icons.py")[kind]())
    reader = QImageReader(str(path))
    pictures = [reader.read() for n in range(reader.imageCount()) if reader.jumpToImage(n)]
    assert len({picture.width() for picture in pictures}) == 6
    assert max(picture.width() for picture in pictures) == largest
    assert all(p.pixelColor(p.width() // 2, p.height() // 2).alpha() == 255 for p in pictures)


@pytest.mark.parametrize(
    ("file", "kept"),
    [
        (FRAMEWORK.format("QtWidgets"), True),
        (FRAMEWORK.format("QtQuick"), False),
        ("PySide6/Qt/plugins/platforms/libqcocoa.dylib", True),
        ("PySide6/plugins/platforms/qwindows.dll", True),
        ("PySide6/plugins/imageformats/qpdf.dll", False),
        ("PySide6/Qt6Svg.dll", True),
        ("PySide6/opengl32sw.dll", False),
        ("ucrtbase.dll", False),
    ],
)
def test_only_the_parts_of_qt_in_use_are_kept(file, kept):
    is_wanted = runpy.run_path(PACKAGING / "contents.py")["is_wanted"]
    assert is_wanted(file, f"/venv/{file}") is kept
