"""The libraries that Veri Desktop is built on, and their licences."""

import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

# An installer's build writes this, adding the native libraries that it bundles.
BUNDLED = Path(__file__).parents[2] / "resources" / "third-party.txt"

QT_NOTICE = (
    "Veri Desktop uses Qt and Qt for Python (PySide6), copyright The Qt Company Ltd. and other "
    "contributors, under the GNU Lesser General Public License, version 3. They are unmodified, "
    "and are separate files in the PySide6 and shiboken6 folders, which you may replace with "
    "your own build. Their source is at https://download.qt.io/official_releases/ and the "
    "notices of the code that Qt includes are at https://doc.qt.io/qt-6/licenses-used-in-qt.html"
)
_LICENCE_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Library:
    name: str
    version: str
    licence: str
    text: str


def installed() -> list[Library]:
    """Everything that Veri Desktop requires, directly or not, and that is here."""
    found: dict[str, metadata.Distribution] = {}
    waiting = list(metadata.requires("veri-desktop") or ())
    while waiting:
        name, extras = re.findall(r"^([\w.-]+)(?:\[(.*?)\])?", waiting.pop())[0]
        try:
            package = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # For another system, or an extra.
            continue
        if package.name not in found or extras:
            found[package.name] = package
            for requirement in package.requires or ():
                extra = re.search(r"extra == .([\w-]+)", requirement)
                if not extra or extra[1] in extras.split(","):
                    waiting.append(requirement)
    return [library(found[name]) for name in sorted(found, key=str.casefold)]


def library(package: metadata.Distribution) -> Library:
    fields = package.metadata.json
    classified = [c.split(" :: ")[-1] for c in fields.get("classifier", ()) if "License ::" in c]
    stated = fields.get("license_expression") or ", ".join(classified) or fields.get("license", "")
    texts = [
        file.read_text(encoding="utf-8")
        for file in package.files or ()
        if file.parts[0].endswith(".dist-info")
        and ("licenses" in file.parts or _LICENCE_FILE.match(file.name))
    ]
    return Library(
        package.name, package.version, str(stated).partition("\n")[0], "\n\n".join(texts)
    )


def notices(libraries: list[Library]) -> str:
    headings = [f"{f'{one.name} {one.version}'.strip()}: {one.licence}" for one in libraries]
    texts = [
        f"{'=' * 60}\n{heading}\n\n{one.text.strip()}"
        for heading, one in zip(headings, libraries, strict=True)
        if one.text
    ]
    return "\n\n".join([QT_NOTICE, "\n".join(headings), *texts]) + "\n"


def text() -> str:
    return BUNDLED.read_text(encoding="utf-8") if BUNDLED.exists() else notices(installed())
