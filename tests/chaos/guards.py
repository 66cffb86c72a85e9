"""Takes one guard out of the Lua that is sent to Redis, to show that the checks notice."""

from functools import cache
from hashlib import sha1
from types import SimpleNamespace
from unittest import mock

from later_plugins.storage.redis import RedisStore

GUARDS = {
    "the limit": ("if not job.needs then return true end", "do return true end"),
    "the lapse of a lease": ("  Job.lose(job)\nend", "  job.expires = NEVER\n  Job.save(job)\nend"),
    "telling the owner": ("Job.ask_owner(job, 'ended', value, failure)", ""),
    "the schedule's stamp": ("if stamp ~= change.expected then return stamp == change.stamp end", ""),
    "an event's acknowledgement": ("Group.finish(stream, group, run, job.offset, job.offset)", ""),
    "the trash": ("call('ZADD', prefix .. 'trash', int(job.expires), id)", ""),
}


def removed(names):
    """A patch for this process. ``names`` are separated by commas."""
    run = RedisStore.run

    @cache
    def weakened(source):
        for name in names.split(","):
            source = source.replace(*GUARDS[name])
        return SimpleNamespace(source=source, sha=sha1(source.encode()).hexdigest())

    def run_weakened(store, script, /, **request):
        return run(store, weakened(script.source), **request)

    return mock.patch.object(RedisStore, "run", run_weakened)
