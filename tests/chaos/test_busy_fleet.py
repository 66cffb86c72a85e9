import pytest

from .trial import assert_uses_its_quota


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis", "local-sqlite-sqlite"])
def test_a_room_uses_its_quota_beside_a_busy_worker_behind_a_backlog_and_after_a_kill(request, setup):
    assert_uses_its_quota(request, setup)
