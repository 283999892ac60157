"""Writes docs/commands.md from the commands' own definitions.

uv run python -m scripts.command_reference
"""

from dataclasses import fields
from pathlib import Path
from typing import Literal, get_args, get_origin

from typer.main import get_command

from veri_desktop.cli import filters
from veri_desktop.cli.main import COMMANDS, app_of

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
# The page is written by hand down to this line.
MARK = "## Reference\n"
FILTERS = {field.name for field in fields(filters.Traces)}
SHARED = ("as_json", "database")  # The top of the page explains these.


def commands():
    """Each command that can be run, by the words that name it."""
    root = get_command(app_of(COMMANDS.values()))
    for name in COMMANDS:
        command = root.commands[name]
        if hasattr(command, "commands"):
            yield from ((f"{name} {word}", inner) for word, inner in command.commands.items())
        else:
            yield name, command


def spelling(parameter):
    if parameter.param_type_name == "argument":
        return parameter.metavar or f"[{parameter.name.upper()}]"
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    if parameter.is_flag:
        return names
    return f"{names} {parameter.metavar or value_of(parameter.type_descriptor.annotation)}"


def value_of(kind):
    if get_origin(kind) is Literal:
        return "|".join(get_args(kind))
    if get_origin(kind) is list:
        return value_of(*get_args(kind))
    return {int: "N", float: "N", Path: "PATH", str: "TEXT"}[kind]


def row(parameter):
    notes = [parameter.help]
    if parameter.required and parameter.param_type_name == "option":
        notes.append("Required.")
    if not (parameter.default is None or parameter.default is False or parameter.default == ""):
        notes.append(f"Default: `{parameter.default}`.")
    if parameter.envvar:
        notes.append(f"Also read from `{parameter.envvar}`.")
    cells = (f"`{spelling(parameter)}`", " ".join(notes))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def table(parameters):
    return ["| Takes | Meaning |", "|---|---|", *map(row, parameters), ""] if parameters else []


def section(words, command):
    own = [p for p in command.params if p.name not in SHARED]
    arguments = [spelling(p) for p in own if p.param_type_name == "argument"]
    also = [f"`{p.opts[0]}`" for p in command.params if p.name in SHARED]
    if {p.name for p in own} >= FILTERS:
        own = [p for p in own if p.name not in FILTERS]
        also.insert(0, "the [filters](#filters)")
    about = command.help + (f" Takes {', '.join(also)}." if also else "")
    return [f"### {' '.join([words, *arguments])}", "", about, "", *table(own)]


def page():
    found = dict(commands())
    lines = [PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK]
    lines += ["From here on, `python -m scripts.command_reference` writes this page.", ""]
    lines += [
        "### Filters",
        "",
        *table([p for p in found["traces list"].params if p.name in FILTERS]),
    ]
    for words, command in found.items():
        lines += section(words, command)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
