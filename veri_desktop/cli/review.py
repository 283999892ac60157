"""`review`. Its plain form is answered in `main`, before Typer loads."""

from typing import Annotated

import typer

from veri_desktop.cli.common import group
from veri_desktop.cli.main import open_window

app = group()


@app.command()
def review(queue: Annotated[str, typer.Argument(metavar="QUEUE")]) -> None:
    """Open the window on the item you left, or else the next pending one."""
    raise typer.Exit(open_window(queue=queue))
