"""psiTurk's `Participant` and `db_session`, as custom.py sees them."""

import csv
import io
import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from flask import g, has_request_context
from sqlalchemy import orm

from experiment.psiturk import browsers
from experiment.psiturk.record import Record, read_record
from experiment.store.database import Database
from experiment.store.schema import assignments

COLUMNS = {
    "workerid": "worker_id",
    "assignmentid": "assignment_id",
    "hitid": "hit_id",
    "codeversion": "code_version",
    "cond": "condition",
    "counterbalance": "counterbalance",
    "mode": "mode",
    "status": "status",
    "bonus": "bonus",
}
TIMES = {"beginhit": "joined_at", "beginexp": "started_at", "endhit": "finished_at"}
NOT_STORED = ("ipaddress", "browser", "platform", "language")
METHODS = ("get_trial_data", "get_event_data", "get_question_data")
ATTRIBUTES = {*COLUMNS, *TIMES, *NOT_STORED, *METHODS, "uniqueid", "datastring", "query"}


class _Moment(sa.TypeDecorator):
    """Seconds since 1970, shown as psiTurk's naive UTC datetime."""

    impl, cache_ok = sa.Double, True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> float | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).timestamp()  # type: ignore[return-value]

    def process_result_value(self, value: float | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC).replace(tzinfo=None)


class _Query(orm.Query):
    def get(self, ident: Any) -> Any:
        """psiTurk's primary key is `uniqueid`."""
        return self.filter_by(uniqueid=ident).one_or_none()


def see_everyone() -> None:
    """For the rest of this request, queries are not confined to the browser's own records."""
    g.sees_everyone = True


def participant_model(database: Database) -> tuple[type, orm.scoped_session]:
    factory = orm.sessionmaker(database.engine, query_cls=_Query)
    session = orm.scoped_session(factory)
    table = sa.Table(
        assignments.name,
        sa.MetaData(),
        *(
            sa.Column(
                each.name, _Moment if each.name in TIMES.values() else each.type, primary_key=each.primary_key
            )
            for each in assignments.c
        ),
    )

    class Participant:
        id: Any
        uniqueid: Any
        token_hash: Any
        query = session.query_property()
        ipaddress = browser = platform = language = "UNKNOWN"

        @property
        def datastring(self) -> str | None:
            with database.read() as connection:
                person = connection.execute(sa.select(assignments).where(assignments.c.id == self.id)).one()
                record = read_record(connection, person.id)
            return None if record == Record() else json.dumps(record.as_json(person))

        def get_trial_data(self) -> str:
            return self._csv("trialdata")

        def get_event_data(self) -> str:
            return self._csv("eventdata")

        def get_question_data(self) -> str:
            return self._csv("questiondata")

        def _csv(self, name: str) -> str:
            """Code reads this, so unlike an export it does not escape formulas."""
            with database.read() as connection, io.StringIO() as text:
                csv.writer(text).writerows(read_record(connection, self.id).rows(self.uniqueid)[name])
                return text.getvalue()

    properties: dict[str, Any] = {name: table.c[column] for name, column in (COLUMNS | TIMES).items()}
    properties["uniqueid"] = orm.column_property(table.c.worker_id + ":" + table.c.assignment_id)
    orm.registry().map_imperatively(Participant, table, properties=properties)

    @sa.event.listens_for(factory, "do_orm_execute")
    def confine(state: orm.ORMExecuteState) -> None:
        if has_request_context() and not g.get("sees_everyone"):
            own = orm.with_loader_criteria(
                Participant, Participant.token_hash == browsers.owner(), include_aliases=True
            )
            state.statement = state.statement.options(own)

    return Participant, session
