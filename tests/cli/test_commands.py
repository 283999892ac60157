import json
import shlex
import subprocess
import sys

import pytest

from tests.support.families import TRACES
from tests.support.importing import write_lines
from veri_desktop import __version__
from veri_desktop.cli import main


@pytest.fixture
def veri(monkeypatch, capsys, tmp_path):
    """Runs a command line, and gives what it printed, parsed if it is JSON."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        monkeypatch.setattr(sys, "argv", ["veri-desktop", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main.main()
        out, error = capsys.readouterr()
        assert bool(ended.value.code) == fails, error
        return error if fails else json.loads(out) if "--json" in line else out

    return run


@pytest.fixture
def stocked(veri, tmp_path):
    veri("score-configs create tone --type categorical --labels Bad=0,Good=2 --pass-labels Good")
    veri("queues create q --evaluator tone")
    rows = [
        {"id": f"r{n}", "input": f"hello {n}", "output": "hi", "gpt": "Good" if n > 2 else "Bad"}
        | {"thread_id": f"t{n // 5}"}
        for n in range(10)
    ]
    write_lines(tmp_path / "in.jsonl", rows + TRACES["jaeger"])
    veri("import in.jsonl --judge-score tone=gpt --deployment shop")


def ids_in(veri, queue="q"):
    return [item["external_id"] for item in veri(f"queues items {queue} --json")]


def test_score_configs_are_made_versioned_and_archived(veri):
    veri("""score-configs create tone --type categorical --labels '"So, so",Good=5' --ordered""")
    veri("score-configs create ok --type boolean --pass-when true")
    veri("score-configs create stars --type numeric --min 0 --max 5")
    assert "stars@2" in veri("score-configs edit stars --max 10 --pass-threshold 0")
    assert "No change" in veri("score-configs edit stars --max 10")
    assert veri("score-configs show stars@1 --json")["max"] == 5
    veri("score-configs archive ok")
    stars, tone = veri("score-configs list --json")
    assert (stars["max"], stars["pass_threshold"], tone["ordered"]) == (10, 0, True)
    assert tone["labels"] == [{"name": "So, so", "value": 0}, {"name": "Good", "value": 5}]
    assert "archived" in veri("queues create q --score-config ok", fails=True)


def test_a_queue_from_creation_to_deletion(veri, stocked, tmp_path):
    (tmp_path / "rubric.md").write_text("# Be kind")
    veri("queues edit q --name refunds --instructions-file rubric.md --reservation-minutes 5")
    assert veri("import in.jsonl --queue refunds --deployment shop --json")["added_items"] == 11
    (listed,) = veri("queues list --json")
    assert listed["counts"] == {"pending": 11, "reserved": 0, "completed": 0, "skipped": 0}
    assert (listed["name"], listed["instructions"]) == ("refunds", "# Be kind")
    assert '"by": "file"' in veri("queues show refunds")
    assert "--after 2" in veri("queues items refunds --limit 2")
    assert "11 items" in veri("export refunds -o out.csv")
    veri("pack refunds -o out.veripack")
    assert "11 items" in veri("import out.veripack --database expert.sqlite3")
    veri("queues archive refunds")
    assert "archived" in veri("import in.jsonl --queue refunds", fails=True)
    assert "11 items" in veri("queues delete refunds --yes")
    assert veri("queues list --include-archived --json") == []


def test_adding_by_score_name_filter_and_sample(veri, stocked):
    assert "Would add 3 items" in veri("queues add q --from-evaluator tone --failed --count")
    veri("queues add q --from-evaluator tone --failed --deployment shop --limit 2")
    outcome = veri("queues add q --request-id r2 --request-id r9 --span t:c --json")
    assert (outcome["added"], outcome["already_present"]) == (2, 1)
    veri("queues add q --search '\"hello 5\"' --score-config tone --min-score 2")
    assert ids_in(veri) == ["r1", "r2", "r9", "c", "r5"]
    assert veri("queues add q --sample 4 --seed 3 --stratify-by score:tone --json")["chosen"] == 4
    ways = [addition["selection"]["by"] for addition in veri("queues show q --json")["additions"]]
    assert ways == ["scores", "targets", "scores", "stratified"]


def test_a_thread_is_made_from_its_traces(veri, stocked):
    veri("score-configs create whole --type boolean --scope thread")
    veri("queues create chats --target-type thread --evaluator whole")
    veri("queues add chats --thread shop:t1")
    assert ids_in(veri, "chats") == ["t1"]
    assert "for threads, not traces" in veri("queues add chats --request-id r1", fails=True)


def test_traces_scores_and_datasets(veri, stocked, tmp_path):
    assert [row["external_id"] for row in veri("traces list --search raining --json")] == ["t"]
    veri("traces comment r0 'Look at this'")
    assert "Look at this" in veri("traces show r0")
    assert "Bad" not in json.dumps(veri("traces show r0 --json"))
    assert len(veri("scores list --failed --source judge --json")) == 3
    assert veri("scores summary --json")[0]["distribution"] == {"Bad": 3, "Good": 7}
    assert "70%" in veri("scores summary")
    veri("datasets add golden --request-id r0 --expected hello")
    veri("datasets add golden --request-id t --span-id c")
    veri("datasets snapshot golden --name v1")
    veri("""datasets supersede golden 1 --row '{"input": "a", "expected": 1.10}'""")
    veri("datasets remove golden 2")
    assert "1.10" in veri("datasets rows golden")
    assert veri("datasets list --json")[0]["rows"] == 1
    assert "1 row" in veri("datasets export golden -o p.jsonl --format preference --snapshot v1")
    assert json.loads((tmp_path / "p.jsonl").read_text())["rejected"][0]["content"] == "hi"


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
    (message,) = veri(line, fails=True).splitlines()
    assert cause in message
    assert ids_in(veri) == []


def test_users_text_is_neither_markup_nor_a_terminal_escape(veri, stocked, tmp_path):
    text = "[bold]\x1b]0;title\x07\x9b2J"
    write_lines(tmp_path / "odd.jsonl", [{"id": text, "input": text}])
    veri("import odd.jsonl --queue q")
    printed = veri("queues items q") + veri("traces list") + veri("import odd.jsonl --preview")
    assert "[bold]\\u001b" in printed
    assert not {"\x1b", "\x07", "\x9b"} & set(printed)
    assert ids_in(veri) == [text]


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
