"""`import` and `export`."""

from veri_desktop.cli.common import group

app = group()
