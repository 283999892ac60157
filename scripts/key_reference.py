"""Writes docs/keys.md from the table of commands.

uv run python -m scripts.key_reference
"""

from pathlib import Path

from veri_desktop.ui.commands import COMMANDS, screen_headings

PAGE = Path(__file__).parents[1] / "docs" / "keys.md"
OPENING = """# Keys

Press `?` in the window to see this list or change a key. `Ctrl+K` finds any command by name,
including those with no key. On macOS, `Ctrl` is `⌘`.

Inside a text box, plain keys are text, and `Esc` leaves the box and keeps the text. A held key
acts once, except for scrolling.
"""


def page():
    lines = [OPENING]
    for screen, heading in screen_headings().items():
        lines += [f"## {heading}", "", "| Key | Does |", "|---|---|"]
        for command in COMMANDS:
            if command.screen == screen and command.keys:
                keys = " or ".join(f"`{key}`" for key in command.keys)
                lines.append(f"| {keys} | {command.title.removesuffix('…')} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
