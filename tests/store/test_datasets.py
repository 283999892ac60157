import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.store import datasets


@pytest.fixture
def dataset(db):
    with db.write() as tx:
        return datasets.create(tx, "golden", None)


def test_every_snapshot_stays_as_it_was_through_any_run_of_changes(db, dataset):
    rng, live, history = random.Random(1), {}, []
    with db.write() as tx:
        for step in range(120):
            action, old = rng.randrange(4), rng.choice(list(live)) if live else None
            if action == 0 and old:
                datasets.tombstone(tx, dataset.id, old, "wrong")
                del live[old]
            elif action == 1 and old:
                live[datasets.supersede(tx, dataset.id, old, step)] = str(step)
                del live[old]
            else:
                live[datasets.append(tx, dataset.id, [step])[0]] = str(step)
            history.append((datasets.take_snapshot(tx, dataset.id).head_row, dict(live)))
        for head, rows in [*history, (None, live)]:
            assert {r.row_id: r.body for r in datasets.rows(tx, dataset.id, head=head)} == rows
            assert datasets.size(tx, dataset.id, head) == len(rows)


def test_a_row_that_is_gone_cannot_be_replaced(db, dataset):
    with db.write() as tx:
        datasets.append(tx, dataset.id, [1])
        datasets.tombstone(tx, dataset.id, 1, "wrong")
    for row_id in (1, 2, 3):
        with pytest.raises(NotFound), db.write() as tx:
            datasets.supersede(tx, dataset.id, row_id, 2)


def test_the_first_row_from_outside_sets_the_format(db, dataset):
    with db.write() as tx:
        assert datasets.check_rows(tx, dataset, [{"messages": []}]) == "chat"
    with pytest.raises(Invalid, match="needs messages"), db.write() as tx:
        datasets.check_rows(tx, datasets.find(tx, "golden"), [{"prompt": "a"}])


def test_racing_retries_append_each_row_once_with_no_gap(db, dataset):
    def append(number):
        with db.write() as tx:
            datasets.append_once(tx, dataset.id, number // 3, f"row-{number // 3}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(60)))
    with db.read() as tx:
        rows = datasets.rows(tx, dataset.id)
    assert [row.row_id for row in rows] == list(range(1, 21))
    assert sorted(int(row.body) for row in rows) == list(range(20))
