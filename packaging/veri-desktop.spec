# The one PyInstaller recipe, for every system. It freezes the installed package, not the checkout.
import os
import sys
from importlib import metadata
from pathlib import Path

sys.path.insert(0, SPECPATH)
import contents
import icons

import veri_desktop

NAME = metadata.metadata("veri-desktop")["Name"]
TITLE = NAME.replace("-", " ").title()
VERSION = veri_desktop.__version__
PACKAGE = Path(veri_desktop.__file__).parent
WORK = Path(workpath)

# Many modules are imported by name, so all are taken. Alembic reads its scripts as files.
modules, data = [], []
for file in PACKAGE.rglob("*"):
    inside = file.relative_to(PACKAGE.parent)
    if file.is_dir() or "__pycache__" in inside.parts:
        continue
    if file.suffix != ".py" or "migrations" in inside.parts:
        data.append((str(file), str(inside.parent)))
    if file.suffix == ".py" and "versions" not in inside.parts:
        modules.append(".".join(inside.with_suffix("").parts).removesuffix(".__init__"))

analysis = Analysis(
    [str(Path(SPECPATH, "launch.py"))],
    datas=data,
    hiddenimports=modules,
    excludes=["readline", "setuptools", "tkinter", "pydoc_data", "numpy.f2py", "numpy.testing"],
    # What is under the LGPL stays in files that a user can replace.
    module_collection_mode=dict.fromkeys(["PySide6", "shiboken6", "psycopg", "psycopg_binary"], "py"),
)
binaries = [contents.with_pythons_own(*entry) for entry in analysis.binaries]
binaries = [entry for entry in binaries if contents.is_wanted(*entry[:2])]
datas = [entry for entry in analysis.datas if contents.is_wanted(*entry[:2])]

notices = WORK / "third-party.txt"
notices.write_text(contents.notices(binaries, Path(DISTPATH).parent / "gnu"), encoding="utf-8")
datas.append((os.path.join("veri_desktop", "resources", notices.name), str(notices), "DATA"))

archive = PYZ(analysis.pure)


def program(name, **options):
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, **options)


if sys.platform == "win32":
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")[:3]), 0)
    words = {"ProductName": TITLE, "FileDescription": TITLE, "ProductVersion": VERSION}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in words.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    version = info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language]
    )
    (WORK / "icon.ico").write_bytes(icons.ico())
    look = {"icon": str(WORK / "icon.ico"), "version": version}
    programs = [program(TITLE, console=False, **look), program(NAME, **look)]
elif sys.platform == "darwin":
    identity = os.environ.get("MACOS_SIGNING_IDENTITY") or None
    programs = [program(NAME, console=False, codesign_identity=identity)]
else:
    programs = [program(NAME)]

folder = COLLECT(*programs, binaries, datas, name=NAME)

if sys.platform == "darwin":
    (WORK / "icon.icns").write_bytes(icons.icns())
    pack_type = f"app.{NAME}.veripack"
    BUNDLE(
        folder,
        name=f"{TITLE}.app",
        icon=str(WORK / "icon.icns"),
        bundle_identifier=f"app.{NAME}",
        version=VERSION,
        info_plist={
            "CFBundleVersion": VERSION,
            "NSPrincipalClass": "NSApplication",
            "NSRequiresAquaSystemAppearance": False,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Review pack",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [pack_type],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": pack_type,
                    "UTTypeDescription": "Review pack",
                    "UTTypeConformsTo": ["public.data"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["veripack"]},
                }
            ],
        },
    )
