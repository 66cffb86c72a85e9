import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from later_plugins.cli.main import COMMANDS
from later_plugins.storage.opening import open_store
from tests.support.servers import free_port

from .running import as_json, command, mistake, process

READERS = [
    *(["jobs"], ["inspect", "x"], ["history"], ["dead"], ["retry", "x"], ["cancel", "x"], ["top"], ["doctor"]),
    *(["rooms"], ["rooms", "pause", "x"], ["batches"], ["batches", "results", "x"], ["schedules"], ["db", "check"]),
    *(["stream", "list"], ["stream", "publish", "events", "--type", "a"], ["workflow", "list"]),
]


@pytest.fixture
def file(tmp_path):
    with closing(open_store(tmp_path / "a b?%.sqlite3")) as store:
        store.identify()
    return store.path


def test_help_imports_no_host_and_no_server_library():
    script = (
        "import sys; from later_plugins.cli.main import main\n"
        "for words in [], *([name] for name in main.list_commands(None)), ['rooms', 'pause'], ['db', 'check']:\n"
        "    main([*words, '--help'], standalone_mode=False)\n"
        "    assert words or 'rich' not in sys.modules\n"
        "assert not {'celery', 'kombu', 'rq', 'redis'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(f"  {name} " in done.stdout for section in COMMANDS.values() for name in section)


@pytest.mark.parametrize("arguments", READERS, ids=" ".join)
def test_a_mistyped_path_creates_no_database(arguments, tmp_path):
    assert "there is no store at" in mistake(*arguments, "--db", tmp_path / "typo.sqlite3")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("arguments", [["run", "--burst"], ["pump", "--app", "json"]], ids=" ".join)
def test_a_folder_is_refused_as_a_store_and_not_waited_for(arguments, tmp_path):
    (folder := tmp_path / "data").mkdir()
    [line] = process(*arguments, "--db", folder, cwd=tmp_path, exit_code=1).stderr.splitlines()
    assert "is a folder" in line
    assert list(tmp_path.rglob("*")) == [folder]


def test_with_no_store_named_none_is_made_in_the_working_directory(tmp_path):
    assert "--db PATH" in process("jobs", cwd=tmp_path, exit_code=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_file_of_another_program_is_left_as_it_is(tmp_path):
    theirs, text = tmp_path / "shop.sqlite3", tmp_path / "notes.txt"
    with closing(sqlite3.connect(theirs)) as connection:
        connection.execute("CREATE TABLE orders (id)")
    text.write_text("not a database\n" * 20)
    before = theirs.read_bytes()
    assert "is not a later-plugins store" in mistake("jobs", "--db", theirs)
    assert "not a database" in mistake("jobs", "--db", text)
    assert theirs.read_bytes() == before


def test_the_store_comes_from_the_options_before_the_variables(file, redis_url, monkeypatch):
    def store(*arguments):
        return as_json("doctor", *arguments)[0]["message"]

    monkeypatch.setenv("LATER_DB", str(file))
    assert store() == f"sqlite:///{file}"
    assert store("--url", f" {redis_url} ", "--namespace", "shop").endswith("(namespace shop)")
    assert store("--db", redis_url).startswith("redis://")
    monkeypatch.setenv("LATER_URL", redis_url)
    assert store().startswith("redis://")
    assert store("--db", file) == f"sqlite:///{file}"


@pytest.mark.parametrize("app", ["shop.jobs", "shop/jobs.py", "./shop/jobs.py", "shop.jobs:later"])
def test_the_app_names_the_store_however_it_is_written(app, file, tmp_path):
    (tmp_path / "shop").mkdir()
    source = f"import pathlib, later_plugins as later\nlater.configure(store=pathlib.Path({str(file)!r}))"
    (tmp_path / "shop" / "jobs.py").write_text(source)
    assert str(file) in process("db", "check", "--app", app, cwd=tmp_path).stdout


def test_an_option_outranks_the_store_that_the_app_configures(file, tmp_path):
    (tmp_path / "shop.py").write_text("import later_plugins as later\nlater.configure(store='sqlite:///other')")
    assert str(file) in process("db", "check", "--db", file, cwd=tmp_path, env={"LATER_APP": "shop"}).stdout


def test_a_celery_package_is_found_as_celery_finds_it(redis_url, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "celery.py").write_text(
        f"import celery\napp = celery.Celery(broker={redis_url!r}, include=['shop.tasks'])"
    )
    (tmp_path / "shop" / "tasks.py").write_text(
        "from later_celery import WaitingRoom\nroom = WaitingRoom('api', times=3, period=60)"
    )
    process("rooms", "pause", "api", "-A", "shop", cwd=tmp_path)
    assert as_json("rooms", "--url", redis_url)[0]["paused"]


def test_an_rq_queue_in_the_app_names_the_store(redis_url, tmp_path):
    (tmp_path / "shop.py").write_text(
        "import redis\nfrom later_rq import Queue, WaitingRoom\nroom = WaitingRoom('api', concurrency=1)\n"
        f"queue = Queue(connection=redis.Redis.from_url({redis_url!r}))"
    )
    elsewhere = {"REDIS_URL": f"unix://{tmp_path}/absent.sock"}
    process("rooms", "pause", "api", "--app", "shop", cwd=tmp_path, env=elsewhere)
    assert as_json("rooms", "--url", redis_url)[0]["paused"]


def test_an_app_that_fails_to_import_gets_one_line_that_says_where(tmp_path):
    (tmp_path / "shop.py").write_text("\nimport absent_library")
    [line] = process("jobs", "--app", "shop", cwd=tmp_path, exit_code=1).stderr.splitlines()
    assert "No module named 'absent_library'" in line
    assert line.endswith("shop.py, line 2)")
    assert "there is no module 'shpo'" in process("jobs", "--app", "shpo", cwd=tmp_path, exit_code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code", "expected"),
    [
        (["jbos"], 2, "did you mean 'jobs'"),
        (["rooms", "puase", "x"], 2, "did you mean 'pause'"),
        (["jobs", "--state", "faild"], 2, "did you mean 'failed'"),
        (["jobs", "--limit", "0"], 2, "--limit"),
        (["jobs", "--db", "a", "--url", "b"], 2, "not both"),
        (["--db", "a", "jobs"], 2, "after the command"),
        (["inspect"], 2, "Missing argument"),
        (["pump"], 2, "give --app"),
        (["jobs", "--db", "~nobody-at-all/jobs"], 1, "cannot be followed"),
        (["jobs", "--url", "unix:///absent.sock?pasword=secret"], 1, "'pasword'"),
        (["jobs", "--db", " "], 1, "--db is empty"),
        (["jobs", "--url", "postgres://ann:secret@db/shop"], 1, "is not a store"),
        (["jobs", "redis://:secret@db/0"], 2, "unexpected extra argument"),
        (["jobs", "--app", "redis://:secret@db/0"], 1, "--app takes a module"),
    ],
    ids=str,
)
def test_a_mistake_gets_one_line_without_any_password(arguments, exit_code, expected):
    line = mistake(*arguments, exit_code=exit_code)
    assert expected in line
    assert "secret" not in line


def test_a_redis_that_is_down_gets_one_line():
    line = mistake("jobs", "--url", f"redis://:secret@127.0.0.1:{free_port()}/0")
    assert "is unavailable" in line
    assert "secret" not in line


def test_options_may_stand_on_either_side_of_an_action(file):
    command("db", "check", "--db", file)  # the first check makes the tables that nothing has used yet
    assert command("db", "--db", file, "check") == command("db", "check", "--db", file)
    assert command("rooms", "--db", file) == command("rooms", "--db", file, "LIST") == "No waiting rooms.\n"
    assert command("stream", "--db", file) == command("stream", "--db", file, "list") == "There are no streams.\n"
    assert command("workflow", "--db", file) == command("workflow", "--db", file, "list") == "There are no runs.\n"
