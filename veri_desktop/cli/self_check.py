"""`self-check`: proves that an installed copy is whole, in a workspace that it then deletes."""

import gzip
import io
import json
import os
import pkgutil
import sys
import tempfile
from contextlib import closing, redirect_stderr, redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import veri_desktop
from veri_desktop.cli.common import group
from veri_desktop.cli.main import run
from veri_desktop.cli.output import say
from veri_desktop.domain.errors import VeriError
from veri_desktop.store.database import Database
from veri_desktop.store.workspace import SCHEMA_VERSION, open_workspace

app = group()

_ASKED, _ANSWER = "How do I greet the café?", "Like this:\n\n```python\nprint('héllo')\n```"
_CHAT = [{"role": "user", "content": _ASKED}, {"role": "assistant", "content": _ANSWER}]
_OTLP_SPAN = {
    "traceId": "ab" * 16,
    "spanId": "cd" * 8,
    "attributes": [
        {"key": "input.value", "value": {"stringValue": _ASKED}},
        {"key": "output.value", "value": {"stringValue": _ANSWER}},
    ],
}
_RECORDS = {
    "chat.jsonl": {"id": "chat", "messages": _CHAT},
    "list.json": [{"id": "list", "prompt": _ASKED, "completion": _ANSWER}],
    "packed.jsonl.gz": {"id": "packed", "input": _ASKED, "output": _ANSWER},
    "events.json": [{"session_id": "events", **message} for message in _CHAT],
    "otlp.json": {"resourceSpans": [{"scopeSpans": [{"spans": [_OTLP_SPAN]}]}]},
}
# A person and a judge who agree on 30 of 40.
_LABELS = [(True, True)] * 15 + [(False, False)] * 15 + [(True, False), (False, True)] * 5


@app.command("self-check")
def self_check() -> None:
    """Check that this copy works. Your own data is not touched, and no network is used."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        os.environ["VERI_DESKTOP_HOME"] = str(folder / "owner")
        os.environ.pop("VERI_DESKTOP_DATABASE", None)
        for step in (_modules, _workspace, _imports, _window, _agreement, _exports):
            say(f"ok  {step(folder)}")
    say(f"Veri Desktop {veri_desktop.__version__} passed its self-check.")


def _command(*words: object) -> str:
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as remarks:
        try:
            run([str(word) for word in words])
        except SystemExit as ending:
            if ending.code:
                raise VeriError(f"`{words[0]}` failed: {remarks.getvalue()}") from None
    return printed.getvalue()


def _expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise VeriError(f"The self-check failed: {what} is {found!r}, not {wanted!r}.")


def _modules(_folder: Path) -> str:
    import keyring.backend
    import truststore

    has_server = hasattr(sys, "frozen") or find_spec("fastapi") is not None
    # Alembic runs its own scripts, which cannot be imported.
    left_out = ("veri_desktop.store.migrations.", *(() if has_server else ("veri_desktop.server",)))
    modules = pkgutil.walk_packages(veri_desktop.__path__, "veri_desktop.")
    names = [module.name for module in modules if not module.name.startswith(left_out)]
    for name in (*names, *(("psycopg", "uvicorn.loops.auto") if has_server else ())):
        import_module(name)
    keyring.backend.get_all_keyring()
    keychain = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "SecretService")
    _expect("support for the keychain", f"keyring.backends.{keychain}" in sys.modules, True)
    truststore.SSLContext()
    return f"{len(names)} modules load, {'with' if has_server else 'without'} the team server"


def _workspace(folder: Path) -> str:
    from veri_desktop.store import migrations

    _expect("the latest migration's presence", migrations.knows(SCHEMA_VERSION), True)
    path = folder / "migrated.sqlite3"
    with closing(Database(path)) as database, migrations.transaction(database) as tx:
        migrations.upgrade(tx)
    open_workspace(path).close()
    _command("score-configs", "create", "fine", "--type", "boolean")
    _command("queues", "create", "check", "--score-config", "fine")
    return "a workspace is created, and the migrations run"


def _imports(folder: Path) -> str:
    import xlsxwriter  # type: ignore[import-untyped]

    for name, record in _RECORDS.items():
        data = json.dumps(record).encode()
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    (folder / "table.csv").write_bytes(f"id;input;output\ntable;{_ASKED};Hi\n".encode("cp1252"))
    with xlsxwriter.Workbook(folder / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ("id", "input", "output"))
        sheet.write_row(1, 0, ("book", _ASKED, _ANSWER))
    for name in (*_RECORDS, "book.xlsx"):
        _command("import", folder / name, "--queue", "check")
    _command("import", folder / "table.csv", "--queue", "check", "--encoding", "cp1252")
    (queue,) = json.loads(_command("queues", "list", "--json"))
    _expect("the number of items", queue["counts"]["pending"], len(_RECORDS) + 2)
    return "chats, event logs, spans, JSON, gzip, CSV and xlsx import"


def _window(folder: Path) -> str:
    """As an expert would: in a data folder of their own, from a pack."""
    from veri_desktop.ui.self_check import review_in_window

    _command("pack", "check", "-o", folder / "items.veripack")
    os.environ["VERI_DESKTOP_HOME"] = str(folder / "expert")
    platform = review_in_window(folder / "items.veripack")
    _command("pack", "check", "-o", folder / "answers.veripack")
    os.environ["VERI_DESKTOP_HOME"] = str(folder / "owner")
    _command("import", folder / "answers.veripack")
    (queue,) = json.loads(_command("queues", "list", "--json"))
    _expect("the number of items reviewed", queue["counts"]["completed"], 1)
    return f"a pack opens and an item is reviewed in the window ({platform})"


def _agreement(folder: Path) -> str:
    rows = (f"{n},Question {n},{person},{judge}\n" for n, (person, judge) in enumerate(_LABELS))
    (folder / "labels.csv").write_text("id,input,person,judge\n" + "".join(rows))
    scores = ("--human-score", "fine=person", "--judge-score", "fine=judge")
    _command("import", folder / "labels.csv", *scores)
    printed = _command("agreement", "fine", "--json", "--html", folder / "report.html")
    judge = json.loads(printed)["judge"]
    _expect("agreement and kappa", (judge["agreement"], round(judge["kappa"], 6)), (0.75, 0.5))
    return "agreement is computed"


def _exports(folder: Path) -> str:
    for suffix in ("jsonl", "csv", "xlsx"):
        _command("export", "check", "-o", folder / f"out.{suffix}")
        previewed = _command("import", folder / f"out.{suffix}", "--preview")
        _expect(f"the text in the {suffix} export", _ASKED in previewed, True)
    first = json.loads((folder / "out.jsonl").read_bytes().splitlines()[0])
    _expect("the exported review", [one["scores"] for one in first["reviews"]], [{"fine": True}])
    return "JSONL, CSV and xlsx export"
