"""Lets one call to PostgreSQL cut into another at a chosen statement, so a race needs no luck."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import psycopg

_BLOCKED = (
    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
    " AND cardinality(pg_blocking_pids(pid)) > 0"
)


class Interleaver:
    def __init__(self, watcher, pool):
        self._watcher = watcher
        self._pool = pool
        self._statements_left = 0
        self._cut_in = None
        self._cutting = None

    def run(self, first, second, after):
        """Both results, or None if `first` has fewer statements than `after`.

        `first` stands still at that statement until `second` has ended or waits for a lock.
        """
        self._statements_left, self._cut_in, self._cutting = after, second, None
        result = first()
        self._statements_left = 0
        return self._cutting and (result, self._cutting.result())

    def count(self, cursor):
        if cursor.connection is self._watcher or not self._statements_left:
            return
        self._statements_left -= 1
        if not self._statements_left:
            self._cutting = self._pool.submit(self._cut_in)
            while wait([self._cutting], 0.005).not_done:
                if self._watcher.execute(_BLOCKED).fetchone():
                    return


@contextmanager
def interleaver(address, monkeypatch):
    """Sees every statement that this process sends, a server's threads included."""
    with psycopg.connect(address, autocommit=True) as watcher, ThreadPoolExecutor(1) as pool:
        made = Interleaver(watcher, pool)

        def counted(send):
            def sending(cursor, *arguments, **options):
                result = send(cursor, *arguments, **options)
                made.count(cursor)
                return result

            return sending

        for name in ("execute", "executemany"):
            monkeypatch.setattr(psycopg.Cursor, name, counted(getattr(psycopg.Cursor, name)))
        yield made
