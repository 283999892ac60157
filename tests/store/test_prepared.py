from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import bindparam, func, select

from veri_desktop.domain.errors import Conflict, StorageError
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.tables import LOCAL, reviewers, score_configs
from veri_desktop.store.workspace import open_workspace

TEXT = st.text(st.characters(exclude_categories=()), max_size=3)
MOMENTS = st.datetimes(timezones=st.just(UTC))
NAMED = (
    select(score_configs, (score_configs.c.latest_version > 1).label("revised"))
    .where(score_configs.c.name.in_(bindparam("names", expanding=True)))
    .where(score_configs.c.created_at <= bindparam("until"))
    .where(score_configs.c.connection_id.in_([LOCAL, "elsewhere"]))
    .order_by(score_configs.c.id)
)
PREPARED = Prepared(NAMED)


@given(
    rows=st.lists(st.tuples(TEXT, MOMENTS, st.none() | MOMENTS), min_size=1, max_size=12),
    asked=st.integers(0, 2),
)
def test_it_stores_and_finds_what_sqlalchemy_itself_would(db, rows, asked):
    new = [
        {"id": str(n), "name_key": str(n), "connection_id": LOCAL, "latest_version": n}
        | {"name": name, "created_at": created, "archived_at": archived}
        for n, (name, created, archived) in enumerate(rows)
    ]
    values = {"names": [row[0] for row in rows[:asked]], "until": datetime(3000, 1, 1, tzinfo=UTC)}
    with db.write() as tx:
        stored = []
        for insert in (score_configs.insert(), Prepared(score_configs.insert())):
            tx.run(score_configs.delete())
            tx.run_for_each(insert, new)
            stored.append(tx.all(select(score_configs)))
        assert stored[0] == stored[1]
        plain, prepared = (
            [repr(row._asdict()) for row in tx.all(query, **values)] for query in (NAMED, PREPARED)
        )
        assert prepared == plain


def test_a_missing_value_is_an_error_rather_than_null(workspace):
    with workspace.read() as tx, pytest.raises(Exception, match=r"value is required.*until"):
        tx.all(PREPARED, names=["tone"])


def test_a_taken_key_is_a_conflict_and_nothing_is_kept(db):
    with pytest.raises(Conflict), db.write() as tx:
        tx.insert(reviewers, *[{"id": "same", "name": "ana"}] * 2)
    with db.read() as tx:
        assert tx.all(select(reviewers)) == []


@pytest.mark.postgres
def test_a_connection_that_is_cut_names_the_cause_and_the_next_one_works(postgres_cluster):
    with closing(open_workspace(postgres_cluster.new_database())) as database:
        with pytest.raises(StorageError, match="database failed"), database.write() as tx:
            tx.all(Prepared(select(func.pg_terminate_backend(func.pg_backend_pid()))))
        with database.read() as tx:
            assert tx.scalar(Prepared(select(func.count()).select_from(reviewers))) == 0
