import os
import sqlite3
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from later_plugins.core.errors import ConfigurationError, StoreUnavailable
from later_plugins.storage.base import waiting_up_to
from later_plugins.storage.sql import Schema
from later_plugins.storage.sqlite import SqliteStore

PRELUDE = """
import os, sys, threading, time
from pathlib import Path
from later_plugins.storage.sqlite import SqliteStore
store = SqliteStore(Path(sys.argv[1]))
def count(**options):
    with store.step(**options) as step:
        step.set("n", int(step.get("n") or 0) + 1)
"""


@pytest.fixture
def store(tmp_path):
    with closing(SqliteStore(tmp_path / "later.sqlite3")) as store:
        yield store


@pytest.fixture
def script(store, processes):
    return lambda text: processes.start([sys.executable, "-c", PRELUDE + textwrap.dedent(text), store.path])


def count(store):
    with store.step() as step:
        step.set("n", int(step.get("n") or 0) + 1)


def total(store):
    with store.step(write=False) as step:
        return int(step.get("n") or 0)


def schema(folder, *migrations):
    for number, text in enumerate(migrations, start=1):
        (folder / f"{number:03}_step.sql").write_text(text + "\n")
    return Schema("things", folder)


def test_the_file_is_in_wal_mode_and_a_step_waits_for_the_disk_unless_told_not_to(store):
    levels = []
    for options in [{}, {"durable": False}, {}, {"durable": False}, {}]:
        with store.step(**options) as step:
            levels.append(step.value("PRAGMA synchronous"))
            assert step.value("PRAGMA journal_mode") == "wal"
    assert levels == [2, 1, 2, 1, 2]


def test_a_step_that_raises_writes_nothing_and_notifies_nobody(store):
    def fail():
        with store.step() as step:
            step.set("n", 1)
            step.notify("topic")
            count(store)

    with closing(store.listen("topic")) as listener:
        with pytest.raises(RuntimeError, match="inside another"):
            fail()
        assert (total(store), listener.wait(0)) == (0, False)


def test_a_mistake_in_sql_is_not_taken_for_an_outage(store):
    with pytest.raises(sqlite3.OperationalError), store.step() as step:
        step.execute("SELECT locked FROM later_meta")


