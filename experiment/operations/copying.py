"""Copying every table from one store to another, whichever database each is on."""

import sqlalchemy as sa

ROWS_AT_A_TIME = 2000


def tables_of(connection: sa.Connection) -> dict[str, sa.Table]:
    """By name, parents first. The database itself is asked, so that no table can be overlooked."""
    found = sa.MetaData()
    found.reflect(connection)
    return {table.name: table for table in found.sorted_tables if table.name != "alembic_version"}


def replace_rows(source: sa.Connection, target: sa.Connection, names: list[str]) -> dict[str, int]:
    """Makes the named tables, given parents first, the same in `target` as in `source`. Counts their rows."""
    origins, destinations = tables_of(source), tables_of(target)
    for name in reversed(names):
        target.execute(destinations[name].delete())
    return {name: _copy(source, origins[name], target, destinations[name]) for name in names}


def _copy(source: sa.Connection, origin: sa.Table, target: sa.Connection, destination: sa.Table) -> int:
    # JSON travels as its text. Decoding it would confuse JSON's null with SQL's.
    read = [column.cast(sa.Text) if _is_json(column) else column for column in origin.c]
    written = [sa.column(column.name, None if _is_json(column) else column.type) for column in destination.c]
    insert, names = sa.table(destination.name, *written).insert(), origin.c.keys()
    query = sa.select(*read).order_by(*origin.primary_key).execution_options(yield_per=ROWS_AT_A_TIME)
    count = 0
    with source.execute(query) as result:
        for rows in result.partitions():
            target.execute(insert, [dict(zip(names, row, strict=True)) for row in rows])
            count += len(rows)
    if target.dialect.name == "postgresql":
        _advance_sequence(target, destination)
    return count


def _is_json(column: sa.Column) -> bool:
    return isinstance(column.type, sa.JSON)


def _advance_sequence(connection: sa.Connection, table: sa.Table) -> None:
    """Otherwise PostgreSQL would give the next newcomer an id that a copied row already has."""
    column = table.autoincrement_column
    if column is not None:
        quoted = connection.dialect.identifier_preparer.format_table(table)
        sequence = sa.func.pg_get_serial_sequence(quoted, column.name)
        following = sa.func.coalesce(sa.func.max(column), 0) + 1
        connection.execute(sa.select(sa.func.setval(sequence, following, False)))
