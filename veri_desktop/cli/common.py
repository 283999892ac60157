"""What all commands share. A command that raises `VeriError` ends with that one message."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from veri_desktop import __version__
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.workspace import open_workspace

DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="VERI_DESKTOP_DATABASE",
        metavar="FILE|URL",
        help="A SQLite file or a postgresql:// address. Default: the window's workspace.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def group(name: str | None = None, help: str | None = None) -> typer.Typer:
    """A module's `app`. Without a name, its commands join the top level."""
    return typer.Typer(
        name=name,
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def root_app() -> typer.Typer:
    app = group(
        help="Review what an LLM did.\n\n"
        "With no command this opens the window, and with a FILE it opens the window on that file."
    )

    def show_version(asked: bool) -> None:
        if asked:
            print(f"veri-desktop {__version__}")
            raise typer.Exit

    @app.callback()
    def veri_desktop(
        version: Annotated[
            bool, typer.Option("--version", callback=show_version, help="Print the version.")
        ] = False,
    ) -> None:
        pass

    return app


def text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Invalid(f"{path} could not be read: {error.strerror}.") from None
    except UnicodeError:
        raise Invalid(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def opened(database: str | None) -> closing[Database]:
    return closing(open_workspace(database or None))


@contextmanager
def reading(database: str | None) -> Iterator[Transaction]:
    with opened(database) as workspace, workspace.read() as tx:
        yield tx


@contextmanager
def writing(database: str | None) -> Iterator[Transaction]:
    with opened(database) as workspace, workspace.write() as tx:
        yield tx


@contextmanager
def progress_line() -> Iterator[Report]:
    """Shows long work's progress on a terminal, and says nothing to a pipe."""
    if not sys.stderr.isatty():
        yield silently
        return
    due = time.monotonic() + 0.5

    def show(line: str) -> None:
        print(f"\r{line:<70.70}\r", end="", file=sys.stderr, flush=True)

    def report(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.2
            show(f"{progress.fraction:4.0%} {progress.message}")

    try:
        yield report
    finally:
        show("")
