import pytest

from later_celery.audit import Auditor
from later_plugins.core.messages import Outgoing, Ticket


def sent_at(*times):
    return [Outgoing(Ticket("store", str(at), 0, ""), "task", "default", "", "queued", published=at) for at in times]


def receive(auditor, count):
    for _ in range(count):
        auditor.count("default")


def test_a_message_has_left_once_its_queue_has_turned_over_and_other_queues_are_not_kept():
    auditor = Auditor()
    assert not auditor.counting
    assert auditor.gone("default", 2, sent_at(1)) == []
    for queue in ("default", "other", "other"):
        auditor.count(queue)
    assert auditor.counting
    assert auditor.gone("default", 2, sent_at(1)) == []
    receive(auditor, 1)
    assert not auditor.counting
    assert auditor.gone("default", 2, sent_at(1, 2)) == ["1"]
    assert list(auditor._queues) == ["default"]


def test_a_queue_that_was_seen_empty_has_lost_what_was_sent_before_and_nothing_after():
    auditor = Auditor()
    assert auditor.gone("default", 100, sent_at(1)) == []
    assert auditor.gone("default", 0, sent_at(1, 2)) == ["1", "2"]
    assert auditor.gone("default", 5, sent_at(1, 2, 3)) == ["1", "2"]


@pytest.mark.parametrize(("later_depth", "to_receive"), [(1_000, 100), (10, 10)])
def test_a_growing_queue_does_not_put_a_finding_off_and_a_shrinking_one_hastens_it(later_depth, to_receive):
    auditor = Auditor()
    auditor.gone("default", 100, sent_at(1))
    auditor.gone("default", later_depth, sent_at(1))
    receive(auditor, to_receive - 1)
    assert auditor.gone("default", later_depth, sent_at(1)) == []
    receive(auditor, 1)
    assert auditor.gone("default", later_depth, sent_at(1)) == ["1"]


def test_a_lost_message_is_found_in_a_backlog_of_any_size():
    auditor, depth = Auditor(), 30_000
    for first in range(1, depth, 500):
        assert auditor.gone("default", depth, sent_at(*range(first, first + 500))) == []
    receive(auditor, depth)
    assert auditor.gone("default", depth, sent_at(1, depth + 1)) == ["1"]
