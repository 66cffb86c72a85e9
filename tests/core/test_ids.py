import time
from uuid import RFC_4122, UUID

from later_plugins.core.ids import new_id


def test_an_id_is_a_version_7_uuid_that_starts_with_the_time():
    before, ids, after = time.time(), {new_id() for _ in range(1_000)}, time.time()
    assert len(ids) == 1_000
    for text in ids:
        parsed = UUID(text)
        assert (str(parsed), parsed.variant, parsed.version) == (text, RFC_4122, 7)
        assert int(before * 1_000) <= parsed.int >> 80 <= after * 1_000
