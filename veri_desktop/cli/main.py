"""The `veri-desktop` command. It imports only what the command given needs."""

import atexit
import gc
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from veri_desktop.cli.output import fail, write_utf8
from veri_desktop.domain.errors import VeriError

if TYPE_CHECKING:
    from typer import Typer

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
    "results": "syncing",
    "sync": "syncing",
    "connections": "connections",
    "attention": "attention",
    "serve": "serve",
    "users": "users",
    "self-check": "self_check",
}
_USUAL_THRESHOLDS = gc.get_threshold()


def main() -> None:
    write_utf8()
    # Otherwise pydantic reads every installed package's metadata, looking for plug-ins.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    # Otherwise NumPy starts a thread for each core, which spins and has nothing to do here.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for cycles among freshly loaded modules, and again on leaving, is a third of a
    # small command's time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(run(sys.argv[1:]))
    except VeriError as error:
        fail(str(error))


def collect_as_usual() -> None:
    """For a process that stays: many short pauses suit it better than a few long ones."""
    gc.set_threshold(*_USUAL_THRESHOLDS)


def open_window(file: Path | None = None, queue: str | None = None) -> int:
    collect_as_usual()
    gc.disable()  # Starting makes little garbage. The window then collects it on its own thread.
    return int(import_module("veri_desktop.ui.app").run(file=file, queue=queue))


def run(arguments: list[str]) -> int:
    match arguments:
        case []:
            return open_window()
        case ["review", queue] if not queue.startswith("-"):
            return open_window(queue=queue)
        case [word] if word not in COMMANDS and _names_a_file(word):
            return open_window(file=Path(word).absolute())
    wanted = [COMMANDS[arguments[0]]] if arguments[0] in COMMANDS else COMMANDS.values()
    app_of(() if arguments == ["--version"] else wanted)(arguments, prog_name="veri-desktop")
    return 0


def app_of(modules: Iterable[str]) -> Typer:
    from veri_desktop.cli.common import root_app

    app = root_app()
    for module in dict.fromkeys(modules):
        commands = import_module(f"veri_desktop.cli.{module}").app
        for command in commands.registered_commands:  # Otherwise a listing cuts it short.
            command.short_help = command.callback.__doc__.partition("\n")[0]
        app.add_typer(commands)
    return app


def _names_a_file(word: str) -> bool:
    """Otherwise it is an option or a mistyped command."""
    if word.startswith("-"):
        return False
    if not Path(word).exists() and (Path(word).suffix or Path(word).name != word):
        fail(f"There is no file called {word}.")
    return Path(word).exists()