def test_a_locked_file_is_waited_for_and_can_still_be_read(store):
    count(store)
    with closing(sqlite3.connect(store.path, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert total(store) == 1
        with waiting_up_to(0), pytest.raises(StoreUnavailable, match="locked"):
            count(store)
        threading.Timer(0.1, other.rollback).start()
        count(store)
    assert total(store) == 2


def test_an_impatient_step_does_not_queue_behind_another_thread(store):
    def impatient():
        with waiting_up_to(0):
            count(store)

    with ThreadPoolExecutor() as threads, store.step(), pytest.raises(StoreUnavailable, match="locked"):
        threads.submit(impatient).result(30)


def test_a_new_file_is_its_owners_alone_and_an_old_one_keeps_its_mode(store):
    count(store)
    files = list(store.path.parent.glob(f"{store.path.name}*"))
    assert [file.stat().st_mode & 0o077 for file in files] == [0, 0, 0]
    store.close()
    store.path.chmod(0o660)
    count(store)
    assert store.path.stat().st_mode & 0o777 == 0o660


def test_a_sync_reaches_the_disk_on_macos_too(store):
    with store.step() as step:
        assert step.value("PRAGMA fullfsync") == 1


def test_a_sqlite_that_is_too_old_is_refused_by_name(store, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 30, 1))
    with pytest.raises(ConfigurationError, match=r"needs 3\.31 or newer"):
        store.identify()


def test_migrations_run_once_in_order_and_keep_the_data(store, tmp_path):
    first = "CREATE TABLE things (a);\nINSERT INTO things VALUES (';');"
    with store.step(schema(tmp_path, first)):
        pass
    for _ in range(2):
        with store.step(schema(tmp_path, first, "ALTER TABLE things ADD b DEFAULT 2;")) as step:
            assert step.execute("SELECT * FROM things").fetchall() == [(";", 2)]


def test_a_migration_that_fails_leaves_no_trace(store, tmp_path):
    with pytest.raises(sqlite3.OperationalError), store.step(schema(tmp_path, "CREATE TABLE things (a);\nBROKEN;")):
        pass
    with store.step(schema(tmp_path, "CREATE TABLE things (b);")) as step:
        assert step.column("SELECT b FROM things") == []


def test_a_newer_format_is_refused_by_name(store):
    with store.step() as step:
        step.execute("UPDATE later_formats SET version = 99")
    with pytest.raises(ConfigurationError, match=r"meta in format 99.*upgrade later-plugins"):
        SqliteStore(store.path).identify()


@pytest.mark.parametrize("component", ["meta", "things"])
def test_a_process_that_is_running_refuses_a_newer_format_at_every_kind_of_step(store, tmp_path, component):
    things = schema(tmp_path, "CREATE TABLE things (a);")
    with store.step(things) as step:
        step.execute("UPDATE later_formats SET version = 99 WHERE component = ?", (component,))
    refusal = f"{component} in format 99.*upgrade later-plugins"
    for write in (True, False):
        with pytest.raises(ConfigurationError, match=refusal), store.step(things, write=write):
            pass


def test_another_kind_of_file_is_refused_and_left_alone(store):
    store.path.write_text(notes := "my notes\n" * 100)
    with pytest.raises(ConfigurationError, match="not a SQLite database"):
        store.identify()
    assert store.path.read_text() == notes


def test_threads_lose_no_update(store):
    stores = [store, SqliteStore(store.path)] * 100
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(count, stores))
    assert total(store) == 200


def test_processes_that_start_at_once_agree_on_one_store(store, script):
    process = script("""
        gate, opener = os.pipe()
        for _ in range(12):
            if os.fork() == 0:
                os.close(opener)
                os.read(gate, 1)
                os.write(1, f"{store.id}\\n".encode())
                for _ in range(10):
                    count()
                sys.exit()
        os.close(opener)
        sys.exit(any([os.wait()[1] for _ in range(12)]))
    """)
    assert process.wait() == 0
    assert (process.log.split(), total(store)) == ([store.id] * 12, 120)


def test_forking_while_a_thread_is_in_a_step_harms_neither_side(store, script):
    process = script("""
        def slowly():
            for _ in range(100):
                with store.step() as step:
                    before = int(step.get("n") or 0)
                    inside.set()
                    time.sleep(0.002)
                    step.set("n", before + 1)
        inside = threading.Event()
        thread = threading.Thread(target=slowly)
        thread.start()
        inside.wait()
        for _ in range(20):
            if os.fork() == 0:
                count()
                os._exit(0)
        thread.join()
        sys.exit(any([os.wait()[1] for _ in range(20)]))
    """)
    assert process.wait() == 0
    assert total(store) == 120
    with store.step() as step:
        assert step.value("PRAGMA integrity_check") == "ok"


def test_a_killed_process_keeps_its_commits_and_leaves_no_lock_half_step_or_pipe(store, script):
    process = script("""
        listener = store.listen("never notified again")
        count(durable=False)
        with store.step() as step:
            step.set("n", 100)
            print("inside")
            time.sleep(100)
    """)
    process.wait_for_log("inside")
    process.kill()
    count(store)
    assert total(store) == 2
    store.listen("topic").close()
    assert os.listdir(f"{store.path}-bells") == []


def test_a_notification_crosses_processes_even_after_a_child_closed_the_listener(store, script):
    process = script("""
        listener = store.listen("first")
        listener.add("second")
        if os.fork() == 0:
            listener.close()
            os._exit(0)
        os.wait()
        print("listening")
        print("notified", listener.wait(60))
    """)
    process.wait_for_log("listening")
    store.notify("second")
    process.wait_for_log("notified True")
