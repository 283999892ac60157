"""Statements that run so often that SQLAlchemy's work around each would rival the database's.

SQLAlchemy still writes the SQL and converts each value. It is only asked how once, not each time.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Dialect, Row, result_tuple
from sqlalchemy.exc import DBAPIError

AnyRow = Row[*tuple[Any, ...]]
Values = Mapping[str, Any]

_MANY_ROWS = 8


class Prepared:
    """Make one at import, and pass it to a `Transaction` in place of the statement."""

    def __init__(self, statement: Any) -> None:
        self.statement = statement
        self._plans: dict[tuple[str, ...], Plan] = {}

    def plan(self, dialect: Dialect, values: Values) -> Plan | None:
        """None if `values` has a list of other than one entry, since each length is other SQL."""
        key = (dialect.name, *values)
        plan = self._plans.get(key)
        if plan is None:
            plan = self._plans[key] = Plan(self.statement, dialect, tuple(values))
        for name in plan.lists:
            if len(values[name]) != 1:
                return None
        return plan


class Plan:
    """A statement compiled for one kind of database, given values with these names."""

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
        self._dialect = dialect
        self._kinds = [column.type.dialect_impl(dialect) for column in statement.exported_columns]
        self._readers: list[tuple[int, Callable[[Any], Any]]] = []
        self._make_row: Callable[[Any], AnyRow] | None = None

    def run(self, cursor: Any, values: Values) -> list[AnyRow]:
        self._send(cursor.execute, self._bound(values))
        found: list[Any] = cursor.fetchall()
        if not found:
            return found
        if self._make_row is None:
            described = zip(self._kinds, cursor.description, strict=True)
            readers = (kind.result_processor(self._dialect, about[1]) for kind, about in described)
            self._readers = [(place, read) for place, read in enumerate(readers) if read]
            self._make_row = result_tuple([column[0] for column in cursor.description])
        if self._readers:
            found = list(map(self._read, found))
        return list(map(self._make_row, found))

    def run_for_each(self, cursor: Any, rows: Sequence[Values]) -> None:
        if len(rows) == 1:
            self._send(cursor.execute, self._bound(rows[0]))
            return
        if len(rows) < _MANY_ROWS:
            self._send(cursor.executemany, map(self._bound, rows))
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
        self._send(cursor.executemany, zip(*columns, strict=True))

    def _send(self, execute: Callable[[str, Any], object], bound: Iterable[Any]) -> None:
        """A failure is raised as SQLAlchemy raises it, and without the values."""
        failure = self._dialect.loaded_dbapi.Error
        try:
            execute(self._sql, bound)
        except failure as error:
            raise DBAPIError.instance(None, None, error, failure) from error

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
