"""What a job has recorded with ``journal``, and for how long it is kept."""

from __future__ import annotations

from .records import RunRecords
from .tables import Tables


def entry(tables: Tables, now: int, key: str, name: str, value: str | None, about: str, keep: int) -> str | None:
    """The step of ``WorkflowStore.journal``. It moves no job."""
    if value is not None:
        tables.journals.add(key, name, value)
    elif tables.journals.about(key) is None:
        return None
    tables.journals.set_about(key, about)
    tables.timers.set(f"journal:{key}", now + keep)
    return tables.journals.entry(key, name)


def review(records: RunRecords, key: str) -> None:
    """A journal stays while its job has a record, or an owner that could run it again."""
    jobs, journals = records.jobs, records.tables.journals
    about = jobs.readable(journals.about(key)) or {}
    owner = jobs.owners.get(about["owner"]["kind"]) if "owner" in about else None
    if "job" in about and (jobs.get(about["job"]) or (owner and owner.remembers(about["owner"]))):
        records.set_timer(f"journal:{key}", jobs.now + about["keep"])
        return
    journals.delete_some(key, jobs.share_to_delete)
    if not jobs.over_byte_limit:
        records.set_timer(f"journal:{key}", None)
