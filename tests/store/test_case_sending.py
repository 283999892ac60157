import json

from tests.support.build import CORRECT, finish, make_queue
from tests.support.calibrating import (
    target_ids_of,
)
from veri_desktop.store import (
    case_sending,
    datasets,
)


def test_a_failed_output_never_becomes_a_datasets_expected_answer(db):
    queue = make_queue(db, 3, {"policy": CORRECT})
    finish(db, queue, 1, [True])
    finish(db, queue, 2, [False])
    finish(db, queue, 3, [False], correction='"better"')
    arguments = (db, "golden", queue.pins[0], None, target_ids_of(db, queue))
    assert [case_sending.to_dataset(*arguments) for _ in range(2)] == [3, 0]
    with db.read() as tx:
        rows = [json.loads(row.body) for row in datasets.rows(tx, datasets.find(tx, "golden").id)]
    assert [row["expected"] for row in rows] == ["answer 1", None, "better"]
    assert rows[1]["metadata"]["output"] == "answer 2"
