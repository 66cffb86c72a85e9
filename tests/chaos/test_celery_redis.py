from .trial import assert_survives


def test_the_guarantees_hold_through_every_fault(request):
    assert_survives(request, "celery-redis-redis", seed=1)
