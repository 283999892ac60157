"""The word index, in a file beside a SQLite workspace, so that filling it blocks no review.

It only narrows a search, and can be deleted. Targets that it lacks are read one by one.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import BigInteger, func, select, type_coerce

from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.text_search import index_words, searchable
from veri_desktop.store import targets as target_store
from veri_desktop.store.database import Database, Transaction, storage_errors
from veri_desktop.store.steering import ROWID
from veri_desktop.store.tables import batches, targets

_STEP = 5000
_MOST_NAMED = 16
_UPDATED = type_coerce(targets.c.updated_at, BigInteger)
_SCHEMA = """
PRAGMA journal_mode=WAL;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING
    fts5(text, content='', detail=none, columnsize=0, tokenize=ascii);
CREATE TABLE IF NOT EXISTS reach (last_row, last_target, updated_at);
CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab(main, words, instance);
"""
_NEXT_WORD = "SELECT term FROM vocabulary WHERE term >= ? LIMIT 1"
_ROWS = """
SELECT json_group_array(number), count(*), min(number) FROM
    (SELECT rowid AS number FROM words(?) WHERE rowid <= ? ORDER BY rowid DESC LIMIT ?)
"""


class Reach(NamedTuple):
    last_row: int = 0
    last_target: str = ""
    updated_at: int = 0


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def reach(self, tx: Transaction) -> Reach:
        """How far it has got, which is nowhere if the workspace was replaced or renumbered."""
        reach = Reach(*self.connection.execute("SELECT * FROM reach").fetchone() or ())
        same = (
            tx.scalar(select(targets.c.id).where(ROWID.in_([reach.last_row]))) == reach.last_target
        )
        return reach if same else Reach()

    def rows(self, words: list[tuple[str, bool]], highest: int, limit: int) -> tuple[str, int]:
        """A JSON list of the rows with all these words, from `highest` down; and how far down."""
        match = " AND ".join(self._starting(w) if is_start else f'"{w}"' for w, is_start in words)
        rows, count, lowest = self.connection.execute(_ROWS, (match, highest, limit)).fetchone()
        return rows, lowest if count == limit else 0

    def _starting(self, start: str) -> str:
        """SQLite reads all of a prefix's rows before giving one, so this names its few words."""
        found: list[str] = []
        while len(found) < _MOST_NAMED:
            after = f"{found[-1]}\x01" if found else start
            (word,) = self.connection.execute(_NEXT_WORD, (after,)).fetchone() or ("",)
            if not word.startswith(start):
                return "({})".format(" OR ".join(f'"{word}"' for word in found or [start]))
            found.append(word)
        return f'"{start}"*'


def changed_rows(tx: Transaction, reach: Reach) -> list[int]:
    """Indexed traces that have gained spans since."""
    query = select(ROWID).where(targets.c.updated_at.is_not(None), reach.updated_at < _UPDATED)
    return [row for row in tx.run(query).scalars() if row <= reach.last_row]


@contextmanager
def opened(database: Database) -> Iterator[Index]:
    path = Path(f"{database.location}.search")
    with storage_errors():
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
            connection.executescript(f"PRAGMA synchronous=NORMAL; {_SCHEMA}")
            yield Index(connection)


def _last_indexable(tx: Transaction) -> int:
    """Hidden rows may yet be removed and their numbers reused, so indexing stops before them."""
    first_hidden = select(func.min(ROWID)).where(targets.c.batch_id == batches.c.id)
    hidden = tx.scalar(select(func.min(first_hidden.scalar_subquery())).select_from(batches))
    return int(
        hidden - 1 if hidden else tx.scalar(select(func.max(ROWID)).select_from(targets)) or 0
    )


def backlog(database: Database) -> int:
    """About how many targets `update_index` would read. Until then a search reads them all."""
    if not database.is_sqlite:
        return 0
    with opened(database) as index, database.read() as tx:
        reach = index.reach(tx)
        return _last_indexable(tx) - reach.last_row + len(changed_rows(tx, reach))


def update_index(database: Database, report: Report = silently) -> None:
    """Bulk work. If it is stopped, the next run carries on from there."""
    if not database.is_sqlite:
        return
    with opened(database) as index:
        more = True
        while more:
            with index.connection:
                index.connection.execute("BEGIN IMMEDIATE")
                with database.read() as tx:
                    more = _index_some(index, tx, report)


def _index_some(index: Index, tx: Transaction, report: Report) -> bool:
    run = index.connection.execute
    reach, last = index.reach(tx), _last_indexable(tx)
    if not reach.last_row:
        run("INSERT INTO words (words) VALUES ('delete-all')")
    later = select(ROWID, targets.c.id).where(ROWID.between(reach.last_row + 1, last))
    new = tx.all(later.order_by(ROWID).limit(_STEP))
    end = tuple(new[-1]) if new else reach[:2]
    wanted = [(row, row) for row in changed_rows(tx, reach)] + [(reach.last_row + 1, end[0])]
    for low, high in wanted:
        query = target_store.WITH_CONTENT.add_columns(ROWID).where(ROWID.between(low, high))
        for row in tx.run(query.order_by(ROWID)):
            if row[-1] % 200 == 0:
                report(Progress(row[-1] / last, "Preparing search"))
            target = target_store.from_row(row)
            if target.content:
                text = index_words(searchable(target.external_id, target.content))
                run("INSERT INTO words (rowid, text) VALUES (?, ?)", (row[-1], text))
    updated = tx.scalar(select(func.max(_UPDATED)).where(targets.c.updated_at.is_not(None)))
    run("DELETE FROM reach")
    run("INSERT INTO reach VALUES (?, ?, ?)", (*end, updated or 0))
    return len(new) == _STEP
