"""The plugin as pytest loads it in a project of its own."""


def test_a_failed_match_prints_what_was_expected_and_what_was_found(pytester):
    pytester.makepyfile(
        test_shop="""
        from later_plugins.testing import be_complete, be_only_performed, have_run, have_waiting
        from later_rq import Batch, call, waiting_room

        @waiting_room(times=2, period=30)
        def fetch(number):
            return 1 / number

        def test_limit():
            assert fetch == be_only_performed(times=3, period="1m")

        def test_runs(later):
            later.rq_queue.enqueue(fetch, 0)
            later.drain()
            assert fetch == have_run(2)

        def test_negated(later):
            assert fetch != have_waiting(0)

        def test_batch(later):
            with Batch(id="b") as batch:
                batch.add(call(fetch, 0), key="zero")
            later.drain()
            assert batch == be_complete(failed=0)
        """
    )
    result = pytester.runpytest_subprocess("--tb=short")
    result.assert_outcomes(failed=4)
    result.stdout.fnmatch_lines(
        [
            "E*expected fetch to be limited to 3 in 1m, found 2 in 30s (sliding)",
            "E*expected test_shop.fetch to have run 2 times, found 1 run",
            "E*one run failed: ZeroDivisionError: division by zero",
            "E*expected test_shop.fetch not to have 0 jobs waiting, found 0 jobs waiting",
            "E*expected the batch b to be complete with failed=0, found it complete with *failed=1*",
            "E*zero: ZeroDivisionError*",
        ]
    )


def test_tests_that_do_not_use_it_import_next_to_nothing(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_imports():
            assert not {"celery", "rq", "redis", "fakeredis", "later_plugins.storage"} & set(sys.modules)
            assert "later_plugins.testing.fixture" in sys.modules
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
