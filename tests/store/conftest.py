import pytest

from tests.support.build import make_queue
from tests.support.importing import write_lines
from tests.support.stock import TEXTS
from veri_desktop.formats.importing import ImportOptions, import_file


@pytest.fixture
def stocked(db, tmp_path):
    """Record n took n seconds on day n + 1; every tenth failed and was judged incorrect."""
    queue = make_queue(db, 0)
    rows = [
        {
            "id": n,
            "input": TEXTS[n] if n < len(TEXTS) else "plain words",
            "judge": n % 10 != 0,
            "judge_reason": "secret",
            "name": f"Agent {n % 2}",
            "status": "success" if n % 10 else "failed",
            "latency": n,
            "cost": n / 100,
            "timestamp": f"2026-03-{n + 1:02}T12:00:00Z",
            "metadata": {"Region": "EU_1" if n < 3 else "EUx1", "tags": [f"t{n}", "all"]},
        }
        for n in range(30)
    ]
    options = ImportOptions(judge_scores=(("correct", "judge"),), application="shop")
    import_file(db, write_lines(tmp_path / "a.jsonl", rows), None, options)
    return queue
