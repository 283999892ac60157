import subprocess
import sys

import pytest

from scripts import command_reference
from tests.support.importing import write_lines
from veri_desktop import __version__


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("score-configs create x --type numeric --min 5 --max 1", "minimum must be lower"),
        ("score-configs create tone --type text", "already a score config"),
        ("queues create x --score-config tone@3", "no version 3"),
        ("queues create x --evaluator tone --reservation-minutes 0", "Reservation minutes"),
        ("queues add q", "Say what to add"),
        ("queues add q --failed", "--from-evaluator"),
        ("queues add q --request-id r1 --request-id nope", "no trace with the id “nope”"),
        ("queues add q --since 01/02/2026", "not a time"),
        ("import nope.jsonl", "no file"),
        ("import in.jsonl --human-score tone", "tone=annotator1"),
        ("export q -o out.txt", ".jsonl, .csv or .xlsx"),
        ("datasets rows nope", "no dataset"),
        ("nope.jsonl", "no file"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(veri, stocked, line, cause):
    (message,) = veri(line, fails=1).splitlines()
    assert cause in message
    assert veri("queues items q --json") == []


def test_users_text_is_neither_markup_nor_a_terminal_escape(veri, stocked, tmp_path):
    text = "[bold]\x1b]0;title\x07\x9b2J"
    write_lines(tmp_path / "odd.jsonl", [{"id": text, "input": text}])
    veri("import odd.jsonl --queue q")
    printed = veri("queues items q") + veri("traces list") + veri("import odd.jsonl --preview")
    assert "[bold]\\u001b" in printed
    assert not {"\x1b", "\x07", "\x9b"} & set(printed)
    assert veri("queues items q --json")[0]["external_id"] == text


def test_the_window_is_opened_on_a_file_or_a_queue(veri, stocked, monkeypatch, tmp_path):
    calls = []
    monkeypatch.setattr("veri_desktop.ui.app.run", lambda **given: calls.append(given) or 0)
    for line in ("", "in.jsonl", "review q", "review -- -q"):
        veri(line)
    assert [call["file"] or call["queue"] for call in calls] == [
        None,
        tmp_path / "in.jsonl",
        "q",
        "-q",
    ]
    assert __version__ in veri("--version")


def test_small_commands_load_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "veri_desktop", "queues", "list"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imported
    for heavy in ("PySide6", "alembic", "httpx", "fastapi", "numpy", "veri_desktop.formats."):
        assert f" {heavy}" not in imported


def test_every_command_and_option_has_help_that_is_shown_whole(veri):
    for words, command in command_reference.commands():
        unexplained = [parameter.name for parameter in command.params if not parameter.help]
        assert (bool(command.help), unexplained) == (True, []), words
    assert (
        "...\n" not in veri("--help").split("Commands:")[1] + veri("judge -h").split("Commands:")[1]
    )
    assert veri("quees", fails=2).count("Did you mean 'queues'?") == 1
    assert "CONNECTION/NAME" in veri("export --help")


def test_the_command_reference_is_up_to_date():
    assert command_reference.PAGE.read_text(encoding="utf-8") == command_reference.page()
