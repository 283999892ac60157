"""Statements that run so often that SQLAlchemy's work around each would outweigh SQLite's.

SQLAlchemy still writes the SQL and converts each value. It is only asked how once, not each time.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Dialect, Row, result_tuple

AnyRow = Row[*tuple[Any, ...]]
Values = Mapping[str, Any]

_MANY_ROWS = 8


class Prepared:
    """Make one at import, and pass it to a `Transaction` in place of the statement."""

    def __init__(self, statement: Any) -> None:
        self.statement = statement
        self._plans: dict[tuple[str, ...], Plan] = {}

    def plan(self, dialect: Dialect, values: Values) -> "Plan | None":
        """None if `values` has a list of other than one entry, since each length is other SQL."""
        names = tuple(values)
        plan = self._plans.get(names)
        if plan is None:
            plan = self._plans[names] = Plan(self.statement, dialect, names)
        for name in plan.lists:
            if len(values[name]) != 1:
                return None
        return plan


class Plan:
    """A statement compiled for SQLite, given values with these names."""

    def __init__(self, statement: Any, dialect: Dialect, names: tuple[str, ...]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=list(names))
        binds = compiled.binds
        self.lists = [name for name in names if name in binds and binds[name].expanding]
        expanded = compiled.construct_expanded_state(
            {name: [None] if name in self.lists else None for name in names}
        )
        origins = {key: name for name, keys in expanded.parameter_expansion.items() for key in keys}
        self._sql: str = expanded.statement
        self._constants: list[Any] = []
        self._blanks: list[tuple[int, str, Callable[[Any], Any] | None]] = []
        for place, key in enumerate(expanded.positiontup):
            name = origins.get(key, key)
            convert = binds[name].type.dialect_impl(dialect).bind_processor(dialect)
            constant = expanded.parameters[key]
            self._constants.append(convert(constant) if convert else constant)
            if name in names:
                self._blanks.append((place, name, _only(convert) if key != name else convert))
        kinds = (column.type.dialect_impl(dialect) for column in statement.exported_columns)
        readers = enumerate(kind.result_processor(dialect, None) for kind in kinds)
        self._readers = [(place, read) for place, read in readers if read]
        self._make_row: Callable[[Any], AnyRow] | None = None

    def run(self, driver: sqlite3.Connection, values: Values) -> list[AnyRow]:
        cursor = driver.execute(self._sql, self._bound(values))
        found = cursor.fetchall()
        if not found:
            return found
        if self._make_row is None:
            self._make_row = result_tuple([column[0] for column in cursor.description])
        if self._readers:
            found = list(map(self._read, found))
        return list(map(self._make_row, found))

    def run_for_each(self, driver: sqlite3.Connection, rows: Sequence[Values]) -> None:
        if len(rows) < _MANY_ROWS:
            driver.executemany(self._sql, map(self._bound, rows))
            return
        columns = [[constant] * len(rows) for constant in self._constants]
        for place, name, convert in self._blanks:
            column = [row[name] for row in rows]
            # Many columns are the same in every row.
            if convert and column.count(column[0]) == len(column):
                column = [convert(column[0])] * len(column)
            elif convert:
                column = list(map(convert, column))
            columns[place] = column
        driver.executemany(self._sql, zip(*columns, strict=True))

    def _bound(self, values: Values) -> list[Any]:
        bound = self._constants.copy()
        for place, name, convert in self._blanks:
            bound[place] = convert(values[name]) if convert else values[name]
        return bound

    def _read(self, stored: tuple[Any, ...]) -> tuple[Any, ...]:
        values = list(stored)
        for place, read in self._readers:
            values[place] = read(values[place])
        return tuple(values)


def _only(convert: Callable[[Any], Any] | None) -> Callable[[Any], Any]:
    def from_list(entries: Any) -> Any:
        (entry,) = entries
        return convert(entry) if convert else entry

    return from_list
