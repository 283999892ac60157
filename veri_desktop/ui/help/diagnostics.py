"""A file to send with a fault report. Only what is known to be harmless goes into it."""

import builtins
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from veri_desktop import __version__
from veri_desktop.formats.atomic import replacing
from veri_desktop.store import connections, queues
from veri_desktop.store.database import Database
from veri_desktop.store.workspace import SCHEMA_VERSION
from veri_desktop.ui.faults import LOG_NAME

_LOG_LINES = 400
_ENTRY = re.compile(r"\d{4}-\d\d-\d\d [\d:,]{12} [A-Z]+ veri_desktop[\w.]*(?=:)")
_OWN_FRAME = re.compile(r'  File ".*veri_desktop[/\\]([\w/\\]+)\.py", line (\d+)')
_ERROR = re.compile(r"[\w.]+(?=:|$)")


def write_diagnostics(database: Database, path: Path, display: str) -> None:
    workspace = Path(database.location)
    with database.read() as tx:
        counts = [summary.counts for summary in queues.summaries(tx, include_archived=True)]
        servers = [f"{one.kind} ({one.state})" for one in connections.listing(tx)]
    facts = {
        "Veri Desktop": f"{__version__}, {'installer' if hasattr(sys, 'frozen') else 'Python'}",
        "System": platform.platform(),
        "Python": platform.python_version(),
        "Display": display,
        "Workspace": f"schema {SCHEMA_VERSION}, {workspace.stat().st_size / 1e6:.1f} MB",
        "Free space": f"{shutil.disk_usage(workspace.parent).free / 1e9:.1f} GB",
        "Queues": len(counts),
        "Items": f"{sum(c.total for c in counts)}, {sum(c.finished for c in counts)} finished",
        "Connections": ", ".join(servers) or "none",
    }
    log = workspace.with_name(LOG_NAME)
    logged = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    lines = [f"{name}: {value}" for name, value in facts.items()]
    lines += ["", "Log, without its messages:", *list(_outline(logged))[-_LOG_LINES:], ""]
    with replacing(path, database) as file:
        file.write("\n".join(lines).encode())


def _outline(log: str) -> Iterator[str]:
    """When, where and what kind. An error's message can quote content or a key, so none is kept."""
    for line in log.splitlines():
        if entry := _ENTRY.match(line):
            yield entry[0]
        elif frame := _OWN_FRAME.match(line):
            yield f"  {frame[1]}.py, line {frame[2]}"
        elif (error := _ERROR.match(line)) and _names_an_error(error[0]):
            yield f"  {error[0]}"


def _names_an_error(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    kind = getattr(sys.modules.get(module) if module else builtins, attribute, None)
    return isinstance(kind, type) and issubclass(kind, BaseException)
