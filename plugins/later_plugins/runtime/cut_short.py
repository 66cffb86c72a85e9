"""What a worker's parent does for the followers of a coalesced call whose process it has killed for its time limit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from ..coalescing.store import item_store
from ..core.errors import StoreUnavailable
from ..core.messages import Outgoing
from ..jobs.attempts import Completion
from ..jobs.store import job_store
from ..rooms.engine.gathering import follower_token
from ..storage.base import Store
from .followers import record
from .outages import store_link

Ending = Callable[[list[Outgoing], str], Iterable[Completion]]
"""Given the followers and their token. Those that it leaves out are lost."""


def time_out_followers(store: Store, job_id: str, token: str, ending: Ending) -> None:
    """Before the leader's own end is reported, which would have them all taken for lost, as an outage does."""
    ask = store_link(store).ask
    with suppress(StoreUnavailable):
        leader = ask(partial(job_store(store).read, job_id))
        if not (leader and leader.job.token == token and leader.job.followers):
            return
        if found := ask(partial(item_store(store).gather, job_id, token, have=0, most=0, most_bytes=0)):
            followers = [each.job for each in found.followers]
            record(store, job_id, token, list(ending(followers, follower_token(job_id, token))))
