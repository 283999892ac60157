"""What all commands share. A command that raises `VeriError` ends with that one message."""

import inspect
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from veri_desktop import __version__
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.workspace import open_workspace

MAX_INTEGER = 2**31 - 1  # The most that every database column takes.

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
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
RestoreOption = Annotated[bool, typer.Option("--restore", help="Bring it back.")]
ArchivedOption = Annotated[
    bool, typer.Option("--include-archived", help="List the archived ones too.")
]
LimitOption = Annotated[int, typer.Option(min=1, max=MAX_INTEGER, help="How many to list.")]
QueueArgument = Annotated[
    str, typer.Argument(metavar="QUEUE", help="Its name, or CONNECTION/NAME if that is ambiguous.")
]
ConfigArgument = Annotated[
    str, typer.Argument(metavar="CONFIG", help="A score config's NAME or NAME@VERSION.")
]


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


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Each parameter whose type is a dataclass stands for an option for each of its fields."""
    own = inspect.signature(command).parameters.values()
    shared: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    spread = {
        p.name: inspect.signature(p.annotation).parameters if p.name in shared else {p.name: p}
        for p in own
    }

    @wraps(command)
    def gathered(**given: Any) -> None:
        for name, kind in shared.items():
            given[name] = kind(**{field: given.pop(field) for field in spread[name]})
        command(**given)

    every = [p.replace(kind=p.KEYWORD_ONLY) for each in spread.values() for p in each.values()]
    gathered.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
    gathered.__annotations__ = {p.name: p.annotation for p in every}
    return gathered


def given_in(options: object) -> dict[str, Any]:
    """Those of a dataclass's options that were given."""
    return {name: value for name, value in vars(options).items() if value is not None}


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
    with opened(database) as workspace, workspace.write(alone=True) as tx:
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
