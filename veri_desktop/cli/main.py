"""The `veri-desktop` command. It imports only what the command given needs."""

import gc
import sys
from importlib import import_module
from pathlib import Path

from veri_desktop.cli.output import fail, write_utf8
from veri_desktop.domain.errors import VeriError

# Each command's module in this package. A module has a Typer `app`: one with a name is a group
# of commands, and one without gives its commands to the top level.
COMMANDS = {
    "review": "review",
    "import": "files",
    "export": "files",
    "pack": "files",
    "queues": "queues",
    "traces": "traces",
    "scores": "scores",
    "datasets": "datasets",
    "score-configs": "score_configs",
    "agreement": "agreement",
    "judge": "judge",
    "connect": "syncing",
    "checkout": "syncing",
    "give-back": "syncing",
    "publish": "syncing",
    "sync": "syncing",
    "connections": "connections",
    "attention": "attention",
    "serve": "serve",
    "users": "users",
    "self-check": "self_check",
}


def main() -> None:
    write_utf8()
    try:
        sys.exit(run(sys.argv[1:]))
    except VeriError as error:
        fail(str(error))


def open_window(file: Path | None = None, queue: str | None = None) -> int:
    gc.disable()  # Starting makes little garbage. The window switches collection on again.
    return int(import_module("veri_desktop.ui.app").run(file=file, queue=queue))


def run(arguments: list[str]) -> int:
    match arguments:
        case []:
            return open_window()
        case ["review", queue] if not queue.startswith("-"):
            return open_window(queue=queue)
        case [word] if word not in COMMANDS and _names_a_file(word):
            return open_window(file=Path(word).absolute())
    from veri_desktop.cli.common import root_app

    app = root_app()
    wanted = [COMMANDS[arguments[0]]] if arguments[0] in COMMANDS else COMMANDS.values()
    for module in dict.fromkeys(wanted):
        app.add_typer(import_module(f"veri_desktop.cli.{module}").app)
    app(arguments, prog_name="veri-desktop")
    return 0


def _names_a_file(word: str) -> bool:
    """Otherwise it is an option or a mistyped command."""
    if word.startswith("-"):
        return False
    if not Path(word).exists() and (Path(word).suffix or Path(word).name != word):
        fail(f"There is no file called {word}.")
    return Path(word).exists()
