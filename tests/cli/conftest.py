import json
import shlex
import sys

import pytest

from tests.support.families import TRACES
from tests.support.importing import write_lines
from veri_desktop.cli import main


@pytest.fixture
def veri(monkeypatch, capsys, tmp_path):
    """Runs a command line, and gives what it printed, parsed if it is JSON.

    `words` are added as they are. `fails` is the exit code to expect.
    """
    monkeypatch.chdir(tmp_path)

    def run(line, *words, fails=0):
        monkeypatch.setattr(sys, "argv", ["veri-desktop", *shlex.split(line), *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main.main()
        out, error = capsys.readouterr()
        assert (ended.value.code or 0) == fails, out + error
        return json.loads(out) if "--json" in line else out + error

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
