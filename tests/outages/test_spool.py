"""Outcomes that wait for the store on disk."""

import os
import tempfile
from unittest import mock

import pytest

from later_plugins.core.errors import StoreUnavailable
from later_plugins.jobs.store import job_store
from later_plugins.runtime import reports
from later_plugins.runtime.outages import StoreLink
from later_plugins.runtime.reports import Ending
from later_plugins.runtime.spool import Spool
from later_plugins.storage.opening import open_store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    store = open_store(tmp_path / "later.sqlite3")
    store.identify()
    for job_id in "ab":
        job_store(store).submit({"id": job_id, "task": "t", "route": "local:own|default", "payload": ""})
    yield store
    store.close()


def states(store):
    return [job_store(store).read(job_id).job.state for job_id in "ab"]


def test_a_damaged_note_and_one_that_is_always_refused_hold_up_no_other(store):
    link, tell = StoreLink(store), reports.tell
    Spool(store).add("[")
    link.tell_later(Ending("a", "cancelled")), link.tell_later(Ending("b", "cancelled"))

    def refusing_a(jobs, report):
        if report.id == "a":
            raise StoreUnavailable("too large")
        tell(jobs, report)

    with mock.patch.object(reports, "tell", refusing_a):
        link.catch_up()
    assert states(store) == ["queued", "cancelled"]
    StoreLink(store).catch_up()
    assert (states(store), Spool(store).files()) == (["cancelled", "cancelled"], [])


@pytest.mark.parametrize("obstacle", ["a file", "an open folder", "a link"])
def test_without_a_private_folder_a_note_waits_in_memory(store, tmp_path, obstacle):
    folder, link = Spool(store).folder, StoreLink(store)
    if obstacle == "a file":
        folder.touch()
    elif obstacle == "a link":
        folder.symlink_to(tempfile.mkdtemp())
    else:
        folder.mkdir()
        folder.chmod(0o755)
    link.tell_later(Ending("a", "cancelled"))
    assert not folder.is_dir() or os.listdir(folder) == []
    link.catch_up()
    assert states(store) == ["cancelled", "queued"]


def test_the_note_of_another_store_at_the_same_place_is_left_until_it_is_old(store):
    spool = Spool(store)
    StoreLink(store).tell_later(Ending("a", "cancelled"))
    (path,) = spool.files()
    path = path.rename(path.with_suffix(".another"))
    StoreLink(store).catch_up()
    assert (states(store), path.exists()) == (["queued", "queued"], True)
    os.utime(path, (0, 0))
    assert (spool.files(), path.exists()) == ([], False)
