"""Which files the bundle leaves out, and the notices for those it keeps."""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path, PurePath

from veri_desktop.ui.help import licences
from veri_desktop.ui.help.licences import Library

QT_LIBRARIES = {"Core", "DBus", "Gui", "Network", "Svg", "Widgets"}
QT_LIBRARIES |= {"WaylandClient", "WlShellIntegration", "XcbQpa"}
QT_PLUGINS = {
    "iconengines": {"qsvgicon"},
    "imageformats": {"qgif", "qjpeg", "qsvg", "qwebp"},
    "platforminputcontexts": {
        "composeplatforminputcontextplugin",
        "ibusplatforminputcontextplugin",
    },
    "platforms": {"qcocoa", "qoffscreen", "qwayland", "qwindows", "qxcb"},
    "platformthemes": {"qxdgdesktopportal"},
    "wayland-decoration-client": {"adwaita", "bradient"},
    "wayland-shell-integration": {"xdg-shell"},
}
_FOR_PYTHON = "ssl|crypto|sqlite3|ffi|lzma|bz2|uuid|mpdec"
# Of the build machine's libraries, only those that a desktop may lack, or have in another version.
# The rest (fonts, GLib, X11, the C++ runtime) must match the desktop they run on.
LINUX_LIBRARIES = re.compile(
    rf"lib(python3|{_FOR_PYTHON}|xkbcommon"
    r"|xcb-(cursor|icccm|image|keysyms|render-util|shape|util|xkb))"
)
# What Python's own modules link to. Some builds of Python bring newer ones than the system has.
PYTHONS_LIBRARIES = re.compile(rf"lib({_FOR_PYTHON}|expat|z|zstd)\.so")


def with_pythons_own(destination, source, kind):
    """PyInstaller takes the first that it meets, which can be the system's, by way of Qt."""
    own = Path(sys.base_prefix, "lib", destination)
    brings_it = PYTHONS_LIBRARIES.match(destination) and own.exists()
    return destination, str(own) if brings_it else source, kind


def is_wanted(destination, source):
    path = PurePath(destination)
    if path.name.lower().startswith(("api-ms-win-", "ucrtbase")):  # Part of Windows 10.
        return False
    if "PySide6" in path.parts:
        if "plugins" in path.parts:
            return path.stem.removeprefix("lib") in QT_PLUGINS.get(path.parent.name, ())
        if "translations" in path.parts or path.name == "opengl32sw.dll":
            return False
    if qt := re.search(r"Qt6(\w+)\.(?:so|dll)|Qt(\w+)\.framework", f"{destination} {source}"):
        return (qt[1] or qt[2]) in QT_LIBRARIES
    return not _is_the_systems(source) or bool(LINUX_LIBRARIES.match(path.name))


def _is_the_systems(source):
    return source.startswith(("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/")) and not (
        source.startswith(sysconfig.get_path("stdlib"))
    )


def notices(binaries, gnu_texts):
    """`gnu_texts` is a folder with the LGPL and the GPL, which PySide's wheels do not carry."""
    lgpl = "\n\n".join((gnu_texts / name).read_text("utf-8") for name in ("LGPL-3", "GPL-3"))
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    python = next(file for folder in folders for file in folder.glob("LICENSE*.txt"))
    qt = metadata.version("pyside6-essentials")
    return licences.notices(
        [
            Library("Qt", qt, "LGPL-3.0-only", lgpl),
            Library("Python", platform.python_version(), "PSF-2.0", python.read_text("utf-8")),
            licences.library(metadata.distribution("pyinstaller")),  # For its launcher.
            *licences.installed(),
            *_debian_packages(
                [n for n, at, _ in binaries if _is_the_systems(at) or PYTHONS_LIBRARIES.match(n)]
            ),
            *_conda_packages({Path(source) for _, source, _ in binaries}),
        ]
    )


def _conda_packages(files):
    """The libraries that come with the Python that is used under Wine."""
    prefix = Path(sys.base_prefix)
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_bytes())
        if package["name"] != "python" and any(prefix / file in files for file in package["files"]):
            texts = sorted(Path(package["extracted_package_dir"]).glob("info/licenses/**/*"))
            text = "\n\n".join(t.read_text("utf-8", "replace") for t in texts if t.is_file())
            yield Library(package["name"], package["version"], package["license"], text)


def _debian_packages(names):
    """By file name, so that a library which Python brings gets the notice of Debian's copy."""
    if not (names and shutil.which("dpkg-query")):
        return []
    search = ["dpkg-query", "--search", *(f"*/lib/*-linux-gnu/{name}" for name in names)]
    owners = subprocess.run(search, stdout=subprocess.PIPE, text=True).stdout  # It names any other.
    return [
        Library(name, "", "see below", Path("/usr/share/doc", name, "copyright").read_text("utf-8"))
        for name in sorted({line.partition(":")[0] for line in owners.splitlines()})
    ]
