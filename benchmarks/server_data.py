"""A team server's database of any size, built in seconds by copying one reviewed item in SQL."""

import json
from datetime import UTC, datetime, timedelta

from sqlalchemy import BigInteger, Text, case, cast, literal, select, true

from benchmarks.workload import make_item
from tests.support.build import finish, make_queue
from tests.support.calibrating import JUDGED, add_scores
from veri_desktop.domain.targets import Content
from veri_desktop.store import datasets, score_configs
from veri_desktop.store import tables as t

IN_PLAY = 5000  # The items that come next are 4 KB chats, and the rest are short.
START = datetime(2025, 1, 1, tzinfo=UTC)  # Item N occurred N seconds later.


def build(database, count):
    """Gives the queue “refunds”. Its first tenth is reviewed, and “correct@2” has judged those.

    Every tenth review has a row in the dataset “golden”.
    """
    finish(database, make_queue(database, 1, name="model"), 1, by="earlier", dataset="golden")
    queue, reviewed = make_queue(database, 0), count // 10
    chat = make_item(0)
    chat = Content.of(input=chat["input"], output=chat["output"])
    with database.write() as tx:
        if database.is_sqlite:
            tx.connection.exec_driver_sql("PRAGMA cache_size=-500000")
        else:
            tx.connection.exec_driver_sql("SET LOCAL session_replication_role=replica")
        model = tx.first(select(t.reviews))
        judge = score_configs.revise(tx, queue.pins[1].id, JUDGED)
        add_scores(tx, judge, [model.target_id], [False], "model")
        model_scores = tx.all(select(t.scores).order_by(t.scores.c.id))
        golden = datasets.find(tx, "golden")

        def copy(table, times, changes, which=None):
            """`changes(n)` gives the columns in which the nth copy differs."""
            numbers = select(cast(literal(1), BigInteger).label("n")).cte(recursive=True)
            numbers = numbers.union_all(select(numbers.c.n + 1).where(numbers.c.n < times))
            original = select(table).where(true() if which is None else which).limit(1).subquery()
            columns = {c.name: c for c in original.c if c.name != "sequence"} | changes(numbers.c.n)
            rows = select(*columns.values()).select_from(numbers.join(original, true()))
            tx.run(table.insert().from_select(list(columns), rows))

        def key(kind, n):
            """As long as a real id, and earlier than any."""
            return literal(f"{kind:024}").concat(cast(n + 10_000_000, Text))

        def of_review(n):
            return {"target_id": key(0, n), "review_id": key(2, n)}

        first_moment = (START - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
        copy(
            t.targets,
            count,
            lambda n: {
                "id": key(0, n),
                "external_id": literal("trace_").concat(cast(n, Text)),
                "occurred_at": n * 1_000_000 + first_moment,
            },
        )
        short = tx.first(select(t.contents))
        copy(
            t.contents,
            count,
            lambda n: {
                "target_id": key(0, n),
                "layout": literal(json.dumps(chat.layout)),
                "source": case(
                    (n.between(reviewed, reviewed + IN_PLAY), chat.source), else_=short.source
                ),
            },
        )
        copy(
            t.items,
            count,
            lambda n: {
                "id": key(1, n),
                "queue_id": literal(queue.id),
                "position": n,
                "target_id": key(0, n),
                "state": case((n <= reviewed, "completed"), else_="open"),
                "finishers": case((n <= reviewed, 1), else_=0),
            },
        )
        copy(
            t.reviews,
            reviewed,
            lambda n: {"id": key(2, n), "item_id": key(1, n), "target_id": key(0, n)},
        )
        copy(
            t.revisions, reviewed, lambda n: {"review_id": key(2, n), "queue_id": literal(queue.id)}
        )
        for kind, score in enumerate(model_scores, 3):
            copy(
                t.scores,
                reviewed,
                lambda n, kind=kind, score=score: (
                    {"id": key(kind, n)}
                    | (of_review(n) if score.review_id else {"target_id": key(0, n)})
                ),
                t.scores.c.id == score.id,
            )
        copy(
            t.dataset_rows,
            reviewed // 10,
            lambda n: {"row_id": n + 1, "review_id": key(2, n * 10)},
        )
        head = t.datasets.update().values(head_row=reviewed // 10 + 1)
        tx.run(head.where(t.datasets.c.id == golden.id))
        sizes = t.queues.update().values(size=count, completed=reviewed)
        tx.run(sizes.where(t.queues.c.id == queue.id))
    if not database.is_sqlite:  # As autovacuum would, within a minute.
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as alone:
            alone.exec_driver_sql("VACUUM ANALYZE")
    return queue
