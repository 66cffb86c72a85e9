"""Runs a step of the engine in a SQL transaction."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Concatenate, ParamSpec, TypeVar

from ...storage.sql import Schema
from ...storage.sqlite import SqliteStore, Step
from ..engine.states import Jobs
from ..plugins import plugins
from ..record import outgoing_of
from ..replies import Stepped
from .tables import SCHEMA, tables_of

T = TypeVar("T")
P = ParamSpec("P")


class SqlJobs(Jobs):
    """The engine's ``Jobs`` on one transaction, which is ``step`` for code that has queries of its own."""

    def __init__(self, step: Step, claim: str | None = None, pump: bool = False) -> None:
        super().__init__(step, tables_of(step), claim, pump)
        self.step = step

    def make_part(self, number: int) -> object | None:
        joiners = _joiners()
        return joiners[number](self, self.step) if number < len(joiners) else None

    def close(self) -> None:
        """Its parts point back to it, and would otherwise keep the step's records until the collector came."""
        vars(self).clear()


@cache
def _joiners() -> list[Callable[[Jobs, Step], object]]:
    return [plugin.sql for plugin in plugins() if plugin.sql]


class SqliteSteps:
    """The base of every feature whose steps move jobs."""

    def __init__(self, store: SqliteStore) -> None:
        self._store = store
        self._id = store.id
        self._schemas = [SCHEMA, *(plugin.schema for plugin in plugins() if plugin.schema)]

    def _in_transaction(
        self, step: Callable[[Step], T], *schemas: Schema, write: bool = True, durable: bool = True
    ) -> T:
        """Every step of an engine runs here. A store whose transactions can conflict would call ``step`` again."""
        with self._store.step(*schemas, write=write, durable=durable) as transaction:
            return step(transaction)

    def _transact(self, step: Callable[[SqlJobs], T], claim: str | None = None, pump: bool = False) -> T:
        """For a step that may move jobs. Each run of it has new ``Jobs``."""

        def with_jobs(transaction: Step) -> T:
            jobs = SqlJobs(transaction, claim, pump)
            result = step(jobs)
            jobs.commit()
            jobs.close()
            return result

        return self._in_transaction(with_jobs, *self._schemas)

    def _run(self, step: Callable[Concatenate[SqlJobs, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._transact(lambda jobs: step(jobs, *args, **kwargs))

    def _look(self, step: Callable[Concatenate[SqlJobs, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """For a step that only reads jobs. It has a snapshot, and holds up no writer."""

        def with_jobs(transaction: Step) -> T:
            jobs = SqlJobs(transaction)
            jobs.read_only = True
            return step(jobs, *args, **kwargs)

        return self._in_transaction(with_jobs, SCHEMA, write=False)

    def _run_claiming(
        self, claim: str | None, step: Callable[Concatenate[SqlJobs, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> Stepped[T]:
        """The reply has the jobs that the step enqueued for the broker ``claim``."""
        return self._transact(lambda jobs: self._reply(jobs, step(jobs, *args, **kwargs)), claim)

    def _reply(self, jobs: Jobs, result: T) -> Stepped[T]:
        return Stepped(result, [outgoing_of(self._id, job) for job in jobs.outbox.outgoing()])
