import pytest

from tests.support.families import TRACES
from tests.support.importing import write_lines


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
