from later_celery.audit import Auditor
from later_plugins.core.messages import Outgoing, Ticket

JOBS = [Outgoing(Ticket("store", "job", 0, ""), "task", "default", "", "queued")]


def test_a_message_has_left_once_its_queue_has_turned_over_and_other_keys_are_not_kept():
    auditor = Auditor()
    assert auditor.gone("default", 2, JOBS) == []
    for key in ("default", "user.1", "user.2"):
        auditor.count(key)
    assert auditor.gone("default", 2, JOBS) == []
    auditor.count("default")
    assert auditor.gone("default", 2, JOBS) == ["job"]
    assert list(auditor._received) == ["default"]
