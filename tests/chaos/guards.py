"""Takes one guard out of the Lua that is sent to Redis, to show that the checks notice."""

from tests.support.lua import replaced

GUARDS = {
    "the limit": ("if #rules == 0 then return now end", "do return now end"),
    "the rooms' turn": ("(lead == 0 and rooms_first)", "false"),
    "the expiry of a lease": ("if now < grace and not job.graced then", "grace = 9e13 if true then"),
    "telling the owner": ("Job.ask_owner(job, 'ended', value, failure)", ""),
    "the schedule's stamp": ("if stamp ~= change.expected then return stamp == change.stamp end", ""),
    "an event's acknowledgement": ("Group.finish(stream, group, run, job.offset, job.offset)", ""),
    "the deletion": ("call('ZADD', ENDED_JOBS, int(job.delete_at), id)", ""),
}


def removed(names):
    """A patch for this process. ``names`` are separated by commas."""
    return replaced([GUARDS[name] for name in names.split(",")])
