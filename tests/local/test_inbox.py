"""The inbox of a SQLite file, which nothing should be able to tell from a direct write."""

import shutil
import sqlite3
from contextlib import closing
from unittest import mock

import pytest

from later_plugins import call, configure, defer
from later_plugins.jobs.sending import draft
from later_plugins.jobs.sqlite import inbox
from later_plugins.jobs.sqlite.records import SCHEMA
from later_plugins.jobs.store import job_store
from later_plugins.storage.opening import open_store
from later_plugins.storage.sql import Schema
from tests.cli.running import command

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


@pytest.fixture
def path(tmp_path):
    configure(store=tmp_path / "jobs.sqlite3")
    return tmp_path / "jobs.sqlite3"


def unfiled(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT count(*) FROM later_inbox").fetchone()[0]


def test_a_filed_job_is_the_one_that_a_launch_writes(tmp_path, clock):
    calls = [
        call(abs, -1),
        call('app.t\u00e2che\U0001f600"', "'", key=[1.5]).set(queue='a|"b\\', priority=-255, tags=["x", "\u00e9"]),
        call(abs, 2).set(priority=7, retries=2),
    ]
    drafts = [draft(each, keeps_result=True) for each in calls]
    assert all(map(inbox.takes, drafts))

    def stored(name):
        store = open_store(tmp_path / name)
        store.clock = clock
        for each in [*drafts, drafts[0]]:
            job_store(store).submit(each)
        records = list(job_store(store).scan(payloads=True))
        with store.step() as step:
            columns = "id, route, broker, timer, trash, claimed, sent"
            rows = step.execute(f"SELECT {columns} FROM later_jobs ORDER BY outbox").fetchall()
        for rank, record in enumerate(sorted(records, key=lambda record: record.job.order)):
            record.job.order = rank
        return records, rows

    filed = stored("filed")
    with mock.patch.object(inbox, "takes", return_value=False):
        assert stored("launched") == filed
    assert len(filed[0]) == 3


def test_a_sender_with_no_worker_files_its_own_jobs(path):
    for _ in range(2 * inbox.MOST + 3):
        defer(call(abs, 1))
    assert unfiled(path) == 3


def test_the_command_lists_a_job_that_nobody_has_filed(path):
    job = defer(call(abs, 1))
    assert unfiled(path) == 1
    assert job.id in command("jobs", "--db", path, "--json")


def test_a_file_from_before_the_inbox_keeps_its_jobs(path, tmp_path):
    (tmp_path / "first").mkdir()
    shutil.copy(SCHEMA.migrations[0], tmp_path / "first")
    with open_store(path).step(Schema("jobs", tmp_path / "first")) as step:
        record = '{"id":"old","task":"abs","route":"local:own|default","state":"queued"}'
        step.execute(
            "INSERT INTO later_jobs (id, route, broker, record, history) VALUES ('old', '', '', ?, '')", (record,)
        )
    new = defer(call(abs, 1))
    assert [stored.job.id for stored in job_store(open_store(path)).scan()] == ["old", new.id]
