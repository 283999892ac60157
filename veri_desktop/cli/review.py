"""`review`. Its plain form is answered in `main`, before Typer loads."""

import typer

from veri_desktop.cli.common import QueueArgument, group
from veri_desktop.cli.main import open_window

app = group()


@app.command()
def review(queue: QueueArgument) -> None:
    """Open the window on the item you left, or else the next pending one."""
    raise typer.Exit(open_window(queue=queue))
